"""Files of the kinds that Pillow can't write, put together as their specifications say."""

import struct
import zlib

import numpy as np

ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def packed(row, bits):
    """Values of up to 16 bits each, with the most significant bit first."""
    return np.packbits(row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1).tobytes()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind.encode() + data + struct.pack(">I", zlib.crc32(kind.encode() + data))


def exif(orientation, order="<", kind="H"):
    """One directory, whose one entry is a short (H) or a long (I)."""
    start = struct.pack(f"{order}2sHIH", b"II" if order == "<" else b"MM", 42, 8, 1)
    entry = struct.pack(f"{order}HHI{kind}", 0x112, 3 if kind == "H" else 4, 1, orientation)
    return start + entry.ljust(16, b"\0")


def png(values, bits, colour, interlaced=False, size=None, **chunks):
    height, width = size or values.shape[:2]
    rows = [row for y, x, dy, dx in ADAM7 for row in values[y::dy, x::dx]] if interlaced else values
    chunks = {
        "IHDR": struct.pack(">IIBBBBB", width, height, bits, colour, 0, 0, interlaced),
        **chunks,
        "IDAT": zlib.compress(b"".join(b"\0" + packed(row, bits) for row in rows)),
        "IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*item) for item in chunks.items())


def gif_palette(colours):
    """Its flags, and its bytes. It has 16 colours, or is None."""
    return (0, b"") if colours is None else (0x83, colours.astype(np.uint8).tobytes())


def gif_frame(indices, top=0, left=0, palette=None, disposal=0, transparent=None, interlaced=False, size=None):
    height, width = size or indices.shape
    if interlaced:
        indices = np.concatenate([indices[0::8], indices[4::8], indices[2::4], indices[1::2]])
    # Cleared this often, a table that starts from 7 bits keeps to codes of one byte.
    flat = indices.astype(np.uint8).tobytes()
    blocks = [b"\x80" + flat[i : i + 100] for i in range(0, len(flat), 100)] + [b"\x81"]
    control = struct.pack("<3sBHBx", b"!\xf9\x04", disposal << 2 | (transparent is not None), 0, transparent or 0)
    flags, colours = gif_palette(palette)
    header = struct.pack("<c4HB", b",", left, top, width, height, flags | interlaced << 6)
    return control + header + colours + b"\x07" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


def gif(height, width, palette, *frames):
    flags, colours = gif_palette(palette)
    return struct.pack("<6s2HBxx", b"GIF89a", width, height, flags) + colours + b"".join(frames) + b";"


def bmp_rows(values, bits):
    """From the bottom up, and padded."""
    rows = [packed(row, bits) if bits <= 8 else row.astype(f"<u{bits // 8}").tobytes() for row in values[::-1]]
    return b"".join(row + bytes(-len(row) % 4) for row in rows)


def bmp(height, width, bits, data, header=40, method=0, palette=(), masks=()):
    if header == 12:
        info = struct.pack("<I4H", header, width, height, 1, bits)
    else:
        info = struct.pack("<IiiHHI12xI4x", header, width, height, 1, bits, method, len(palette))[:header]
    info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    info += b"".join(bytes([b, g, r, 0][: 3 if header == 12 else 4]) for r, g, b in palette)
    return struct.pack("<2sI4xI", b"BM", 14 + len(info) + len(data), 14 + len(info)) + info + data
