"""The shared libraries in a folder export what the public headers declare, as clang reads them."""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent.parent / "include"
FOLDER = Path(sys.argv.pop(1))
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl"}
# Any file that uses one of these may leave a copy of it in the library.
INSTANTIATED = {"FunctionTemplateDecl", "VarDecl", "VarTemplateDecl"}
# What a user's compiler makes for itself, or never calls.
SELF_MADE = {"inline", "isImplicit", "explicitlyDefaulted", "explicitlyDeleted", "pure"}


def output(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def demangled(names):
    """A constructor's several symbols share one such name."""
    return set(output("c++filt", stdin="\n".join(names)).splitlines())


def walk(node, scope=()):
    """Each declaration outside a function or its template, with its qualified name."""
    scope = (*scope, node.get("name", ""))
    yield node, "::".join(scope)
    if node.get("kind") not in FUNCTIONS | INSTANTIATED:
        for child in node.get("inner", []):
            yield from walk(child, scope)


def declarations():
    source = "".join(f"#include <weft/{header.name}>\n" for header in sorted(INCLUDE.glob("weft/*.h")))
    dump = output("clang++-16", "-std=c++20", f"-I{INCLUDE}", "-fsyntax-only", "-Xclang", "-ast-dump=json",
                  "-Xclang", "-ast-dump-filter=weft", "-xc++", "-", stdin=source)
    return [found for text in re.split(r"^(?=\{)", dump, flags=re.M)[1:] for found in walk(json.loads(text))]


def has_body(function):
    return any(child.get("kind") == "CompoundStmt" for child in function.get("inner", []))


def place(function):
    # A conversion's name holds its type, which differs from a template to its instances.
    return re.split("[< ]", function["name"])[0], function["loc"].get("offset")


class Exports(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        found = declarations()
        functions = [node for node, _ in found if node.get("kind") in FUNCTIONS and "mangledName" in node]
        cls.declared = demangled(node["mangledName"] for node in functions)
        # A member of a class template's instance shows no body until it is used, but its pattern does.
        defined = {place(node) for node, _ in found if node.get("kind") in FUNCTIONS and has_body(node)}
        cls.in_headers = demangled(node["mangledName"] for node in functions if place(node) in defined or SELF_MADE & set(node))
        cls.classes = {name for node, name in found if "completeDefinition" in node}
        cls.instantiated = {name for node, name in found if node.get("kind") in INSTANTIATED}
        libraries = [FOLDER / "libweft.so", FOLDER / "libweft_image.so", FOLDER / "libweft_npz.so"]
        cls.exported = demangled(output("nm", "--dynamic", "--defined-only", "--just-symbols", lib) for lib in libraries) - {""}

    def test_nothing_public_is_missing(self):
        needed = self.declared - self.in_headers
        self.assertGreater(len(needed), 500)
        needed |= {f"typeinfo for weft::{name}" for name in ("Backend", "Buffer", "Error", "HostBuffer")}
        self.assertEqual(sorted(needed - self.exported), [])

    def test_nothing_internal_is_exported(self):
        of_classes = {f"{kind} for {name}" for name in self.classes for kind in ("typeinfo", "typeinfo name", "vtable")}
        copies = {name for name in self.exported if self.instantiated & set(re.findall(r"weft::[\w:]+(?=<|$)", name))}
        self.assertEqual(sorted(self.exported - self.declared - of_classes - copies), [])


if __name__ == "__main__":
    unittest.main()
