"""Installs Weft, and runs the examples of the README and the docs against what was installed.

A `cpp` block is a program, or the body of one; the `text` block that follows is what it prints.
A `console` block is commands, each with what it prints. A `c` block quotes Weft's own source.
node/docs_test.mjs runs the `js` blocks, and models/overrides_test.mjs the `json` one.
gdb/printers_test.py checks the printers that the `gdb` blocks show. The `c++` blocks
are the reference's declarations, which are copied from the headers.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PREAMBLE = "#include <weft/image.h>\n#include <weft/npz.h>\n#include <weft/weft.h>\n#include <cmath>\n#include <iostream>\n"


def blocks(language):
    """Each block's name and text, and the text of the block after it."""
    for page in PAGES:
        found = re.findall(r"^```(.*?)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL) + [("", "")]
        for i, (kind, text) in enumerate(found):
            if kind == language:
                yield f"{page.stem}_{i}", text, found[i + 1][1] if found[i + 1][0] == "text" else ""


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options)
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
        commands = [c for _, text, _ in blocks("console") for c in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
        self.assertGreater(len(commands), 3)
        for command in commands:
            line, expected = command.split("\n", 1)
            with self.subTest(line):
                self.assertEqual(run("sh", "-c", f"{line} || true", env=environment), expected)

    def test_fetching(self):
        (recipe,) = (text for _, text, _ in blocks("cmake") if "FetchContent" in text)
        use = "add_executable(app app.cpp)\ntarget_link_libraries(app weft::weft weft::image weft::npz)\n"
        Path("CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.22)\nproject(docs CXX)\n{recipe}{use}")
        Path("app.cpp").touch()
        # Building it takes minutes, so install/consumer_test.py does that.
        run("cmake", "-G", "Ninja", "-B", "build", f"-DFETCHCONTENT_SOURCE_DIR_WEFT={ROOT}")

    def test_make_targets(self):
        lines = "".join(text for _, text, _ in blocks("sh"))
        targets = set(re.findall(r"^(?:make|\./run) ([\w-]+)", lines, re.MULTILINE))
        self.assertIn("demo", targets)
        run("make", "--dry-run", "-C", ROOT, *targets)

    def test_quotations(self):
        page = ROOT / "docs/adding-an-op.md"
        files = re.findall(r"\]\((\.\./[^)]+)\)", page.read_text())
        source = "".join((page.parent / file).read_text() for file in files)
        for name, text, _ in blocks("c"):
            self.assertTrue(text in source, name)

    def test_every_block_is_of_a_kind_that_is_tested(self):
        for page in PAGES:
            kinds = set(re.findall(r"^ *```.*", page.read_text(), re.MULTILINE)[::2])
            known = {f"```{kind}" for kind in ("c", "c++", "cmake", "console", "cpp", "gdb", "js", "json", "sh", "text")}
            self.assertEqual(kinds - known, set(), page.name)

    def test_links(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_links_to_headings(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            for target, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text()):
                headings = re.findall(r"^#+ (.*)", (page.parent / target if target else page).read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                self.assertIn(anchor, anchors, f"{page.name}: {target}")


if __name__ == "__main__":
    unittest.main()
