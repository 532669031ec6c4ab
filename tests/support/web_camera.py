"""A camera that speaks HTTP, on loopback: MJPEG, a transport stream, a live playlist, and pages that are not live."""

import base64
import io
import itertools
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2

FPS = 25


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, page = self.server, self.path.strip("/").partition("?")[0].replace(".", "_")
        login = base64.b64encode(f"admin:{server.password}".encode()).decode()
        with suppress(ConnectionError, av.FFmpegError):
            if server.password and self.headers["Authorization"] != f"Basic {login}":
                self.begin(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": 0})
            elif page.startswith("part"):
                self.whole("video/mp2t", self.part(int(page[4:-3])))
            else:
                getattr(self, page, lambda: self.send_error(404))()

    def begin(self, status, headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def whole(self, kind, body):
        self.begin(200, {"Content-Type": kind, "Content-Length": len(body)})
        self.wfile.write(body)

    def in_real_time(self):
        for image in itertools.cycle(self.server.pictures):
            yield image
            time.sleep(1 / FPS)

    def mjpeg(self):
        self.begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        for image in self.in_real_time():
            jpeg = cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            self.wfile.write(jpeg + b"\r\n")

    def live_ts(self):
        self.begin(200, {})
        encode(self.wfile, "mpegts", self.in_real_time())

    def live_flv(self):
        self.begin(200, {})
        encode(self.wfile, "flv", self.in_real_time())

    def raw_nut(self):
        """What most USB cameras send."""
        self.begin(200, {})
        encode(self.wfile, "nut", self.in_real_time(), codec="rawvideo")

    def resized_ts(self):
        """The size changes with no break in the connection."""
        self.begin(200, {})
        encode(self.wfile, "mpegts", itertools.islice(self.in_real_time(), FPS))
        encode(self.wfile, "mpegts", (cv2.resize(image, (426, 238)) for image in self.in_real_time()), FPS)

    def live_m3u8(self):
        first = int(time.monotonic() - self.server.began)
        parts = "".join(f"#EXTINF:1,\npart{number}.ts\n" for number in range(first, first + 3))
        head = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:{first}\n"
        self.whole("application/vnd.apple.mpegurl", (head + parts).encode())

    def part(self, number):
        encode(file := io.BytesIO(), "mpegts", self.server.pictures[:FPS], number * FPS)
        return file.getvalue()

    def index_html(self):
        self.whole("text/html", b"<html>Log in</html>")

    def log_message(self, *_):
        pass


def encode(file, muxer, pictures, first=0, codec="libx264"):
    with av.open(file, "w", muxer, container_options={"flush_packets": "1"}) as container:
        options = {"tune": "zerolatency", "preset": "ultrafast", "g": "10"} if codec == "libx264" else {}
        stream = container.add_stream(codec, FPS, options)
        stream.codec_context.pix_fmt = "yuyv422" if codec == "rawvideo" else "yuv420p"
        for number, image in enumerate(pictures, first):
            if number == first:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = number
            container.mux(stream.encode(frame))


@contextmanager
def web_camera(pictures, password=None):
    """Yields its host and port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pictures, server.password, server.began = pictures, password, time.monotonic()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
