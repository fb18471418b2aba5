"""Writes images for the tests of the codecs: samples.py FOLDER

In good/, NAME.CHANNELS.FORMAT has that many channels, and NAME.npy holds its pixels as RGBA.
In bad/, each file is named for what its error must say. options/ has what Pillow does with options.
In turned/, NAME.FORMAT has an orientation, and NAME.npy and NAME-stored.npy hold its pixels.
"""

import io
import shutil
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from writers import bmp, bmp_rows, chunk, exif, gif, gif_frame, png

FOLDER = Path(sys.argv[1])
CAT = Image.open(Path(__file__).resolve().parents[3] / "examples/data/cat.png").convert("RGB")
HEIGHT, WIDTH = 19, 13
PHOTO = CAT.resize((WIDTH, HEIGHT))
RANDOM = np.random.RandomState(1)
PALETTE = RANDOM.randint(256, size=(16, 3))


def noise(levels, *channels):
    return RANDOM.randint(levels, size=(HEIGHT, WIDTH, *channels))


def write(name, content):
    path = FOLDER / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        np.save(path, np.asarray(content).astype(np.int32))


def rgba(values, opaque=255):
    values = np.atleast_3d(values)
    channels = values.shape[-1]
    alpha = values[..., -1:] if channels % 2 == 0 else np.full_like(values[..., :1], opaque)
    return np.concatenate([values[..., [0, 0, 0] if channels < 3 else [0, 1, 2]], alpha], -1)


def good(name, data, pixels, channels=None, opaque=255):
    stem, format = name.split(".")
    write(f"good/{stem}-{format}.{channels or np.atleast_3d(pixels).shape[-1]}.{format}", data)
    write(f"good/{stem}-{format}.npy", rgba(pixels, opaque))


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def picture(values):
    return Image.fromarray(values.astype(np.uint8))


def patched(data, marker, offset, new):
    at = data.index(marker) + offset
    return data[:at] + new + data[at + len(new) :]


