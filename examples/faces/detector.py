"""OpenCV's face cascade behind the Hugging Face object-detection form, on a loopback port."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np

CASCADE = "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml"


class Detector(BaseHTTPRequestHandler):
    cascade = cv2.CascadeClassifier(CASCADE)

    def do_POST(self) -> None:
        file = self.rfile.read(int(self.headers["Content-Length"]))
        image = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)
        boxes, votes = self.cascade.detectMultiScale2(image, 1.2, 1, minSize=(40, 40))
        # A cascade has no score, but more overlapping windows agree on a real face.
        answer = [
            {
                "label": "face",
                "score": int(count) / (int(count) + 20),
                "box": {"xmin": x, "ymin": y, "xmax": x + width, "ymax": y + height},
            }
            for (x, y, width, height), count in zip(np.array(boxes).tolist(), votes, strict=True)
        ]
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def listen(port: int) -> HTTPServer:
    return HTTPServer(("127.0.0.1", port), Detector)


if __name__ == "__main__":
    listen(int(sys.argv[1]) if len(sys.argv) > 1 else 9000).serve_forever()
