"""The few calls of GStreamer's C interface that capture needs.

PyGObject has no wheels and copies each buffer that it maps, and pip's OpenCV has no GStreamer.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from typing import Any

from edgetrack.errors import EdgetrackError

STATE_NULL, STATE_PLAYING = 1, 4
PARSE_FATAL_ERRORS = MAP_READ = 1
MESSAGE_ERROR = 2


class GstError(Exception):
    pass


class GError(Structure):
    _fields_ = (("domain", c_int), ("code", c_int), ("message", c_char_p))


class MapInfo(Structure):
    _fields_ = (("memory", c_void_p), ("flags", c_int), ("data", c_void_p), ("size", c_size_t), ("rest", c_void_p * 9))


SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "g_error_free": (None, c_void_p),
    "g_free": (None, c_void_p),
    "gst_app_sink_is_eos": (c_int, c_void_p),
    "gst_app_sink_try_pull_sample": (c_void_p, c_void_p, c_uint64),
    "gst_app_src_push_buffer": (c_int, c_void_p, c_void_p),
    "gst_bin_get_by_name": (c_void_p, c_void_p, c_char_p),
    "gst_buffer_map": (c_int, c_void_p, c_void_p, c_int),
    "gst_buffer_new_memdup": (c_void_p, c_char_p, c_size_t),
    "gst_buffer_unmap": (None, c_void_p, c_void_p),
    "gst_bus_pop_filtered": (c_void_p, c_void_p, c_int),
    "gst_caps_to_string": (c_void_p, c_void_p),
    "gst_element_get_bus": (c_void_p, c_void_p),
    "gst_element_get_static_pad": (c_void_p, c_void_p, c_char_p),
    "gst_element_set_state": (c_int, c_void_p, c_int),
    "gst_init": (None, c_void_p, c_void_p),
    "gst_message_parse_error": (None, c_void_p, c_void_p, c_void_p),
    "gst_mini_object_unref": (None, c_void_p),
    "gst_object_unref": (None, c_void_p),
    "gst_pad_get_current_caps": (c_void_p, c_void_p),
    "gst_parse_launch_full": (c_void_p, c_char_p, c_void_p, c_int, c_void_p),
    "gst_sample_get_buffer": (c_void_p, c_void_p),
    "gst_sample_get_caps": (c_void_p, c_void_p),
}


@cache
def library() -> ctypes.CDLL:
    try:
        gst = ctypes.CDLL("libgstapp-1.0.so.0")  # which brings GStreamer's core and GLib
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(gst, name).restype, getattr(gst, name).argtypes = result, arguments
    except (OSError, AttributeError):
        raise EdgetrackError(
            "this source needs GStreamer 1.20 or later, which is not installed.\n"
            "Run: sudo apt install gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-libav"
        ) from None
    gst.gst_init(None, None)
    return gst


class Pipeline:
    """A running pipeline that ends in an appsink named `frames`, after an element named `scaler`."""

    def __init__(self, description: str) -> None:
        self.gst = gst = library()
        error = POINTER(GError)()
        self.pipeline = gst.gst_parse_launch_full(description.encode(), None, PARSE_FATAL_ERRORS, byref(error))
        if error:
            raise self.exception(error)
        self.source, self.scaler, self.sink = (
            gst.gst_bin_get_by_name(self.pipeline, b"edgetrack_" + name) for name in (b"packets", b"scaler", b"frames")
        )
        self.unscaled = gst.gst_element_get_static_pad(self.scaler, b"sink")
        self.bus = gst.gst_element_get_bus(self.pipeline)
        gst.gst_element_set_state(self.pipeline, STATE_PLAYING)  # a failure comes over the bus

    def exception(self, error: Any, detail: str = "") -> GstError:
        message = error.contents.message.decode(errors="replace").rstrip(".")
        self.gst.g_error_free(error)
        return GstError(f"{message} ({detail})" if detail else message)

    def take_text(self, pointer: int | None) -> str:
        text = ctypes.string_at(pointer).decode(errors="replace") if pointer else ""
        self.gst.g_free(pointer)
        return text

    def check(self) -> None:
        """Also empties the bus, which would otherwise grow."""
        if message := self.gst.gst_bus_pop_filtered(self.bus, MESSAGE_ERROR):
            error, debug = POINTER(GError)(), c_void_p()
            self.gst.gst_message_parse_error(message, byref(error), byref(debug))
            self.gst.gst_mini_object_unref(message)
            raise self.exception(error, " ".join(self.take_text(debug.value).splitlines()[1:]))

    @property
    def ended(self) -> bool:
        return bool(self.gst.gst_app_sink_is_eos(self.sink))

    def push(self, data: bytes) -> None:
        self.gst.gst_app_src_push_buffer(self.source, self.gst.gst_buffer_new_memdup(data, len(data)))

    def pull(self, seconds: float) -> int | None:
        return self.gst.gst_app_sink_try_pull_sample(self.sink, round(seconds * 1e9))

    def unscaled_caps(self) -> str:
        caps = self.gst.gst_pad_get_current_caps(self.unscaled)
        if not caps:
            return ""
        text = self.take_text(self.gst.gst_caps_to_string(caps))
        self.gst.gst_mini_object_unref(caps)
        return text

    @contextmanager
    def opened(self, sample: int) -> Iterator[tuple[str, memoryview]]:
        """A sample's caps and bytes. The sample is freed afterwards."""
        gst, info = self.gst, MapInfo()
        buffer = gst.gst_sample_get_buffer(sample)
        try:
            if not gst.gst_buffer_map(buffer, byref(info), MAP_READ):
                raise GstError("a frame cannot be read")
            try:
                caps = self.take_text(gst.gst_caps_to_string(gst.gst_sample_get_caps(sample)))
                yield caps, memoryview((ctypes.c_ubyte * info.size).from_address(info.data)).cast("B")
            finally:
                gst.gst_buffer_unmap(buffer, byref(info))
        finally:
            gst.gst_mini_object_unref(sample)

    def stop(self) -> None:
        """Also releases a thread that waits in `push`."""
        self.gst.gst_element_set_state(self.pipeline, STATE_NULL)

    def close(self) -> None:
        self.stop()
        for part in filter(None, (self.source, self.unscaled, self.scaler, self.sink, self.bus, self.pipeline)):
            self.gst.gst_object_unref(part)
