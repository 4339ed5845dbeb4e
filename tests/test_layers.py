import graphlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT


def check(root):
    return subprocess.run([sys.executable, ROOT / "tools/layers.py", root], capture_output=True)


def test_an_include_of_a_later_folder_is_caught():
    assert check(ROOT).returncode == 0
    shutil.copy(ROOT / "CMakeLists.txt", ".")
    Path("src/store").mkdir(parents=True)
    Path("src/store/planted.h").write_text('#include "base/files.h"\n#include "report/pages.h"\n')
    done = check(".")
    assert done.returncode == 1
    assert done.stdout == b"src/store/planted.h: includes report/, which is listed after store/\n"


def test_the_python_package_has_no_import_cycle():
    modules = (ROOT / "python/nnfuzz").glob("*.py")
    imports = {each.stem: re.findall(r"from \.(\w+) import", each.read_text()) for each in modules}
    imports["int8"] = re.findall(
        r"from \.\.(\w+) import", (ROOT / "python/nnfuzz/int8/__init__.py").read_text()
    )
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(imports)
