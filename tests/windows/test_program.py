"""weft.exe on the command line, held against the program for Linux."""

import gzip
import json
import os
import pty
import signal
import struct
import subprocess
import zlib

from unzipped import ODD, InFolder, on_windows, product

TABLE = f"{ODD}.csv"
MODEL = f"{ODD}.safetensors"
# One thread keeps its pace on a busy machine.
LEARN_TABLE = ["train", "--data", TABLE, "--target", "вид", "--threads", "1"]


def grey_png(level: int) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes([0] + [level] * 8) * 8))
        + chunk(b"IEND", b"")
    )


class Program(InFolder):
    def setUp(self) -> None:
        super().setUp()
        rows = [f"{row % 17},{row % 5},{'猫' if row % 17 > 8 else 'пёс'}\r\n" for row in range(300)]
        (self.folder / TABLE).write_text("длина,b,вид\r\n" + "".join(rows), encoding="utf-16")

    def test_learns_mnist_and_linux_scores_the_model_the_same(self) -> None:
        self.weft("train", "--data", "mnist", "--epochs", "1", "--out", MODEL)
        score = ["test", MODEL, "--data", "mnist", "--json", "--threads", "1"]
        own, on_linux = json.loads(self.weft(*score)), json.loads(self.linux_weft(*score))
        self.assertGreater(own["accuracy"], 0.97)
        self.assertAlmostEqual(own["accuracy"], on_linux["accuracy"], delta=2e-4)
        self.assertAlmostEqual(own["loss"], on_linux["loss"], delta=1e-5)

    def test_learns_a_table_whose_model_and_onnx_file_answer_the_same_on_linux(self) -> None:
        self.weft(*LEARN_TABLE, "--out", on_windows(self.folder / MODEL))
        self.assertGreater(json.loads(self.weft("test", MODEL, "--data", TABLE, "--json"))["accuracy"], 0.97)
        self.weft("export", MODEL, "--out", f"{ODD}.onnx")
        answers = self.weft("predict", MODEL, "--data", TABLE)
        self.assertIn("猫", answers)
        self.assertNotIn("\r", answers)
        self.assert_same_table(answers, self.linux_weft("predict", MODEL, "--data", TABLE))
        self.linux_weft("export", MODEL, "--out", "linux.onnx")
        (self.folder / "new.csv").write_text("длина,b\n3,1\n8,4\n15,0\n", encoding="utf-8")
        exports = (f"{ODD}.onnx", "linux.onnx")
        self.assert_same_table(*(self.linux_weft("predict", file, "--data", "new.csv") for file in exports))

    def test_opens_a_model_from_linux(self) -> None:
        self.linux_weft(*LEARN_TABLE, "--out", MODEL)
        predict = ["predict", MODEL, "--data", TABLE]
        self.assert_same_table(self.weft(*predict), self.linux_weft(*predict))

    def test_names_classes_after_folders_of_pictures(self) -> None:
        for name, level in (("тьма", 10), ("光 😀", 200)):
            (self.folder / ODD / name).mkdir(parents=True)
            for number in range(20):
                (self.folder / ODD / name / f"é{number}.png").write_bytes(grey_png(level + number))
        self.weft("train", "--data", ODD, "--layers", "flatten dense:2", "--threads", "1", "--out", MODEL)
        score = json.loads(self.linux_weft("test", MODEL, "--data", ODD, "--json"))
        self.assertEqual([(each["name"], each["recall"]) for each in score["classes"]], [("тьма", 1), ("光 😀", 1)])

    def test_reads_what_other_libraries_unpack(self) -> None:
        (self.folder / f"{ODD}.idx.gz").write_bytes(gzip.compress(bytes([0, 0, 8, 1, 0, 0, 0, 3, 10, 13, 26])))
        design = product() / "share/weft/examples/designs/matrix_product.weft"
        self.weft("run", on_windows(design), "--out", f"{ODD}.npz")
        for file in (f"{ODD}.idx.gz", f"{ODD}.npz"):
            self.assertEqual(self.weft("inspect", file), self.linux_weft("inspect", file))

    def test_saving_replaces_the_file_and_leaves_nothing_else(self) -> None:
        (self.folder / MODEL).write_text("earlier")
        self.weft(*LEARN_TABLE, "--epochs", "2", "--out", MODEL)
        self.linux_weft("inspect", MODEL)
        self.assertCountEqual(os.listdir(self.folder), [MODEL, TABLE])

    def test_does_not_write_over_its_input_under_another_letter_case(self) -> None:
        self.weft(*LEARN_TABLE, "--epochs", "1", "--out", MODEL)
        before = (self.folder / TABLE).read_bytes()
        self.refusal_of("predict", MODEL, "--data", TABLE, "--out", TABLE.upper())
        self.assertEqual((self.folder / TABLE).read_bytes(), before)

    def test_errors_name_files_in_their_own_letters(self) -> None:
        self.assertIn(f"{ODD}.onnx", self.refusal_of("inspect", f"{ODD}.onnx"))

    def test_ctrl_c_in_a_console_leaves_a_run_that_resumes(self) -> None:
        keyboard, console = pty.openpty()
        self.addCleanup(os.close, keyboard)
        learn = [*LEARN_TABLE, "--epochs", "20000", "--out", MODEL, "--json"]
        with subprocess.Popen(
            ["setsid", "--ctty", *self.weft_exe, *learn],
            cwd=self.folder,
            stdin=console,
            stdout=subprocess.PIPE,
            stderr=console,
        ) as run:
            os.close(console)
            assert run.stdout
            run.stdout.readline()
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=60)
        resumed = self.weft(*learn, "--resume").splitlines()
        self.assertGreater(json.loads(resumed[0])["epoch"], 1)

    def test_counts_only_the_cores_that_it_may_use(self) -> None:
        cores = sorted(os.sched_getaffinity(0))
        self.assertIn(f"{len(cores)} thread", self.weft("devices"))
        self.assertIn("1 thread", self.output_of("taskset", "--cpu-list", str(cores[0]), *self.weft_exe, "devices"))

    def test_a_generated_header_passes_its_self_check(self) -> None:
        self.weft(*LEARN_TABLE, "--epochs", "5", "--out", MODEL)
        self.weft("export", MODEL, "--out", "animals.h")
        (self.folder / "main.cpp").write_text('#include "animals.h"\nint main() { return !animals::self_check(); }\n')
        self.run_to_end("x86_64-w64-mingw32-g++-posix", "-std=c++17", "-O2", "-Wall", "-Werror", "-static", "main.cpp")
        self.run_to_end("wine", "a.exe")
