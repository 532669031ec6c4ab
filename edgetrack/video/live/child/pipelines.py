"""Frames from GStreamer: from a sensor, the user's own pipeline, or a stream's packets."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from av.bitstream import BitStreamFilterContext

from edgetrack.errors import EdgetrackError
from edgetrack.video.live.child import launch
from edgetrack.video.live.child.decoding import Decoded, Frames
from edgetrack.video.live.child.feed import Feed
from edgetrack.video.live.child.gstreamer import GstError, Pipeline
from edgetrack.video.live.child.opening import RefusedError
from edgetrack.video.live.messages import CONNECT_SECONDS, Layout, Order, Size

POLL_SECONDS = 0.1
CURES = {
    "csi": "Check the ribbon cable, the sensor's number and its modes; then run: sudo systemctl restart nvargus-daemon",
    "pipeline": "Try it with gst-launch-1.0, ending in fakesink.",
}
DECODER_CURE = "Check GStreamer's plug-ins with gst-inspect-1.0, or choose the ffmpeg decoder."


@contextmanager
def running(order: Order, description: str) -> Iterator[Pipeline]:
    try:
        with closing(Pipeline(description)) as pipeline:
            yield pipeline
    except GstError as error:
        cure = CURES.get(order.address.kind, DECODER_CURE)
        kind = RefusedError if "Unauthorized" in str(error) else EdgetrackError
        raise kind(f"GStreamer cannot play {order.name}: {order.address.scrubbed(str(error))}.\n{cure}") from None


def from_pipeline(order: Order) -> Frames:
    with running(order, launch.for_sensor(order) if order.address.kind == "csi" else launch.for_own(order)) as pipeline:
        patience, since, has_begun = CONNECT_SECONDS + order.timeout, time.monotonic(), False

        def has_ended() -> bool:
            if time.monotonic() - since > patience:
                raise GstError(f"no picture came for {patience:g} s")
            return pipeline.ended

        for frame in pulled(pipeline, has_ended):
            yield frame
            patience, since, has_begun = order.timeout, time.monotonic(), True
        if not has_begun:  # which is all that Argus shows of a missing sensor
            raise GstError("it ended before its first picture")


def decoded_by_gstreamer(order: Order, feed: Feed) -> Frames:
    codec = feed.stream.codec_context.name
    # Start codes, and before each key frame the parameter sets, which some cameras give only in the handshake.
    filters = "null" if codec == "mjpeg" else f"{codec}_mp4toannexb,dump_extra"
    annex_b = BitStreamFilterContext(filters, feed.stream)

    def push_all() -> None:
        for packet in feed.packets():
            for whole in annex_b.filter(packet):
                pipeline.push(bytes(whole))

    with running(order, launch.for_packets(order, codec)) as pipeline, ThreadPoolExecutor(1) as thread:
        pushing = thread.submit(push_all)
        try:
            yield from pulled(pipeline, pushing.done)
            pushing.result()
        finally:
            feed.stop()
            pipeline.stop()


def pulled(pipeline: Pipeline, has_ended: Callable[[], bool]) -> Frames:
    while True:
        if sample := pipeline.pull(POLL_SECONDS):
            with pipeline.opened(sample) as (caps, data):
                yield i420(pipeline.unscaled_caps() or caps, caps, data)
        pipeline.check()
        if not sample and has_ended():
            return


def size_in(caps: str) -> Size:
    sides = dict(re.findall(r"\b(width|height)=\(int\)(\d+)", caps))
    return int(sides["width"]), int(sides["height"])


def i420(unscaled_caps: str, caps: str, data: memoryview) -> Decoded:
    """GStreamer rounds rows up to four bytes, and the picture up to an even height."""
    width, height = size_in(caps)
    luma, chroma, rows = (width + 3) // 4 * 4, (width + 7) // 8 * 4, (height + 1) // 2
    colours = re.search(r'colorimetry=\(string\)"?([\w:]+)', caps)
    colorimetry = colours[1].split(":") if colours else [""]  # a name, or range:matrix:transfer:primaries
    bt709, full_range = colorimetry[0] == "bt709" or colorimetry[1:2] == ["3"], colorimetry[0] in ("1", "jpeg")
    layout = Layout(size_in(unscaled_caps), (width, height), (luma, chroma, chroma), bt709, full_range)
    return layout, [data, data[2 * rows * luma :], data[rows * (2 * luma + chroma) :]]
