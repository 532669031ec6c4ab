"""The report's plots, as SVG."""

import io

import numpy as np

from edgetrack.errors import needs_extra
from edgetrack.evaluation.scores import Scores

with needs_extra("eval"):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

COLOURS = {"HOTA": "#0072b2", "MOTA": "#e69f00", "IDF1": "#009e73"}  # told apart with any colour vision
STYLE = {
    "svg.hashsalt": "edgetrack",  # the same input gives the same bytes
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot_levels(levels: dict[str, Scores], axis_label: str) -> bytes:
    """Accuracy and the rate of switches, side by side, at each level."""
    places = np.arange(len(levels))
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(10, 3.6), constrained_layout=True)
        accuracy, switches = figure.subplots(1, 2, gridspec_kw={"width_ratios": [5, 3]})
        for offset, (metric, colour) in enumerate(COLOURS.items(), -1):
            heights = [scores.as_dict()[metric] for scores in levels.values()]
            bars = accuracy.bar(places + 0.28 * offset, heights, 0.26, color=colour, label=metric)
            accuracy.bar_label(bars, fmt="%.0f", fontsize=9)
        accuracy.set_ylim(top=105)
        accuracy.set_ylabel("percent")
        accuracy.legend(ncol=3, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
        rates = [1000 * scores.idsw / scores.objects for scores in levels.values()]
        switches.bar_label(switches.bar(places, rates, 0.6, color="#666666"), fmt="%.1f", fontsize=9)
        switches.set_ylim(bottom=0)
        switches.set_ylabel("ID switches per 1000 true boxes")
        for axes in (accuracy, switches):
            axes.set_xticks(places, list(levels))
            axes.set_xlabel(axis_label)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()
