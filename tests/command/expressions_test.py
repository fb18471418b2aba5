"""What `weft eval` computes, against NumPy."""

import json
import unittest
import unittest.mock
from pathlib import Path

import numpy as np
from in_a_folder import InAFolder
from PIL import Image


class Expressions(InAFolder):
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
