"""A real S3 server on loopback, which checks signatures: SeaweedFS."""

import contextlib
import json
import shutil
import subprocess
import urllib.parse
import urllib.request

import pytest
from command import answers, free_ports
from service import eventually

SECRET_KEY = "secret-key-that-must-not-show"


def keys_for(endpoint, secret=SECRET_KEY):
    """The environment that points Assay at an endpoint."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "assay",
        "AWS_SECRET_ACCESS_KEY": secret,
    }


class Seaweed:
    """A context manager. It skips the test if `weed` is not installed."""

    def __init__(self, folder):
        if not shutil.which("weed"):
            pytest.skip("SeaweedFS's weed is not on PATH")
        self.folder = folder
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.env = keys_for(self.endpoint)

    def __enter__(self):
        credentials = [{"accessKey": "assay", "secretKey": SECRET_KEY}]
        identity = {"name": "assay", "credentials": credentials}
        identity["actions"] = ["Read", "List", "Write"]
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = ["weed", f"-logdir={self.folder}", "server", "-dir=.", "-ip=127.0.0.1", "-s3"]
        command += ["-ip.bind=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=32"]
        command += ["-master.peers=none", "-master.electionTimeout=100ms"]
        command += ["-master.heartbeatInterval=50ms", "-master.raftHashicorp"]
        command += ["-filer.saveToFilerLimit=65536"]  # small objects then wait for no volume
        command += [f"-{name}={port}" for name, port in self.ports.items()]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        try:
            eventually(lambda: answers(self.ports["s3.port"]))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def put(self, bucket, key, body):
        """Stores an object without going through S3. This also makes the bucket."""
        path = urllib.parse.quote(f"/buckets/{bucket}/{key}")
        url = f"http://127.0.0.1:{self.ports['filer.port']}{path}"
        headers = {"Content-Type": "application/octet-stream"}
        request = urllib.request.Request(url, body, headers, method="PUT")

        def stored():
            with contextlib.suppress(OSError):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
                return True
            return False

        eventually(stored)
