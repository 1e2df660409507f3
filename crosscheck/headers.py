"""Build exported headers with GCC and Clang, with warnings as errors, and compare what they give with Weft's answers.

The operators' cases come from the ONNX files and known values that the tests keep where WEFT_KEEP_EXPORTS says.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx_exports import Checks
from onnx_models import SHARED

WARNINGS = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
BUILDS = {
    "gcc": ["g++", "-O3", "-march=native"],
    "clang": ["clang++", "-O2"],
    "sanitized": ["g++", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
}
HEADERS_PER_PROGRAM = 200
PORT = re.compile(r'^    \{"(.*)", "(\w+)", \d+, \d+, \d+, \{(.*)\}\},$', re.MULTILINE)
# Reads NAME.in, which holds the inputs one after another, and writes NAME.out likewise.
RUNNER = """
#include <fstream>
#include <iostream>
#include <string>
#include <vector>
struct Arrays {
  template <class Ports>
  explicit Arrays(const Ports& ports) {
    for (const auto& port : ports) add(port.size * port.element_bytes);
  }
  [[gnu::noinline]] void add(std::size_t size) { starts.push_back(bytes.emplace_back(size).data()); }
  std::vector<std::vector<char>> bytes;
  std::vector<void*> starts;
};
[[gnu::noinline]] void go(const char* name, Arrays in, Arrays out, const char* (*run)(void**, void**), bool is_right) {
  std::ifstream given(std::string(name) + ".in", std::ios::binary);
  for (auto& array : in.bytes) given.read(array.data(), std::streamsize(array.size()));
  if (const char* error = run(in.starts.data(), out.starts.data())) std::cout << name << ": " << error << '\\n';
  if (!is_right) std::cout << name << ": self_check fails\\n";
  std::ofstream found(std::string(name) + ".out", std::ios::binary);
  for (auto& array : out.bytes) found.write(array.data(), std::streamsize(array.size()));
}
#define GO(m, is_right) \\
  go(#m, Arrays(m::inputs), Arrays(m::outputs), \\
     [](void** in, void** out) { return m::run_untyped(in, out).error; }, is_right);
