"""Mistakes that the headers refuse to compile, with one error that says why. Its arguments are compilers."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
COMPILERS, sys.argv[1:] = sys.argv[1:], []
START = """#include <weft/weft.h>
using namespace weft;
Tensor ofTwo(const Tensor& a, const Tensor& b);
void f(Tensor x, Variable v, train::Optimizer optimizer) {
"""
# Each has a type of its own, since a compiler complains once for each. Their results are used, so
# that any error that follows from the first is seen.
MISTAKES = {
    "a const Tensor& parameter for each tensor that is passed": [
        "grad(ofTwo)(x).print();",
        "grad([] { return Tensor(); })(x, x).print();",
        "grad(grad([](float a) { return Tensor(a); }))(x).print();",
        "grad([](Tensor& a) { return a; })(x).print();",
        "grad(x * x)(x).print();",
        "auto [y, dx] = valueAndGrad(3)(x);",
        "auto [da, db] = grads([](Tensor a) { return a; })(x, x);",
        "auto [da, db] = grads([](Tensor a, int) { return a; })({x, x}, x);",
        "grads([](Tensor a) { return a; })({1, 2}, {3, 4}, {5, 6})[2].print();",
        "valueAndGrads([](Tensor a, Tensor) { return a; })(Tensors{x, x}).grads.back().print();",
        "customGrad([](Tensor a, Tensor) { return CustomGrad{a, {}}; })(x).print();",
        "grad(customGrad(2.5))(x).print();",
    ],
    "must return a Tensor. A plain number": [
        "grad([](Tensor a) { return a.item<float>(); })(x).print();",
        "valueAndGrad([](Tensor) { return 1.0; })(x).value.print();",
        "grads([](Tensor, Tensor) { return 1; })(x, x)[1].print();",
        "valueAndGrads([](const Tensors&) { return true; })(Tensors{x}).value.print();",
        "variableGrads([&] { return v.item<float>(); }).value.print();",
        "optimizer.minimize([&] { return v.item<double>(); }, {v}).print();",
    ],
    "must return one Tensor": [
        "grad([](Tensor a) { a.square(); })(x).print();",
        "grad([](auto a) { return Tensors{a, a}; })(x).print();",
        "grads([](const Tensors& xs) { return xs; })({x, x})[0].print();",
        "variableGrads([&] { v.square(); }, {v}).grads[v].print();",
        "optimizer.minimize([&] { return v.moments(); }, true).print();",
    ],
    "a loss must be a function with no parameters": [
        "optimizer.minimize(v.square()).print();",
        "optimizer.computeGradients([](Tensor a) { return a; }).value.print();",
        "variableGrads(ofTwo).value.print();",
    ],
    "must return a CustomGrad": [
        "customGrad([](Tensor a) { return a; })(x).print();",
        "grad(customGrad([](Tensor) {}))(x).print();",
    ],
    "gradFunc must take a const Tensor& and return Tensors": [
        "CustomGrad custom{x, [](Tensor dy) { return dy; }};",
        "CustomGrad custom{x, [] { return Tensors(); }};",
    ],
}


class CompileErrors(unittest.TestCase):
    def test_each_wrong_function_is_one_error(self):
        lines = [(line, message) for message, lines in MISTAKES.items() for line in lines]
        source = START + "".join(f"{{ {line} }}\n" for line, _ in lines) + "}"
        self.assertTrue(COMPILERS)
        for compiler in COMPILERS:
            version = subprocess.check_output([compiler, "--version"], text=True)
            no_limit = "-ferror-limit=0" if "clang" in version else "-fmax-errors=0"
            command = [compiler, "-std=c++20", "-fsyntax-only", no_limit, f"-I{INCLUDE}", "-xc++", "-"]
            output = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
            errors = re.findall(r"error:.*", output)
            self.assertEqual(len(errors), len(lines), "\n".join(errors))
            # g++ names the line at fault before its error, and clang after it.
            parts = re.split(r"error:.*", output)
            traces = parts[1:] if "clang" in version else parts[:-1]
            for number, (line, message) in enumerate(lines, START.count("\n") + 1):
                with self.subTest(compiler=compiler, line=line):
                    found = [error for error, trace in zip(errors, traces, strict=True) if f"<stdin>:{number}:" in trace]
                    self.assertEqual(len(found), 1, found)
                    self.assertIn(message, found[0])


if __name__ == "__main__":
    unittest.main()
