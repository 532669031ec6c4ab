"""What is wrong just now. Each trouble is logged when it starts and when it ends, not each time that it is met."""

import logging

log = logging.getLogger("edgetrack")


class Troubles:
    def __init__(self) -> None:
        self.present: dict[str, str] = {}

    def report(self, subject: str, message: str) -> None:
        if self.present.get(subject) != message:
            self.present[subject] = message
            log.warning(message)

    def cannot_write(self, path: object, cause: object) -> None:
        self.report(str(path), f"cannot write {path}: {cause}.\nCounting goes on. Free some space on its disk.")

    def clear(self, subject: object) -> None:
        if self.present.pop(str(subject), None):
            log.info(f"{subject} works again.")

    def messages(self) -> list[str]:
        return list(self.present.copy().values())
