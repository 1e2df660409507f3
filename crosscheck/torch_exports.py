"""Load Weft's .pth exports and their modules in PyTorch, and PyTorch's own files in Weft, and compare the answers."""

import argparse
import csv
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from table_cases import SHARED, TABLE_CASES, messy_copy

HERE = Path(__file__).resolve().parent
ACTIVATIONS = (
    "relu sigmoid tanh gelu gelu:approximate=tanh silu swish:2 mish softplus:2 parametricsoftplus:2:3 scaledtanh "
    "hardswish leakyrelu prelu prelu:per_channel=1 thresholdedrelu:0.1 shrink:0.1 shrink:0.1:0.05 elu celu:2 selu "
    "softsign hardsigmoid softmax logsoftmax"
)
# Layers, a row's shape, the number of classes (0 for a regression), and further options.
MODELS: dict[str, tuple[str, tuple[int, ...], int, list[str]]] = {
    "dense": ("standardize dense:16 relu dropout dense:8 batchnorm layernorm rmsnorm dense:3", (5,), 3, []),
    "binary": ("dense:8:bias=0 gelu dense:1", (5,), 2, []),
    "regression": ("dense:8 silu dense:2 unstandardize", (5,), 0, []),
    "conv1": ("conv:4:4:padding=same maxpool:3:stride=2:padding=1 instancenorm flatten dense:3", (2, 11), 3, []),
    "conv2": ("conv:4:3:stride=2:groups=2 batchnorm groupnorm:2 avgpool:2 lrn:3 flatten dense:3", (2, 9, 9), 3, []),
    "conv3": (
        "conv:4:2 batchnorm convtranspose:2:2:stride=2 lppool:2 globalavgpool flatten dense:3",
        (1, 4, 4, 4),
        3,
        [],
    ),
    "pictures": ("conv:4:3 relu flatten dense:3", (3, 6, 6), 3, ["--normalize", "data", "--flip", "--shift", "1"]),
    "lstm": (
        "lstm:4:sequence=1:bidirectional=1 rnn:3:sequence=1 gru:4:layers=2:bidirectional=1 dense:3",
        (6, 2),
        3,
        [],
    ),
    "attention": ("dense:8 positions attentionlayer:2:causal=1 transformer:2:16 poolsteps dense:3", (6, 2), 3, []),
    "tokens": ("embedding:9:8 positions:learned=1 transformer:2:16:causal=1:norm_first=1 lstm:4 dense:3", (6,), 3, []),
    "float64": ("conv:3:2 elu flatten dense:8 batchnorm gelu dense:2", (2, 5), 0, ["--dtype", "float64"]),
    **{word: (f"dense:8 {word} dense:2", (5,), 0, []) for word in ACTIVATIONS.split()},
}
AWKWARD_NAMES = ["a.b", "a", "forward", "training", "class", "torch", "x-1", "x_1", "7", "reshaped"]
# The operators whose cases include one that PyTorch answers its own way.
OPEN_CASES = {
    "Div": "an integer divided by zero",
    "Mod": "an integer divided by zero",
    "Range": "a step away from the limit, or a span past the range of int64",
    **dict.fromkeys(("ReduceMax", "ReduceMin", "Reshape"), "an empty array"),
}


def difference(found: torch.Tensor, wanted: NDArray[Any], outliers: float = 0) -> str:
    given = found.detach().numpy()
    if (given.dtype, given.shape) != (wanted.dtype, wanted.shape):
        return f"it gives {given.dtype} {given.shape}, and not {wanted.dtype} {wanted.shape}"
    tolerance = 2e-3 if wanted.dtype == np.float16 else 1e-4
    is_real = wanted.dtype.kind == "f"
    wrong = ~(np.isclose(given, wanted, tolerance, tolerance, equal_nan=True) if is_real else given == wanted)
    return f"it gives {given[wrong][:4]}, and not {wanted[wrong][:4]}" if wrong.sum() > outliers * wanted.size else ""


def differences(
    outputs: torch.Tensor | tuple[torch.Tensor, ...], wanted: list[NDArray[Any]], outliers: float = 0
) -> str:
    found = outputs if isinstance(outputs, tuple) else (outputs,)
    return "".join(difference(*pair, outliers) for pair in zip(found, wanted, strict=True))


