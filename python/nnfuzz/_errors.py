from typing import Any


class Error(Exception):
    """nnfuzz failed; the message is the program's own."""

    def __init__(self, message: str, exit_code: int = 3) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class InputError(Error, ValueError):
    """Bad usage or input."""

    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(message, exit_code)


class GateFailed(Error, AssertionError):
    """A `max_...` gate failed. `result` is what the function would have returned."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message, 1)
        self.result = result
