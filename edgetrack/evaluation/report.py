"""The HTML report: one file with no scripts and no outside assets."""

from base64 import b64encode
from html import escape

from edgetrack.evaluation.breakdown import OCCLUSION_LEVELS, Breakdown, Switch
from edgetrack.evaluation.figures import score_rows, summary_rows
from edgetrack.evaluation.plots import plot_levels
from edgetrack.evaluation.scores import Scores
from edgetrack.evaluation.scoring import Evaluation

MAX_LISTED = 5000  # switches of one sequence; a browser stalls on many more
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 60rem; margin: 2rem auto;
       padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .5rem 0 }
th, td { padding: .15rem .7rem; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
img { width: 100% }
summary { cursor: pointer }
"""


def render_report(title: str, evaluation: Evaluation, breakdowns: list[Breakdown]) -> str:
    parts = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>",
        _table(summary_rows(evaluation)),
        "<h2>By crowd density</h2><p>Each frame counts under the number of scored objects in it.</p>",
        _levels([breakdown.by_density for breakdown in breakdowns], "objects in the frame"),
        f"<h2>By occlusion level</h2><p>{_occlusion_note(breakdowns)}</p>",
        _levels([breakdown.by_occlusion for breakdown in breakdowns], "occlusion"),
        "<h2>ID switches</h2><p>Each row is a frame in which a true object passes from one track to another.</p>",
        *map(_switch_list, breakdowns),
        "</html>\n",
    ]
    return "\n".join(parts)


def _table(rows: list[list[str]]) -> str:
    tags = ["th"] + ["td"] * (len(rows) - 1)
    lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=True))
    return "<table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _levels(sequences: list[dict[str, Scores]], heading: str) -> str:
    totals = {level: sum((levels[level] for levels in sequences), Scores()) for level in sequences[0]}
    present = {level: scores for level, scores in totals.items() if scores.objects or scores.fp}
    sizes = ["true boxes", *(str(scores.objects) for scores in present.values())]
    rows = [[*row, size] for row, size in zip(score_rows(heading, present.items()), sizes, strict=True)]
    svg = plot_levels({level: scores for level, scores in present.items() if scores.objects}, heading)
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return f'<img alt="Accuracy and ID switches by {heading}" src="{source}">\n{_table(rows)}'


def _occlusion_note(breakdowns: list[Breakdown]) -> str:
    bounds = ", ".join(f"{level} from {least:.0%}" for level, least in OCCLUSION_LEVELS.items() if least)
    estimated = [breakdown.name for breakdown in breakdowns if not breakdown.has_visibility]
    source = "It comes from the labels' visibility."
    if estimated:
        where = "" if len(estimated) == len(breakdowns) else f" in {escape(', '.join(estimated))}"
        source = f"The labels give no visibility{where}, so it is estimated from the overlap of the true boxes."
    return f"The share of a box that is hidden: {bounds}. {source}"


def _switch_list(breakdown: Breakdown) -> str:
    count = len(breakdown.switches)
    name = f"{escape(breakdown.name)}: {count}"
    if not count:
        return f"<div>{name}</div>"
    header = [
        "frame",
        "time",
        "true ID",
        "from track",
        "to track",
        "last matched in",
        "hidden",
        "left, top, width, height",
    ]
    rows = [_switch_row(switch, breakdown.fps) for switch in breakdown.switches[:MAX_LISTED]]
    cut = f", of which the first {MAX_LISTED} are listed" if count > MAX_LISTED else ""
    return f"<details><summary>{name}{cut}</summary>{_table([header, *rows])}</details>"


def _switch_row(switch: Switch, fps: float | None) -> list[str]:
    time = "{:.0f}:{:05.2f}".format(*divmod(round((switch.frame - 1) / fps, 2), 60)) if fps else ""
    numbers = (switch.truth_id, switch.old_id, switch.new_id, switch.last_frame)
    box = ", ".join(f"{side:.0f}" for side in switch.box)
    return [str(switch.frame), time, *map(str, numbers), f"{switch.hidden:.0%}", box]
