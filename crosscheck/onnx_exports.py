"""Give Weft's ONNX exports to ONNX's checker, and compare what ONNX Runtime makes of them with Weft's own outputs.

Models and designs go through `weft export`. C++ modules and the operators' cases are exported by the tests, which keep
their files, inputs and outputs in the folder that WEFT_KEEP_EXPORTS names.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx_models import SHARED
from table_cases import SHARED as TABLES
from table_cases import TABLE_CASES, messy_copy

Arrays = dict[str, NDArray[np.generic]]

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/designs"
BATCHES = (1, 7)
# Layers, a row's shape, the number of classes (0 for a regression), and further options.
MODELS: dict[str, tuple[str, tuple[int, ...], int, list[str]]] = {
    "dense": ("dense:16 relu dropout dense:3", (5,), 3, []),
    "binary": ("dense:8 gelu dense:1", (5,), 2, []),
    "convolutional": ("conv:4:3:padding=same relu maxpool:2 conv:4:3 avgpool:2 flatten dense:3", (2, 9, 9), 3, []),
    "batch-norm": ("conv:4:3 batchnorm relu flatten dense:8 batchnorm layernorm dense:3", (1, 6, 6), 3, []),
    "recurrent": ("lstm:4:sequence=1:bidirectional=1 gru:4 dense:3", (6, 2), 3, []),
    "transformer": ("dense:8 positions transformer:2:16 flatten dense:3", (6, 2), 3, []),
    "regression": ("dense:8 silu dense:2", (5,), 0, []),
    "float64": ("conv:3:2 elu flatten dense:8 batchnorm gelu dense:8 silu dense:2", (2, 5), 0, ["--dtype", "float64"]),
}
RECURRENT = {
    "inputs": [{"name": "x", "shape": ["batch", "steps", 3]}],
    "nodes": [
        {"id": "w", "operator": "Parameter", "attributes": {"shape": [2, 16, 3], "spread": 0.5}},
        {"id": "r", "operator": "Parameter", "attributes": {"shape": [2, 16, 4], "spread": 0.5}},
        {
            "id": "memory",
            "operator": "LSTM",
            "inputs": ["x", "w", "r"],
            "attributes": {"layout": True, "direction": "bidirectional"},
        },
        {"id": "flat", "operator": "Flatten", "inputs": ["memory:y_h"]},
        {"id": "head", "operator": "Dense", "inputs": ["flat"], "attributes": {"outputs": 2}},
    ],
    "outputs": [{"name": "y", "from": "head"}, {"name": "states", "from": "memory"}],
}
# The operators whose cases include one that ONNX leaves open, or that ONNX Runtime answers its own way.
OPEN_CASES = {
    "Det": "a product that overflows on the way",
    "Div": "an integer divided by zero",
    "MaxPool": "a window of the lowest number, or of padding alone",
    "Mod": "an integer divided by zero",
    "NonZero": "rank 0",
    "Range": "a span past the range of int64",
    "Unique": "NaN",
}


def difference(path: Path, inputs: Arrays, expected: list[NDArray[np.generic]], outliers: float = 0) -> str:
    """What is wrong with a file, or nothing."""
    try:
        onnx.checker.check_model(path, full_check=True)
        session = onnxruntime.InferenceSession(path)
        outputs = session.run(None, {given.name: inputs[given.name] for given in session.get_inputs()})
    except Exception as error:  # noqa: BLE001 - each of the two has its own kinds
        return str(error)
    is_random = any(node.op_type.startswith(("Random", "Multinomial")) for node in onnx.load(path).graph.node)
    for found, wanted in zip(outputs, expected, strict=True):
        if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            return f"it gives {found.dtype} {found.shape}, and not {wanted.dtype} {wanted.shape}"
        tolerance = 2e-3 if wanted.dtype == np.float16 else 1e-4
        is_real = wanted.dtype.kind == "f"
        agrees = np.isclose(found, wanted, tolerance, tolerance, equal_nan=True) if is_real else found == wanted
        if not is_random and np.count_nonzero(~agrees) > outliers * wanted.size:
            return f"it gives {found[~agrees][:4]}, and not {wanted[~agrees][:4]}"
    return ""


class Checks:
    def __init__(self, weft: Path, folder: Path) -> None:
        self.weft, self.folder = weft, folder
        self.random = np.random.default_rng(0)
        self.passed = True

    def run(self, *words: object) -> None:
        command = [str(word) for word in (self.weft, *words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)}\n{done.stderr}")

    def report(self, name: str, fault: str) -> None:
        self.passed &= not fault
        print(f"{name}: {fault or 'agrees'}")

    def trained_models(self) -> Iterator[Path]:
        for name, (layers, row, classes, options) in MODELS.items():
            np.save(self.folder / "x.npy", self.random.normal(3, 2, (64, *row)).astype(np.float32))
            targets = self.random.integers(0, classes, 64) if classes else self.random.normal(50, 9, (64, 2))
            np.save(self.folder / "y.npy", targets)
            path = self.folder / f"{name}.safetensors"
            data = ["--data", "x.npy", "--target", "y.npy", "--epochs", 2, "--batch", 8, "--device", "cpu"]
            self.run("train", *data, "--layers", layers, "--out", path, *options)
            yield path

    def designs(self) -> Iterator[Path]:
        path = self.folder / "lstm.weft"
        path.write_text(json.dumps({"format": "weft-design", "version": 2, "graphs": [RECURRENT]}))
        yield path
        yield from sorted(EXAMPLES.glob("*.weft"))

    def check_export(self, source: Path, device: str) -> None:
        exported = self.folder / "exported.onnx"
        self.run("export", source, "--out", exported)
        declared = onnxruntime.InferenceSession(exported)
        is_free = any(isinstance(size, str) for given in declared.get_inputs() for size in given.shape)
        for batch in BATCHES if is_free else BATCHES[:1]:
            inputs: Arrays = {}
            for given in onnx.load(exported).graph.input:
                kind = given.type.tensor_type
                shape = [size.dim_value or (5 if axis else batch) for axis, size in enumerate(kind.shape.dim)]
                values = self.random.uniform(0, 2, shape)
                inputs[given.name] = np.asarray(values, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type))
            np.savez(self.folder / "in.npz", allow_pickle=False, **inputs)
            self.run("run", source, "--input", "in.npz", "--out", "out.npz", "--device", device)
            with np.load(self.folder / "out.npz") as ours:
                expected = [ours[output.name] for output in declared.get_outputs()]
            # At a fractal's edge, rounding decides what a ray meets.
            fault = difference(exported, inputs, expected, outliers=0.02 if source.stem == "fractal" else 0)
            self.report(f"{source.name}, batch {batch}" if is_free else source.name, fault)

    def check_columns(self, name: str, table: str, options: list[str]) -> None:
        with messy_copy(table, self.folder).open() as file:
            records = list(csv.DictReader(file))
        self.run("train", "--data", TABLES / table, *options, "--epochs", 2, "--out", "table.safetensors")
        self.run("export", "table.safetensors", "--out", "table.onnx")
        inputs: Arrays = {}
        for given in onnxruntime.InferenceSession(self.folder / "table.onnx").get_inputs():
            cells = np.array([record[given.name] for record in records], object)
            if given.name == "date":
                cells = np.array([cell.replace("/", "-") for cell in cells], "datetime64[D]").astype(int)
            if given.type != "tensor(string)":
                numbers = [np.nan if cell in ("", "NA") else float(cell) for cell in cells]
                cells = np.array(numbers, np.float64 if given.type == "tensor(double)" else np.float32)
            if "--window" in options:
                # Each window has two rows before it, from which a gap at its start is filled.
                rows = int(options[options.index("--window") + 1]) + 2
                cells = sliding_window_view(np.concatenate([cells[:2], cells]), rows).copy()
            inputs[given.name] = cells
        for source in ("table.safetensors", "table.onnx"):
            self.run("predict", source, "--data", table, "--out", "answers.npy")
            fault = difference(self.folder / "table.onnx", inputs, [np.load(self.folder / "answers.npy")])
            self.report(f"{name}, by columns, against {source}", fault)

    def check_kept(self, program: str, tests: str) -> None:
        kept = self.folder / program
        kept.mkdir()
        command = [str(self.weft.parents[1] / "tests" / program), f"--gtest_filter={tests}", "--gtest_brief=1"]
        subprocess.run(command, env={**os.environ, "WEFT_KEEP_EXPORTS": str(kept)}, check=True)
        paths = sorted(kept.glob("*.npz"))
        agreeing = 0
        for path in paths:
            with np.load(path) as file:
                arrays = dict(file)
            expected = [values for name, values in arrays.items() if name.startswith("y")]
            exported = path.with_suffix(".onnx")
            names = [given.name for given in onnx.load(exported).graph.input]
            fault = difference(exported, {name: arrays[f"x{place}"] for place, name in enumerate(names)}, expected)
            agreeing += not fault
            if fault and (cause := OPEN_CASES.get(path.stem.split("-")[0])):
                print(f"{path.stem}: differs, as it may for {cause}")
            elif fault:
                self.report(path.stem, fault)
        self.passed &= bool(paths)
        print(f"{program}: {agreeing} of {len(paths)} exports agree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="the weft program, in a build that has its tests")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as name:
        checks = Checks(options.weft.resolve(), Path(name))
        for source in (*checks.trained_models(), *checks.designs(), *sorted(SHARED.glob("*.onnx"))):
            checks.check_export(source, options.device)
        for case, (table, settings) in TABLE_CASES.items() if TABLES.exists() else ():
            checks.check_columns(case, table, settings)
        checks.check_kept("exchange_tests", "OnnxExport.*")
        checks.check_kept("operators_tests", "ExportedOperators.*")
    sys.exit(0 if checks.passed else 1)


if __name__ == "__main__":
    main()
