"""A scripted HTTP server on loopback, for Assay to fetch from and to call back."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TABLE = b"label,prediction\n1,1\n0,0\n1,0\n1,1\n"


class Call(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Remote:
    """Answers every call with TABLE and `status`.

    A path that starts with /held waits for release(), which keeps a job running for exactly as
    long as a test wants. `on_call` sees each call first.
    """

    def __init__(self):
        self.calls = []
        self.status = 200
        self.on_call = lambda call: None
        self._released = threading.Event()
        remote = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                status = remote._answer(Call(self.path, headers, body))
                try:
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(TABLE)))
                    self.end_headers()
                    self.wfile.write(TABLE)
                except OSError:
                    pass  # the job was stopped, or the server killed

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def release(self):
        self._released.set()

    def job(self, path="/held", **fields):
        """A job whose table is fetched from here. Its accuracy is 0.75."""
        table = self.url + path
        return {"dataset": {"table": table}, "metrics": ["classification.accuracy"], **fields}

    def _answer(self, call):
        status = self.status
        self.calls.append(call)
        self.on_call(call)
        if call.path.startswith("/held"):
            self._released.wait()
        return status
