"""The weft command and the example that quantizes, on files that NumPy and Pillow write and read."""

import io
import json
import os
import re
import resource
import subprocess
import tempfile
import unittest
import unittest.mock
import warnings
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

BUILD = Path(os.environ["WEFT_BUILD"])
CAT = Path(__file__).resolve().parent.parent / "examples/data/cat.png"


def safetensors(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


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


class Command(InAFolder):
    def test_expressions(self):
        self.assertEqual(self.weft("eval", "[1, 2] * 3").stdout, "Tensor\n    [3, 6]\n")
        for text, expected in {
            "1 + 2 * 3 - 8 / 4 / 2": 6,
            "-(1 - 3) * -2": -4,
            "([1, 2, 3] - 1 >= 1) * 2 + ([1, 2, 3] != 3)": [1, 3, 2],
            "-ones([2])": [-1, -1],
            "-[1., .5, 2e1]": [-1, -0.5, -20],
            "sum([[1, 2], [3, 4]], -1, true)": [[3], [7]],
            "[[1, 2], [3, 4]].transpose().slice([1], [1]).squeeze()": [2, 4],
            "concat([[1], range(2, 4)]).concat([9])": [1, 2, 3, 9],
            "gather([5, 6, 7], cast([2, 0], 'int32'))": [7, 5],
            "[1, 2].where([true, false], NaN)": [1, np.nan],
            "-2 ** 2 + 2 ** 3 ** 2 + 2 * 4 ** -1": 508.5,
            "-7 % 3 * 2": 4,
            "1 * ([1, 2, 3] < 2 || [1, 2, 3] > 1 && !([1, 2, 3] == 3))": [1, 1, 0],
            "sum([[1, 2], [3, 4]], null, true)": [[10]],
            "[1].concat([ones([1]), [3]]).stack([4, 5, 6], 1)": [[1, 4], [1, 5], [3, 6]],
            "+".join(["1"] * 20000): 20000,
        }.items():
            with self.subTest(text[:50]):
                self.check([text], expected, np.float32)

    def test_integers_meet_whole_numbers_exactly(self):
        x = np.array([123456789, -2000000001, 16777217], np.int32)
        np.save("x.npy", x)
        self.check(["x % 10", "x=x.npy"], x % 10, np.int32)
        self.check(["floorDiv(x, -3)", "x=x.npy"], x // -3, np.int32)
        self.check(["x == 16777217 || x > 123456788", "x=x.npy"], [True, False, True], np.bool_)
        self.check(["cast([123456789, 2.9], int32) % 10"], [9, 2], np.int32)

    def test_ops_take_their_optional_arguments(self):
        x = np.array([[3, 1, 4, 1], [5, 9, 2, 6], [8, 7, 0, 2]], np.float32)
        np.save("x.npy", x)
        image = "x.reshape([1, 3, 4, 1])"
        for text, expected in {
            "moments(x, 1, true).variance": x.var(1, keepdims=True),
            "x.topk(2).indices": np.argsort(-x)[:, :2],
            "x.flatten().unique().values": list(dict.fromkeys(x.flat)),
            "norm(x) + norm(x, 1, 1, true)": np.linalg.norm(x) + x.sum(1, keepdims=True),
            "cumsum(x, 1, false, true)": x[:, ::-1].cumsum(1)[:, ::-1],
            "bincount([1, 1, 3], [], 4)": [0, 2, 0, 1],
            "stridedSlice(x, [0, 3], [3, 0], [2, -1], 0, 2)": x[::2, ::-1],
            "mirrorPad(x, [[1, 0], [0, 2]], 'reflect')": np.pad(x, [[1, 0], [0, 2]], "reflect"),
            "gather(x, [2, 0], 1)": x[:, [2, 0]],
            "scatterND([[2]], gatherND(x, [[1, 1]]), [3])": [0, 0, 9],
            "booleanMask(x, x > 6)": x[x > 6],
            "searchSorted([1, 2, 2], [2], 'right')": [3],
            "einsum('ij,kj->ik', x, x) + einsum('ij->i', x)": x @ x.T + x.sum(1),
            "conv1d(x.expandDims(2), [[[1]], [[-1]]], 1, 'valid', 'NWC', 2)": (x[:, :2] - x[:, 2:])[..., None],
            f"conv2d({image}, [[[[2]]]], [2, 1], [[0, 0], [1, 0]]).squeeze()": 2 * np.pad(x[::2], [[0, 0], [1, 0]]),
            f"maxPool({image}, 2, 2, 0, 'ceil').squeeze()": [[9, 6], [8, 2]],
            "abs(rfft(x, 2))": abs(np.fft.rfft(x, 2)),
            f"rotateWithOffset({image}, 0, 1, [0.5, 0.5]).flipLeftRight().squeeze()": x[:, ::-1],
            f"resizeNearestNeighbor({image}, [2, 2], true).squeeze()": x[::2, ::3],
            "threshold(x.expandDims(2), 'binary', true, 0.01).squeeze()": 255 * (x <= 2),
            "eye(2, 3, [1]) * linspace(1, 2, 3)": [np.eye(2, 3) * [1, 1.5, 2]],
        }.items():
            with self.subTest(text):
                self.check([f"cast({text}, float32)", "x=x.npy"], expected, np.float32, 1e-5)

    def test_bad_expressions(self):
        for text, message in {
            "": "expected a name, a number, '(' or '[', but found the end at column 1",
            "1 2": "expected an operator or the end, but found '2' at column 3",
            "exp(1": "expected ',' or ')'",
            "1 + frob(2)": "'frob' is not an op (weft eval --help lists them) at column 5",
            "-1 2": "at column 4",
            "1 < 2 < 3": "but found '< 3'",
            "1 " + "é" * 20: "but found '" + "é" * 12 + "'",
            "cast(1, 'int32)": "the quote is never closed at column 9",
            "topk([1]) + 1": "add: one of an op's two results must be chosen, with .indices or .values",
            "maxPool(ones([1, 1, 1]), 1, 1, 0, 'up')": "argument 5 must be 'floor' or 'round' or 'ceil'",
            "x": "'x' is not an input",
            "sub(1)": "sub: argument 2 is missing",
            "exp(1, 2)": "exp: it was given 2 arguments",
            "sum([1], 0.5)": "sum: argument 2 must be made of whole numbers",
            "gather([1], [0.5])": "gather: argument 2 must be made of whole numbers",
            "[[1], [2, 3]]": "ragged",
            "[1, 2] - [1, 2, 3]": "sub: shapes [2] and [3] do not broadcast",
            "1e999": "out of range",
            "(" * 50000: "the nesting is past the limit of 200",
        }.items():
            with self.subTest(text[:50]):
                self.refuses([text], message)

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

    def test_npy_as_numpy_writes_it(self):
        values = np.arange(24).reshape(2, 3, 4)
        kinds = {"b": np.bool_, "i": np.int32, "u": np.int32, "f": np.float32, "c": np.complex64}
        for code in "?bhiqBHIQefdgFD":
            for order, layout, version in [("<", "C", 1), (">", "F", 2), (">", "C", 3), ("<", "F", 3)]:
                dtype = np.dtype(code).newbyteorder(order)
                scaled = values * {"i": -3, "f": -0.37, "c": 1 + 2j}.get(dtype.kind, 1)
                array = np.asarray(scaled, dtype, order=layout)
                with self.subTest(dtype=dtype, layout=layout), open("a.npy", "wb", 0) as file:
                    np.lib.format.write_array(file, array, (version, 0))
                    self.check(["--narrow", "a", "a=a.npy"], array, kinds[dtype.kind])
                    if code in "gDG":
                        self.refuses(["a", "a=a.npy"], "give the command --narrow")
                    else:
                        self.check(["a", "a=a.npy"], array, np.int64 if code in "IQ" else np.dtype(code))
        halves = np.arange(65536, dtype=np.uint16).view(np.float16)
        for array in (np.float32(3), np.zeros((0, 2)), halves):
            np.save("a.npy", array)
            self.check(["a", "a=a.npy", "--narrow"], array, np.float32)
            self.check(["a", "a=a.npy"], array, array.dtype)

    def test_bad_npy(self):
        for array, message in [
            (np.array([0, 2**63], np.uint64), "element 1 is 9223372036854775808, which doesn't fit in int64"),
            (np.array(["a"]), "dtype '<U1' is not supported"),
            (np.array([None]), "dtype '|O' is not supported"),
            (np.zeros(2, "i4,f4"), "structured arrays are not supported"),
            (np.zeros([1] * 17), "rank is past the limit of 16"),
        ]:
            np.save("a.npy", array)
            self.refuses(["a", "a=a.npy"], message)
        np.save("a.npy", np.array([0, 2**31]))
        self.refuses(["a", "a=a.npy", "--narrow"], "element 1 is 2147483648, which doesn't fit in int32")
        with open("a.npy", "wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
            np.lib.format.write_array_header_1_0(file, header)
        self.refuses(["a", "a=a.npy"], "needs 4000000000000 bytes of data, but the file has 0")

    def test_json(self):
        Path("a.json").write_bytes(b"\xef\xbb\xbf" + json.dumps([[1, 2.5], [3, -4e2]], indent=2).replace("\n", "\r\n").encode())
        self.check(["a", "a=a.json"], [[1, 2.5], [3, -400]], np.float32)
        for text, message in {
            "": "the file is empty",
            "[1, 2": "it is not valid JSON",
            "[1]\0[2]": "it has a zero byte",
            "[1, null]": "it holds null",
            '{"a": 1}': "it holds an object",
            "[[1], [2, 3]]": "ragged",
            "[" * 10**6: "nest past the limit of 16",
        }.items():
            Path("a.json").write_text(text)
            self.refuses(["a", "a=a.json"], message)
        Path("a.json").write_text("[1]", "utf-16")
        self.refuses(["a", "a=a.json"], "it is not JSON in UTF-8")
        Path("a.csv").write_text("1,2\n")
        self.refuses(["a", "a=a.csv"], "it is not a .npy, JSON,")

    def test_images_as_people_save_them(self):
        for name, mode, shown, options in [
            ("a.png", "RGB", "RGB", {}),
            ("a.png", "RGBA", "RGBA", {}),
            ("a.png", "L", "L", {}),
            ("a.png", "LA", "LA", {}),
            ("a.png", "1", "L", {}),
            ("a.png", "P", "RGB", {}),
            ("a.png", "P", "RGBA", {"transparency": 0}),
            ("a.jpg", "RGB", "RGB", {}),
            ("a.jpg", "RGB", "RGB", {"progressive": True}),
            ("a.jpg", "L", "L", {}),
            ("a.jpg", "CMYK", "RGB", {}),
            ("a.webp", "RGB", "RGB", {}),
            ("a.bmp", "P", "RGB", {}),
            ("really a JPEG.PNG", "RGB", "RGB", {"format": "JPEG"}),
        ]:
            with self.subTest(name=name, mode=mode, **options):
                self.photo.convert(mode).save(name, **options)
                with Image.open(name) as saved:
                    expected = np.atleast_3d(saved.convert(shown))
                self.check(["a", f"a={name}"], expected, np.int32, 1 if mode == "CMYK" else 0)

    def test_channels_and_frames(self):
        self.photo.save("a.bmp")
        self.check(["a", "a=a.bmp", "--channels", "1"], np.atleast_3d(self.photo.convert("L")), np.int32)
        frames = [self.photo.quantize(), self.photo.quantize().rotate(180)]
        frames[0].save("a.gif", save_all=True, append_images=frames[1:])
        self.check(["a", "a=a.gif"], np.stack([frame.convert("RGB") for frame in frames]), np.int32)

    def test_bad_images(self):
        for name in ("a.png", "a.jpg", "a.gif", "a.webp", "a.bmp"):
            self.photo.save(name)
            Path(name).write_bytes(Path(name).read_bytes()[:-100])
            self.refuses(["a", f"a={name}"], "is damaged")
        self.photo.save("a.tiff")
        self.refuses(["a", "a=a.tiff"], "it is not a .npy, JSON, JPEG, PNG, GIF, WebP or BMP file, but TIFF")
        Path("a.csv").write_text("BMI,age\n22.5,31\n")
        self.refuses(["a", "a=a.csv"], "but CSV")

    def test_photos_are_turned_upright(self):
        tags = Image.Exif()
        tags[0x112] = 6
        self.photo.save("a.png", exif=tags)
        self.check(["a", "a=a.png"], np.rot90(self.photo, -1), np.int32)
        self.check(["--ignore-exif", "-ones([1]) * -a", "a=a.png"], self.photo, np.float32)

    def test_sixteen_bits(self):
        for levels in (np.arange(13), np.arange(13) * 5000):
            Image.fromarray(levels[None].astype(np.uint16)).save("a.png")
            self.check(["a", "a=a.png"], levels[None, :, None], np.int32)
            self.weft("eval", "a", "a=a.png", "-o", "out.png", check=True)
            with Image.open("out.png") as written:
                np.testing.assert_array_equal(written, [levels])
        self.refuses(["a", "a=a.png"], "the values have 16 bits, and a JPEG has 8", "out.jpg")
        self.weft("eval", "a / 257", "a=a.png", "-o", "out.jpg", check=True)

    def test_fractions_are_not_written_as_black(self):
        self.photo.save("a.png")
        self.refuses(["a / 255", "a=a.png"], "the values lie in 0 to 1", "out.png")
        self.refuses(["a / 127.5 - 1", "a=a.png"], "the values lie in -1 to 1", "out.jpg")
        self.refuses(["a / 255 - 1", "a=a.png"], "the values lie in -1 to 1", "out.png")
        for text, expected in {"zeros([1, 2])": [[0, 0]], "cast([[0, 1]], 'int32')": [[0, 1]]}.items():
            self.weft("eval", text, "-o", "out.png", check=True)
            with Image.open("out.png") as written:
                np.testing.assert_array_equal(written, expected)

    def test_writes_png(self):
        self.weft("eval", "[[-5, 0.4, 127.6, 300]]", "-o", "out.png", check=True)
        with Image.open("out.png") as written:
            np.testing.assert_array_equal(written, [[0, 0, 128, 255]])
        kept = Path("out.png").read_bytes()
        self.refuses(["[[NaN]]"], "the image holds NaN", "out.png")
        self.refuses(["[1, 2]"], "the shape is [2]", "out.png")
        self.assertEqual(Path("out.png").read_bytes(), kept)

    def test_writes_jpeg(self):
        self.photo.save("a.png")
        self.photo.save("expected.jpg", quality=60, dpi=(300, 300))
        self.weft("eval", "a", "a=a.png", "--quality", "60", "-o", "out.JPG", check=True)
        self.assertEqual(Path("out.JPG").read_bytes(), Path("expected.jpg").read_bytes())
        self.refuses(["a", "a=a.png", "--channels", "4"], "a JPEG has 1 or 3 channels", "out.jpeg")

    def test_error_between_images_and_its_gradient(self):
        self.photo.save("one.png")
        self.photo.save("two.jpg")
        with Image.open("two.jpg") as lossy:
            difference = np.array(self.photo, float) - np.array(lossy, float)
        words = ["mean(squaredDifference(a, b))", "a=one.png", "b=two.jpg"]
        self.check(words, np.mean(difference**2), np.float32, 1e-4)
        self.check(["--grad", "b", *words], -2 * difference / difference.size, np.float32, 1e-8)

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


class Precision(InAFolder):
    def test_files_of_64_bits(self):
        t, n = 1.7e9 + np.array([0, 1, 60]), np.array([2**53 + 1, -7, 1700000001])
        np.savez("in.npz", t=t, n=n, f=np.float32([1, 2, 3]))
        for text, expected in {
            "t - min(t)": np.array([0.0, 1, 60]),
            "t - 1700000000.1": t - 1700000000.1,
            "t * [0.1, 0.2, 0.3] + 1 / 3": t * [0.1, 0.2, 0.3] + 1 / 3,
            "concat([t, [0.1]])": np.append(t, 0.1),
            "clipByValue(t, 1700000000.5, 1700000002)": t.clip(1700000000.5, 1700000002),
            "n - 9007199254740993": n - (2**53 + 1),
            "n + [-9007199254740993, 1, 2] + 2 ** 40": n + [-(2**53) - 1, 1, 2] + 2**40,
            "n == 9007199254740992": np.zeros(3, bool),
            "n / 2": n / 2,
            "n / [2, 2, 2]": n / 2,
            "n * 0.1": n * 0.1,
            "n * f": n * np.float32([1, 2, 3]),
            "n.slice(1).mean()": n[1:].mean(),
            "f * (1 / 4)": np.float32([0.25, 0.5, 0.75]),
            "cast([9007199254740993], int64)": n[:1],
            "cast(0.1, float64)": np.float64(0.1),
        }.items():
            with self.subTest(text):
                self.check([text, "in.npz"], expected, expected.dtype)
        self.check(["t * t", "in.npz", "--grad", "t"], 2 * t, np.float64)

    def test_int32_that_float32_would_round(self):
        t = np.int32([1700000000, 1700000001, 1700000060])
        np.savez("in.npz", t=t, low=np.int32([-(2**31), 1 - 2**31]), small=np.int32([2**24, 3]), f=np.float32([0.5]))
        for text, expected, dtype in [
            ("t - 1700000001", [-1, 0, 59], np.float64),
            ("t * 0.1", t * 0.1, np.float64),
            ("t + f", t + 0.5, np.float64),
            ("concat([t, f])", [*t, 0.5], np.float64),
            ("low + 1", [1 - 2**31, 2 - 2**31], np.float64),
            ("sum(small) + 0.5", 2**24 + 3.5, np.float64),
            ("t - min(t)", [0, 1, 60], np.int32),
            ("small / 2", [2**23, 1.5], np.float32),
        ]:
            with self.subTest(text):
                self.check([text, "in.npz"], expected, dtype)
        self.check(["square(t - 1700000000)", "in.npz", "--grad", "t"], [0, 2, 120], np.float64)

    def test_json_is_float32_only_if_that_loses_nothing(self):
        np.save("t.npy", np.array([0.1]))
        np.save("n.npy", np.array([2**53 + 1]))
        for numbers, text, expected, dtype in [
            ([0.1, 3], "a", [0.1, 3], np.float32),
            ([1700000000, 1700000001], "a - min(a)", [0, 1], np.float64),
            ([0.123456789012], "a", [0.123456789012], np.float64),
            ([2**53 + 1, 2**53], "a - min(a)", [1, 0], np.int64),
            ([0.1], "t - a", [0], np.float64),
            ([2], "n + a", [2**53 + 3], np.int64),
        ]:
            Path("a.json").write_text(json.dumps(numbers))
            with self.subTest(numbers=numbers):
                self.check([text, "a=a.json", "t=t.npy", "n=n.npy"], expected, dtype)
        Path("a.json").write_text(json.dumps([2**53 + 1, 0.5]))
        self.refuses(["a", "a=a.json"], "float64 would round 9007199254740993")

    def test_totals_of_integers(self):
        Image.new("I;16", (300, 200), 65535).save("a.png")
        self.assertEqual(self.weft("eval", "sum(a)", "a=a.png").stdout, f"Tensor\n    {65535 * 60000}\n")
        x = np.array([[2**31 - 1, 3], [2**30, -5]])
        np.savez("in.npz", x=x.astype(np.int32), b=np.full(5, 255, np.uint8), n=np.array([2**62] * 2))
        for text, expected, dtype in [
            ("sum(x, 0)", x.sum(0), np.int64),
            ("cumsum(x, 1)", x.cumsum(1), np.int64),
            ("prod(x, 1)", x.prod(1), np.int64),
            ("prod(b)", 255**5, np.int64),
            ("sum(b)", 1275, np.int32),
            ("sum(b) / 2", 637.5, np.float32),
            ("sum(x) / 2", x.sum() / 2, np.float64),
            ("sum(x) % 10", x.sum() % 10, np.int32),
            ("sum(b) * sum(b) * sum(b) * sum(b)", 1275**4, np.int64),
        ]:
            with self.subTest(text):
                self.check([text, "in.npz"], expected, dtype)
        self.refuses(["prod(x)", "in.npz"], "prod: the result doesn't fit in int64")
        self.refuses(["sum(n)", "in.npz"], "sum: the total doesn't fit in int64")

    def test_uint16_is_written_as_16_bits(self):
        np.save("a.npy", np.uint16([[0, 300, 65535]]))
        self.weft("eval", "a", "a=a.npy", "-o", "out.png", check=True)
        with Image.open("out.png") as written:
            np.testing.assert_array_equal(written, [[0, 300, 65535]])


ARRAYS = {name: (np.arange(6).reshape(2, 3) * 21).astype(code) for name, code in zip(
    ["BOOL", "U8", "I8", "U16", "I16", "I32", "I64", "F16", "F32", "F64", "C64"], "?BbHhilefdF")}


class Archives(InAFolder):
    def same(self, actual, expected):
        self.assertEqual({name: (x.dtype, x.tolist()) for name, x in actual.items()},
                         {name: (x.dtype, x.tolist()) for name, x in expected.items()})

    def test_npz_both_ways(self):
        arrays = {**ARRAYS, "é/0": np.zeros((0, 2)), "columns": np.asfortranarray(np.eye(2, 3))}
        for save, flags in (np.savez, []), (np.savez_compressed, ["--compress"]):
            save("a.npz", **arrays)
            self.same(self.results(*flags, "a", "a=a.npz"), arrays)
            with zipfile.ZipFile("out.npz") as archive:
                self.assertEqual({each.compress_type for each in archive.infolist()}, {8 if flags else 0})
        np.savez("a.npz")
        self.assertEqual(self.results("a", "a=a.npz"), {})

    def test_npz_as_zip_tools_write_it(self):
        class Pipe(io.BytesIO):
            def seek(self, *_):
                raise OSError

        pipe = Pipe()
        with unittest.mock.patch("zipfile.ZIP64_LIMIT", 10), zipfile.ZipFile(pipe, "w", 8) as archive:
            archive.comment = b"notes"
            for name, data in {"d/": b"", "d/x.npy": npy([1.5]), "__MACOSX/d/._x.npy": b"?", "notes.txt": b"?"}.items():
                archive.writestr(name, data)
        self.assertIn(b"PK\6\6", pipe.getvalue())
        Path("a.zip").write_bytes(pipe.getvalue())
        self.same(self.results("a", "a=a.zip"), {"d/x": np.array([1.5])})
        piped = subprocess.check_output([BUILD / "weft", "eval", "a * 2", "a=-"], input=pipe.getvalue())
        self.assertEqual(piped, b"Tensor\n    [3]\n")

    def test_names(self):
        np.savez("a.npz", **{"sum": np.int32([1, 2]), "layer.0/w": np.int32(10)})
        self.check(["a.sum.sum() * a['layer.0/w']", "a=a.npz"], 30, np.int32)
        self.same(self.results("{x: sum, 'y z': -sum}", "a.npz"), {"x": np.int32([1, 2]), "y z": np.int32([-1, -2])})
        self.same(self.results("1"), {"result": np.float32(1)})
        self.assertEqual(self.weft("eval", "{a: 1, b: [2]}").stdout, "a: Tensor\n    1\nb: Tensor\n    [2]\n")
        self.refuses(["a + 1", "a=a.npz"], "one of the arrays of a.npz must be chosen, with .sum or ['layer.0/w']")
        self.refuses(["a.w", "a=a.npz"], "'w' is not among the arrays of a.npz")
        self.refuses(["{a: 1, a: 2}"], "two arrays are named 'a'", "out.npz")

    def test_bad_npz(self):
        def archive(members, method=zipfile.ZIP_DEFLATED, **claims):
            file = io.BytesIO()
            with warnings.catch_warnings(), zipfile.ZipFile(file, "w", method) as written:
                warnings.simplefilter("ignore")
                for name, data in members:
                    written.writestr(name, data)
                for field, value in claims.items():
                    setattr(written.filelist[-1], field, value)
            return file.getvalue()

        one = [("x.npy", npy(np.arange(100)))]
        noise = [("x.npy", npy(np.random.default_rng(0).random(10**5)))]
        for data, message in [
            (archive(one)[:-30], "it is not a .npz file, or it is cut short"),
            (archive(one * 2), "two arrays are named 'x'"),
            (archive(one, CRC=1), "array 'x': the archive is damaged: CRC error"),
            (archive(one, file_size=2**50), "can't hold the 1125899906842624 that it claims"),
            (archive(one, compress_size=2**40), "goes past the end of the file"),
            (archive(noise, file_size=7 * 10**8), "would inflate to 700000000, which is past the limit"),
            (archive([("x.npy", one[0][1] + bytes(10**6))], file_size=len(one[0][1])), "the archive is damaged"),
            (archive(one, zipfile.ZIP_BZIP2), "it must be stored or deflated"),
            (archive([("x.npy", npy([None]))]), "pickled objects"),
            (archive([("data.pkl", b"")]), "has no .npy file in it"),
        ]:
            Path("a.npz").write_bytes(data)
            with self.subTest(message):
                self.refuses(["a", "a=a.npz"], message)
        Path("a.npz").write_bytes(archive(one))
        self.refuses(["a", "a=a.npz", "--max-bytes", "900"], "past the limit (maxBytes) of 900")

    def test_safetensors_both_ways(self):
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name, x in ARRAYS.items():
            header[name] = {**entry(name, x.shape, len(data), len(data) + x.nbytes), "unknown": [{"shape": -1}]}
            data += x.tobytes()
        Path("a.bin").write_bytes(safetensors(dict(sorted(header.items())), data))
        self.same(self.results("a", "a=a.bin"), ARRAYS)

        self.weft("eval", "a", "a=a.bin", "-o", "out.safetensors", check=True)
        written = Path("out.safetensors").read_bytes()
        start = 8 + int.from_bytes(written[:8], "little")
        self.assertEqual(len(written), start + len(data))
        header = json.loads(written[8:start])
        for name, x in ARRAYS.items():
            begin, end = header[name]["data_offsets"]
            self.assertEqual((header[name]["dtype"], header[name]["shape"]), (name, [2, 3]))
            self.assertEqual((written[start + begin : start + end], (start + begin) % x.itemsize), (x.tobytes(), 0))

    def test_safetensors_dtypes_that_numpy_lacks(self):
        for dtype, data, expected, result in [
            ("BF16", b"\x81\xbf\x80\x7f", [-(1 + 2**-7), np.inf], np.float32),
            ("F8_E4M3", b"\x01\xfe\x38\x7f", [2**-9, -448, 1, np.nan], np.float16),
            ("F8_E5M2", b"\x01\xfb\x3c\x7c", [2**-16, -57344, 1, np.inf], np.float16),
            ("U32", b"\xff" * 4, [2**32 - 1], np.int64),
        ]:
            Path("a").write_bytes(safetensors({"x": entry(dtype, [len(expected)], 0, len(data))}, data))
            self.check(["a.x", "a=a"], expected, result)

    def test_bad_safetensors(self):
        x = entry("U8", [4], 0, 4)
        for data, message in [
            (safetensors({"x": x}, b"123"), "need 4 bytes of data, but the file has 3"),
            (safetensors({"x": x}, b"12345"), "need 4 bytes of data, but the file has 5"),
            (safetensors({"x": x})[:-1], "cut short inside its header"),
            (b"\xff" * 16, "it is not a safetensors file"),
            (safetensors({"x": x, "y": entry("U8", [4], 2, 6)}, b"123456"), "tensor 'y': its data overlaps"),
            (safetensors({"x": entry("U8", [1], 2**62, 2**62 + 1)}, b"1"), "follows a gap"),
            (safetensors({"x": entry("F32", [2**40], 0, 4)}, b"1234"), "needs 4398046511104 bytes"),
            (safetensors({"x": entry("U8", [2**40] * 2, 0, 0)}), "tensor 'x'"),
            (safetensors({"x": entry("U8", [-1], 0, 0)}), "its 'shape' can't hold a negative number"),
            (safetensors({"x": entry("U8", [[1]], 0, 0)}), "its 'shape' can't hold an array"),
            (safetensors({"x": entry("F4", [], 0, 0)}), "dtype 'F4' is not supported"),
            (safetensors({"x": {}}), "it needs a 'dtype'"),
            (safetensors({"__metadata__": {"a": 1}}), "its metadata must be text"),
            (safetensors(f'{{"x": {json.dumps(x)}, "x": {json.dumps(x)}}}', b"1234"), "two tensors are named 'x'"),
            (safetensors('{"x": {"more": ' + "[" * 10**6), "nests past the limit"),
        ]:
            Path("a.safetensors").write_bytes(data)
            with self.subTest(message):
                self.refuses(["a", "a=a.safetensors"], message)


class LinearAlgebra(InAFolder):
    def close(self, actual, expected, dtype):
        self.assertEqual((actual.dtype, actual.shape), (dtype, expected.shape))
        share = 1e-10 if dtype == np.float64 else 1e-5
        np.testing.assert_allclose(actual, expected, rtol=0, atol=share * abs(expected).max())

    def test_square_matrices(self):
        random = np.random.default_rng(1)
        for dtype, shape in (np.float64, (70, 70)), (np.float32, (2, 1, 20, 20)):
            a, b = random.normal(size=shape).astype(dtype), random.normal(size=(3, shape[-1], 2)).astype(dtype)
            p = a @ a.swapaxes(-1, -2) + np.triu(a)**2
            np.savez("in.npz", a=a, b=b, p=p)
            got = self.results("{x: solve(a, b), inv: inv(a), det: det(a), l: cholesky(p), w: eigh(a).eigenvalues,"
                               " v: abs(eigh(a).eigenvectors)}", "in.npz")
            w, v = np.linalg.eigh(a)
            x = np.linalg.solve(*(each[(None,) * (4 - each.ndim)] for each in (a, b))).reshape(got["x"].shape)
            for name, expected in {"x": x, "inv": np.linalg.inv(a), "det": np.linalg.det(a),
                                   "l": np.linalg.cholesky(p), "w": w, "v": abs(v)}.items():
                with self.subTest(name, dtype=dtype):
                    self.close(got[name], expected, dtype)

    def test_matrices_of_any_shape_rank_and_scale(self):
        random = np.random.default_rng(2)
        for m, n, rank, scale in [(90, 60, 60, 1), (60, 90, 60, 1e-200), (70, 70, 9, 1e200), (40, 3, 2, 1), (8, 8, 8, 1e-300)]:
            a, b = random.normal(size=(m, rank)) @ random.normal(size=(rank, n)) * scale, random.normal(size=m)
            np.savez("in.npz", a=a, b=b)
            with self.subTest(m=m, n=n, rank=rank):
                u, s, vh = self.results("svd(a)", "in.npz").values()
                q, r, x = self.results("{q: qr(a, true).q, r: qr(a, true).r, x: lstsq(a, b)}", "in.npz").values()
                self.close(s, np.linalg.svd(a)[1], np.float64)
                self.close(x, np.linalg.lstsq(a, b, rcond=None)[0], np.float64)
                for product in u[:, : len(s)] * s @ vh[: len(s)], q @ np.triu(r):
                    self.close(product, a, np.float64)
                for basis, side in (u, m), (vh, n), (q, m):
                    self.close(basis.T @ basis, np.eye(side), np.float64)

    def test_gradients_in_float64(self):
        random = np.random.default_rng(3)
        a, direction, b = random.normal(size=(3, 6, 4))
        square = np.linalg.norm(a) * np.eye(4)
        np.savez("in.npz", a=a, b=b, s=square)
        for text, f in {
            "lstsq(a, b)": lambda a: np.linalg.lstsq(a, b, rcond=None)[0],
            "abs(svd(a, false).u) * b": lambda a: abs(np.linalg.svd(a, False)[0]) * b,
            "abs(qr(a).q) * b": lambda a: abs(np.linalg.qr(a)[0]) * b,
            "abs(eigh(a.slice(2)).eigenvectors)": lambda a: abs(np.linalg.eigh(a[2:])[1]),
            "cholesky(a.slice(2) + s)": lambda a: np.linalg.cholesky(a[2:] + square),
            "inv(a.slice(2)) * det(a.slice(2))": lambda a: np.linalg.inv(a[2:]) * np.linalg.det(a[2:]),
        }.items():
            with self.subTest(text):
                gradient = self.results(text, "in.npz", "--grad", "a")["result"]
                slope = (f(a + 1e-6 * direction).sum() - f(a - 1e-6 * direction).sum()) / 2e-6
                self.assertEqual(gradient.dtype, np.float64)
                self.assertAlmostEqual((gradient * direction).sum(), slope, delta=2e-8 * (1 + abs(slope)))


if __name__ == "__main__":
    unittest.main()
