"""What the functions return."""

import html
import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import command_line
from ._process import execute


def _wrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_wrapped(item) for item in value]
    return Result(value) if isinstance(value, dict) else value


class Result(Mapping[str, Any]):
    """A command's JSON object, whose keys are also attributes: `run.seeds.broken`."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = dict(fields)

    def __getitem__(self, key: str) -> Any:
        return _wrapped(self._fields[key])

    def __getattr__(self, key: str) -> Any:
        if key not in vars(self).get("_fields", {}):
            raise AttributeError(f"this result has no {key!r}")
        return self[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._fields!r})"

    def to_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(json.dumps(self._fields, indent=2, ensure_ascii=False))}</pre>"


class Findings:
    """The arrays of an exported .npz, as attributes or by key. They are data again."""

    x: NDArray[np.uint8]
    y: NDArray[np.int64]
    predicted: NDArray[np.int64]

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        vars(self).update(arrays)

    def __getattr__(self, key: str) -> NDArray[Any]:
        raise AttributeError(f"these findings have no {key!r}, only {', '.join(vars(self))}")

    def __getitem__(self, key: str) -> NDArray[Any]:
        return np.asarray(vars(self)[key])

    def __len__(self) -> int:
        return len(self.x)

    def __repr__(self) -> str:
        return f"<Findings: {len(self)} images, with {', '.join(vars(self))}>"


class Run(Result):
    """A run's summary and its folder. It can stand wherever the folder's path can."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.path = Path(fields["run"]).absolute()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        if "answer" in self:
            return f"<Run {self.run}: {self.answer}>"
        broken = f"{self.seeds.broken} of {self.seeds.used} seeds broken, " * (self.seeds.used > 0)
        return f"<Run {self.run}: {broken}{self.findings} findings in {self.inputs} inputs>"

    def load(self, **flags: Any) -> Findings:
        """The findings as arrays. Takes the flags of `export`, such as `per_bucket=0`."""
        with tempfile.TemporaryDirectory(prefix="nnfuzz-") as folder:
            path = Path(folder) / "findings.npz"
            execute(command_line("export", [self], {**flags, "out": path}))
            with np.load(path) as arrays:
                return Findings(arrays)

    def _repr_html_(self) -> str:
        report = self.path / "report.html"
        if not report.is_file():
            return super()._repr_html_()
        # Links within a srcdoc page would otherwise lead to the notebook's own address.
        page = report.read_text("utf-8").replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            '<iframe title="nnfuzz report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 760px; border: 0" srcdoc="{html.escape(page)}"></iframe>'
        )
