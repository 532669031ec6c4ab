"""`edgetrack.track`: a source in, tracked frames out."""

import atexit
import logging
import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from edgetrack.convert.models import DEFAULT_MODEL
from edgetrack.errors import EdgetrackError
from edgetrack.frame import Frame
from edgetrack.pipeline.background import in_background
from edgetrack.pipeline.engines import EngineOrder, find
from edgetrack.pipeline.follow import follow
from edgetrack.pipeline.gaps import fill_gaps
from edgetrack.pipeline.steps import Steps, detect, read_steps
from edgetrack.runtime.card import class_numbers
from edgetrack.runtime.engine import Engine
from edgetrack.runtime.settings import Precision, Size, parse_size, size_for
from edgetrack.tracking import DEFAULT_MEMORY, Tracker
from edgetrack.video.flow import Flow
from edgetrack.video.folder import MAX_FPS, MIN_FPS, USUAL_FPS, stated_fps
from edgetrack.video.sources import Source, open_source

if TYPE_CHECKING:
    from edgetrack.pipeline.saved import Saved

log = logging.getLogger("edgetrack")

PATCH_PICTURE = (768, 416)  # about the size at which saved detections' patches are described
LIMITS = {"detect_every": (1, 30), "max_frames": (1, 10**12), "fps": (MIN_FPS, MAX_FPS), "memory": (0, 1000)}
AHEAD = 4  # frames between stages


@dataclass(frozen=True)
class Options:
    model: str | PathLike[str] = DEFAULT_MODEL
    classes: str | Iterable[str] | None = None
    precision: Precision | None = None
    size: Size | str | None = None
    detect_every: int | None = None
    max_frames: int | None = None
    fps: float | None = None
    memory: int = DEFAULT_MEMORY
    detections: str | PathLike[str] | None = None
    fill_gaps: bool = False
    images: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not (low <= value <= high and (name == "fps" or isinstance(value, Integral))):
                raise EdgetrackError(f"--{name.replace('_', '-')} cannot be {value}.\nChoose from {low} to {high}.")
        if self.detections is not None and (self.precision or self.size):
            raise EdgetrackError("--detections runs no model.\nLeave out --precision and --size.")
        if self.precision not in (None, *get_args(Precision)):
            raise EdgetrackError(f"there is no precision {self.precision!r}.\nChoose fp32, fp16 or int8.")


def usual_interval(fps: float) -> int:
    """Flow's error grows with the time that it bridges and with the jump between frames; the root balances them."""
    return min(max(round(math.sqrt(fps)), 1), int(LIMITS["detect_every"][1]))


class Run:
    """Checks all that it can at once. The engine loads, and the work starts, when the frames are first read."""

    def __init__(self, source: str | PathLike[str] | None, options: Options) -> None:
        self.options = options
        self.source: Source | None = None if source is None else open_source(Path(source), options.fps)
        self.saved: Saved | None = None
        self.order: EngineOrder | None = None
        self.engine: Engine | None = None
        self.class_names: Sequence[str]
        if options.detections is not None:
            from edgetrack.pipeline import saved

            self.saved = saved.Saved(Path(options.detections))
            self.class_names = self.saved.rows.names
            if self.source is None:
                self.fps = options.fps or self.saved.fps or stated_fps(self.saved.path.parent) or USUAL_FPS
            self.length: int | None = self.saved.last_frame
            if self.source is None and (options.detect_every or 1) > 1:
                raise EdgetrackError("--detect-every needs pictures to carry the boxes.\nName the video too.")
        elif self.source is not None:
            size = options.size if isinstance(options.size, tuple | None) else parse_size(str(options.size).strip("[]"))
            self.order = EngineOrder.settle(find(str(options.model)), options.precision, size, self.source.size)
            self.class_names = self.order.card.classes
        else:
            raise EdgetrackError(
                "there is nothing to track.\nName a video or a folder of frames, or pass --detections."
            )
        if self.source:
            self.fps, self.length = self.source.fps, self.source.length
        if options.max_frames:
            self.length = min(self.length or options.max_frames, options.max_frames)
        self.wanted = class_numbers(options.classes, self.class_names)
        self.every = options.detect_every or (1 if self.saved else usual_interval(self.fps))

    def load(self) -> None:
        if self.order and self.engine is None:
            log.info(f"Engine: {self.order}")
            self.engine = self.order.load()

    def __iter__(self) -> Generator[Frame, None, None]:
        options, source = self.options, self.source
        with ExitStack() as cleanup:
            atexit.register(cleanup.close)  # a run left half read must stop its threads before Python freezes them
            cleanup.callback(atexit.unregister, cleanup.close)
            self.load()
            engine, self.engine = self.engine, None
            if engine:
                cleanup.callback(engine.close)
            flow = Flow(source.size) if source else None
            tracker = Tracker(fps=self.fps / self.every, memory=options.memory)
            tracked = follow(self.detected_steps(engine, flow), tracker, flow, appearance=options.memory > 0)
            if options.fill_gaps:
                tracked = fill_gaps(tracked)
            for step, tracks in cleanup.enter_context(closing(in_background(tracked, AHEAD) if source else tracked)):
                render = partial(step.picture.rgb, source.size) if source and step.picture else None
                yield Frame(step.number, step.time, tracks, self.class_names, render)

    def detected_steps(self, engine: Engine | None, flow: Flow | None) -> Steps:
        options, source, saved = self.options, self.source, self.saved

        def pictures(rgb: Size) -> Steps:
            assert source
            assert flow
            steps = read_steps(source, options.max_frames, self.every, rgb, flow.size, options.images)
            return in_background(steps, AHEAD + self.every)

        if saved and source:
            return saved.attach(pictures(size_for(source.size, PATCH_PICTURE)), self.wanted, options.max_frames)
        if saved:
            return saved.alone(self.wanted, self.fps, options.max_frames, retimed=options.fps is not None)
        assert source
        assert engine
        assert self.order
        letterbox = self.order.letterbox(source.size)
        read = self.order.reader(engine, letterbox, self.wanted)
        return in_background(detect(pictures(letterbox.content), engine, letterbox, read), AHEAD)


def track(source: str | PathLike[str] | None = None, **options: Any) -> Generator[Frame, None, None]:
    """Track a video file or a folder of frames, and yield each `Frame` in order.

    The options are those of `edgetrack run`: model, classes, precision, size, detect_every, max_frames, fps,
    memory, detections and fill_gaps; `images=False` saves memory where `frame.image` is not needed.
    Bad input raises `EdgetrackError` at once; a cut-off video raises it after its last frame.
    """
    return iter(Run(source, Options(**options)))
