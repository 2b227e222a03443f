"""Sends HTTP requests, and repeats those that fail for a passing reason."""

import http.client
import json
import os
import random
import ssl
import time
import urllib.error
import urllib.request
from typing import IO, Any

from .errors import AssayError, RequestError

RETRIED_STATUSES = (429, 502, 503, 504)
LONGEST_PAUSE_SECONDS = 10
SILENCE_SECONDS = 120


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token to the other host, and turn a POST into a GET."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Transport:
    def __init__(self, url: str, token: str | None, retry_seconds: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"the server's URL must start with http:// or https://, not {url!r}")
        self.url = url.rstrip("/")
        self.retry_seconds = retry_seconds
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._opener = urllib.request.build_opener(_NoRedirects)

    def json(self, method: str, path: str, body: Any = None, **headers: str) -> Any:
        data = None if body is None else json.dumps(body, allow_nan=False).encode()
        return json.loads(self.send(method, path, data, {**headers}))

    def send(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None = None,
        headers: dict[str, str] | None = None,
    ) -> bytes:
        """Every request that the client makes is safe to repeat."""
        deadline = time.monotonic() + self.retry_seconds
        pause = 0.1
        while True:
            failure: AssayError
            try:
                return self._send_once(method, path, body, headers or {})
            except urllib.error.HTTPError as reply:
                failure = RequestError(reply.code, _problem_of(reply))
                is_passing = reply.code in RETRIED_STATUSES
                asked = reply.headers.get("Retry-After", "")
                pause = max(pause, int(asked)) if asked.isdigit() else pause
            except (OSError, http.client.HTTPException) as error:
                cause = getattr(error, "reason", error)
                failure = AssayError(f"cannot reach {self.url}: {cause}")
                is_passing = not isinstance(cause, ssl.SSLCertVerificationError)
            if not is_passing or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause * random.uniform(1, 1.25))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _send_once(
        self, method: str, path: str, body: bytes | IO[bytes] | None, headers: dict[str, str]
    ) -> bytes:
        headers = {**self._headers, **headers}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/json"
        elif body is not None:
            headers["Content-Type"] = "application/octet-stream"
            headers["Content-Length"] = str(body.seek(0, os.SEEK_END))
            body.seek(0)
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        with self._opener.open(request, timeout=SILENCE_SECONDS) as reply:
            return bytes(reply.read())


def _problem_of(reply: urllib.error.HTTPError) -> dict[str, Any]:
    """A proxy's reply is not a problem document, so its status line stands in."""
    with reply:
        try:
            return dict(json.load(reply))
        except (OSError, http.client.HTTPException, TypeError, ValueError):
            return {"detail": str(reply.reason)}
