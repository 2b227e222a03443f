#!/usr/bin/python3
"""Gates a real face detector under fog: makes the images, serves the model and runs job.json.

Needs Debian's python3-opencv, opencv-data and python3-skimage. Arguments go to `assay run`, whose
exit code this returns.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import detector
import scenes

HERE = Path(__file__).resolve().parent
ASSAY = os.environ.get("ASSAY_BINARY", str(HERE.parents[1] / "build" / "assay"))


def main() -> int:
    with detector.listen(0) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        scenes.write(Path(folder))
        job = json.loads((HERE / "job.json").read_text())
        url = job["inference"]["url"] = f"http://127.0.0.1:{server.server_port}/detect"
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        return subprocess.call([ASSAY, "run", path, "--allow-url", url, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
