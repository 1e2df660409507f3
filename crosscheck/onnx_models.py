"""Compare `weft run` with ONNX Runtime on whole models, at the file's batch and at another.

The models are those in ../shared/data, if it is there, and two from ONNX's own package. Those two have constant
weights, under which every class gets the same answer, so they are given seeded random ones.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

SHARED = Path(__file__).resolve().parents[2] / "shared/data"
LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
BATCHES = (1, 3)
# Of the largest output. A sum of thousands of float32 products depends on its order.
TOLERANCE = 2e-4


def with_random_weights(path: Path, random: np.random.Generator) -> onnx.ModelProto:
    model = onnx.load(path)
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    variances = {node.input[4] for node in graph.node if node.op_type == "BatchNormalization"}
    scales = {node.input[1] for node in graph.node if node.op_type == "BatchNormalization"}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], numpy_helper.to_array(stored[node.input[0]])
        if name in variances | scales:
            values = random.uniform(0.5, 1, shape)
        else:
            values = random.normal(0, np.sqrt(1.5 / shape[1:].prod()) if len(shape) > 1 else 0.1, shape)
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
        graph.node.remove(node)
    # From version 4, a stored tensor need not be an input too.
    model.ir_version = max(model.ir_version, 4)
    return model


def agrees(path: Path, weft: str, device: str, folder: Path, random: np.random.Generator) -> bool:
    session = onnxruntime.InferenceSession(path)
    (given,) = session.get_inputs()
    rows = random.random((max(BATCHES), *given.shape[1:]), np.float32)
    expected = np.concatenate([session.run(None, {given.name: row[None]})[0] for row in rows])
    if np.ptp(expected, axis=0).max() < 10 * TOLERANCE * np.abs(expected).max():
        print(f"{path.name}: its answers hardly depend on the input, so they would show nothing")
        return False
    passed = True
    for batch in BATCHES:
        np.save(folder / "in.npy", rows[:batch])
        command = [weft, "run", path, "--input", folder / "in.npy", "--out", folder / "out.npy", "--device", device]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(f"{path.name}: {done.stderr}")
            return False
        found, wanted = np.load(folder / "out.npy"), expected[:batch]
        error = np.abs(found - wanted).max() / np.abs(wanted).max() if found.shape == wanted.shape else np.inf
        passed &= bool(error <= TOLERANCE)
        print(f"{path.name}, batch {batch}: off by {error:.1e}{'' if error <= TOLERANCE else ', which is too much'}")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", help="the weft program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--models", type=Path, default=SHARED, help="a folder of .onnx files with one input each")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    random = np.random.default_rng(0)
    paths = sorted(options.models.glob("*.onnx"))
    if not paths:
        print(f"Skipping the models of {options.models}: there are none")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for light in ("light_squeezenet.onnx", "light_resnet50.onnx"):
            onnx.save(with_random_weights(LIGHT / light, random), folder / light)
            paths.append(folder / light)
        results = [agrees(path, options.weft, options.device, folder, random) for path in paths]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
