"""Several classes, counted under one name."""

from collections.abc import Iterable
from dataclasses import dataclass

from edgetrack.analytics.names import check_distinct, check_name, split_name
from edgetrack.errors import EdgetrackError

EXAMPLE = "vehicle=car,truck,bus"


@dataclass(frozen=True)
class Group:
    name: str
    members: tuple[str, ...]

    def __post_init__(self) -> None:
        check_name(self.name, "group")
        if not self.members:
            raise EdgetrackError(f"the group {self.name!r} has no classes.\nWrite it like {EXAMPLE}.")

    @classmethod
    def parse(cls, text: str) -> "Group":
        name, members = split_name(text, "group", EXAMPLE)
        return cls(name, tuple(member.strip() for member in members.split(",") if member.strip()))


def plain(label: str) -> str:
    return "".join(label.casefold().replace("_", " ").split())


def group_of_each_class(groups: Iterable[Group]) -> dict[str, str]:
    groups = list(groups)
    check_distinct((group.name for group in groups), "groups")
    names: dict[str, str] = {}
    for group in groups:
        for member in group.members:
            if (other := names.setdefault(plain(member), group.name)) != group.name:
                raise EdgetrackError(
                    f"{member!r} is in the groups {other!r} and {group.name!r}, and would count twice.\nKeep it in one."
                )
    return names