def jpegs():
    plain = saved(PHOTO, "jpeg")
    for name, data in {
        "plain": plain,
        "progressive": saved(PHOTO, "jpeg", progressive=True),
        "full-colour": saved(PHOTO, "jpeg", subsampling=0, optimize=True),
        "grey": saved(PHOTO.convert("L"), "jpeg"),
        "thumbnail": saved(PHOTO, "jpeg", progressive=True, exif=b"Exif\0\0" + plain),
        "padded": plain.replace(b"\xff\xda", b"\0\0\0\xff\xff\xda") + b"trailer",
    }.items():
        good(f"{name}.jpg", data, opened(data))
    good("endless.jpg", plain[:-2], opened(plain))

    cmyk = saved(Image.merge("CMYK", [*PHOTO.split(), PHOTO.convert("L")]), "jpeg")
    for name, data in {"cmyk": cmyk, "ycck": patched(cmyk, b"Adobe", 11, b"\2")}.items():
        light = 255 - np.array(opened(data), int)
        good(f"{name}.jpg", data, light[..., :3] * light[..., 3:] // 255)


def pngs():
    for interlaced in (False, True):
        suffix = "-interlaced.png" if interlaced else ".png"
        for colour, channels in {0: 1, 4: 2, 2: 3, 6: 4}.items():
            for bits in (1, 2, 4, 8, 16) if colour == 0 else (8, 16):
                values = noise(2**bits, channels)
                top = 65535 if bits == 16 else 255
                levels = values * top // (2**bits - 1)
                good(f"{channels}x{bits}-bits{suffix}", png(values, bits, colour, interlaced), levels, opaque=top)
        for bits in (1, 2, 4):
            indices, colours = noise(2**bits), PALETTE[: 2**bits].astype(np.uint8)
            good(f"palette-{bits}{suffix}", png(indices, bits, 3, interlaced, PLTE=colours.tobytes()), colours[indices])

    indices, colours = noise(16), PALETTE.astype(np.uint8)
    with_alpha = np.column_stack([colours, [0, 100] + [255] * 14])
    good("palette-alpha.png", png(indices, 8, 3, PLTE=colours.tobytes(), tRNS=b"\0\x64"), with_alpha[indices])
    keyed = png(PALETTE[indices], 8, 2, tRNS=struct.pack(">3H", *PALETTE[0]))
    good("colour-key.png", keyed, np.dstack([PALETTE[indices], 255 * (indices != 0)]), 3)
    good("grey-key.png", png(indices, 4, 0, tRNS=b"\0\3"), np.dstack([17 * indices, 255 * (indices != 3)]), 1)
    good("text.png", png(indices, 8, 0, zTXt=b"a\0\0" + zlib.compress(bytes(10**5)), sCAL=b"?"), indices)
    good("animated.png", saved(PHOTO, "png", save_all=True, append_images=[PHOTO.rotate(180)]), PHOTO)


def gifs():
    still = PHOTO.quantize(200)
    good("still.gif", saved(still, "gif"), np.array(still.convert("RGB"))[None])
    frames = [still, still.copy(), still.rotate(180)]
    frames[1].paste(7, (2, 3, 9, 8))
    data = saved(still, "gif", save_all=True, append_images=frames[1:], comment=b"a" * 300, loop=0)
    good("animated.gif", data, np.stack([frame.convert("RGB") for frame in frames]))

    frames = [
        dict(indices=noise(16)[:15, :9], top=1, left=2, transparent=0, interlaced=True),
        dict(indices=noise(16)[:5, :6], top=3, left=1, disposal=3, palette=PALETTE[::-1]),
        dict(indices=noise(16)[:3, :3], top=2, left=5, disposal=4),
        dict(indices=noise(3)[:8, :4], top=6, left=4, disposal=2, transparent=1),
        dict(indices=noise(16), top=12, left=10, disposal=2, interlaced=True),
        dict(indices=noise(16)[:2, :2], top=500, left=500, disposal=2),
        dict(indices=noise(16)[:0, :0], disposal=3),
        dict(indices=noise(16)[:2, :2], disposal=1),
    ]
    canvas, shown = np.zeros((HEIGHT, WIDTH, 4), int), []
    for frame in frames:
        before = canvas.copy()
        area = canvas[frame.get("top", 0) :, frame.get("left", 0) :]
        indices = frame["indices"][: area.shape[0], : area.shape[1]]
        area = area[: indices.shape[0], : indices.shape[1]]
        is_solid = indices != frame.get("transparent", -1)
        area[is_solid] = rgba(frame.get("palette", PALETTE)[indices])[is_solid]
        shown.append(canvas.copy())
        if frame.get("disposal") == 2:
            area[:] = 0
        elif frame.get("disposal") in (3, 4):
            canvas = before
    good("disposals.gif", gif(HEIGHT, WIDTH, PALETTE, *(gif_frame(**frame) for frame in frames)), np.stack(shown), 3)

    indices = noise(16)
    whole = gif(HEIGHT, WIDTH, PALETTE, gif_frame(indices) * 2)
    for name, data in {"endless": whole[:-1], "unclosed": whole[:-2], "comment": whole[:-1] + b"!\xfe\1a\0"}.items():
        good(f"{name}.gif", data, PALETTE[np.stack([indices] * 2)])
    good("no-screen.gif", gif(0, 0, None, gif_frame(indices, palette=PALETTE), b"\0"), PALETTE[indices][None])


def webps():
    clear = Image.merge("RGBA", [*PHOTO.split(), picture(noise(255) + 1)])
    for name, image in {"colour": PHOTO, "alpha": clear}.items():
        lossy = saved(image, "webp")
        good(f"lossy-{name}.webp", lossy, opened(lossy))
        good(f"lossless-{name}.webp", saved(image, "webp", lossless=True), image)
    frames = [clear, clear.copy(), clear.rotate(180)]
    frames[1].paste((1, 2, 3, 255), (2, 4, 9, 8))
    good("animated.webp", saved(clear, "webp", lossless=True, save_all=True, append_images=frames[1:]), np.stack(frames))


def bmps():
    for mode, shown in {"RGB": "RGB", "L": "L", "P": "RGB", "1": "RGB"}.items():
        good(f"mode-{mode}.bmp", saved(PHOTO.convert(mode), "bmp"), PHOTO.convert(mode).convert(shown))
    for header, bits in [(12, 4), (16, 2), (64, 1), (108, 4), (124, 8)]:
        indices = noise(min(16, 2**bits))
        data = bmp(HEIGHT, WIDTH, bits, bmp_rows(indices, bits), header, palette=PALETTE[: 2**bits])
        good(f"header-{header}.bmp", data, PALETTE[indices])
    good("top-down.bmp", bmp(-HEIGHT, WIDTH, 24, bmp_rows(np.array(PHOTO)[::-1, :, ::-1], 8))[:-1], PHOTO)

    for name, bits, header, method, masks in [
        ("555", 16, 40, 0, [0x7C00, 0x3E0, 0x1F]),
        ("565", 16, 40, 3, [0xF800, 0x7E0, 0x1F]),
        ("4444", 16, 56, 3, [0xF00, 0xF0, 0xF, 0xF000]),
        ("bgrx", 32, 40, 0, [0xFF0000, 0xFF00, 0xFF]),
        ("bgra", 32, 40, 0, [0xFF0000, 0xFF00, 0xFF, 0xFF000000]),
        ("xbgr", 32, 108, 3, [0xFF000000, 0xFF0000, 0xFF00]),
        ("rgba", 32, 124, 3, [0xFF, 0xFF00, 0xFF0000, 0xFF000000]),
        ("deep", 32, 40, 6, [0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000]),
    ]:
        values = noise(2**bits) & sum(masks)
        data = bmp(HEIGHT, WIDTH, bits, bmp_rows(values, bits), header, method, masks=masks if method else ())
        levels = np.rint((values[..., None] & masks) / masks * 255).astype(int)
        good(f"{name}.bmp", data, levels, 4 if bits == 32 else None)

    # A run, a literal, a run past the edge, a move, and an early end.
    runs8 = bytes([2, 5, 0, 3, 1, 2, 3, 0, 3, 9, 0, 0, 0, 2, 2, 1, 1, 7, 0, 1])
    runs4 = bytes([2, 0x55, 0, 3, 0x12, 0x30, 3, 0x94, 0, 0, 0, 2, 2, 1, 1, 0x70, 0, 1])
    indices = [[0] * 6, [0, 0, 7, 0, 0, 0], [0] * 6, [5, 5, 1, 2, 3, 9]]
    good("runs-8.bmp", bmp(4, 6, 8, runs8, method=1, palette=PALETTE), PALETTE[np.array(indices)])
    good("runs-4.bmp", bmp(4, 6, 4, runs4, method=2, palette=PALETTE), PALETTE[np.array(indices)])


def turned():
    def add(name, data, stored, orientation):
        """Pillow turns the pixels."""
        image = picture(np.asarray(stored))
        image.getexif()[0x112] = orientation
        write(f"turned/{name}", data)
        write(f"turned/{Path(name).stem}.npy", np.atleast_3d(ImageOps.exif_transpose(image)))
        write(f"turned/{Path(name).stem}-stored.npy", np.atleast_3d(stored))

    photo = CAT.resize((37, 70))
    for number in range(10):
        tags = b"Exif\0\0" + exif(number, "<>"[number % 2])
        for format, mode in [("jpeg", "RGB"), ("png", ("L", "LA", "RGB", "RGBA")[number % 4]), ("webp", "RGB")]:
            data = saved(photo.convert(mode), format, exif=tags)
            add(f"{format}-{number}.{format}", data, opened(data), number)

    plain, tags = saved(photo, "jpeg", progressive=True), b"Exif\0\0" + exif(6)
    # After the orientation, 3,000 entries each link back to their own directory.
    links = b"".join(struct.pack("<HHII", tag, 4, 1, 8) for tag in (0x8769, 0x8825, 0xA005)) * 1000
    for name, segments, number in [
        ("looping", [tags[:14] + struct.pack("<H", 3001) + tags[16:28] + links], 6),
        ("after-xmp", [b"http://ns.adobe.com/xap/1.0/\0<a/>", tags], 6),
        ("long", [b"Exif\0\0" + exif(8, ">", "I")], 8),
        ("damaged", [tags[:18]], 1),
    ]:
        markers = b"".join(b"\xff\xe1" + struct.pack(">H", len(part) + 2) + part for part in segments)
        add(f"{name}.jpg", plain[:2] + markers + plain[2:], opened(plain), number)
    plain = png(np.array(photo), 8, 2, interlaced=True)
    add("late.png", plain[:-12] + chunk("eXIf", exif(6)) + plain[-12:], photo, 6)
    far = exif(3)[:4] + struct.pack("<I", 70008) + bytes(70000) + exif(3)[8:]
    add("far.png", plain[:33] + chunk("eXIf", far) + plain[33:], photo, 3)

    frames = [photo, photo.rotate(180)]
    write("options/turned.webp", saved(photo, "webp", lossless=True, save_all=True, append_images=frames[1:], exif=tags))
    write("options/turned.npy", np.rot90(np.stack(frames), -1, (1, 2)))


def bad():
    dot = np.zeros((1, 1), int)
    plain, progressive = saved(PHOTO, "jpeg"), saved(PHOTO, "jpeg", progressive=True)
    lossy = saved(PHOTO, "webp")
    moving = saved(PHOTO, "webp", save_all=True, append_images=[PHOTO.rotate(180)])

    def claiming(side):
        sides = struct.pack(">2H", side, side)
        return {
            "plain.jpg": patched(plain, b"\xff\xc0", 5, sides),
            "progressive.jpg": patched(progressive, b"\xff\xc2", 5, sides),
            "png": png(dot, 8, 2, interlaced=True, size=(side, side)),
            "bmp": bmp(side, side, 24, bytes(100)),
            "runs.bmp": bmp(side, side, 8, b"\xff\1" * 50, method=1, palette=PALETTE),
        }

    def blank(side):
        """Valid files of under 1 KB."""
        arithmetic = patched(plain[: plain.index(b"\xff\xda") + 14], b"\xff\xc0", 5, struct.pack(">2H", side, side))
        return {
            "gif": gif(side, side, PALETTE, gif_frame(dot)),
            "frames.gif": gif(side // 4, side // 4, PALETTE, gif_frame(dot) * 30),
            "webp": patched(saved(picture(dot), "webp", lossless=True), b"VP8L", 9, struct.pack("<I", (side - 1) * 16385)),
            "frames.webp": patched(moving, b"VP8X", 12, (side - 1).to_bytes(3, "little") * 2),
            "bmp": bmp(side, side, 8, b"\0\1", method=1, palette=PALETTE),
            "jpg": arithmetic.replace(b"\xff\xc0", b"\xff\xc9") + b"\xff\xd9",
        }

    for message, files in {
        "past the limit of 122 MB": {
            **blank(11585),
            **{f"smaller.{name}": data for name, data in blank(3300).items()},
            "png": png(dot, 1, 3, size=(1, 6000000), PLTE=bytes(3)) + bytes(800),
        },
        "the file is cut short": {
            **claiming(11000),
            "webp": lossy[:-9],
            "jpg": progressive[:-2],
            "gif": gif(1, 1, PALETTE, gif_frame(dot), gif_frame(dot)[:8])[:-1],
            "pixels.gif": gif(HEIGHT, WIDTH, PALETTE, gif_frame(noise(16)))[:-53],
        },
        "17000 x 17000 pixels are past the limit of 268435456": {
            **claiming(17000),
            "gif": gif(17000, 17000, PALETTE, gif_frame(dot)),
            "webp": patched(moving, b"VP8X", 12, (16999).to_bytes(3, "little") * 2),
        },
        "65535 x 65535 pixels are past the limit": claiming(65535),
        "2 frames of 12000 x 12000 pixels are past the limit": {
            "gif": gif(12000, 12000, PALETTE, gif_frame(dot) * 2),
            "webp": patched(moving, b"VP8X", 12, (11999).to_bytes(3, "little") * 2),
        },
        "10001 frames are past the limit of 10000": {"gif": gif(1, 1, PALETTE, gif_frame(dot) * 10001)},
        "3600000001 pixels are past the limit": {
            "gif": gif(1, 1, PALETTE, gif_frame(dot), gif_frame(dot, size=(60000, 60000)))
        },
        "1010 scans are past the limit of 100": {
            "jpg": progressive[:-2] + progressive[progressive.rindex(b"\xff\xda") : -2] * 1000 + b"\xff\xd9"
        },
        "is not supported": {"jpg": patched(plain, b"\xff\xc0", 4, b"\x0c"), "bmp": bmp(1, 1, 24, plain, method=4)},
        "not supported: Fractional sampling": {"jpg": patched(plain, b"\xff\xc0", 11, b"\x31\0\2\x21")},
        "no palette": {"gif": gif(1, 1, None, gif_frame(dot)), "bmp": bmp(1, 1, 8, bytes(4))},
        "it has no pixels": {"gif": gif(1, 1, PALETTE), "bmp": bmp(1, -1, 24, bytes(4))},
        "premature end of data segment": {"jpg": plain[:-30] + b"\xff\xd9"},
        "it is not a JPEG, PNG, GIF, WebP or BMP image": {"bin": bytes(range(99))},
        "image, but TIFF": {"tiff": saved(PHOTO, "tiff"), "motorola.tiff": exif(1, ">")},
        "image, but HEIC": {"heic": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"},
        "image, but AVIF": {"avif": b"\0\0\0\x18ftypavif\0\0\0\0mif1avif"},
        "image, but ICO": {"ico": saved(CAT, "ico", sizes=[(16, 16)])},
        "image, but PPM": {"ppm": saved(PHOTO, "ppm")},
        "image, but SVG": {"svg": b'<?xml version="1.0"?>\n<svg width="1"/>'},
        "image, but CSV": {"csv": b"BMI,age\n" + b"22.5,31\n" * 9 + b"\0", "tsv": b"GIF89a\tcount\r\n1\t2\r\n"},
        "image, but text": {"txt": "BMW à vendre\n".encode()},
    }.items():
        for name, data in files.items():
            write(f"bad/{message}.{name}", data)


def options():
    photo = CAT.resize((64, 80))
    data = saved(photo, "jpeg")
    write("options/photo.png", saved(photo, "png"))
    write("options/primaries.png", png(255 * np.eye(3, dtype=int)[None], 8, 2, gAMA=struct.pack(">I", 45455)))
    write("options/photo.jpg", data)
    # Each block of this grey is two zero bits.
    grey = saved(Image.new("L", (8, 8), 128), "jpeg", optimize=True)
    header = patched(grey[: grey.index(b"\xff\xda") + 10], b"\xff\xc0", 5, struct.pack(">2H", 12240, 16320))
    write("options/200-megapixels.jpg", header + bytes(12240 * 16320 // 256) + b"\xff\xd9")
    write("options/screen.webp", saved(Image.new("RGB", (3840, 2160), "white"), "webp", lossless=True, method=0))
    write("options/mask.png", saved(Image.new("1", (6000, 5000)), "png", optimize=True))
    write("options/accurate.npy", opened(data))
    for ratio in (2, 4, 8):
        image = opened(data)
        image.draft("RGB", (64 // ratio, 80 // ratio))
        write(f"options/ratio-{ratio}.npy", image)
    image = opened(data)
    image.decoderconfig = (1, 1)  # The fast DCT, and no fancy upscaling.
    write("options/draft.npy", image)

    usual = dict(quality=95, dpi=(300, 300))
    write("options/usual.jpg", saved(photo, "jpeg", **usual))
    write("options/grey.jpg", saved(photo.getchannel(0), "jpeg", **usual))
    write("options/progressive.jpg", saved(photo, "jpeg", **usual, progressive=True))
    write("options/small.jpg", saved(photo, "jpeg", quality=30, dpi=(72, 96), optimize=True, subsampling=0))


for earlier in ("good", "bad", "turned", "options"):
    shutil.rmtree(FOLDER / earlier, ignore_errors=True)
for group in (jpegs, pngs, gifs, webps, bmps, turned, bad, options):
    group()
