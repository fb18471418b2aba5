"""weft run, show and bench, and the examples that load models, against NumPy and Pillow."""

import json
import os
import re
import subprocess
import tempfile
import unittest
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from onnx_files import edge_detector, model, node, value
from PIL import Image

BUILD = Path(os.environ["WEFT_BUILD"])
DATA = Path(__file__).resolve().parents[2] / "examples/data"


def identity(shape, dtype="float32"):
    return model([value("x", shape, dtype)], [node("Identity", ["x"], "y")], [value("y", shape, dtype)])


class WithModels(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        random = np.random.default_rng(1)
        self.w, self.a, self.b = (np.float32(random.normal(size=shape)) for shape in [(3, 4), (2, 3), (2, 4)])
        np.save("a.npy", self.a)
        np.save("b.npy", self.b)
        nodes = [node("MatMul", ["in/a:0", "w"], "p", "product"), node("Sub", ["p", "b=c"], "d"), node("Relu", ["d"], "r")]
        inputs = [value("in/a:0", [-1, 3]), value("b=c", [-1, 4])]
        Path("two.onnx").write_bytes(model(inputs, nodes, [value("d", [-1, 4]), value("r", [-1, 4])], {"w": self.w}))

    def weft(self, *words, **options):
        run = subprocess.run([BUILD / "weft", *words], capture_output=True, check=False, **options)
        self.assertEqual((run.returncode, run.stderr), (0, b""))
        return run.stdout.decode()

    def result(self, contents, *words):
        Path("model").write_bytes(contents)
        self.weft("run", "model", *words, "-o", "out.npy")
        return np.load("out.npy")

    def refuses(self, words, *parts):
        before = sorted(os.listdir())
        run = subprocess.run([BUILD / "weft", *words], capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 1, run.stderr)
        for part in parts:
            self.assertIn(part, run.stderr)
        self.assertEqual(sorted(os.listdir()), before)
        return run.stderr


class Run(WithModels):
    def test_inputs_by_place_by_name_and_from_an_archive(self):
        np.savez("both.npz", **{"b=c": self.b, "in/a:0": self.a})
        Path("a=.json").write_text(json.dumps(self.a.tolist()))
        expected = self.a @ self.w - self.b
        for words in [["a.npy", "b.npy"], ["b=c=b.npy", "in/a:0=a.npy"], ["a=.json", "b=c=b.npy"], ["both.npz"]]:
            for backend in ["cpu", "webgl"] if words == ["both.npz"] else ["cpu"]:
                self.weft("run", "two.onnx", *words, "-o", "out.npz", "--backend", backend)
                with np.load("out.npz") as out:
                    self.assertEqual(list(out), ["d", "r"])
                    np.testing.assert_allclose(out["d"], expected, atol=1e-5)
                    np.testing.assert_allclose(out["r"], np.maximum(expected, 0), atol=1e-5)

    def test_inner_tensors_are_given_and_fed(self):
        two = Path("two.onnx").read_bytes()
        np.testing.assert_allclose(self.result(two, "--only", "p", "a.npy"), self.a @ self.w, atol=1e-5)
        np.testing.assert_array_equal(self.result(two, "--only", "r", "d=b.npy"), np.maximum(self.b, 0))

    def test_printing_and_pipes(self):
        Path("x.json").write_text("[1, 2]")
        printed = self.weft("run", "/dev/stdin", "x.json", input=identity([2], "int64"))
        self.assertEqual(printed, "y: Tensor\n    [1, 2]\n")

    def test_a_batch_axis_is_added(self):
        np.testing.assert_array_equal(self.result(identity([-1, 2, 3]), "a.npy"), self.a[None])
        Path("model").write_bytes(identity([5, 2, 3]))
        self.refuses(["run", "model", "a.npy"], "input 'x'", "[5,2,3]", "[2,3]")

    def test_dtypes(self):
        Path("x.json").write_text("[0.1, 2]")
        self.assertEqual(self.result(identity([2]), "x.json")[0], np.float32(0.1))
        Path("x.json").write_text("[1, 9007199254740993]")
        self.assertEqual(self.result(identity([2], "int64"), "x.json").tolist(), [1, 9007199254740993])
        np.save("x.npy", [0.5, np.nan])
        np.testing.assert_array_equal(self.result(identity([2]), "x.npy"), [0.5, np.nan])
        np.save("x.npy", [0.1, 1])
        self.refuses(["run", "model", "x.npy"], "input 'x'", "float64", "--round")
        self.assertEqual(self.result(identity([2]), "x.npy", "--round")[0], np.float32(0.1))

    def test_wrong_words(self):
        self.refuses(["run", "two.onnx", "a.npy"], "no value", "'b=c'")
        self.refuses(["run", "two.onnx", "a.npy", "b.npy", "a.npy"], "a.npy", "no more inputs")
        self.refuses(["run", "two.onnx", "z=a.npy"], "no input named 'z'", "'in/a:0'")
        self.refuses(["run", "two.onnx", "in/a:0=a.npy", "in/a:0=a.npy"], "given twice")
        self.refuses(["run", "two.onnx", "a.npy", "b.npy", "-o", "out.npy"], "2 outputs", "--only")
        self.refuses(["run", "two.onnx", "a.npy", "b.npy", "-o", "out.txt"], "must end in")
        self.refuses(["run", "none.onnx"], "none.onnx", "No such file")

    def test_other_formats_are_named(self):
        for name, member in [("m.pt", "archive/data.pkl"), ("m.keras", "model.weights.h5")]:
            with zipfile.ZipFile(name, "w") as archive:
                archive.writestr(member, "")
        self.refuses(["run", "m.pt"], "m.pt", "PyTorch")
        self.refuses(["run", "m.keras"], "Keras")
        os.mkdir("saved")
        self.refuses(["run", "saved"], "no model.json")
        Path("saved/saved_model.pb").touch()
        self.refuses(["run", "saved"], "SavedModel")
        for contents, what in [
            (b"", "empty"),
            (b"GGUF\3\0\0\0", "GGUF"),
            (b"\x1c\0\0\0TFL3", "TFLite"),
            (b"\x89HDF\r\n\x1a\n", "HDF5"),
            (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
            (b"\n<!doctype html>\n<html lang=en>", "HTML"),
            ('{"modelTopology": {}}'.encode("utf-16"), "UTF-16"),
            (b"hello", "not an ONNX file"),
        ]:
            Path("model.onnx").write_bytes(contents)
            self.refuses(["run", "model.onnx"], "model.onnx", what)


class Limits(WithModels):
    def test_a_fourier_transform_is_refused_before_its_signal_is_padded(self):
        np.save("x.npy", np.ones((1, 4, 1), np.float32))
        length = {"n": np.array(2**40)}
        nodes = [node("DFT", ["x", "n"], "y")]
        Path("dft.onnx").write_bytes(model([value("x", [1, 4, 1])], nodes, [value("y", [-1] * 3)], length))
        self.refuses(["run", "dft.onnx", "x.npy"], "dft_length", "past the limit of 2^29")
        self.refuses(["eval", f"rfft([1, 2], {2**40})"], "rfft", "past the limit of 2^29")

    def test_resize_is_refused_before_it_lists_its_places(self):
        np.save("x.npy", np.ones(4, np.float32))
        nodes = [node("Resize", ["x", "", "", "n"], "y")]
        Path("far.onnx").write_bytes(model([value("x", [4])], nodes, [value("y", [-1])], {"n": np.array([2**40])}))
        self.refuses(["run", "far.onnx", "x.npy"], "sizes", "past the limit of 2^31 - 1")

    def test_a_pooling_refuses_padding_that_dwarfs_its_image(self):
        far = 2**24
        np.save("x.npy", np.ones((1, 1, 4, 4), np.float32))

        def pooling(op, **attributes):
            return model([value("x", [1, 1, 4, 4])], [node(op, ["x"], "y", **attributes)], [value("y", [-1] * 4)])

        for op, attributes in [
            ("LpPool", {"kernel_shape": [far, 1], "strides": [far, 1], "ceil_mode": 1}),
            ("AveragePool", {"kernel_shape": [far, 1], "pads": [far, 0, 0, 0], "count_include_pad": 1}),
            ("MaxPool", {"kernel_shape": [2, 2], "dilations": [2, 2], "strides": [far, 1], "pads": [far, 0, 0, 0]}),
        ]:
            Path("far.onnx").write_bytes(pooling(op, **attributes))
            self.refuses(["run", "far.onnx", "x.npy"], op, "pads", "limit")
        wide = pooling("AveragePool", kernel_shape=[200, 200], pads=[98] * 4, count_include_pad=1)
        np.testing.assert_allclose(self.result(wide, "x.npy"), [[[[16 / 200**2]]]], rtol=1e-6)


class Images(WithModels):
    def setUp(self):
        super().setUp()
        self.photo = Image.open(DATA / "cat.png").convert("RGB").resize((10, 6))
        self.photo.save("cat.png")
        self.levels = np.float32(self.photo)

    def test_size_layout_and_scale(self):
        options = ["--size", "20x18", "--layout", "nchw", "--scale", "1/255", "--mean", "0.5,0.4,0.3", "--std", "0.25"]
        bands = [Image.fromarray(band).resize((20, 18), Image.BILINEAR) for band in self.levels.transpose(2, 0, 1)]
        expected = (np.float32([np.array(band) for band in bands]) / 255 - [[[0.5]], [[0.4]], [[0.3]]]) / 0.25
        np.testing.assert_allclose(self.result(identity([1, 3, 18, 20]), *options, "cat.png"), expected[None], atol=1e-5)

    def test_a_mismatch_names_the_options_that_mend_it(self):
        for shape, remedy in [
            ([1, 3, 18, 20], "--layout nchw --size 20x18"),
            ([-1, 3, -1, -1], "--layout nchw"),
            ([-1, 8, -1, 3], "--size 10x8"),
            ([-1, 28, 28], "--size 28x28"),
        ]:
            Path("model").write_bytes(identity(shape))
            self.refuses(["run", "model", "cat.png"], "input 'x'", f"use {remedy}\n")
            self.weft("run", "model", "cat.png", *remedy.split())
        for option, text in [("--size", "0x3"), ("--size", "99999x99999"), ("--scale", "1/0"), ("--mean", "1,2"), ("--std", "0")]:
            Path("model").write_bytes(identity([1, -1, -1, 3]))
            self.refuses(["run", "model", "cat.png", option, text], f"weft: {option}")

    def test_an_image_is_the_same_however_it_was_saved(self):
        self.photo.convert("RGBA").save("alpha.png")
        self.photo.save("cat.bmp")
        for file in ["cat.png", "alpha.png", "cat.bmp"]:
            for dtype in ["float32", "uint8", "float16"]:
                np.testing.assert_array_equal(self.result(identity([-1, -1, -1, 3], dtype), file), self.levels[None])
        grey = np.array(self.photo.convert("L"))
        Image.fromarray(grey.astype("int32") * 257).save("deep.png")
        np.testing.assert_array_equal(self.result(identity([1, 6, 10, 1]), "deep.png")[0, ..., 0], grey)

    def test_a_picture_comes_out_as_it_went_in(self):
        Path("model").write_bytes(identity([1, 3, -1, -1]))
        words = ["run", "model", "cat.png", "--layout", "nchw", "--scale", "1/255", "-o", "out.png"]
        self.refuses(words, "would be black")
        self.weft(*words, "--output-scale", "255")
        np.testing.assert_array_equal(Image.open("out.png"), self.photo)

    def test_the_edge_detector_is_what_its_recipe_gives(self):
        self.assertEqual((DATA / "edges.onnx").read_bytes(), edge_detector())


class ShowAndBench(WithModels):
    NAME = 'a"]\\N &lt; \n\x1b[2J\udcff'

    def setUp(self):
        super().setUp()
        nodes = [node("Tanh", [self.NAME], "y", self.NAME)]
        Path("odd.onnx").write_bytes(model([value(self.NAME, [-1, 3])], nodes, [value("y", [-1, 3])]))

    def test_summary(self):
        self.assertEqual(
            self.weft("show", "two.onnx"),
            "format: ONNX, opset 17\nweights: 12 numbers in 48 bytes\n"
            "inputs:\n  in/a:0: float32 [-1,3]\n  b=c: float32 [-1,4]\n"
            "outputs:\n  d: float32 [-1,4]\n  r: float32 [-1,4]\nops:\n  MatMul: 1\n  Relu: 1\n  Sub: 1\n",
        )

    def test_all_that_cannot_run_is_listed(self):
        nodes = [node("Foo", ["x"], "t", "first"), node("Bar", ["t"], "y", "second")]
        Path("model").write_bytes(model([value("x", [1])], nodes, [value("y", [1])]))
        self.assertRegex(self.weft("show", "model"), r"Weft can't run:\n.*'first' \(Foo\).*\n.*'second' \(Bar\).*\n$")
        self.refuses(["run", "model"], "'first' (Foo)", "'second' (Bar)")

    def test_the_plan_is_drawn(self):
        self.weft("show", "two.onnx", "--shape", "b=c=5,4", "--graph", "plan.dot")
        text = Path("plan.dot").read_text()
        labels = dict(re.findall(r'^ *(\w+) \[.*label="(.*)"\]$', text, re.MULTILINE))
        edges = {(labels[a], labels[b]): what for a, b, what in re.findall(r'(\w+) -> (\w+) \[label="(.*)"', text)}
        (product,) = (label for label in labels.values() if label.endswith("\\nproduct"))
        self.assertEqual(edges["in/a:0", product], "float32 [1,3]")
        self.assertEqual([what for (_, reader), what in edges.items() if reader == "r"], ["float32 [5,4]"])

    def test_names_stay_text(self):
        shown = self.weft("show", "odd.onnx", "--graph", "plan.dot")
        self.assertIn('  a"]\\N &lt; \\n\\x1b[2J\\xff: float32', shown)
        self.assertIn(r'label="a\"]\\N &amp;lt; \\n\\x1b[2J\\xff"]', Path("plan.dot").read_text())
        self.assertNotIn("\x1b", self.weft("bench", "odd.onnx", "--runs", "1", "--trace", "trace.json"))
        event = json.loads(Path("trace.json").read_text())["traceEvents"][0]
        self.assertEqual(event["args"]["node"], self.NAME.replace("\udcff", "\ufffd"))
        self.assertNotIn("\x1b", self.refuses(["run", "odd.onnx"], "no value"))

    def test_bench(self):
        printed = self.weft("bench", "two.onnx", "a.npy", "--runs", "3", "--trace", "trace.json")
        self.assertRegex(
            printed,
            r"^input in/a:0: float32 \[2,3\]\ninput b=c: float32 \[1,4\]\nload: [\d.]+ ms\nfirst run: [\d.]+ ms\n"
            r"steady run: [\d.]+ ms \(the median of 3, .*\npeak memory: [\d.]+ MiB\n",
        )
        shares = [float(share) for share in re.findall(r"([\d.]+)%", printed)]
        self.assertAlmostEqual(sum(shares), 100, delta=0.3)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertEqual((len(events), events[0]["args"]["node"], events[0]["ph"]), (len(shares), "product", "X"))
        for before, after in pairwise(events):
            self.assertLessEqual(before["ts"] + before["dur"], after["ts"] + 1e-3)

    def test_a_shape_that_varies_must_be_given(self):
        Path("model").write_bytes(identity([1, -1]))
        self.refuses(["bench", "model"], "--shape x=")
        self.refuses(["bench", "two.onnx", "--shape", "z=1"], "--shape z=1", "name of an input")
        self.refuses(["bench", "two.onnx", "--shape", "b=c=1.5"], "whole numbers")


class Examples(WithModels):
    def test_a_portrait_is_blurred_where_the_model_sees_nobody(self):
        left = np.zeros((1, 256, 256, 1), "float32")
        left[:, :, :128] = 1
        ends = [value("x", [1, 256, 256, 3])], [value("y", left.shape)]
        Path("model").write_bytes(model(ends[0], [node("Identity", ["left"], "y")], ends[1], {"left": left}))
        stripes = np.uint8(np.indices((256, 300, 3))[0] % 2 * 200)
        Image.fromarray(stripes).save("stripes.png")
        printed = subprocess.check_output([BUILD / "examples/portrait", "model", "stripes.png", "out.png"], text=True)
        self.assertIn("50%", printed)
        result = np.array(Image.open("out.png"))
        np.testing.assert_array_equal(result[:, :148], stripes[:, :148])
        np.testing.assert_allclose(result[10:-10, 152:], 100, atol=2)

    def test_fine_tuning_takes_adams_steps_and_keeps_them(self):
        nodes = [node("MatMul", ["x", "w"], "p"), node("Tanh", ["p"], "y")]
        Path("model").write_bytes(model([value("x", [-1, 3])], nodes, [value("y", [-1, 4])], {"w": self.w}))
        target = np.tanh(self.b)
        np.savez("data.npz", x=self.a, y=target)
        printed = subprocess.check_output([BUILD / "examples/fine_tune", "model", "data.npz", "tuned.json"], text=True)

        w, mean, square = np.float64(self.w), 0, 0
        for step in range(1, 201):
            y = np.tanh(self.a @ w)
            gradient = self.a.T @ (2 * (y - target) * (1 - y * y)) / y.size
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            w = w - 0.001 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-7)
        before, after = (np.mean((np.tanh(self.a @ each) - target) ** 2) for each in (self.w, w))
        losses = [float(loss) for loss in re.findall(r"loss.*: ([\d.e-]+)", printed)]
        np.testing.assert_allclose(losses, [before, after, after], rtol=1e-3)


if __name__ == "__main__":
    unittest.main()
