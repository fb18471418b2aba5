"""Runs weft_onnx_cases, and fails if a case is wrong or too many are refused.

Usage: check.py RUNNER          on the test data of the installed onnx package
       check.py RUNNER FOLDER   on each case in a folder, all of which must be right
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import onnx
from onnx import TensorProto

PLAIN_TYPES = {TensorProto.FLOAT, TensorProto.UINT8, TensorProto.INT8, TensorProto.UINT16, TensorProto.INT16,
               TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT16, TensorProto.DOUBLE}
LEAST_SHARE = 0.98
# The answers of these are at fault, so they must differ in just this way. op_cases.py checks both ops.
FAULTY = {
    # They wrap around, where the specification says to saturate.
    "test_qlinearmatmul_2D_int8": "[41, -12, -9, 1, -75, -128], not",
    "test_qlinearmatmul_3D_int8": "[-86, -128, -128, 115, 39, -121, -86, -128, -128, 115, 39, -121], not",
    # They have more rounding noise, in place of a zero, than their tolerance allows.
    "test_dft_inverse": "is 0, not 1.9073486612342094e-07",
}


def verdicts(runner, folders):
    """A crash makes its own case wrong, and the rest run in a new process."""
    found = {}
    while left := [folder for folder in folders if folder not in found]:
        run = subprocess.run([runner, *left], capture_output=True, text=True, errors="replace", check=False)
        lines = [line.split("\t", 2) for line in run.stdout.split("\n")[:-1]]
        found.update({Path(folder): (verdict, cause) for verdict, folder, cause in lines})
        if len(lines) < len(left):
            found[left[len(lines)]] = ("wrong", f"exit status {run.returncode}: {run.stderr[-300:]}")
    return found


def excusing_faults(found):
    def is_faulty(folder, cause):
        return any(folder.name.startswith(name) and sign in cause for name, sign in FAULTY.items())

    return {folder: ("faulty" if is_faulty(folder, cause) else verdict, cause) for folder, (verdict, cause) in found.items()}


def report(title, found):
    counts = Counter(verdict for verdict, _ in found.values())
    for folder, (verdict, cause) in found.items():
        if verdict != "right":
            print(f"{verdict} {folder.name}: {cause}")
    print(f"{title}: {counts['right']} right, {counts['refused']} refused, {counts['wrong']} wrong "
          f"and {counts['faulty']} with faulty answers, of {len(found)}")
    return counts


def is_plain(folder):
    graph = onnx.load(folder / "model.onnx").graph
    return all(value.type.tensor_type.elem_type in PLAIN_TYPES for value in [*graph.input, *graph.output])


def is_random(folder):
    """The answers of these cases are NumPy's own draws."""
    name = folder.name
    return "bernoulli" in name or ("training_dropout" in name and "zero_ratio" not in name)


def main():
    runner = sys.argv[1]
    if len(sys.argv) > 2:
        folders = sorted(Path(sys.argv[2]).iterdir())
        return not folders or report("Cases", verdicts(runner, folders))["right"] < len(folders)
    data = Path(onnx.__file__).parent / "backend/test/data"
    folders = sorted(model.parent for model in data.glob("*/*/model.onnx") if not is_random(model.parent))
    plain = [folder for folder in folders if is_plain(folder)]
    others = report("Other cases", verdicts(runner, sorted(set(folders) - set(plain))))
    counts = report("Plain cases", excusing_faults(verdicts(runner, plain)))
    return counts["wrong"] + others["wrong"] > 0 or counts["right"] < LEAST_SHARE * len(plain) or not plain


sys.exit(int(main()))
