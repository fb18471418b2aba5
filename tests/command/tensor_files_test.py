"""Files of tensors, as NumPy writes and reads them."""

import io
import json
import subprocess
import unittest
import unittest.mock
import warnings
import zipfile
from pathlib import Path

import numpy as np
from in_a_folder import BUILD, InAFolder


def safetensors(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class Arrays(InAFolder):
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


if __name__ == "__main__":
    unittest.main()
