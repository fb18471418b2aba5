"""The command's words, outputs and backends, and the example that quantizes."""

import os
import re
import resource
import subprocess
import unittest
import unittest.mock
from pathlib import Path

import numpy as np
from in_a_folder import BUILD, CAT, InAFolder
from PIL import Image


class Usage(InAFolder):
    def test_bad_arguments(self):
        self.refuses(["a", "a.npy"], "expected NAME=FILE")
        self.refuses(["a", "a=gone.npy"], "gone.npy: it can't be read: No such file")
        self.refuses(["a", "a=."], "Is a directory")
        self.refuses(["a", f"a={CAT}", f"a={CAT}"], "'a' is given twice")
        self.refuses(["1", "--grad", "a"], "'a' is not an input")
        self.refuses(["1", "--backend", "abacus"], "no backend is named 'abacus'")
        self.refuses(["1"], "must end in .npy, .png, .jpg or .jpeg", "out.txt")
        self.refuses(["1"], "gone/out.npy: it can't be written", "gone/out.npy")

    def test_bad_usage(self):
        for words, message in {
            "": "Usage: weft",
            "frob": "not expected: frob",
            "eval": "EXPRESSION is required",
            "eval 1 --frob=2": "not expected: --frob=2",
            "eval 1 --channels 2": "weft: --channels: 2 not in",
            "eval 1 --quality 101": "weft: --quality: Value 101 not in range",
        }.items():
            run = self.weft(*words.split())
            self.assertEqual((run.returncode, run.stdout), (2, ""), words)
            self.assertIn(message, run.stderr)

    def test_words_in_any_form(self):
        for words in (["-oa.npy"], ["--output=a.npy"], ["-o", "a.npy"]):
            self.weft("eval", "-ones([])", *words, check=True)
            self.assertEqual(self.weft("eval", "--backend", "cpu", "--", "-h", "h=a.npy").stdout, "Tensor\n    1\n")
            os.remove("a.npy")
        self.assertEqual(self.weft("eval", "info", "info=-", input="[7]").stdout, "Tensor\n    [7]\n")
        self.assertRegex(self.weft("--version").stdout, r"^weft \d")
        self.assertRegex(self.weft("eval", "--help").stdout, r"\ssquaredDifference\s")

    def test_output_that_cannot_be_written(self):
        for words in (["eval", "1"], ["info"], ["--help"]):
            with open("/dev/full", "w") as full:
                run = subprocess.run([BUILD / "weft", *words], stdout=full, stderr=subprocess.PIPE, text=True)
            self.assertEqual((run.returncode, run.stderr), (1, "weft: standard output: it can't be written\n"))
        Path("a.npy").write_text("kept")
        small_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
        run = self.weft("eval", "ones([1000])", "-o", "a.npy", **small_disk)
        self.assertEqual((run.returncode, run.stderr), (1, "weft: a.npy: it can't be written: File too large\n"))
        self.assertEqual((os.listdir(), Path("a.npy").read_text()), (["a.npy"], "kept"))

    def test_output_keeps_its_link_owner_and_permissions(self):
        os.symlink("a.npy", "out.npy")
        self.check(["1"], 1, np.float32)
        self.assertEqual(np.load("a.npy"), 1)
        is_root = os.getuid() == 0
        owner = 1234 if is_root else os.getuid()
        os.chown("a.npy", owner, -1)
        os.chmod("a.npy", 0o640)
        self.check(["2"], 2, np.float32)
        self.assertEqual((np.load("a.npy"), os.stat("a.npy").st_uid, os.stat("a.npy").st_mode), (2, owner, 0o100640))
        os.chmod("a.npy", 0o440)
        self.refuses(["3"], "out.npy: it can't be written: Permission denied", "out.npy")

    def test_an_interrupt_leaves_no_file(self):
        Path("a.npy").write_text("kept")
        for output in "a.npy", "new.npy":
            for name in "INT", "KILL":
                strace = ["strace", "-e", "trace=fsync", "-e", f"inject=fsync:signal={name}"]
                run = subprocess.run([*strace, BUILD / "weft", "eval", "1", "-o", output], capture_output=True, text=True)
                self.assertIn(f"killed by SIG{name}", run.stderr)
                self.assertEqual((os.listdir(), Path("a.npy").read_text()), (["a.npy"], "kept"))

    def test_info(self):
        self.assertRegex(self.weft("info", env={"WEFT_NUM_THREADS": "3"}).stdout, r"threads: 3\n.*\n  cpu: \w+")
        one_cpu = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
        self.assertIn("threads: 1\n", self.weft("info", env={}, **one_cpu).stdout)
        self.assertIn("WEFT_NUM_THREADS: 'many'", self.weft("info", env={"WEFT_NUM_THREADS": "many"}).stderr)

    def test_webgl(self):
        self.check(["sum(a * a, 0)", f"a={CAT}", "--backend", "webgl"], (np.array(Image.open(CAT), int) ** 2).sum(0), np.int32)

    def test_without_gl(self):
        Path("libEGL.so.1").touch()  # It is found first, and can't be loaded.
        for setting, missing in [
            ({"LD_LIBRARY_PATH": "."}, "libEGL.so.1 is missing"),
            ({"__EGL_VENDOR_LIBRARY_FILENAMES": "none"}, "no EGL driver"),
            ({"WEFT_WEBGL_LAUNCHER": "vertex"}, "'vertex' is neither"),
        ]:
            self.assertEqual(self.weft("eval", "1 + 1", env=setting).stdout, "Tensor\n    2\n")
            self.assertRegex(self.weft("info", env=setting).stdout, f"webgl: unavailable: .*{missing}")
            run = self.weft("eval", "1", "--backend", "webgl", env=setting)
            self.assertEqual(run.returncode, 1)
            self.assertIn(missing, run.stderr)

    def test_quantize(self):
        printed = subprocess.check_output([BUILD / "examples/quantize", CAT, "out.png"], text=True)
        with Image.open("out.png") as written, Image.open(CAT) as original:
            colours, pixels = np.array(written, float), np.array(original, float)
            median_cut = np.array(original.quantize(16).convert("RGB"), float)
        self.assertEqual(len(np.unique(colours.reshape(-1, 3), axis=0)), 16)
        error = np.sqrt(np.mean((colours - pixels) ** 2))
        self.assertAlmostEqual(float(re.search(r"error: ([\d.]+)", printed)[1]), error, delta=0.006)
        self.assertLess(error, np.sqrt(np.mean((median_cut - pixels) ** 2)))


if __name__ == "__main__":
    unittest.main()
