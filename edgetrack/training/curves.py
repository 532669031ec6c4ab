"""A run's history, as a table and as curves."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

from edgetrack.files import replacing
from edgetrack.training.objective import TERMS

Row = dict[str, float]


def history_row(step: int, terms: list[float], validation_terms: list[float], precision: float) -> Row:
    figures = dict(zip([*TERMS, *(f"val_{term}" for term in TERMS)], terms + validation_terms, strict=True))
    return {"step": step} | {name: round(value, 5) for name, value in (figures | {"val_ap": precision}).items()}


def write_history(folder: Path, history: list[Row]) -> None:
    with replacing(folder / "history.csv") as draft, draft.open("w", newline="") as file:
        table = csv.DictWriter(file, list(history[0]))
        table.writeheader()
        table.writerows(history)
    figure = Figure(figsize=(12, 3), constrained_layout=True)
    steps = [row["step"] for row in history]
    for axes, name in zip(figure.subplots(1, len(TERMS) + 1), (*TERMS, "ap"), strict=True):
        for column, label, colour in ((name, "training", "#0072b2"), (f"val_{name}", "validation", "#e69f00")):
            if column in history[0]:
                axes.plot(steps, [row[column] for row in history], ".-", label=label, color=colour)
        axes.set(title="average precision" if name == "ap" else f"{name} loss", xlabel="step")
    figure.axes[0].legend(frameon=False)
    with replacing(folder / "curves.png") as draft:
        figure.savefig(draft, dpi=90)
