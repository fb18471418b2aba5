"""Checks each #include against the layers in docs/architecture.md, and prints every breach."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A folder includes only itself and the rows before its own.
LAYERS = [
    ["src/base"],
    ["src/ir"],
    ["src/backends"],
    ["src/backends/cpu", "src/backends/webgl"],
    ["src/eager"],
    ["src/ops"],
    ["src/runtime"],
    ["src/train", "src/formats/files"],
    ["src/formats/arrays", "src/formats/json"],
    ["src/formats/dlpack", "src/formats/image", "src/formats/npy", "src/formats/npz", "src/formats/onnx", "src/formats/safetensors", "src/formats/tensorboard", "src/formats/tfjs"],
    ["src/layers"],
    ["src/fit"],
    ["src/setup"],
    ["cli", "bindings/node"],
]
LEVELS = {folder: level for level, row in enumerate(LAYERS) for folder in row}
# The other public headers declare what the engine and the layers after it define.
PUBLIC_OR_STANDARD = re.compile(r"weft/[\w./]+|\w+")
BELOW_ENGINE = re.compile(r"weft/((backend|buffer|choice|dtype|error|kernel|program|shape|window)\.h|\w+\.def)")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')


def layer_of(file: Path) -> str | None:
    holders = (folder for folder in LEVELS if file.resolve().is_relative_to(Path.cwd() / folder))
    return max(holders, key=len, default=None)


def breach(file: Path, name: str) -> str | None:
    """Why this file may not include this name, if it may not."""
    if file.is_relative_to("include"):
        allowed = PUBLIC_OR_STANDARD.fullmatch(name)
        return None if allowed else f"a public header includes {name}, which is not public or standard"
    layer = layer_of(file)
    if layer is None:
        return "its folder is in no layer"
    if name.startswith("weft/") and LEVELS[layer] < LEVELS["src/eager"] and not BELOW_ENGINE.fullmatch(name):
        return f"{layer} includes {name}, which needs the engine"
    found = next((folder / name for folder in (file.parent, Path("src")) if (folder / name).is_file()), None)
    other = layer_of(found) if found else None
    if other and other != layer and LEVELS[other] >= LEVELS[layer]:
        return f"{layer} includes {other}"
    return None


def breaches() -> Iterator[str]:
    for folder in ("include", "src", *LAYERS[-1]):
        for file in sorted(Path(folder).rglob("*")):
            if file.suffix not in (".cpp", ".h", ".def"):
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
                if (include := INCLUDE.match(line)) and (reason := breach(file, include[1])):
                    yield f"{file}:{number}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(breaches()) or None)
