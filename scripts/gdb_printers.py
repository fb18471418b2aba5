"""gdb's printers for Tensor, Variable, Shape and DType. See docs/install.md.

They only read memory, so they work on a core file. A release build of the library has no debug
information, so they find what the public headers hide by its place in its object.
"""

import math
import struct
from collections.abc import Callable
from functools import partial

import gdb
import gdb.printing

MAX_RANK = 16
# Offsets in bytes. The classes say that these members must stay where they are.
NODE_HOST, NODE_EXPRESSION, NODE_SHARING = 0, 8, 24
BUFFER_DATA = 24
VARIABLE_NODE, VARIABLE_SHAPE = 0, 16
STRING_SIZE = 32
LONGEST_TEXT = 200


def read_memory(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_word(address: int) -> int:
    return int.from_bytes(read_memory(address, 8), "little")


def shortest_float(data: bytes, code: str) -> str:
    """The fewest digits that give the same bits again."""
    (number,) = struct.unpack(code, data)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    for digits in range(1, 17):
        rounded = float(f"{number:.{digits}g}")
        try:
            if struct.pack(code, rounded) == data:
                return repr(rounded).removesuffix(".0")
        except OverflowError:
            continue
    return repr(number)


def complex_text(data: bytes) -> str:
    real, imag = shortest_float(data[:4], "<f"), shortest_float(data[4:], "<f")
    return f"{real}{'' if imag.startswith('-') else '+'}{imag}i"


def string_text(data: bytes) -> str:
    """From libstdc++'s std::string, which starts with a pointer and a length."""
    start, length = struct.unpack_from("<QQ", data)
    text = read_memory(start, min(length, LONGEST_TEXT)) if length else b""
    escaped = text.decode("latin-1").encode("unicode_escape").decode().replace('"', '\\"')
    return f'"{escaped}"{"..." if length > LONGEST_TEXT else ""}'


def signed_text(data: bytes) -> str:
    return str(int.from_bytes(data, "little", signed=True))


def unsigned_text(data: bytes) -> str:
    return str(int.from_bytes(data, "little"))


# The size of an element of each dtype, and how it is shown.
ELEMENTS: dict[str, tuple[int, Callable[[bytes], str]]] = {
    "bool": (1, lambda data: "true" if data[0] else "false"),
    "uint8": (1, unsigned_text),
    "uint16": (2, unsigned_text),
    "int8": (1, signed_text),
    "int16": (2, signed_text),
    "int32": (4, signed_text),
    "int64": (8, signed_text),
    "float16": (2, lambda data: shortest_float(data, "<e")),
    "bfloat16": (2, lambda data: shortest_float(bytes(2) + data, "<f")),
    "float32": (4, lambda data: shortest_float(data, "<f")),
    "float64": (8, lambda data: shortest_float(data, "<d")),
    "complex64": (8, complex_text),
    "string": (STRING_SIZE, string_text),
}


def dtype_text(dtype: gdb.Value) -> str:
    names = {field.enumval: field.name for field in dtype.type.strip_typedefs().fields()}
    name: str = names[int(dtype)].rpartition("::")[2]
    return "bool" if name == "boolean" else name


def lengths_of(shape: gdb.Value) -> list[int]:
    rank = int(shape["rank_"])
    if not 0 <= rank <= MAX_RANK:
        raise ValueError(rank)
    return [int(shape["lengths_"]["_M_elems"][axis]) for axis in range(rank)]


def shape_text(shape: gdb.Value) -> str:
    return f"[{','.join(map(str, lengths_of(shape)))}]"


def contents_text(node: int, dtype: gdb.Value, shape: gdb.Value) -> str:
    heading = f"{dtype_text(dtype)} {shape_text(shape)}"
    sharing = read_word(node + NODE_SHARING)
    buffer = read_word(node + NODE_HOST) or (sharing and read_word(sharing))
    if not buffer:
        return f"{heading}, {'deferred' if read_word(node + NODE_EXPRESSION) else 'on device'}"
    size, show = ELEMENTS[dtype_text(dtype)]
    count = math.prod(lengths_of(shape))
    shown = min(count, gdb.parameter("print elements") or count)
    start = read_word(buffer + BUFFER_DATA)
    values = [show(read_memory(start + index * size, size)) for index in range(shown)]
    return f"{heading} = {{{', '.join(values)}{'...' if shown < count else ''}}}"


def tensor_text(tensor: gdb.Value) -> str:
    node = int(tensor["node_"]["_M_ptr"])
    return f"Tensor {contents_text(node, tensor['dtype_'], tensor['shape_'])}" if node else "Tensor with no value"


def variable_text(variable: gdb.Value) -> str:
    # clang leaves out a class's members if the library holds its constructors.
    state = read_word(int(variable.address)) if variable.address else int(variable["state_"]["_M_ptr"])
    shape = gdb.Value(state + VARIABLE_SHAPE).cast(gdb.lookup_type("weft::Shape").pointer()).dereference()
    after_shape = state + VARIABLE_SHAPE + shape.type.sizeof
    name = string_text(read_memory(after_shape, STRING_SIZE))
    dtype = gdb.Value(after_shape + STRING_SIZE).cast(gdb.lookup_type("weft::DType").pointer()).dereference()
    contents = contents_text(read_word(state + VARIABLE_NODE), dtype, shape)
    return f"Variable {contents}" if name == '""' else f"Variable {name} {contents}"


class WeftPrinter:
    def __init__(self, describe: Callable[[gdb.Value], str], value: gdb.Value) -> None:
        self.describe, self.value = describe, value

    def to_string(self) -> str:
        try:
            return self.describe(self.value)
        except (gdb.error, KeyError, ValueError, OverflowError):
            return "<optimized out>" if self.value.is_optimized_out else "<not constructed>"


def register_weft_printers() -> None:
    printers = gdb.printing.RegexpCollectionPrettyPrinter("weft")
    texts = {"Tensor": tensor_text, "Variable": variable_text, "Shape": shape_text, "DType": dtype_text}
    for name, describe in texts.items():
        printers.add_printer(name, f"^weft::{name}$", partial(WeftPrinter, describe))
    gdb.printing.register_pretty_printer(gdb.current_objfile(), printers, replace=True)


register_weft_printers()