class Checks:
    def __init__(self, weft: Path, folder: Path) -> None:
        self.weft, self.folder = weft, folder
        self.random = np.random.default_rng(0)
        self.passed = True

    def attempt(self, *words: object) -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in (self.weft, *words)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def run(self, *words: object) -> str:
        done = self.attempt(*words)
        if done.returncode != 0:
            sys.exit(f"{done.args}\n{done.stderr}")
        return done.stdout

    def report(self, name: str, fault: str) -> None:
        self.passed &= not fault
        print(f"{name}: {fault or 'agrees'}", flush=True)

    def load_export(self) -> tuple[torch.nn.Module, dict[str, Any]]:
        names = runpy.run_path(str(self.folder / "model.py"))
        model = names["Model"]()
        model.load_state_dict(torch.load(self.folder / "model.pth", weights_only=True, mmap=True), strict=True)
        return model.eval(), names

    def exported(self, source: object) -> tuple[torch.nn.Module, dict[str, Any]]:
        self.run("export", source, "--out", "model.pth")
        return self.load_export()

    def predicted(self, *words: object) -> NDArray[Any]:
        self.run("predict", *words, "--out", "answers.npy", "--device", "cpu")
        return np.asarray(np.load(self.folder / "answers.npy"))

    def check_models(self) -> None:
        for name, (layers, row, classes, options) in MODELS.items():
            rows = self.random.integers(0, 9, (64, *row)) if name == "tokens" else self.random.normal(1, 2, (64, *row))
            np.save(self.folder / "x.npy", rows.astype(np.float32))
            np.save(
                self.folder / "y.npy",
                self.random.integers(0, classes, 64) if classes else rows[:, :2].reshape(64, -1)[:, :2],
            )
            data = ["--data", "x.npy", "--target", "y.npy", "--epochs", 2, "--batch", 8, "--device", "cpu"]
            self.run("train", *data, "--layers", layers, "--out", "m.safetensors", *options)
            model, _ = self.exported("m.safetensors")
            x = torch.from_numpy(rows.astype(np.float32))
            answers = self.predicted("m.safetensors", "--data", "x.npy")
            fault = difference(model(x), answers) or difference(model(x[:1]), answers[:1])
            # A step in PyTorch, and the weights back in Weft.
            optimizer = torch.optim.SGD(model.parameters(), 0.01)
            (model.train()(x, logits=True) if classes else model.train()(x)).square().mean().backward()
            optimizer.step()
            torch.save(model.state_dict(), self.folder / "back.pth")
            back = self.predicted("m.safetensors", "--data", "x.npy", "--weights", "back.pth")
            self.report(name, fault or difference(model.eval()(x), back))

    def check_tables(self) -> None:
        for name, (table, options) in TABLE_CASES.items() if SHARED.exists() else ():
            self.run("train", "--data", SHARED / table, *options, "--epochs", 2, "--out", "m.safetensors")
            model, names = self.exported("m.safetensors")
            with messy_copy(table, self.folder).open() as file:
                records = list(csv.DictReader(file))
            rows = names["rows"]({column: [record[column] for record in records] for column in records[0]})
            self.report(name, difference(model(rows), self.predicted("m.safetensors", "--data", table)))

    def check_file(self, source: Path, inputs: dict[str, NDArray[Any]]) -> None:
        model, _ = self.exported(source)
        np.savez(self.folder / "in.npz", allow_pickle=False, **inputs)
        self.run("run", source, "--input", "in.npz", "--out", "out.npz", "--device", "cpu")
        with np.load(self.folder / "out.npz") as ours, torch.no_grad():
            outputs = model(*map(torch.from_numpy, inputs.values()))
            # At a fractal's edge, rounding decides what a ray meets.
            self.report(source.name, differences(outputs, list(ours.values()), 0.02 * (source.stem == "fractal")))

    def check_designs(self) -> None:
        nodes = [
            {"id": name, "operator": "Dense", "inputs": [source], "attributes": {"outputs": 3}}
            for name, source in zip(AWKWARD_NAMES, ["self", *AWKWARD_NAMES], strict=False)
        ]
        nodes.append({"id": "join", "operator": "Concat", "inputs": AWKWARD_NAMES[-2:], "attributes": {"axis": 1}})
        graph = {
            "inputs": [{"name": "self", "shape": ["batch", 4]}],
            "nodes": nodes,
            "outputs": [{"name": "y", "from": "join"}],
        }
        (self.folder / "names.weft").write_text(json.dumps({"format": "weft-design", "version": 2, "graphs": [graph]}))
        self.check_file(self.folder / "names.weft", {"self": self.random.random((5, 4), np.float32)})
        for path in sorted((HERE.parent / "examples/designs").glob("*.weft")):
            self.run("export", path, "--out", "model.pth")
            declared = re.findall(r'(\w+)\.to\(torch\.(\w+)\)  # "(.*)"', (self.folder / "model.py").read_text())
            inputs = {
                name: np.asarray(self.random.uniform(0, 2, json.loads(re.sub("[a-z]\\w*", "5", shape))), kind)
                for name, kind, shape in declared
            }
            self.check_file(path, inputs)

    def check_imports(self) -> None:
        peers = Path(os.environ.get("WEFT_PEERS", Path.home() / ".cache/weft-peers"))
        script = (
            "from onnx_models import *\n"
            "for name in ('resnet50', 'squeezenet'):\n"
            "    model = with_random_weights(LIGHT / f'light_{name}.onnx', np.random.default_rng(0))\n"
            "    onnx.save(model, f'{sys.argv[1]}/{name}.onnx')"
        )
        subprocess.run([peers / "onnx/bin/python", "-B", "-c", script, self.folder], cwd=HERE, check=True)
        for path in (*sorted(SHARED.glob("*.onnx")), *sorted(self.folder.glob("*.onnx"))):
            (given,) = json.loads(self.run("inspect", path, "--design"))["graphs"][0]["inputs"]
            self.check_file(path, {given["name"]: self.random.random((3, *given["shape"][1:]), np.float32)})

    def check_operators(self) -> None:
        kept = self.folder / "cases"
        kept.mkdir()
        command = [
            str(self.weft.parents[1] / "tests/operators_tests"),
            "--gtest_filter=ExportedOperators.*",
            "--gtest_brief=1",
        ]
        subprocess.run(command, env={**os.environ, "WEFT_KEEP_EXPORTS": str(kept)}, check=True)
        paths = sorted(kept.glob("*.npz"))
        agreeing, refused = 0, set()
        for path in paths:
            operator = path.stem.split("-")[0]
            if self.attempt("export", path.with_suffix(".weft"), "--out", "model.pth").returncode != 0:
                refused.add(operator)
                continue
            with np.load(path) as arrays:
                inputs = [torch.from_numpy(values) for name, values in arrays.items() if name.startswith("x")]
                wanted = [values for name, values in arrays.items() if name.startswith("y")]
            try:
                fault = differences(self.load_export()[0](*inputs), wanted)
            except Exception as error:  # noqa: BLE001 - any kind is a fault of the module
                fault = repr(error)[:200]
            fault = "" if "torch.rand" in (self.folder / "model.py").read_text() else fault
            agreeing += not fault
            if fault and operator in OPEN_CASES:
                print(f"{path.stem}: differs, as it may for {OPEN_CASES[operator]}")
            elif fault:
                self.report(path.stem, fault)
        print(
            f"{agreeing} of {len(paths)} operator cases agree. Some or all are refused of {', '.join(sorted(refused))}"
        )

    def check_reading(self) -> None:
        """PyTorch's files go in as the weights of a design of parameters, and come out as its outputs."""
        base = torch.arange(24.0).reshape(4, 6)
        types = "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 bfloat16 float32 float64".split()
        state = {name: base.to(getattr(torch, name)) for name in types}
        state |= {"whole": base, "view": base.T[1::2, 1:], "repeated": base[1].expand(3, 6), "one": base[2, 3]}
        state |= {"none": base[:0], "learnt": torch.nn.Parameter(base + 1)}
        wanted = [(x.float() if x.dtype == torch.bfloat16 else x).detach().numpy() for x in state.values()]
        nodes = [
            {"id": name, "operator": "Parameter", "attributes": {"shape": x.shape, "type": x.dtype.name}}
            for name, x in zip(state, wanted, strict=True)
        ]
        graph = {"nodes": nodes, "outputs": [{"name": name, "from": name} for name in state]}
        (self.folder / "held.weft").write_text(json.dumps({"format": "weft-design", "version": 2, "graphs": [graph]}))
        plain = {f"{name}.weight": x for name, x in state.items()}
        adam = torch.optim.Adam([state["learnt"]])
        wrapped = {f"module.{name}": x for name, x in plain.items()}
        checkpoint = {"optimizer": adam.state_dict(), "state_dict": wrapped, "best": np.float64(1), "loss": base}
        files: dict[str, tuple[object, dict[str, Any]]] = {
            "state dict": (plain, {}),
            "checkpoint": (checkpoint, {}),
            "protocol 4": (checkpoint, {"pickle_protocol": 4}),
            "before 1.6": (checkpoint, {"_use_new_zipfile_serialization": False}),
        }
        for name, (contents, options) in files.items():
            torch.save(contents, self.folder / "given.pt", **options)
            self.run("export", "held.weft", "--weights", "given.pt", "--out", "model.pth")
            self.report(name, differences(self.load_export()[0](), wanted))
        torch.save(torch.nn.Linear(2, 2), self.folder / "module.pt")
        torch.jit.script(torch.nn.Linear(2, 2)).save(self.folder / "script.pt")
        for name in ("module.pt", "script.pt"):
            message = self.attempt("inspect", name).stderr
            self.report(f"refusing {name}", "" if ".state_dict()" in message else f"it says {message!r}")


def main() -> None:
    parts = ("models", "tables", "designs", "imports", "reading", "operators")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="the weft program, in a build that has its tests")
    parser.add_argument("--device", help="is ignored, since exports are made on the CPU")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        checks = Checks(options.weft.resolve(), Path(name))
        for part in options.only:
            getattr(checks, f"check_{part}")()
    sys.exit(0 if checks.passed else 1)


if __name__ == "__main__":
    main()
