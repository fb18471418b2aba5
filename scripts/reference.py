"""Writes docs/reference.md, from the comments and declarations in the public headers."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "include/weft"
WIDTH = 100

SECTIONS = {
    "create": "Making tensors",
    "random": "Random numbers",
    "elementwise": "Element-wise ops",
    "reduce": "Reductions",
    "statistics": "Statistics",
    "scan": "Running totals",
    "arrange": "Arranging",
    "indexing": "Indexing",
    "search": "Searching and counting",
    "matmul": "Matrix products",
    "linalg": "Linear algebra",
    "window": "Windows",
    "conv": "Convolutions",
    "fused": "Fused ops",
    "pool": "Pooling",
    "normalize": "Normalising",
    "nn": "Layers",
    "losses": "Losses",
    "image_ops": "Images",
    "spectral": "Fourier transforms",
    "signal": "Signals",
    "sparse": "Sparse tensors",
    "ragged": "Ragged tensors",
    "strings": "Strings",
    "gradients": "Gradients",
    "variable": "Variables",
    "train": "Optimizers",
    "borrow": "Borrowed memory",
    "io": "Tensor files",
    "npz": "NumPy archives",
    "image": "Image files",
    "weights": "Weight files",
}


def prose(comment: str) -> str:
    text = " ".join(line.lstrip("/ ") for line in comment.splitlines())
    return re.sub(r"`[^`]*`|([*<|\[])", lambda m: f"\\{m[1]}" if m[1] else m[0], text)


def table_of_rows() -> str:
    rows = re.findall(r"^(///.*)\nWEFT_(UNARY|BINARY)\((\w+), (\w+)", (HEADERS / "elementwise.def").read_text(), re.M)
    lines = [
        f"| `{name}({'x' if arity == 'UNARY' else 'a, b'})` | {prose(comment)} | {kernel} |"
        for comment, arity, name, kernel in rows
    ]
    strict = re.findall(r"^WEFT_STRICT\((\w+)", (HEADERS / "strict.def").read_text(), re.M)
    names = ", ".join(f"`{name}Strict`" for name in strict)
    return "\n".join(["| Op | Result | Kernel |", "|---|---|---|", *lines, "", f"These refuse unequal shapes: {names}."])


def items_of(row: str) -> list[list[str]]:
    """The parameters or fields of a row: each a type, a name and perhaps a default."""
    return [item.split(", ", 2) for item in re.findall(r"\(((?:[^()]|\([^()]*\))*)\)", row.partition("(")[2])]


def declared(item: list[str]) -> str:
    return " = ".join([" ".join(item[:2]), *item[2:]])


def function_of(row: re.Match[str]) -> str:
    *options, result, name = row[1].replace(",", " ").split()
    parameters = [declared(item) for item in items_of(row[0])] + [f"const {each}& options = {{}}" for each in options]
    start = f"{result} {name}("
    words = (", ".join(each.replace(" ", "\0") for each in parameters)) + ");"
    return textwrap.fill(words, WIDTH, initial_indent=start, subsequent_indent=" " * len(start)).replace("\0", " ")


def struct_of(row: re.Match[str]) -> str:
    lines: list[tuple[str, str]] = []
    for line in row[2].splitlines():
        code, _, remark = line.partition("///<")
        if code.lstrip().startswith("///"):
            lines.append((code.strip(), ""))
        else:
            lines += [(f"{declared(item)};", remark) for item in items_of(f"({code}")]
    width = max((len(code) for code, remark in lines if remark), default=0)
    if any(width + len(f"    ///<{remark}") > WIDTH for _, remark in lines):
        width = 0
    fields = [f"  {code:{width}}  ///<{remark}" if remark else f"  {code}" for code, remark in lines]
    return "\n".join([f"struct {row[1]} {{", *fields, "};"])


def plain_source(path: Path) -> str:
    """A header with the rows of its tables as the declarations that they stand for."""
    source = re.sub(r"^#include <weft/(ops/.+)>", lambda m: (HEADERS / m[1]).read_text(), path.read_text(), flags=re.M)
    source = re.sub(r"^WEFT_OP(?:_WITH)?\(([\w,\s]+).*(?:\n +.*)*", function_of, source, flags=re.M)
    return re.sub(r"^WEFT_(?:OPTIONS|RESULTS)\((\w+),(.*(?:\n +.*)*)", struct_of, source, flags=re.M)


def paragraphs(source: str) -> Iterator[tuple[str, str]]:
    """Each run of declarations that a blank line ends, with its namespace."""
    source = re.sub(r"^namespace detail \{.*?^\}  // namespace detail", "", source, flags=re.M | re.S)
    source = re.sub(r"^\n (private|protected):.*?^\};", "};", source, flags=re.M | re.S)
    namespaces: list[str] = []
    lines: list[str] = []
    depth = 0
    for line in [*source.splitlines(), ""]:
        opened = re.match(r"namespace ([\w:]+) \{", line)
        closed = line.startswith("}  // namespace")
        if depth == 0 and (opened or closed or not line):
            if lines:
                yield "::".join(namespaces), "\n".join(lines)
            lines = []
            namespaces = namespaces + [opened[1]] if opened else namespaces[:-1] if closed else namespaces
        elif depth > 0 or not re.match(r"#|// ", line):
            lines.append(line)
            code = line.split("//")[0]
            depth += code.count("{") - code.count("}")


def without_bodies(code: str) -> str:
    return re.sub(r"^([^\s/](?:.|\n {5})*\)) \{\n(?:  .*\n|\n)*?\}$", r"\1;", code, flags=re.M)


def section(header: str) -> Iterator[str]:
    source = plain_source(HEADERS / f"{header}.h")
    yield f"## {SECTIONS[header]}"
    yield f"`<weft/{header}.h>`. {prose(source.split('#pragma once')[0])}"
    if header == "elementwise":
        yield table_of_rows()
    if header == "statistics":
        source = plain_source(HEADERS / "norm_order.h") + source
    blocks: dict[str, list[str]] = {}
    for namespace, code in paragraphs(source):
        if not re.match(r"inline \S+ operator", code):
            blocks.setdefault(namespace, []).append(without_bodies(code))
    for namespace, declarations in blocks.items():
        yield "\n".join([f"```c++\n// In {namespace}\n", "\n\n".join(declarations), "```"])


def reference() -> str:
    contents = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS.values())
    start = [
        "# Op reference",
        "`make test` writes this page from the headers. Names, arguments and defaults are tfjs's;\n"
        "[what differs](tfjs.md) has a page of its own. The fields of a struct of options may also follow one by\n"
        "one, a `Choice` may be a string, and an `IndexTensor` or a `MaskTensor` is any tensor of integers or bools:\n"
        "see [Arguments](guide.md#arguments).",
        contents,
    ]
    return "\n\n".join(start + [part for header in SECTIONS for part in section(header)]) + "\n"


if __name__ == "__main__":
    (ROOT / "docs/reference.md").write_text(reference(), encoding="utf-8")
