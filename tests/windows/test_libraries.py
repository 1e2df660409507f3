"""The DLLs, as programs in C see them, and what the archive holds."""

import math
import re
import shutil
from pathlib import Path

from unzipped import ODD, ROOT, InFolder, Word, on_windows, product

LIBRARIES = ["WarriorCPU.dll", "WarriorDML.dll", "weft_c.dll"]
OF_WINDOWS = {"advapi32.dll", "kernel32.dll", "msvcrt.dll", "shell32.dll", "ucrtbase.dll", "ws2_32.dll"}
OBJDUMP = "x86_64-w64-mingw32-objdump"
BAR_COLUMNS = "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n"


def bar(hour: int) -> str:
    start, end = (1.1 + 0.01 * math.sin(time * time) for time in (hour, hour + 1))
    prices = "\t".join(f"{price:.5f}" for price in (start, max(start, end) + 0.001, min(start, end) - 0.002, end))
    return f"2024.03.{1 + hour // 24:02}\t{hour % 24:02}:00:00\t{prices}\t{500 + hour * 71 % 300}\t0\t{hour % 7}\r\n"


class Libraries(InFolder):
    def setUp(self) -> None:
        super().setUp()
        for library in LIBRARIES:
            shutil.copy(product() / library, self.folder)

    def compile(self, source: str | Path, *options: Word) -> list[Word]:
        """Gives the command that runs it."""
        folders: list[Word] = ["-I", product() / "include", "-L", product() / "lib"]
        self.run_to_end("x86_64-w64-mingw32-gcc-posix", "-O2", ROOT / source, *folders, *options)
        return ["wine", self.folder / "a.exe"]

    def train_on_bars(self, model: str, *words: str) -> None:
        (self.folder / "bars.csv").write_text(BAR_COLUMNS + "".join(map(bar, range(200))))
        self.weft("train", "--data", "bars.csv", "--target", "close", "--epochs", "2", "--out", model, *words)

    def test_only_the_dlls_of_windows_are_imported(self) -> None:
        for file in ["weft.exe", *LIBRARIES]:
            imported = re.findall(r"DLL Name: (\S+)", self.output_of(OBJDUMP, "-p", product() / file).lower(), re.I)
            self.assertIn("kernel32.dll", imported)
            self.assertLessEqual(set(imported), OF_WINDOWS, file)

    def test_the_archive_has_the_mql5_files_and_the_licences(self) -> None:
        names = {path.name for path in product().rglob("*")}
        self.assertLessEqual({path.name for path in (ROOT / "metatrader").rglob("*.mq[5h]")}, names)
        self.assertLessEqual({"LICENSE", "libcsv-dev.txt", "mingw-w64-common.txt", "studio.txt"}, names)

    def test_the_mql5_imports_match_the_exports(self) -> None:
        self.run_to_end(ROOT / "tests/warrior/check-imports", product(), "--objdump", OBJDUMP)

    def test_the_warrior_functions_train_three_kinds_of_network(self) -> None:
        self.run_to_end(*self.compile("tests/warrior/train.c", "-lWarriorCPU"))

    def test_the_gpu_tier_trains_them_through_opencl(self) -> None:
        self.output_of(*self.compile("tests/warrior/train.c", "-DON_GPU", "-lWarriorDML"), WEFT_DEVICE="opencl")

    def test_the_experts_calls_give_the_forecasts_of_predict(self) -> None:
        self.train_on_bars("m.safetensors", "--window", "6")
        forecasts = self.output_of(*self.compile("tests/abi/expert.c", "-lweft_c"), "m.safetensors", "bars.csv")
        rows = self.linux_weft("predict", "m.safetensors", "--data", "bars.csv").splitlines()[1:]
        self.assertEqual(len(rows), 195)
        for forecast, row in zip(forecasts.split(), rows, strict=True):
            self.assertAlmostEqual(float(forecast), float(row.split(",")[0]), delta=1e-6)

    def test_a_host_has_its_own_threads_letters_and_arithmetic(self) -> None:
        model, copy = f"{ODD}.safetensors", f"{ODD} 2.safetensors"
        self.train_on_bars(model, "--features", "open,spread")
        self.run_to_end(*self.compile("tests/windows/host.c", "-municode", "-lweft_c"), model, copy)
        self.assertEqual(*(self.linux_weft("predict", file, "--data", "bars.csv") for file in (model, copy)))

    def test_2000_rounds_of_load_use_and_unload_neither_hang_nor_leak(self) -> None:
        self.train_on_bars("m.safetensors", "--features", "open,spread")
        reload = self.compile("tests/warrior/reload.c", "-lpsapi")
        for library in LIBRARIES:
            with self.subTest(library):
                self.run_to_end(*reload, library, "2000", "m.safetensors")

    def test_a_driver_is_found_along_path_but_not_in_the_current_folder(self) -> None:
        # Any DLL will do, since its first missing function shows that it was loaded.
        shutil.copy(product() / "weft_c.dll", self.folder / "nvcuda.dll")
        design = on_windows(product() / "share/weft/examples/designs/matrix_product.weft")
        on_cuda = [*self.weft_exe, "run", design, "--device", "cuda"]
        self.assertIn(b"(nvcuda.dll) was not found", self.run_to_end(*on_cuda, status=1).stderr)
        found = self.run_to_end(*on_cuda, status=1, WINEPATH=on_windows(self.folder))
        self.assertIn(b"nvcuda.dll has no function", found.stderr)
