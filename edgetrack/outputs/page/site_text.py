"""The site file for the running streams, with the lines and zones that a viewer has drawn."""

import json
import re
from collections.abc import Iterator, Sequence

from edgetrack.analytics import Counter, Line, Zone
from edgetrack.analytics.shapes import Shape
from edgetrack.errors import EdgetrackError
from edgetrack.outputs.page.status import StreamStatus
from edgetrack.video.live.redaction import HIDDEN, redact

KINDS = {Line.kind: Line, Zone.kind: Zone}
PREFACE = "# Sources, lines and zones only. If you have a site file, copy drawn_at, lines and zones into it."


def site_text(streams: Sequence[StreamStatus], drawing: bytes) -> str:
    """`drawing` is JSON, with a list of shapes for each redrawn stream. The others keep theirs."""
    try:
        drawn = json.loads(drawing)
        sections = [PREFACE]
        for stream, variable in zip(streams, variables_for(streams), strict=True):
            given = drawn.get(stream.name, map(vars, stream.shapes))
            shapes = [KINDS[shape["kind"]](shape["name"], shape["points"]) for shape in given]
            sections.append("\n".join(section(stream, variable, shapes)))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise EdgetrackError("that is not a drawing.\nReload the page.") from None
    return "\n\n".join(sections) + "\n"


def variables_for(streams: Sequence[StreamStatus]) -> list[str]:
    """An environment variable for each stream's source."""
    words = [re.sub(r"\W", "_", stream.name, flags=re.ASCII).upper() for stream in streams]
    plain = len(set(words)) == len(words) and all(word[:1].isalpha() for word in words)
    return [f"{word}_SOURCE" if plain else f"CAMERA_{number}_SOURCE" for number, word in enumerate(words, 1)]


def section(stream: StreamStatus, variable: str, shapes: Sequence[Shape]) -> Iterator[str]:
    lines = [shape for shape in shapes if isinstance(shape, Line)]
    zones = [shape for shape in shapes if isinstance(shape, Zone)]
    Counter(lines, zones, size=stream.size)  # refuses now what a run would refuse later
    yield f"[cameras.{key(stream.name)}]"
    source = redact(stream.source)
    if HIDDEN in source:
        yield f"# Set {variable} to {quoted(source)}, with the hidden part filled in."
        yield f'source = "${{{variable}}}"'
    else:
        yield "source = " + quoted(source.replace("${", "$${"))
    if stream.size and shapes:
        yield 'drawn_at = "{}x{}"'.format(*stream.size)
    if stream.roi:
        yield f"roi = {list(stream.roi)}"
    for shape in (*lines, *zones):
        points = ", ".join(f"[{x:g}, {y:g}]" for x, y in shape.points)
        yield f"{shape.kind}s.{key(shape.name)} = [{points}]"


def key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quoted(name)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")  # TOML's escapes include JSON's
