"""Scores as rows of text, for the terminal and the report alike."""

from collections.abc import Iterable

from edgetrack.evaluation.scores import Scores
from edgetrack.evaluation.scoring import Evaluation


def score_rows(heading: str, named: Iterable[tuple[str, Scores]]) -> list[list[str]]:
    """A header, then a row for each of `named`."""
    rows = [[heading, *Scores().as_dict()]]
    for name, scores in named:
        figures = scores.as_dict().values()
        rows.append([name, *(f"{figure:.2f}" if isinstance(figure, float) else str(figure) for figure in figures)])
    return rows


def summary_rows(evaluation: Evaluation) -> list[list[str]]:
    return score_rows("sequence", [*evaluation.sequences.items(), ("combined", evaluation.combined)])


def aligned(rows: list[list[str]]) -> str:
    """Plain columns that are never cut to fit a terminal: names to the left, figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
