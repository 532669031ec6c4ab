"""`edgetrack eval`: score result files against a MOTChallenge folder."""

import gc
import json
from pathlib import Path
from typing import Annotated

import typer

from edgetrack.cli import console
from edgetrack.files import check_output, replacing


def command(
    suite: Annotated[Path, typer.Argument(metavar="SUITE", help="A MOTChallenge folder, of one sequence or many.")],
    results: Annotated[
        Path, typer.Argument(metavar="RESULTS", help="A folder of <sequence>.txt, or the file of a lone sequence.")
    ],
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE.json", help="Also write the figures here.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Plot accuracy by crowd density and occlusion, and list ID switches."),
    ] = None,
) -> None:
    """Score tracks against the truth: HOTA, MOTA, IDF1 and more."""
    from edgetrack.evaluation import Evaluation
    from edgetrack.evaluation.breakdown import Breakdown
    from edgetrack.evaluation.figures import aligned, summary_rows
    from edgetrack.evaluation.suite import find_sequences

    gc.freeze()  # or the collector walks SciPy's objects again and again, for a tenth of the command's time
    sequences = find_sequences(suite, results)
    inputs = [path for sequence in sequences for path in (sequence.truth, sequence.results)]
    if json_file:
        check_output(json_file, [".json"], inputs)
    if report:
        check_output(report, [".html", ".htm"], inputs)
        from edgetrack.evaluation.report import render_report  # a missing extra shows before the work

    scores, breakdowns = {}, []
    for sequence in sequences:
        comparison = sequence.compare()
        scores[sequence.name] = comparison.scores()
        if report:
            breakdowns.append(Breakdown.of(comparison, sequence.fps))
    evaluation = Evaluation(scores)

    console.results.print(aligned(summary_rows(evaluation)))
    if json_file:
        _write(json_file, json.dumps(evaluation.as_dict(), indent=2) + "\n")
    if report:
        _write(report, render_report(f"{results.resolve().name} on {suite.resolve().name}", evaluation, breakdowns))


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    console.messages.print(f"wrote {path}")
