"""GStreamer's RTSP server, run by the system's Python. `tests.support.rtsp` starts it, and gives it its orders."""

import itertools
import json
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import Gio, GLib, Gst, GstRtspServer  # noqa: E402


def read_packets(video, codec):
    pipeline = Gst.parse_launch(
        f"filesrc name=file ! parsebin ! {codec}parse config-interval=-1 "
        f"! video/x-{codec},stream-format=byte-stream,alignment=au ! appsink name=sink sync=false"
    )
    pipeline.get_by_name("file").set_property("location", video)
    pipeline.set_state(Gst.State.PLAYING)
    samples = list(iter(lambda: pipeline.get_by_name("sink").emit("pull-sample"), None))
    pipeline.set_state(Gst.State.NULL)
    return samples


def play(_, media, samples, loop):
    buffers = [sample.get_buffer() for sample in samples]
    start, end = min(buffer.pts for buffer in buffers), max(buffer.pts for buffer in buffers)
    length = (end - start) * len(buffers) // (len(buffers) - 1)
    queue = ((lap, buffer) for lap in (itertools.count() if loop else [0]) for buffer in buffers)

    def feed(source, _):
        lap, buffer = next(queue, (0, None))
        if buffer is None:
            source.emit("end-of-stream")
            return
        copy = Gst.Buffer.new_wrapped(buffer.extract_dup(0, buffer.get_size()))
        copy.pts = buffer.pts - start + lap * length
        source.emit("push-buffer", copy)

    source = media.get_element().get_by_name("source")
    source.set_property("caps", samples[0].get_caps())
    source.connect("need-data", feed)


def guard(server, factory, password, certificate):
    auth, token, permissions = GstRtspServer.RTSPAuth(), GstRtspServer.RTSPToken(), GstRtspServer.RTSPPermissions()
    token.set_string("media.factory.role", "viewer")
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    factory.set_permissions(permissions)
    if password:
        auth.set_supported_methods(2)  # digest, as cameras use
        auth.add_digest("admin", password, token)
    else:
        auth.set_default_token(token)
    if certificate:
        auth.set_tls_certificate(Gio.TlsCertificate.new_from_file(certificate))
    server.set_auth(auth)


def serve(video, codec, port, password, certificate, loop):
    Gst.init(None)
    server, factory = GstRtspServer.RTSPServer(address="127.0.0.1", service=str(port)), GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( appsrc name=source format=time ! rtp{codec}pay name=pay0 pt=96 )")
    factory.connect("media-configure", play, read_packets(video, codec), loop)
    guard(server, factory, password, certificate)
    server.get_mount_points().add_factory("/stream", factory)
    if not server.attach(None):
        sys.exit(f"cannot listen on port {port}")
    print(server.get_bound_port(), flush=True)
    main = GLib.MainLoop()
    GLib.io_add_watch(sys.stdin.fileno(), GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: main.quit())  # the test died
    main.run()


serve(**json.loads(sys.stdin.readline()))
