"""Open a stream or a USB camera through FFmpeg, and say in plain words why that failed."""

import errno
import os
import ssl
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edgetrack.errors import EdgetrackError
from edgetrack.video.containers import ANY_TITLE, video_streams
from edgetrack.video.live.address import Address
from edgetrack.video.live.messages import CONNECT_SECONDS, Order

USB_OPTIONS = {"size": "video_size", "fps": "framerate", "format": "input_format"}
CHECK_ADDRESS = "Check the address, and that the camera is on."


class RefusedError(EdgetrackError):
    """The camera is there, and will not let this user in."""


def open_stream(order: Order) -> tuple[InputContainer, VideoStream]:
    address = order.address
    # By default FFmpeg studies a stream for seconds, and the frames of that time would come late.
    options = {"fpsprobesize": "0", "analyzeduration": "500000"}
    arguments: dict[str, Any] = {"timeout": (CONNECT_SECONDS, order.timeout), **ANY_TITLE}
    if address.kind == "usb":
        options |= {USB_OPTIONS[key]: value for key, value in address.settings.items()}
        arguments["format"] = "v4l2"
    else:
        options |= {
            "timeout": str(round(order.timeout * 1e6)),
            "tls_verify": str(int(address.settings.get("verify") != "no")),
        }
        if certificates := ssl.get_default_verify_paths().cafile:  # it honours SSL_CERT_FILE
            options["ca_file"] = certificates
    if address.kind == "rtsp":
        transport = address.settings.get("transport", "tcp")
        options |= {"rtsp_transport": transport, "allowed_media_types": "video", "probesize": "32"}
    av.logging.set_level(av.logging.ERROR)  # so that an error carries FFmpeg's last words
    began = time.monotonic()
    try:
        container = av.open(address.target, container_options=options, **arguments)
    except (av.FFmpegError, OSError) as error:
        if address.kind == "usb":
            raise device_error(address, error) from None
        raise network_error(address, error, is_late=time.monotonic() - began >= order.timeout) from None
    finally:
        av.logging.set_level(None)
    assert isinstance(container, InputContainer)
    if address.kind == "http" and is_finite(container):
        container.close()
        raise EdgetrackError(f"{address} is a file, not a live stream.\nDownload it, and track the copy.")
    if not video_streams(container):
        container.close()
        raise EdgetrackError(f"{address} has no video that can be decoded.\nSet the camera to H.264, H.265 or MJPEG.")
    return container, video_streams(container)[0]


def is_finite(container: InputContainer) -> bool:
    if container.format.name == "hls":
        return container.duration is not None
    return container.format.name != "mpjpeg" and (container.size or 0) > 0


def device_error(address: Address, error: av.FFmpegError | OSError) -> EdgetrackError:
    if not Path(address.target).exists():
        present = ", ".join(sorted(map(str, Path("/dev").glob("video*"))))
        cure = f"This machine has {present}." if present else "Plug it in. A container needs --device to see it."
        return EdgetrackError(f"there is no camera at {address}.\n{cure}")
    if not os.access(address.target, os.R_OK | os.W_OK):
        return EdgetrackError(
            f"this user may not open {address}.\nRun: sudo usermod -aG video $USER, and log in again."
        )
    if error.errno == errno.EBUSY:
        return EdgetrackError(f"another program is using {address}.\nClose it; `fuser {address}` names it.")
    return EdgetrackError(
        f"{address} gives no video in that mode ({error.strerror}).\n"
        f"List its modes with: v4l2-ctl -d {address} --list-formats-ext. For a Jetson's ribbon camera, use csi://0."
    )


def network_error(address: Address, error: av.FFmpegError | OSError, is_late: bool) -> EdgetrackError:
    url = urlsplit(address.target)
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        if url.username is None:
            return RefusedError(f"{address} wants a user and password.\nWrite {url.scheme}://USER:PASSWORD@host/path.")
        return RefusedError(f"{address} refused the user or password.\nCheck them, and write a % in either as %25.")
    if isinstance(error, av.HTTPNotFoundError):
        return EdgetrackError(f"{address} has no stream at that path.\nLook the path up in the camera's manual.")
    if isinstance(error, ConnectionRefusedError):
        return EdgetrackError(f"{address} refused the connection: nothing listens on that port.\n{CHECK_ADDRESS}")
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
        return EdgetrackError(f"{address} cannot be reached: there is no route to it.\n{CHECK_ADDRESS}")
    last_words = (getattr(error, "log", None) or ("", "", ""))[2]
    if "resolve" in last_words:
        return EdgetrackError(f"the host of {address} is unknown.\nCheck its spelling, or use its IP address.")
    if "certificate" in last_words.lower():
        return EdgetrackError(
            f"the certificate of {address} is not trusted.\n"
            "Name it in SSL_CERT_FILE, or end the address with #verify=no to accept any."
        )
    if is_late:  # FFmpeg's RTSP client calls silence invalid data
        return EdgetrackError(f"{address} does not answer.\n{CHECK_ADDRESS}")
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return EdgetrackError(f"{address} answers, but not with a video stream.\nCheck the scheme, port and path.")
    return EdgetrackError(f"{address} cannot be opened: {error.strerror}.\nCheck the scheme, port and path.")
