"""Notes and progress on stderr, in the form that the program gives them."""

import shutil
import sys
import time

_LIVE_INTERVAL, _PLAIN_INTERVAL = 0.1, 2.0
_BAR = 24


class Console:
    """A terminal has one line of progress that is rewritten. A log gets a line now and then."""

    def __init__(self, quiet: bool) -> None:
        self.quiet, self.terminal, self.live = quiet, sys.stderr.isatty(), False
        self.shown = time.monotonic()

    def note(self, text: str) -> None:
        if not self.quiet:
            self.clear()
            self._emit(f"{text}\n")

    def warn(self, text: str) -> None:
        self.clear()
        self._emit(f"warning: {text}\n")

    def progress(self, task: str, done: int, total: int) -> None:
        interval = _LIVE_INTERVAL if self.terminal else _PLAIN_INTERVAL
        if self.quiet or time.monotonic() - self.shown < interval:
            return
        self.shown, self.live = time.monotonic(), self.terminal
        line = f"{task} [{'#' * (_BAR * done // total):-<{_BAR}}] {done:,}/{total:,}"
        width = shutil.get_terminal_size().columns - 1
        self._emit(f"\r\033[K{line[:width]}" if self.terminal else f"{line}\n")

    def clear(self) -> None:
        if self.live:
            self._emit("\r\033[K")
        self.live = False

    def _emit(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
