"""Checks that no folder of src/ includes one that CMakeLists.txt lists after it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def upward_includes(root: Path) -> Iterator[str]:
    listed = re.findall(r"set\(NNFUZZ_FOLDERS\s([^)]*)\)", (root / "CMakeLists.txt").read_text())
    order = listed[0].split()
    for source in sorted((root / "src").rglob("*")):
        if source.suffix not in (".cpp", ".h"):
            continue
        name = source.relative_to(root)
        folder = name.parts[1]
        if folder not in order:
            yield f"{name}: its folder is not in NNFUZZ_FOLDERS; give it a place there"
            continue
        for included in re.findall(r'#\s*include\s*["<](?:\.\./)*(\w+)/', source.read_text()):
            if included in order[order.index(folder) + 1 :]:
                yield f"{name}: includes {included}/, which is listed after {folder}/"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    faults = list(upward_includes(root))
    print("\n".join(faults) or "layers: no folder includes one listed after it")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
