"""The layering check refuses each kind of bad include, in a small made-up tree."""

import os
import runpy
import tempfile
import unittest
from pathlib import Path

layering_faults = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tools/layering.py"))["layering_faults"]

HEADERS = (
    "src/core/low.h src/model/high.h src/backend/cuda/driver.h include/weft/tensor.h include/weft/train/train.h "
    "apps/cli/commands.h apps/studio/routes.h tests/support.h"
).split()


def write(name: str, text: str) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


class Layering(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        for name in HEADERS:
            write(name, "")
        write("include/weft/weft.h", '#include "weft/ops/listed.h"\n')

    def test_takes_includes_that_point_upward(self) -> None:
        for name, included in [
            ("src/ops/a.cpp", '"core/low.h"'),
            ("apps/studio/a.cpp", '"cli/commands.h"'),
            ("include/weft/ops/listed.h", '"weft/tensor.h"'),
            ("include/weft/ops/listed.h", "<vector>"),
        ]:
            self.assertEqual(layering_faults(write(name, f"#include {included}\n")), [])

    def test_refuses_all_others(self) -> None:
        for name, included, cause in [
            ("src/ops/a.cpp", '"model/high.h"', "comes before"),
            ("src/ops/a.inc", '"../model/high.h"', "comes before"),
            ("src/core/a.cpp", "<weft/tensor.h>", "comes before"),
            ("src/abi/a.cpp", '"weft/weft.h"', "comes before"),
            ("src/backend/gpu/a.cpp", '"backend/cuda/driver.h"', "comes before"),
            ("apps/cli/options/a.cpp", '"studio/routes.h"', "comes before"),
            ("include/weft/ops/listed.h", '"weft/train/train.h"', "comes before"),
            ("include/weft/ops/listed.h", '"core/low.h"', "private"),
            ("include/weft/ops/listed.h", "<fmt/format.h>", "standard library"),
            ("include/weft/ops/unlisted.h", "<vector>", "does not include"),
            ("src/ops/a.cpp", '"../../tests/support.h"', "no layer"),
            ("src/new/a.cpp", "<vector>", "LAYERS"),
            ("apps/new/a.cpp", "<vector>", "LAYERS"),
            ("src/ops/sliding_windows.cpp", "<vector>", "only for Windows"),
        ]:
            with self.subTest(name=name, included=included):
                self.assertIn(cause, "\n".join(layering_faults(write(name, f"#include {included}\n"))))


if __name__ == "__main__":
    unittest.main()
