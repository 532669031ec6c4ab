"""Hold Ctrl-C, SIGTERM and a dropped terminal back until a safe moment: between frames, or outside native code."""

import signal
import threading


def stop_signals() -> list[int]:
    """Those that this process does not ignore, as it does SIGHUP under nohup."""
    numbers = (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
    return [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]


class HeldSignals:
    """A signal takes effect at `deliver`, at the end of the block, or when a second one comes."""

    def __enter__(self) -> "HeldSignals":
        self.received: int | None = None
        numbers = stop_signals() if threading.current_thread() is threading.main_thread() else []
        self.handlers = {number: signal.signal(number, self.note) for number in numbers}
        return self

    def note(self, number: int, _: object) -> None:
        self.deliver()
        self.received = number

    def deliver(self) -> None:
        if self.received:
            self.__exit__()

    def __exit__(self, *_: object) -> None:
        while self.handlers:
            signal.signal(*self.handlers.popitem())
        number, self.received = self.received, None
        if number:
            signal.raise_signal(number)