"""


@dataclass
class Case:
    name: str
    expected: list[NDArray[np.generic]]
    has_self_check: bool
    outliers: float = 0


class HeaderChecks(Checks):
    def build_and_run(self, source: str, build: str) -> str:
        (self.folder / "main.cpp").write_text(source)
        subprocess.run([*BUILDS[build], *WARNINGS, "main.cpp", "-o", "main"], cwd=self.folder, check=True)
        return subprocess.check_output([self.folder / "main"], cwd=self.folder, text=True)

    def case_of(self, name: str, inputs: list[NDArray[np.generic]], expected: list[NDArray[np.generic]]) -> Case:
        (self.folder / f"{name}.in").write_bytes(b"".join(array.tobytes() for array in inputs))
        return Case(name, expected, "bool self_check" in (self.folder / f"{name}.h").read_text())

    def exported(self, source: Path) -> Case:
        """Against `weft run`, on random inputs."""
        name = "of_" + re.sub(r"\W", "_", source.stem)
        self.run("export", source, "--out", f"{name}.h", *(["--set", "steps=40"] if source.stem == "lstm" else []))
        inputs, outputs = map(PORT.findall, (self.folder / f"{name}.h").read_text().split("> outputs = "))
        given = {
            port: self.random.uniform(0, 2, [int(size) for size in shape.split(",") if size]).astype(kind)
            for port, kind, shape in inputs
        }
        np.savez(self.folder / "in.npz", allow_pickle=False, **given)
        self.run("run", source, "--input", "in.npz", "--out", "out.npz", "--device", "cpu")
        with np.load(self.folder / "out.npz") as ours:
            case = self.case_of(name, list(given.values()), [ours[port] for port, _, _ in outputs])
        # At a fractal's edge, rounding decides what a ray meets.
        case.outliers = 0.02 if source.stem == "fractal" else 0
        return case

    def drawn_convolutions(self) -> Iterator[Path]:
        """Sizes on both sides of each choice that the printer makes."""
        for number in range(24):
            pick = [
                int(self.random.choice(sizes))
                for sizes in ([1, 3, 16, 20, 48], [1, 5, 16, 33, 70], *[[2, 7, 9, 12]] * 2)
            ]
            channels, filters, height, width = pick
            groups = channels if number % 4 == 3 else 1
            settings = f"{filters if groups == 1 else channels}:3:pad=1:stride={1 + number % 5 // 4}:groups={groups}"
            np.save(self.folder / "x.npy", self.random.normal(size=(8, channels, height, width)).astype(np.float32))
            np.save(self.folder / "y.npy", self.random.normal(size=(8, 2)))
            path = self.folder / f"drawn{number}.safetensors"
            layers = f"conv:{settings} tanh {'globalaveragepool ' * (number % 2)}flatten layernorm dense:2"
            self.run("train", "--data", "x.npy", "--target", "y.npy", "--epochs", 0, "--layers", layers, "--out", path)
            yield path

    def operator_cases(self, every: int) -> list[Case]:
        kept = self.folder / "kept"
        kept.mkdir()
        tests = [str(self.weft.parents[1] / "tests/operators_tests"), "--gtest_filter=ExportedOperators.*"]
        subprocess.run([*tests, "--gtest_brief=1"], env={**os.environ, "WEFT_KEEP_EXPORTS": str(kept)}, check=True)
        cases, refused = [], set()
        for path in sorted(kept.glob("*.npz"))[::every]:
            name = path.stem.replace("-", "_")
            command = [str(self.weft), "export", str(path.with_suffix(".onnx")), "--out", f"{name}.h"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
            if "a header has fixed shapes" in done.stderr:
                refused.add(path.stem.split("-")[0])
            elif done.returncode != 0:
                self.report(name, done.stderr)
            else:
                with np.load(path) as file:
                    inputs, expected = ([file[key] for key in file if key[0] == side] for side in "xy")
                cases.append(self.case_of(name, inputs, expected))
        print("Refused, since data decides their shapes:", ", ".join(sorted(refused)))
        return cases

    def fault_of(self, case: Case) -> str:
        rest = (self.folder / f"{case.name}.out").read_bytes()
        for wanted in case.expected:
            found, rest = np.frombuffer(rest, wanted.dtype, wanted.size).reshape(wanted.shape), rest[wanted.nbytes :]
            tolerance = 2e-3 if wanted.dtype == np.float16 else 1e-4
            is_real = wanted.dtype.kind == "f"
            agrees = np.isclose(found, wanted, tolerance, tolerance, equal_nan=True) if is_real else found == wanted
            if np.count_nonzero(~agrees) > case.outliers * wanted.size:
                return f"it gives {found[~agrees][:4]}, and not {wanted[~agrees][:4]}"
        return ""

    def compare(self, title: str, cases: list[Case], build: str) -> None:
        for start in range(0, len(cases), HEADERS_PER_PROGRAM):
            some = cases[start : start + HEADERS_PER_PROGRAM]
            includes = "".join(f'#include "{case.name}.h"\n' for case in some)
            calls = "".join(
                f"GO({case.name}, {f'{case.name}::self_check()' if case.has_self_check else 'true'})\n" for case in some
            )
            if complaints := self.build_and_run(f"{includes}{RUNNER}int main() {{\n{calls}}}\n", build):
                self.report(build, complaints)
        faults = {case.name: fault for case in cases if (fault := self.fault_of(case))}
        for name, fault in faults.items():
            self.report(name, fault)
        self.passed &= bool(cases)
        print(f"{title}, {build}: {len(cases) - len(faults)} of {len(cases)} agree", flush=True)

    def check_table(self, source: Path, options: list[str], build: str) -> None:
        """Every row or window, with some cells emptied and some categories unseen or in capitals."""
        self.run("train", "--data", source, *options, "--epochs", 3, "--device", "cpu", "--out", "table.safetensors")
        self.run("export", "table.safetensors", "--out", "table.h")
        fields = re.findall(r'/// Column "(.*?)".*\n  (\S+) \w+ =', (self.folder / "table.h").read_text())
        with source.open(newline="") as file:
            rows = list(csv.DictReader(file))[:300]
        for number, row in enumerate(rows):
            column, kind = fields[number % len(fields)]
            if number % 3 == 1 and column != "date":
                row[column] = "" if kind == "double" else ["", "unheard of", row[column].upper()][number // 3 % 3]
        with (self.folder / "rows.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        self.run("predict", "table.safetensors", "--data", "rows.csv", "--out", "answers.npy", "--device", "cpu")

        def cell(text: str, kind: str) -> str:
            return f'"{text}"' if kind != "double" else "NAN" if text in ("", "NA") else text

        listed = ",\n".join("{" + ", ".join(cell(row[name], kind) for name, kind in fields) + "}" for row in rows)
        call = "rows, at + 1" if "--window" in options else "rows[at]"
        printed = self.build_and_run(
            f'#include "table.h"\n#include <cstdio>\nconst table::Row rows[] = {{{listed}}};\n'
            f"int main() {{ for (std::size_t at = 0; at < {len(rows)}; ++at) {{ double answer[table::output_size];\n"
            f'if (table::predict({call}, answer)) for (double one : answer) std::printf("%.9g ", one); }}\n'
            "return !table::self_check(); }",
            build,
        )
        found, wanted = np.array(printed.split(), float), np.load(self.folder / "answers.npy").ravel()
        agrees = found.shape == wanted.shape and np.allclose(found, wanted, 1e-4, 1e-4)
        self.report(f"{source.name} {' '.join(options)}, {build}", "" if agrees else "the answers differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="the weft program, in a build that has its tests")
    parser.add_argument("--device", help="ignored: a header runs on a CPU")
    parser.add_argument("--builds", nargs="+", choices=list(BUILDS), default=["gcc", "clang"])
    parser.add_argument("--only", choices=["models", "tables", "operators"])
    parser.add_argument("--every", type=int, default=1, help="take one operator's case in this many")
    options = parser.parse_args()
    tables = [
        (SHARED / "penguins.csv", ["--target", "species"]),
        (SHARED / "penguins.csv", ["--target", "body_mass_g", "--dtype", "float64"]),
        (SHARED / "seattle-weather.csv", ["--target", "weather"]),
        (SHARED / "seattle-weather.csv", ["--target", "temp_max", "--window", "14"]),
    ]
    with tempfile.TemporaryDirectory() as name:
        checks = HeaderChecks(options.weft.resolve(), Path(name))
        groups = {}
        if options.only in (None, "models"):
            sources = (
                *checks.trained_models(),
                *checks.drawn_convolutions(),
                *checks.designs(),
                *sorted(SHARED.glob("*.onnx")),
            )
            groups["Models and designs"] = [checks.exported(source) for source in sources]
        if options.only in (None, "operators"):
            groups["Operators' cases"] = checks.operator_cases(options.every)
        for build in options.builds:
            for title, cases in groups.items():
                checks.compare(title, cases, build)
            for source, settings in tables:
                if options.only in (None, "tables") and source.exists():
                    checks.check_table(source, settings, build)
    sys.exit(0 if checks.passed else 1)


if __name__ == "__main__":
    main()
