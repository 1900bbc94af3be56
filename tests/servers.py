"""A video server on loopback, whose behaviour a test scripts for each connection."""

import base64
import hashlib
import io
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.request import parse_http_list, parse_keqv_list

import av
import cv2
import numpy as np
from clips import number_in, picture

from mottrack_plugin.structures import Detections


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if (
            server.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(server.login).decode()}"
        ):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
        elif server.script:
            with suppress(ConnectionError):
                server.script.pop(0)(self)
        else:
            self.send_error(503)

    def start(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(*script, login=None, tls=None):
    """Yields host:port. Each step of the script answers one request, and later ones get an error."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls is not None:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.script, server.login, server.is_closing = list(script), login, Event()
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.is_closing.set()
            server.shutdown()


def file(content, cut_at=None):
    """It honours a range, and may break off."""

    def answer(handler):
        first = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        handler.start(206 if first else 200, Content_Length=len(content) - first)
        handler.wfile.write(content[first:cut_at])

    return answer


def behind_digest(user, password, answer):
    """RFC 2617 without a quality of protection."""

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guarded(handler):
        given = parse_keqv_list(
            parse_http_list(handler.headers.get("Authorization", "Digest response=0")[7:])
        )
        if given["response"] == md5(md5(user, "camera", password), "n0nce", md5("GET", handler.path)):
            return answer(handler)
        handler.start(401, WWW_Authenticate='Digest realm="camera", nonce="n0nce"')

    return guarded


def folder(path):
    return lambda handler: file((path / handler.path.lstrip("/")).read_bytes())(handler)


def send_frames(output, numbers, rate, speed=1.0):
    """Frames that show their own numbers, as H.264 and at ``speed`` times their pace."""
    stream = output.add_stream("libx264", rate, options={"tune": "zerolatency", "g": "10"})
    stream.width, stream.height, start = 64, 48, time.monotonic()
    for index, number in enumerate(numbers):
        time.sleep(max(start + index / rate / speed - time.monotonic(), 0))
        frame = av.VideoFrame.from_ndarray(picture(number), format="bgr24")
        frame.pts = index
        output.mux(stream.encode(frame))
        yield


def live(numbers, rate=25, speed=1.0, then_stalls=False):
    """An MPEG transport stream without a length."""

    def answer(handler):
        handler.start(Content_Type="video/mp2t")
        with av.open(buffer := io.BytesIO(), "w", "mpegts", options={"flush_packets": "1"}) as output:
            for _ in send_frames(output, numbers, rate, speed):
                handler.wfile.write(buffer.getvalue())
                buffer.truncate(buffer.seek(0))
        if then_stalls:
            handler.server.is_closing.wait()

    return answer


def motion_jpeg(numbers, rate):
    def answer(handler):
        handler.start(Content_Type="multipart/x-mixed-replace; boundary=frame")
        for number in numbers:
            content = cv2.imencode(".jpg", picture(number))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(content)}\r\n\r\n"
            handler.wfile.write(head.encode() + content + b"\r\n")
            time.sleep(1 / rate)

    return answer


class NumberReader:
    """Stands in for a detector. It finds one box that stands still, and notes which frames it was shown."""

    fingerprint, class_names = "", ("box",)

    def __init__(self):
        self.seen, self.before_each = [], lambda: None

    def detect(self, image):
        self.seen.append(number_in(image))
        self.before_each()
        return Detections.of(np.array([[10.0, 10, 30, 40]]), np.array([0.9]))
