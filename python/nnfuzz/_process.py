"""Runs the executable: arguments in, its JSON object or an exception out."""

import contextlib
import ctypes
import functools
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from ._errors import Error, InputError
from ._trust import state_environment

GATE_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_TOO_OLD = re.compile(r"\.so\.1\.1?\d\.")


def executable() -> Path:
    """In the folder NNFUZZ_BIN if that is set; else installed or built with this package, or on
    the PATH."""
    folders = os.environ.get("NNFUZZ_BIN") or os.pathsep.join(
        [
            sysconfig.get_path("scripts"),
            str(Path(__file__).resolve().parents[2] / "build/bin"),
            *os.get_exec_path(),
        ]
    )
    if found := shutil.which("nnfuzz", path=folders):
        return Path(found).absolute()
    raise Error("the nnfuzz program was not found; install it, or set NNFUZZ_BIN to its folder")


def _relay(lines: IO[str]) -> None:
    # Through sys.stderr, which is what a notebook shows. An error is raised instead.
    for line in lines:
        if not line.startswith("nnfuzz: "):
            print(line, end="", file=sys.stderr, flush=True)


def _end_with_parent() -> None:
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


def state_beside(root: Path) -> Path:
    """Where the modules that came from another machine are vouched for."""
    return root.with_name("state")


@functools.cache
def _warn_once(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)


def _own_onnxruntime() -> Path | None:
    """The folder of this interpreter's onnxruntime package, which stays unimported."""
    with contextlib.suppress(ValueError):  # a stand-in in sys.modules has no spec
        spec = importlib.util.find_spec("onnxruntime")
        if spec and spec.origin:
            folder = Path(spec.origin).parent
            libraries = folder.glob("capi/libonnxruntime.so*")
            if any(not _TOO_OLD.search(library.name) for library in libraries):
                return folder
            _warn_once(
                f"{folder}: has no libonnxruntime.so of version 1.20 or later, so models run on "
                "the ONNX Runtime that `nnfuzz --version` shows; upgrade it with pip to test this "
                "Python's"
            )
    return None


def environment_for(root: Path | None, onnxruntime: str = "") -> dict[str, str]:
    environment = {**os.environ, **state_environment()}
    if onnxruntime:
        environment["NNFUZZ_ONNXRUNTIME"] = onnxruntime
    if not environment.get("NNFUZZ_ONNXRUNTIME") and (package := _own_onnxruntime()):
        environment["NNFUZZ_ONNXRUNTIME"] = str(package)
    if not environment.get("NNFUZZ_PYTHON") and not shutil.which("python3"):
        environment["NNFUZZ_PYTHON"] = sys.executable
    if root:
        environment |= {"NNFUZZ_FILE_ROOT": str(root), "XDG_STATE_HOME": str(state_beside(root))}
    return environment


def execute(
    arguments: Iterable[str],
    folder: str | None = None,
    root: Path | None = None,
    onnxruntime: str = "",
) -> tuple[int, dict[str, Any]]:
    """The exit code and the result. Ctrl-C is passed on, and raised once the program has saved.
    With the `root` that another machine's files were unpacked under, the program takes absolute
    paths in tables from there, and does not outlive this process even when that is killed.
    `onnxruntime` replaces the default one."""
    terminal = sys.stderr.isatty() and sys.stderr is sys.__stderr__
    printed: list[str] = []
    with subprocess.Popen(
        [str(executable()), *arguments, "--json"],
        cwd=folder,
        preexec_fn=_end_with_parent if root else None,
        env=environment_for(root, onnxruntime),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=None if terminal else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        readers = [threading.Thread(target=printed.extend, args=[process.stdout])]
        if process.stderr:
            readers.append(threading.Thread(target=_relay, args=[process.stderr]))
        for reader in readers:
            reader.start()
        try:
            process.wait()
        except BaseException:
            process.send_signal(signal.SIGINT)
            try:
                process.wait()
            finally:
                process.kill()  # after a second Ctrl-C
            raise
        finally:
            for reader in readers:
                reader.join()
    return process.returncode, _result(process.returncode, "".join(printed))


def _result(code: int, printed: str) -> dict[str, Any]:
    if code == INTERRUPTED:
        raise KeyboardInterrupt("nnfuzz was interrupted")
    try:
        result: dict[str, Any] = json.loads(printed)
    except ValueError:
        raise Error(f"nnfuzz ended with code {code} and no result", code) from None
    if code in (0, GATE_FAILED):
        return result
    raise (InputError if code == BAD_INPUT else Error)(result.get("error", printed), code)
