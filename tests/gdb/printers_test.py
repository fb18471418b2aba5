"""gdb's printers, on a running program and on its core file. Its argument is that program."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PRINTERS = Path(__file__).resolve().parents[2] / "scripts/gdb_printers.py"
PROGRAM = sys.argv.pop(1)
SHOWN = {
    "none": "Tensor with no value",
    "number": "Tensor float32 [] = {0.1}",
    "reference": "Tensor float32 [] = {0.1}",
    "matrix": "Tensor float32 [2,3] = {1, 2.5, -3, 1e+30, NaN, -Infinity}",
    "empty": "Tensor float32 [0,3] = {}",
    "many": "Tensor float32 [1000] = {0, 1, 2, 3, 4, 5...}",
    "row": "Tensor float32 [1,1024] = {2048, 2049, 2050, 2051, 2052, 2053...}",
    "deferred": "Tensor float32 [1000], deferred",
    "view": "Tensor int32 [2] = {8, 9}",
    "flags": "Tensor bool [2] = {true, false}",
    "words": r'Tensor string [3] = {"", "a \"b\"\n", "longer than a string holds in itself"}',
    "complexes": "Tensor complex64 [2] = {1+0.5i, 2-4i}",
    "int64s": "Tensor int64 [2] = {-2, 9007199254740993}",
    "float64s": "Tensor float64 [2] = {0.1, 1700000000.25}",
    "uint8s": "Tensor uint8 [2] = {0, 200}",
    "int8s": "Tensor int8 [2] = {-2, 127}",
    "int16s": "Tensor int16 [2] = {-2, 200}",
    "uint16s": "Tensor uint16 [2] = {0, 65535}",
    "float16s": "Tensor float16 [2] = {-2.5, 0.1}",
    "bfloat16s": "Tensor bfloat16 [2] = {-2.5, 200}",
    "bias": 'Variable "bias" float32 [2] = {3, 4}',
    "unnamed": "Variable float32 [] = {7}",
    "shape": "[2,3]",
    "dtype": "bool",
    "*noTensor": "<not constructed>",
    "*noVariable": "<not constructed>",
}
PRINT_ALL = ["up", *(f"print {expression}" for expression in SHOWN)]


def printed(files, commands):
    settings = [f"source {PRINTERS}", "set print elements 6", "set may-call-functions off"]
    words = [word for command in settings + commands for word in ("-ex", command)]
    done = subprocess.run(["gdb", "-nx", "-batch", *words, *files], capture_output=True, text=True, check=False,
                          env=os.environ | {"WEFT_NUM_THREADS": "1", "DEBUGINFOD_URLS": ""})
    return re.findall(r"^\$\d+ = (.*)", done.stdout, re.MULTILINE), done.stderr


class Printers(unittest.TestCase):
    maxDiff = None

    def test_a_process_and_its_core_file(self):
        with tempfile.TemporaryDirectory() as folder:
            core = Path(folder, "core")
            commands = ["break lookHere", "run", *PRINT_ALL, f"gcore {core}", "continue", "up", "print onDevice"]
            live, errors = printed([PROGRAM], commands)
            self.assertEqual(live, [*SHOWN.values(), "Tensor float32 [1000], on device"], errors)
            dead, errors = printed([PROGRAM, core], PRINT_ALL)
            self.assertEqual(dead, list(SHOWN.values()), errors)


if __name__ == "__main__":
    unittest.main()
