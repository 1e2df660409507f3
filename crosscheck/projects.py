"""Export C++ projects, build them against an installed Weft, and compare what they give with `weft run`.

The example designs, the studio's templates, trained models and every operator's cases each become a project. The
Visual Studio solutions' sources are compiled by the same compiler, with no library.
"""

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
FLAGS = ["-Wall", "-Wextra", "-Werror"]
CASES_IN_A_DESIGN = 400
# The fractal's header unrolls its loops, so it is made small.
SETTINGS = {"fractal": ["--set", "width=24", "--set", "steps=6", "--set", "detail=2"]}

Json = dict[str, Any]
# A file to export, and the options that give its inputs.
Subject = tuple[Path, list[str]]


def call(*command: str | Path, folder: Path, environment: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
    return result.stdout


def stored_tensors(path: Path) -> Iterator[tuple[str, Json, bytes]]:
    data = path.read_bytes()
    start = 8 + struct.unpack("<Q", data[:8])[0]
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            yield name, entry, data[start + first : start + last]


def gather_cases(cases: list[Path], path: Path) -> Subject:
    """Makes one design with a graph for each case."""
    graphs, index, weights = [], {}, b""
    inputs: dict[str, Any] = {}
    for case in cases:
        design = json.loads(case.read_text())
        graph = design["graphs"][0] | {"name": case.stem}
        for output in graph["outputs"]:
            output["name"] = f"{case.stem}.{output['name']}"
        graphs.append(graph)
        with np.load(case.with_suffix(".npz")) as arrays:
            inputs |= {f"{case.stem}/{name}": arrays[name] for name in arrays if name.startswith("x")}
        for name, entry, data in stored_tensors(case.with_name(design["weights"])) if "weights" in design else ():
            index[f"{case.stem}/{name}"] = entry | {"data_offsets": [len(weights), len(weights) + len(data)]}
            weights += data
    design = {"format": "weft-design", "version": 2, "graphs": graphs}
    if index:
        header = json.dumps(index).encode()
        design["weights"] = f"{path.stem}.weights.safetensors"
        path.with_name(design["weights"]).write_bytes(struct.pack("<Q", len(header)) + header + weights)
    path.write_text(json.dumps(design))
    np.savez(path.with_suffix(".npz"), **inputs)
    return path, ["--input", str(path.with_suffix(".npz"))]


class Checks:
    def __init__(self, weft: Path, folder: Path) -> None:
        self.weft, self.folder = weft, folder
        self.build = weft.parents[1]
        self.call("cmake", "--install", self.build, "--prefix", "installed")

    def call(self, *command: str | Path) -> str:
        return call(*command, folder=self.folder)

    def designs(self) -> Iterator[Subject]:
        for path in sorted([*ROOT.glob("examples/designs/*.weft"), *ROOT.glob("apps/studio/templates/*.weft")]):
            yield path, [] if '"source": {"kind"' in path.read_text() else ["--input", "random"]

    def models(self) -> Iterator[Subject]:
        random = np.random.default_rng(0)
        rows = [f"{size:.3f},{'abc'[row % 3]},{size * 2 + row % 3:.3f}" for row, size in enumerate(random.random(300))]
        (self.folder / "rows.csv").write_text("\n".join(["size,kind,price", *rows, ""]))
        for name, option in (("table-model", "--seed=0"), ("series-model", "--window=5")):
            path = self.folder / f"{name}.safetensors"
            self.call(self.weft, "train", "--data=rows.csv", "--target=price", "--epochs=2", "--out", path, option)
            yield path, ["--input", "random"]
        self.call(
            self.weft, "train", "--data=mnist", "--layers=flatten dense:10", "--epochs=1", "--out=mnist.safetensors"
        )
        yield self.folder / "mnist.safetensors", ["--input", "random"]
        self.call(self.weft, "export", ROOT / "apps/studio/templates/mnist-conv.weft", "--out", "mnist-imported.onnx")
        yield self.folder / "mnist-imported.onnx", ["--input", "random"]

    def operator_cases(self) -> Iterator[Subject]:
        kept = self.folder / "cases"
        kept.mkdir()
        tests = self.build / "tests/operators_tests"
        environment = os.environ | {"WEFT_KEEP_EXPORTS": str(kept)}
        call(tests, "--gtest_filter=ExportedOperators.*", folder=kept, environment=environment)
        cases = sorted(kept.glob("*.weft"))
        print(f"{len(cases)} cases of {len({case.stem.split('-')[0] for case in cases})} operators")
        for first in range(0, len(cases), CASES_IN_A_DESIGN):
            yield gather_cases(cases[first : first + CASES_IN_A_DESIGN], self.folder / f"operators-{first}.weft")

    def check(self, source: Path, inputs: list[str]) -> str:
        """Tells what was compared."""
        # Each takes the last one's place, so that only the files that differ are compiled.
        project = self.folder / "project"
        settings = SETTINGS.get(source.stem, [])
        notes = json.loads(self.call(self.weft, "export", source, "--out", project, "--json", *settings))["notes"]
        prefix = f"-DCMAKE_PREFIX_PATH={self.folder}/installed"
        if not (self.folder / "build").exists():
            self.call("cmake", "-S", project, "-B", "build", prefix, f"-DCMAKE_CXX_FLAGS={' '.join(FLAGS)}")
        self.call("cmake", "--build", "build")
        program = self.folder / "build/bin/project"
        self.call(self.weft, "run", source, "--device=cpu", "--out", "expected.npz", *inputs, *settings)
        self.call(program, "--out", "found.npz", *inputs)
        self.require_same("expected.npz", "found.npz")
        done = ["runs alike"]
        if source.stem in ("table", "mnist-dense") or source.suffix != ".weft":
            self.check_learning(source, program)
            done.append("trains and predicts alike")
        if (project / "visual-studio").exists():
            self.check_solution(project / "visual-studio")
            done.append("its solution agrees")
        return "; ".join(done + [note[:200] for note in notes if "Visual Studio" in note])

    def require_same(self, first: str, second: str) -> None:
        if (self.folder / first).read_bytes() != (self.folder / second).read_bytes():
            raise RuntimeError(f"{second} differs from {first}")

    def check_learning(self, source: Path, program: Path) -> None:
        is_table = not source.stem.startswith("mnist")
        data = ["--data", "rows.csv" if is_table else "mnist"]
        options = [*data, *(["--target", "price"] if is_table else []), "--epochs", "1", "--device", "cpu"]
        self.call(self.weft, "train", source, *options, "--out", "expected.safetensors")
        self.call(program, "train", *options, "--out", "found.safetensors")
        self.call(self.weft, "predict", "expected.safetensors", *data, "--device", "cpu", "--out", "expected.csv")
        self.call(program, "predict", "--model", "found.safetensors", *data, "--out", "found.csv")
        self.require_same("expected.csv", "found.csv")

    def check_solution(self, home: Path) -> None:
        self.call(os.environ.get("CXX", "c++"), "-std=c++17", *FLAGS, home / "main.cpp", "-o", "alone")
        with np.load(self.folder / "expected.npz") as expected:
            files = [word for name in expected for word in ("--out", f"{name}={self.folder / name}.bin")]
            call(self.folder / "alone", *files, folder=home)
            for name in expected:
                found = np.fromfile(self.folder / f"{name}.bin", expected[name].dtype).reshape(expected[name].shape)
                # One step of a picture's bytes.
                tolerance = 1 if found.dtype == np.uint8 else 1e-4
                if not np.allclose(found, expected[name], rtol=1e-4, atol=tolerance, equal_nan=True):
                    raise RuntimeError(f"the solution's {name} differs from `weft run`'s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="the weft program, in a build that has its tests")
    parser.add_argument("--device", help="ignored: projects are compared on the CPU")
    parser.add_argument("--only", default="", help="a regular expression for the names of the projects")
    options = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as name:
        checks = Checks(options.weft.resolve(), Path(name))
        cases = checks.operator_cases() if re.search(options.only, "operators") else ()
        for source, inputs in (*checks.designs(), *checks.models(), *cases):
            if not re.search(options.only, source.stem):
                continue
            try:
                print(f"{source.name}: {checks.check(source, inputs)}", flush=True)
            except RuntimeError as error:
                print(f"{source.name}: FAILED: {error}", flush=True)
                passed = False
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
