from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from edgetrack.cli.console import messages, progress_bar, results
from edgetrack.cli.options import ModelOption, PrecisionOption, SizeOption
from edgetrack.interrupts import HeldSignals
from edgetrack.tracking import DEFAULT_MEMORY


def command(
    source: Annotated[Path | None, typer.Argument(help="A video file or a folder of frames.")] = None,
    out: Annotated[
        list[Path] | None, typer.Option(help="A .txt (MOTChallenge), .csv, .jsonl or .mp4 to write. Repeatable.")
    ] = None,
    model: ModelOption = "detr",
    classes: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Such as person,car. By default, all.")
    ] = None,
    precision: PrecisionOption = None,
    size: SizeOption = None,
    detect_every: Annotated[
        int | None, typer.Option(metavar="N", help="Detect on every Nth frame. By default, the root of the frame rate.")
    ] = None,
    max_frames: Annotated[int | None, typer.Option(metavar="N", help="Stop after N frames.")] = None,
    fps: Annotated[
        float | None, typer.Option(help="The frame rate, where the source states none or a wrong one.")
    ] = None,
    memory: Annotated[
        int, typer.Option(metavar="N", help="Appearances remembered for each track; 0 for none.")
    ] = DEFAULT_MEMORY,
    detections: Annotated[
        Path | None, typer.Option(help="Track saved detections instead of running the model.")
    ] = None,
    fill_gaps: Annotated[bool, typer.Option("--fill-gaps", help="Interpolate where a track was briefly lost.")] = False,
) -> None:
    """Track the objects in a video."""
    from edgetrack.outputs.recorder import Recorder, is_movie
    from edgetrack.outputs.summary import Summary
    from edgetrack.pipeline.run import Options, Run

    out = out or []
    options = Options(
        model=model,
        classes=",".join(classes) if classes else None,
        precision=precision,
        size=size,
        detect_every=detect_every,
        max_frames=max_frames,
        fps=fps,
        memory=memory,
        detections=detections,
        fill_gaps=fill_gaps,
        images=any(map(is_movie, out)),
    )
    run = Run(source, options)
    inputs = [*(run.source.files if run.source else []), *([detections] if detections else []), Path(model)]
    recorder = Recorder(out, run.source, inputs)
    run.load()
    cadence = "every frame" if run.every == 1 else f"every {run.every} frames"
    messages.print(f"Source: {source or detections}, taken as {run.fps:.4g} FPS, with detections {cadence}")
    summary = Summary()
    try:
        with HeldSignals() as signals, recorder, closing(iter(run)) as frames, progress_bar() as progress:
            bar = progress.add_task("", total=run.length)
            for frame in frames:
                recorder.write(frame)
                summary.add(frame)
                progress.update(bar, completed=frame.number, description=f"{summary.fps:.1f} FPS")
                signals.deliver()
    finally:
        if summary.frames:
            results.print(str(summary))
    if not summary.frames:
        messages.print(f"warning: {detections} holds no detections to track.")
    if not out:
        messages.print("Nothing was saved: add --out tracks.csv or --out tracks.mp4.")
