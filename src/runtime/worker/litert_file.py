"""Reads from a .tflite file what LiteRT's interpreter does not tell: its operators and metadata.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

import ast
import json
import mmap
import struct
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker import need

LARGEST_PACKED_FILE = 1 << 22


class LiteRtFile:
    """Of a file that the interpreter has accepted."""

    def __init__(self, path: str) -> None:
        schema = need("ai_edge_litert.schema_py_generated", "ai-edge-litert")
        with open(path, "rb") as file:
            self.model = schema.Model.GetRootAs(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
        self.builtins = {code: name for name, code in vars(schema.BuiltinOperator).items()}
        graph = self.model.Subgraphs(0)
        self.makers = {
            operator.Outputs(place): (operator, place)
            for operator in map(graph.Operators, range(graph.OperatorsLength()))
            for place in range(operator.OutputsLength())
        }

    def steps(self, tensor: int) -> Iterator[tuple[str, int]]:
        """The operators that lead to a tensor, last first, and which of its outputs each gives."""
        for _ in self.makers:
            if tensor not in self.makers:
                return
            operator, place = self.makers[tensor]
            code = self.model.OperatorCodes(operator.OpcodeIndex())
            builtin = self.builtins.get(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()), "")
            yield (code.CustomCode() or b"").decode(errors="replace") or builtin, place
            tensor = operator.Inputs(0) if operator.InputsLength() else -1

    def description(self) -> bytes:
        """The flatbuffer of TFLite's own metadata, or nothing."""
        for entry in map(self.model.Metadata, range(self.model.MetadataLength())):
            if entry.Name() == b"TFLITE_METADATA":
                buffer = self.model.Buffers(entry.Buffer())
                return bytes(buffer.DataAsNumpy()) if buffer.DataLength() else b""
        return b""


class FlatTable:
    """A table of TFLite's metadata, whose schema LiteRT does not ship. Fields go by number."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self.table = need("flatbuffers.table", "flatbuffers").Table(data, 0)
        self.table.Pos = self.table.Indirect(pointer)

    def offset(self, field: int) -> int:
        return int(self.table.Offset(4 + 2 * field))

    def byte(self, field: int) -> int:
        return int(self.table.Bytes[self.table.Pos + at]) if (at := self.offset(field)) else 0

    def text(self, field: int) -> str:
        at = self.offset(field)
        return str(self.table.String(self.table.Pos + at).decode()) if at else ""

    def child(self, field: int) -> "FlatTable":
        return FlatTable(self.table.Bytes, self.table.Pos + self.offset(field))

    def items(self, field: int) -> range:
        at = self.offset(field)
        first, count = (self.table.Vector(at), self.table.VectorLen(at)) if at else (0, 0)
        return range(first, first + 4 * count, 4)

    def tables(self, field: int) -> list["FlatTable"]:
        return [FlatTable(self.table.Bytes, at) for at in self.items(field)]

    def floats(self, field: int) -> list[float]:
        return [struct.unpack_from("<f", self.table.Bytes, at)[0] for at in self.items(field)]


def described_in_tflite(description: bytes) -> tuple[dict[str, str], list[str]]:
    """The input's normalisation as metadata, and the names of the outputs' label files."""
    subgraphs, inputs, outputs, process_units, files = 3, 2, 3, 4, 6
    normalisation, kinds_of_labels = 1, (2, 3)
    metadata, labels = {}, []
    for graph in FlatTable(description).tables(subgraphs)[:1] if description else []:
        for unit in (unit for one in graph.tables(inputs) for unit in one.tables(process_units)):
            if unit.byte(0) == normalisation:
                mean, std = (
                    ",".join(f"{value / 255:.7g}" for value in unit.child(1).floats(field))
                    for field in (0, 1)
                )
                metadata["nnfuzz.values"] = f"mean={mean}:std={std}"
        attached = [file for one in graph.tables(outputs) for file in one.tables(files)]
        labels = [file.text(0) for file in attached if file.byte(2) in kinds_of_labels]
    return metadata, labels


def packed_metadata(path: str, label_files: list[str]) -> dict[str, str]:
    """From the zip archive at the file's end. Values are written as in Ultralytics' ONNX files."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        texts = {
            member.filename: archive.read(member).decode("utf-8-sig", "replace")
            for member in archive.infolist()
            if member.file_size <= LARGEST_PACKED_FILE
        }
    for name, text in texts.items():
        if "meta" in name.lower() and text.lstrip().startswith("{"):
            stated: Any = json.loads(text) if name.endswith(".json") else ast.literal_eval(text)
            if "names" in stated:
                return {str(key): str(value) for key, value in stated.items()}
    unlisted = [name for name in texts if "label" in name.lower() and name.endswith(".txt")]
    for name in label_files + unlisted:
        if name in texts:
            labels = [line.strip() for line in texts[name].rstrip().splitlines()]
            return {"names": json.dumps(labels, ensure_ascii=False)}
    return {}
