"""Running the weft command in a fresh folder."""

import os
import subprocess
import tempfile
import unittest
import unittest.mock
from pathlib import Path

import numpy as np
from PIL import Image

BUILD = Path(os.environ["WEFT_BUILD"])
CAT = Path(__file__).resolve().parents[2] / "examples/data/cat.png"


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        self.photo = Image.open(CAT).convert("RGB").resize((45, 31))

    def weft(self, *words, **options):
        return subprocess.run([BUILD / "weft", *words], capture_output=True, text=True, errors="replace", **options)

    def check(self, words, expected, dtype, tolerance=0):
        run = self.weft("eval", *words, "-o", "out.npy")
        self.assertEqual((run.returncode, run.stdout, run.stderr), (0, "", ""))
        actual = np.load("out.npy")
        self.assertEqual((actual.dtype, actual.shape), (dtype, np.shape(expected)))
        if tolerance == 0:
            np.testing.assert_array_equal(actual, np.asarray(expected).astype(dtype))
        np.testing.assert_allclose(actual, np.asarray(expected).astype(dtype), rtol=0, atol=tolerance)

    def refuses(self, words, message, output="never.npy"):
        before = sorted(os.listdir())
        run = self.weft("eval", *words, "-o", output)
        self.assertEqual((run.returncode, run.stdout), (1, ""), run.stderr)
        self.assertIn(message, run.stderr)
        self.assertEqual(sorted(os.listdir()), before)

    def results(self, *words):
        run = self.weft("eval", *words, "-o", "out.npz")
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        with np.load("out.npz") as archive:
            return dict(archive)
