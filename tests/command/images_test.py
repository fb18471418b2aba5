"""Images, as Pillow writes and reads them."""

import unittest
import unittest.mock
from pathlib import Path

import numpy as np
from in_a_folder import InAFolder
from PIL import Image


class Images(InAFolder):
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


if __name__ == "__main__":
    unittest.main()
