"""Installs Weft, and runs the examples of the README and the docs against what was installed.

A `cpp` block is a program, or the body of one; the `text` block that follows is what it prints.
A `console` block is commands, each with what it prints.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PREAMBLE = "#include <weft/image.h>\n#include <weft/weft.h>\n#include <cmath>\n#include <iostream>\n"


def blocks(language):
    """Each block's name and text, and the text of the block after it."""
    for page in PAGES:
        found = re.findall(r"^```(.*?)\n(.*?)^```$", page.read_text(), re.M | re.S) + [("", "")]
        for i, (kind, text) in enumerate(found):
            if kind == language:
                yield f"{page.stem}_{i}", text, found[i + 1][1] if found[i + 1][0] == "text" else ""


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Docs(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        self.prefix = Path(folder.name) / "prefix"
        run("cmake", "--install", os.environ["WEFT_BUILD"], "--prefix", self.prefix)
        Path("examples").symlink_to(ROOT / "examples")

    def test_programs(self):
        programs = list(blocks("cpp"))
        self.assertGreater(len(programs), 3)
        (_, recipe, _), *_ = blocks("cmake")
        project = "cmake_minimum_required(VERSION 3.22)\nproject(docs CXX)\n"
        for name, code, _ in programs:
            whole = code if "int main" in code else f"{PREAMBLE}int main() {{\n{code}}}\n"
            Path(f"{name}.cpp").write_text(whole)
            project += recipe.replace("app", name)
        Path("CMakeLists.txt").write_text(project)
        run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        run("cmake", "--build", "build")
        for name, _, expected in programs:
            with self.subTest(name):
                self.assertEqual(run(f"build/{name}"), expected)

    def test_commands(self):
        environment = {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        commands = [c for _, text, _ in blocks("console") for c in re.split(r"^\$ ", text, flags=re.M)[1:]]
        self.assertGreater(len(commands), 3)
        for command in commands:
            line, expected = command.split("\n", 1)
            with self.subTest(line):
                self.assertEqual(run("sh", "-c", f"{line} || true", env=environment), expected)

    def test_links(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S)):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")


if __name__ == "__main__":
    unittest.main()
