"""Uploads a job's data, submits the job and waits for its run."""

import hashlib
import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from .data import is_data, open_data, plain
from .errors import AssayError, RequestError
from .run import Run
from .transport import Transport

WAIT_SECONDS = 30


class Client:
    """`url` and `token` default to ASSAY_SERVER and ASSAY_TOKEN.

    A request is repeated for up to `retry_seconds` while the server is away or busy.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, retry_seconds: float = 60
    ) -> None:
        self._url = url or os.environ.get("ASSAY_SERVER") or "http://127.0.0.1:8080"
        self._token = token or os.environ.get("ASSAY_TOKEN")
        self._transport = Transport(self._url, self._token, retry_seconds)

    def evaluate(self, job: Mapping[str, Any]) -> Run:
        """Runs a job in which any ref may be a Path, or a pandas or polars frame.

        The run is returned whatever its verdict. Ctrl-C cancels the job.
        """
        request = self._with_refs(job, keep_index=_maps_index(job))
        key = {"Idempotency-Key": str(uuid.uuid4())}
        try:
            return self.run(self._transport.json("POST", "/v1/jobs", request, **key)["id"])
        except KeyboardInterrupt:
            # The key finds the job even if the interrupt came before the server's reply.
            with suppress(AssayError):
                once = Transport(self._url, self._token, retry_seconds=0)
                job_id = once.json("POST", "/v1/jobs", request, **key)["id"]
                once.send("POST", f"/v1/jobs/{job_id}/cancel")
            raise

    def run(self, job_id: str) -> Run:
        """Waits for a job to end, and returns its run."""
        name = quote(job_id, safe="")
        while (
            self._transport.json("GET", f"/v1/jobs/{name}?wait={WAIT_SECONDS}")["verdict"] is None
        ):
            pass
        return Run(self._transport, self._transport.json("GET", f"/v1/runs/{name}"))

    def upload(self, data: Any, name: str | None = None, keep_index: bool = False) -> str:
        """Stores a file, a folder or a frame, and returns its ref.

        Bytes that the server already has are not sent again, unless they are to get a `name`.
        `keep_index` writes a pandas index even if it is 0, 1, 2 and so on.
        """
        with open_data(data, keep_index) as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 20):
                digest.update(block)
            ref = f"sha256:{digest.hexdigest()}"
            if name or not self._has_upload(ref):
                query = f"?name={quote(name, safe='')}" if name else ""
                if ref.encode() not in self._transport.send("POST", f"/v1/datasets{query}", file):
                    raise AssayError(f"{data} changed while it was being uploaded")
            return ref

    def _has_upload(self, ref: str) -> bool:
        try:
            self._transport.send("GET", f"/v1/datasets/{ref}")
        except RequestError as error:
            if error.status == 404:
                return False
            raise
        return True

    def _with_refs(self, value: Any, keep_index: bool) -> Any:
        """A copy of a job, or of a part of one, with its data uploaded."""
        if is_data(value):
            return self.upload(value, keep_index=keep_index)
        if isinstance(value, Mapping):
            return {plain(key): self._with_refs(item, keep_index) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._with_refs(item, keep_index) for item in value]
        return plain(value)


def _maps_index(job: Mapping[str, Any]) -> bool:
    """Whether the job may use pandas' unnamed index. A policy's columns are not known here."""
    datasets = [job.get("dataset", {}), *job.get("datasets", {}).values()]
    ids = (dataset.get("columns", {}).get("id") for dataset in datasets)
    return any(key == "" or (isinstance(key, list) and "" in key) for key in ids)
