"""The text of GStreamer's pipelines. A Jetson's differ from other machines' only in the names of the elements."""

import math
import re

from edgetrack.errors import EdgetrackError
from edgetrack.video.live.messages import Order

# For each of FFmpeg's codecs: its caps and parser, a Jetson's decoder, and one in software.
JETSON_DECODER = "nvv4l2decoder enable-max-performance=true"
DECODERS = {
    "h264": ("video/x-h264,stream-format=byte-stream,alignment=au ! h264parse", JETSON_DECODER, "avdec_h264"),
    "hevc": ("video/x-h265,stream-format=byte-stream,alignment=au ! h265parse", JETSON_DECODER, "avdec_h265"),
    "mjpeg": ("image/jpeg ! jpegparse", f"{JETSON_DECODER} mjpeg=true", "jpegdec"),
}
JETSON_SCALER = "nvvidconv name=edgetrack_scaler interpolation-method=5-Tap"
SOFTWARE_SCALER = "videoconvert name=edgetrack_scaler ! videoscale add-borders=false"
SENSOR_MODE = {"size": "1920x1080", "fps": "30", "flip": "0"}


def for_packets(order: Order, codec: str) -> str:
    parser, hardware, software = DECODERS[codec]
    # It holds one packet, so that the rest wait where they can be skipped.
    source = "appsrc name=edgetrack_packets is-live=true do-timestamp=true format=time block=true max-bytes=1"
    return f"{source} caps={parser} ! {hardware if order.jetson else software} ! {ending(order, order.jetson)}"


def for_sensor(order: Order) -> str:
    if not order.jetson:
        raise EdgetrackError(f"{order.address} is a Jetson's camera, and this is no Jetson.\nFor USB, use /dev/video0.")
    mode = SENSOR_MODE | order.address.settings
    width, height = mode["size"].split("x")
    caps = f"video/x-raw(memory:NVMM),format=NV12,width={width},height={height},framerate={mode['fps']}/1"
    # Turned before the scaler, so that the source's size is the upright one.
    turn = "" if mode["flip"] == "0" else f"nvvidconv flip-method={mode['flip']} ! video/x-raw(memory:NVMM) ! "
    return f"nvarguscamerasrc sensor-id={order.address.target} ! {caps} ! {turn}{ending(order, True)}"


def for_own(order: Order) -> str:
    """Pipelines come pasted from OpenCV programs, with an appsink, and from shells, with their caps in quotes."""
    text = re.sub(r"""(?<=!)\s*(['"])(\w+/[^!]*?)\1\s*(?=!|$)""", r" \2 ", order.address.target)
    text = re.sub(r"^gst-launch-1\.0(\s+-\w+)*\s+", "", text)
    start, _, last = text.rpartition("!")
    element = (last.split() or ["appsink"])[0]
    if element.endswith("sink") and element != "appsink":
        raise EdgetrackError(f"the pipeline ends in {element}.\nEnd it in appsink, or in no sink.")
    text = start if element == "appsink" else text
    in_hardware = order.jetson and "videoconvert" not in text  # nvvidconv cannot read the BGR which that leaves
    in_real_time = not re.search(r"\bsync\s*=\s*(false|0)", last, re.IGNORECASE)  # else a file would race through
    return f"{text} ! {ending(order, in_hardware, in_real_time)}"


def ending(order: Order, in_hardware: bool, in_real_time: bool = False) -> str:
    caps = "video/x-raw,format=I420"
    if order.largest:
        # With such sides, no plane's rows are padded, so no scaler can differ on how.
        width, height = math.ceil(order.largest[0] / 16) * 16, max(math.ceil(order.largest[1] / 2) * 2, 16)
        caps += f",width=[2,{width}],height=[2,{height}]"
    sink = f"appsink name=edgetrack_frames max-buffers=1 enable-last-sample=false sync={str(in_real_time).lower()}"
    return f"{JETSON_SCALER if in_hardware else SOFTWARE_SCALER} ! {caps} ! {sink}"
