"""Each function of tfjs-core is in Weft and has a test, or docs/tfjs.md says why it is left out."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["WEFT_BUILD"])

# Weft has these too, but they give no tensor, and so their tests are not rows.
NOT_OPS = set("getBackend memory print profile registerBackend registerGradient registerKernel setBackend train".split())

LIST_TFJS = """
const tf = require('@tensorflow/tfjs-core');
require('@tensorflow/tfjs-backend-cpu');
const functionsOf = (group) =>
  Object.getOwnPropertyNames(group).filter((key) => typeof group[key] === 'function' && /^[a-z]/.test(key));
const groups = ['fused', 'image', 'linalg', 'losses', 'math', 'signal', 'sparse', 'spectral', 'string', 'train'];
console.log(JSON.stringify({
  ops: [...functionsOf(tf), ...groups.flatMap((name) => functionsOf(tf[name]).map((key) => `${name}.${key}`))],
  kernels: tf.getKernelsForBackend('cpu').map((kernel) => kernel.kernelName),
}));
"""


def tests_in(program):
    """The parameters of a program's tests, which are the names of rows and kernels."""
    listed = subprocess.check_output([BUILD / program, "--gtest_list_tests"], text=True)
    return set(re.findall(r'GetParam\(\) = "?([\w.]+)', listed))


class Coverage(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.tfjs = json.loads(subprocess.check_output(["node", "-e", LIST_TFJS], cwd=ROOT))
        cls.tested = tests_in("tests/ops/weft_op_tests")
        table = (ROOT / "docs/tfjs.md").read_text().split("## What is left out")[1].split("\n## ")[0]
        rows = re.findall(r"^\| (.+) \| \S.+ \|$", table, re.M)
        cls.excused = {name for row in rows for name in re.findall(r"`([\w.]+)`", row)}

    def test_kernels(self):
        self.assertEqual(len(self.tfjs["kernels"]), 172)
        self.assertEqual(set(self.tfjs["kernels"]) - self.tested - self.excused, set())

    def test_ops(self):
        self.assertGreater(len(self.tfjs["ops"]), 300)
        # An op that tfjs also has as fooAsync, or as spectral.foo, is one op here.
        missing = set(self.tfjs["ops"]) - self.excused - self.tested - NOT_OPS
        self.assertEqual({re.sub(r"^spectral\.|Async$", "", op) for op in missing} - self.tested, set())

    def test_nothing_is_excused_needlessly(self):
        known = {*self.tfjs["ops"], *self.tfjs["kernels"]}
        self.assertEqual(self.excused - (known - self.tested), set())


if __name__ == "__main__":
    unittest.main()
