"""Where counts go: the events file, the counts file, MQTT, and the totals that outlast a restart."""

from edgetrack.outputs.ledger.ledger import Ledger
from edgetrack.outputs.ledger.tally import Tally

__all__ = ["Ledger", "Tally"]
