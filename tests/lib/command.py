"""Runs the `assay` command line as a user would, and helps start the programs that it calls."""

import contextlib
import json
import os
import socket
import subprocess

from service import BINARY, PATIENCE_SECONDS, ROOT

HELMET = ROOT / "examples" / "helmet"
PASS, FAIL, ERROR, NA = range(4)


def start(*words, env=None, **options):
    """The developer's own ASSAY_* and AWS_* variables are left out."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ASSAY_", "AWS_"))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [BINARY, *map(str, words)]
    return subprocess.Popen(command, env=inherited | (env or {}), text=True, **(pipes | options))


def finish(process, text=None):
    try:
        out, err = process.communicate(text, timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def assay(*words, **options):
    return finish(start(*words, **options))


def run_job(job, *flags, **options):
    """Gives `assay run --json` a job on standard input, and returns its exit code and run."""
    done = finish(start("run", "-", "--json", *flags, **options), json.dumps(job))
    return done.returncode, json.loads(done.stdout)


def helmet_job(predictions="file:clean.json", **fields):
    """A job that passes, with HELMET as its data root."""
    return {
        "dataset": {"truth": "file:truth.json", "predictions": predictions},
        "metrics": ["object_detection.map"],
        "thresholds": [{"metric": "map", "min": 0.5}],
        **fields,
    }


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
