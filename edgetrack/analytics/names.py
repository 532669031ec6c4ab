"""The names that users give to lines, zones and groups."""

from collections.abc import Iterable

from edgetrack.errors import EdgetrackError

LONGEST_NAME = 64


def split_name(text: str, kind: str, example: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not equals:
        raise EdgetrackError(f"the {kind} {text[:80]!r} has no name.\nWrite it like {example}.")
    return name.strip(), rest


def check_name(name: str, kind: str) -> None:
    if not (name.strip() and len(name) <= LONGEST_NAME and name.isprintable()):
        raise EdgetrackError(f"{name[:80]!r} cannot name a {kind}.\nUse 1 to {LONGEST_NAME} printable characters.")


def check_distinct(names: Iterable[str], kinds: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise EdgetrackError(f"two {kinds} are named {name!r}.\nGive each its own name.")
        seen.add(name)
