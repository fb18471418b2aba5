"""Builds a user's project against Weft, in each way that there is.

Its arguments are a static build folder and a shared one. FetchContent takes the last commit.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
STATIC, SHARED = sys.argv.pop(1), sys.argv.pop(1)
PRINTED = "20\n10\n1\ncaught add\ncaught decodeImage\n1\n4\ncaught loadModel\n"


def run(*command, **variables):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Consumer(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.build, self.prefix = Path(folder.name, "build"), Path(folder.name, "a prefix")

    def configure(self, *options, flags=""):
        """Configures the project, and checks that it has no flags but its own and the standard's."""
        run("cmake", "-G", "Ninja", "-S", HERE / "app", "-B", self.build, f"-DCMAKE_CXX_FLAGS={flags}",
            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
        commands = json.loads((self.build / "compile_commands.json").read_text())
        (command,) = (entry["command"] for entry in commands if "/app.dir/" in entry["command"])
        given = {word for word in shlex.split(command) if word.startswith("-") and not word.endswith("/include")}
        self.assertEqual(given - {"-c", "-o", "-isystem", "-std=gnu++20"}, set(flags.split()))

    def build_and_run(self):
        run("cmake", "--build", self.build)
        self.assertEqual(run(self.build / "app"), PRINTED)

    def install_and_move(self, weft_build):
        first = self.prefix.with_name("first")
        run("cmake", "--install", weft_build, "--prefix", first)
        first.rename(self.prefix)

    def find(self, weft_build):
        """Builds against an installation that has since been moved, and returns what the program loads."""
        self.install_and_move(weft_build)
        self.configure(f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.build_and_run()
        self.assertEqual(run(self.prefix / "bin/weft", "eval", "2 * 3"), "Tensor\n    6\n")
        return run("ldd", self.build / "app")

    def test_static(self):
        self.assertNotIn("libweft", self.find(STATIC))

    def test_shared(self):
        self.assertIn(f"{self.prefix}/", self.find(SHARED))

    def ask_pkg_config(self, weft_build):
        """Builds with no flags but pkg-config's, and returns the libraries that it names for weft alone."""
        self.install_and_move(weft_build)
        (folder,) = self.prefix.rglob("pkgconfig")

        def ask(*words):
            return shlex.split(run("pkg-config", *words, PKG_CONFIG_PATH=str(folder)))

        self.assertEqual(["weft", *ask("--modversion", "weft")], run(self.prefix / "bin/weft", "--version").split())
        self.build.mkdir()
        for source, name, printed in [("app.cpp", "weft-image weft-model", PRINTED), ("no_images.cpp", "weft", "5\n")]:
            run("c++", HERE / "app" / source, "-o", self.build / "app", *ask("--cflags", "--libs", name))
            self.assertEqual(run(self.build / "app", LD_LIBRARY_PATH=str(folder.parent)), printed)
        return ask("--libs-only-l", "weft")

    def test_pkg_config_static(self):
        self.assertNotIn("-lpng", self.ask_pkg_config(STATIC))

    def test_pkg_config_shared(self):
        self.assertEqual(self.ask_pkg_config(SHARED), ["-lweft"])

    def test_gdb_printers(self):
        """gdb looks for a library's script at the library's own path, under its auto-load folder."""
        run("cmake", "--install", SHARED, DESTDIR=str(self.prefix))
        (library,) = (path for path in self.prefix.rglob("libweft.so*[0-9]") if not path.is_symlink())
        (share,) = self.prefix.rglob("share")
        script = share / "gdb/auto-load" / f"{library.relative_to(self.prefix)}-gdb.py"
        self.assertEqual(script.read_text(), (share / "weft/gdb_printers.py").read_text())

    def test_fetched(self):
        root = HERE.parent.parent
        tag = run("git", "-C", root, "rev-parse", "HEAD").strip()
        self.configure(f"-DWEFT_URL={root.as_uri()}", f"-DWEFT_TAG={tag}", "-DCMAKE_UNITY_BUILD=ON", flags="-ffast-math")
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.build / "CMakeCache.txt").read_text())
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", self.build, "--show-only"))
        self.assertEqual(list(self.build.rglob("CPack*")), [])
        targets = {path.stem for path in self.build.glob("**/CMakeFiles/*.dir")}
        self.assertEqual({name for name in targets if not name.startswith("weft-populate")}, {"app", "weft", "weft_image", "weft_model", "weft_npz"})
        self.build_and_run()
        run("cmake", "--install", self.build, "--prefix", self.prefix)
        self.assertEqual([path.name for path in self.prefix.rglob("*") if path.is_file()], ["app"])


if __name__ == "__main__":
    unittest.main()
