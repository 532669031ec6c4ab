"""The experiments' tables, in Markdown, and their plots."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

WEIGHTINGS = [(1, 2, 2), (1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2), (2, 2, 1)]
FIRST_TABLE = ("plain", "bytetrack", "detr", "full")
PARTS = ("full", "no multi-scale attention", "no track queries", "no identity features")
BLUE, ORANGE = "#0072b2", "#e69f00"


def short_name(weights: tuple, reweight: bool, seed: int) -> str:
    return f"{','.join(map(str, weights))}{'' if reweight else ' flat'} seed {seed}"


def table(results: dict, names: list[str]) -> list[str]:
    head = ["", "HOTA", *results["full"]["sequences"], "IDF1", "MOTA", "Switches"]
    rows = [head, ["---"] * len(head)]
    for name in names:
        result = results[name]
        figures = [result["HOTA"], *result["sequences"].values(), result["IDF1"], result["MOTA"]]
        rows.append([name, *(f"{figure:.1f}" for figure in figures), str(result["IDsw"])])
    return [f"| {' | '.join(row)} |" for row in rows] + [""]


def write_report(results: dict, folder: Path, seeds: tuple[int, ...], steps: int) -> None:
    def over_seeds(weights: tuple, reweight: bool, stage: str = "", metric: str = "HOTA") -> list[float]:
        return [results[short_name(weights, reweight, seed) + stage][metric] for seed in seeds]

    memories = sorted((name for name in results if name.startswith("memory")), key=lambda name: int(name.split()[1]))
    lines = [*table(results, list(FIRST_TABLE)), *table(results, [*PARTS, *memories])]
    lines += ["| Loss weights | HOTA | Range | MOTA | Range |", "|---|---|---|---|---|"]
    for weights, reweight in [*((weights, True) for weights in WEIGHTINGS), (WEIGHTINGS[0], False)]:
        spreads = [over_seeds(weights, reweight, metric=metric) for metric in ("HOTA", "MOTA")]
        cells = " | ".join(f"{np.mean(each):.1f} | {min(each):.1f} to {max(each):.1f}" for each in spreads)
        lines.append(f"| {', '.join(map(str, weights))}{'' if reweight else ', no reweighting'} | {cells} |")
    (folder / "tables.md").write_text("\n".join(lines) + "\n")

    figure = Figure(figsize=(10, 6), constrained_layout=True)
    (weighting, curves), (density, occlusion) = figure.subplots(2, 2)
    for place, weights in enumerate(WEIGHTINGS):
        weighting.plot([place] * len(seeds), over_seeds(weights, True), "o", color=BLUE)
    weighting.set_xticks(range(len(WEIGHTINGS)), [",".join(map(str, weights)) for weights in WEIGHTINGS])
    weighting.set(title="Loss weights: a dot for each seed", xlabel="detection, identity, trajectory")
    stages = sorted({int(name.partition(" @ ")[2]) for name in results if " @ " in name})
    for reweight, label, colour in ((True, "reweighted", BLUE), (False, "not reweighted", ORANGE)):
        runs = np.array([over_seeds(WEIGHTINGS[0], reweight, stage) for stage in [*(f" @ {s}" for s in stages), ""]])
        curves.plot([*stages, steps], runs.mean(1), ".-", color=colour, label=label)
        curves.fill_between([*stages, steps], runs.min(1), runs.max(1), color=colour, alpha=0.15)
    curves.set(title="Over training: the seeds' mean and range", xlabel="step")
    for axes, kind, label in ((density, "by_density", "people in the frame"), (occlusion, "by_occlusion", "occlusion")):
        for offset, name, shown, colour in ((-0.2, "detr", "detr", ORANGE), (0.2, "full", "transtrack", BLUE)):
            levels = results[name][kind]
            bars = axes.bar(np.arange(len(levels)) + offset, list(levels.values()), 0.38, color=colour, label=shown)
            axes.bar_label(bars, fmt="%.0f")
        axes.set_xticks(range(len(levels)), list(levels))
        axes.set(title=f"By {kind[3:]}", xlabel=label, ymargin=0.15)
    for axes in figure.axes:
        axes.set_ylabel("HOTA")
        axes.spines[["top", "right"]].set_visible(False)
    curves.legend(frameon=False)
    occlusion.legend(frameon=False)
    figure.savefig(folder / "experiments.png", dpi=90)
