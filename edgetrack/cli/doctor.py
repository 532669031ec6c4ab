import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edgetrack.cli.console import results
from edgetrack.cli.options import ModelOption
from edgetrack.files import check_output, replacing


def command(
    full: Annotated[bool, typer.Option("--full", help="Also build an engine, run it, and write a report.")] = False,
    out: Annotated[Path, typer.Option(help="Where --full writes its report.")] = Path("edgetrack-report.json"),
    model: ModelOption = "detr",
) -> None:
    """Show what is installed, which engine will run, and the cure for each thing wrong."""
    from edgetrack.doctor.checks import Finding, quick_checks

    findings: list[Finding] = []

    def show(found: Iterable[Finding]) -> None:
        for finding in found:
            findings.append(finding)
            results.print(f"{finding.state:5} {finding.subject:16} {finding.detail}")
            if finding.cure:
                results.print(f"{'':22} {finding.cure}")

    if full:
        check_output(out, [".json"])
    show(quick_checks())
    if full:
        if any(finding.subject == "engine" and finding.state == "ok" for finding in findings):
            from edgetrack.doctor.trial import full_checks

            show(full_checks(model))
        with replacing(out) as draft:
            draft.write_text(json.dumps([asdict(finding) for finding in findings], indent=1) + "\n")
        results.print(f"Wrote {out}. Attach it to a bug report.")
    if any(finding.state == "wrong" for finding in findings):
        raise typer.Exit(1)
