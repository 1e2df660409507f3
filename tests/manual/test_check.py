"""The manual's check must find each kind of fault."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

# Each page's text, and what must be said of it.
PAGES = {
    "fails": ("```sh\nfalse\ntrue\n```", "fails.md:2: the exit status is 1"),
    "unmarked": ("```python\n1\n```", 'unmarked.md:2: nothing runs a block of "python"'),
    "unused": ("<!-- file: a.cpp -->\n```cpp\n?\n```", "unused.md:3: no later block uses a.cpp"),
    "design": ("<!-- file: a.weft -->\n```json\n{}\n```", "design.md:3: the exit status is 1"),
    "output": ("```console\n$ echo 2 apples\n3 pears\n```", "output.md:2: `echo 2 apples` prints"),
    "snippet": ("```c\nexit(3);\n```", "snippet.md:2: the exit status is 3"),
    "server": (
        "<!-- serves -->\n```sh\nweft studio absent.weft\n```",
        "server.md:3: `weft studio absent.weft` prints no",
    ),
    "file": ("[a](absent.md)", "file.md:1: there is no absent.md"),
    "anchor": ("[a](good.md#absent)", "anchor.md:1: good.md has no heading #absent"),
    "commands": ("## ops\n| Option |\n| --- |\n| `--json`, `--gone` |", "ops does not take --gone"),
}
GOOD = """# C++ & more
[a](#c--more)
<!-- not run: it would fail -->
```sh
false
```
```console
$ echo 2.5 apples and plums
3 apples …
```
"""


class Check(unittest.TestCase):
    def test_finds_each_fault_and_no_other(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "good.md").write_text(GOOD, encoding="utf-8")
            for name, (text, _) in PAGES.items():
                Path(folder, f"{name}.md").write_text(text + "\n", encoding="utf-8")
            check = [sys.executable, "-B", str(Path(__file__).with_name("check")), "--build", os.environ["WEFT_BUILD"]]
            pages = [str(page) for page in Path(folder).iterdir()]
            done = subprocess.run([*check, *pages], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1)
        for _, fault in PAGES.values():
            self.assertIn(fault, done.stderr)
        self.assertIn("ops takes --markdown, which no table lists", done.stderr)
        self.assertNotIn("ops takes --json", done.stderr)
        self.assertNotIn("good.md:", done.stderr)


if __name__ == "__main__":
    unittest.main()
