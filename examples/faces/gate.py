#!/usr/bin/python3
"""Gates a real face detector under fog: makes the images, serves the model and runs job.json.

Needs Debian's python3-opencv, opencv-data and python3-skimage. The images and predictions are left
in build/faces. Arguments go to `assay run`, whose exit code this returns.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import detector
import scenes

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
ASSAY = os.environ.get("ASSAY_BINARY", str(BUILD / "assay"))


def main() -> int:
    folder = BUILD / "faces"
    scenes.write(folder)
    with detector.listen(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        job = json.loads((HERE / "job.json").read_text())
        url = job["inference"]["url"] = f"http://127.0.0.1:{server.server_port}/detect"
        (folder / "job.json").write_text(json.dumps(job))
        flags = ["--allow-url", url, "--predictions", str(folder / "predictions"), *sys.argv[1:]]
        return subprocess.call([ASSAY, "run", str(folder / "job.json"), *flags])


if __name__ == "__main__":
    sys.exit(main())
