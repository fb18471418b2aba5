"""Mistakes that the headers refuse to compile, with a message that says why. Its argument is the compiler."""

import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
COMPILER = sys.argv.pop(1)
# Each has a type of its own, since a compiler complains once for each.
PLAIN_NUMBERS = [
    "grad([](Tensor a) { return a.item<float>(); })(x);",
    "valueAndGrad([](Tensor) { return 1.0; })(x);",
    "grads([](Tensor, Tensor) { return 1; })(x, x);",
    "valueAndGrads([](const Tensors&) { return true; })(Tensors{x});",
]


class CompileErrors(unittest.TestCase):
    def test_the_gradient_of_a_plain_number(self):
        source = f"#include <weft/gradients.h>\nusing namespace weft;\nvoid f(Tensor x) {{ {''.join(PLAIN_NUMBERS)} }}"
        command = [COMPILER, "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"]
        messages = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
        errors = [line for line in messages.splitlines() if "error:" in line]
        self.assertEqual(len(errors), len(PLAIN_NUMBERS), messages)
        for error in errors:
            self.assertIn("a function to differentiate must return a Tensor", error)


if __name__ == "__main__":
    unittest.main()
