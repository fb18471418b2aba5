"""scripts/layers.py, on small trees that each hold one #include."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent.parent / "scripts/layers.py"
CASES = [
    ("src/backends/cpu/a.cpp", '"ir/b.h"', ""),
    ("src/backends/cpu/a.cpp", "<hwy/highway.h>", ""),
    ("include/weft/a.h", "<vector>", ""),
    ("src/backends/cpu/a.cpp", '"backends/webgl/b.h"', "src/backends/cpu includes src/backends/webgl"),
    ("src/backends/webgl/egl/a.h", "<backends/cpu/b.h>", "src/backends/webgl includes src/backends/cpu"),
    ("src/ir/a.cpp", '"../backends/cpu/b.h"', "src/ir includes src/backends/cpu"),
    ("src/backends/cpu/a.cpp", "<weft/reduce.h>", "src/backends/cpu includes weft/reduce.h, which needs the engine"),
    ("src/other/a.cpp", "<vector>", "its folder is in no layer"),
    ("include/weft/a.h", "<png.h>", "a public header includes png.h, which is not public or standard"),
]


class Layers(unittest.TestCase):
    def test_cases(self):
        for file, name, reason in CASES:
            with self.subTest(file=file, name=name), tempfile.TemporaryDirectory() as root:
                headers = {f"src/{layer}/b.h": "" for layer in ("ir", "backends/cpu", "backends/webgl")}
                for path, text in {**headers, file: f"#include {name}\n"}.items():
                    Path(root, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(root, path).write_text(text)
                done = subprocess.run([sys.executable, SCRIPT], cwd=root, capture_output=True, text=True)
                self.assertEqual((done.returncode, done.stderr), (1, f"{file}:1: {reason}\n") if reason else (0, ""))


if __name__ == "__main__":
    unittest.main()
