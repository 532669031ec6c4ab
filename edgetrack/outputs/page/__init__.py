"""The live page, with /healthz and /metrics. The web libraries load only when a page is made."""

from edgetrack.outputs.page.address import DEFAULT_ADDRESS
from edgetrack.outputs.page.live_page import LivePage
from edgetrack.outputs.page.status import StreamStatus

__all__ = ["DEFAULT_ADDRESS", "LivePage", "StreamStatus"]
