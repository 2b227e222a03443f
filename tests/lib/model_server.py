"""A model on a loopback port, whose behaviour a test supplies."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
from PIL import Image


class Request(NamedTuple):
    path: str
    headers: object
    body: bytes

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.body)))


class Response(NamedTuple):
    status: int
    body: bytes = b""
    headers: dict | None = None


HANG_UP = object()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, body)
        self.server.requests.append(request)
        answer = self.server.behaviour(request)
        if answer is HANG_UP:
            self.close_connection = True
            return
        if not isinstance(answer, Response):
            answer = Response(200, json.dumps(answer).encode())
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(answer.body), **(answer.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`behaviour` maps a Request to JSON, a Response or HANG_UP."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.behaviour = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out has gone before its answer."""
