"""The archive, unzipped as a user would, and how its programs are run under Wine."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ARCHIVE = Path(os.environ["WEFT_WINDOWS_ARCHIVE"])
LINUX_WEFT = Path(os.environ["WEFT"]).resolve()
# No single code page holds these, and the last takes two units of UTF-16.
ODD = "my проект 日本 😀"
Word = str | Path


@functools.cache
def home() -> Path:
    """A folder for everything, with a Windows of its own in it."""
    folder = Path(tempfile.mkdtemp(prefix="weft-wine-")).resolve()
    atexit.register(shutil.rmtree, folder)
    os.environ.update(WINEPREFIX=str(folder / "wine"), WINEDEBUG="-all", LC_ALL="C.UTF-8")
    # These would offer to download .NET and a browser, add to the user's menus, and wait in a debugger.
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "WEFT_DEVICE"):
        os.environ.pop(name, None)
    (folder / "wine").mkdir()
    # Started here, Wine's lasting processes hold no pipe that a test reads to its end.
    for command in (["wineserver", "--persistent"], ["wineboot", "--init"]):
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    atexit.register(subprocess.call, ["wineserver", "--wait"])
    atexit.register(subprocess.call, ["wineserver", "--kill"])
    return folder


@functools.cache
def product() -> Path:
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(home() / ODD)
    return home() / ODD / ARCHIVE.stem


def on_windows(path: Path) -> str:
    """Wine shows the root as a drive."""
    return "Z:" + str(path).replace("/", "\\")


class InFolder(unittest.TestCase):
    """Each test has an empty folder, in which its commands run."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=ODD, dir=home()))
        self.weft_exe: list[Word] = ["wine", product() / "weft.exe"]

    def run_to_end(self, *command: Word, status: int = 0, **variables: str) -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, timeout=900, check=False
        )
        self.assertEqual(done.returncode, status, (done.stdout + done.stderr).decode(errors="replace"))
        return done

    def output_of(self, *command: Word, **variables: str) -> str:
        return self.run_to_end(*command, status=0, **variables).stdout.decode()

    def weft(self, *words: Word, **variables: str) -> str:
        return self.output_of(*self.weft_exe, *words, **variables)

    def linux_weft(self, *words: Word) -> str:
        return self.output_of(LINUX_WEFT, *words)

    def refusal_of(self, *words: Word) -> str:
        return self.run_to_end(*self.weft_exe, *words, status=1).stderr.decode()

    def assert_same_table(self, first: str, second: str) -> None:
        """Two CSV texts, whose numbers may differ by rounding."""
        rows = [[line.split(",") for line in text.splitlines()] for text in (first, second)]
        self.assertGreater(len(rows[0]), 1)
        for row, other_row in zip(*rows, strict=True):
            for cell, other in zip(row, other_row, strict=True):
                if cell != other:
                    self.assertAlmostEqual(float(cell), float(other), delta=1e-4 * (1 + abs(float(cell))))
