"""The inputs of `growth`. Each case writes its files for a size, and gives its commands by name."""

import json
import math
import random
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

Jobs = dict[str, str]
Node = dict[str, object]
EXPORTS = {"onnx": "e.onnx", "header": "e.h", "pytorch": "e.pth", "design": "e.weft", "project": "e/"}


def write_array(path: Path, *shape: int) -> None:
    header = str({"descr": "<f4", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    count = math.prod(shape)
    values = struct.pack("<1009f", *(random.gauss(0, 1) for _ in range(1009)))
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
        for done in range(0, 4 * count, len(values)):
            file.write(values[: 4 * count - done])


def write_table(folder: Path, names: list[str], rows: Iterable[list[str]]) -> None:
    with (folder / "t.csv").open("w") as file:
        print(*names, sep=",", file=file)
        file.writelines(",".join(row) + "\n" for row in rows)


def numbers(count: int) -> list[str]:
    return [f"{random.random():.4f}" for _ in range(count)]


def model_jobs(network: str, data: str, target: str, options: str = "") -> Jobs:
    return {
        "train": f"train {network} --data {data} --target {target} --epochs 1 --out m.safetensors {options}",
        "load": "inspect m.safetensors",
        "predict": f"predict m.safetensors --data {data} --out p.csv",
    }


def export_jobs(source: str = "m.safetensors") -> Jobs:
    return {name: f"export {source} --out {out}" for name, out in EXPORTS.items()} | {"import": "inspect e.onnx"}


def table_jobs() -> Jobs:
    return model_jobs("", "t.csv", "y") | {"test": "test m.safetensors --data t.csv"}


def array_jobs(folder: Path, network: str, *row: int) -> Jobs:
    write_array(folder / "x.npy", 128, *row)
    write_array(folder / "y.npy", 128, 1)
    return model_jobs(network, "x.npy", "y.npy", "--validation 0") | export_jobs()


def rows(folder: Path, size: int) -> Jobs:
    write_table(folder, [*"abcdefg", "kind", "y"], ([*numbers(7), f"k{row % 9}", *numbers(1)] for row in range(size)))
    return table_jobs()


def series(folder: Path, size: int) -> Jobs:
    write_table(folder, ["time", "a", "y"], ([str(row), *numbers(2)] for row in range(size)))
    return model_jobs("", "t.csv", "y", "--window 8")


def columns(folder: Path, size: int) -> Jobs:
    write_table(folder, [*(f"c{column}" for column in range(size)), "y"], (numbers(size + 1) for _ in range(200)))
    return table_jobs() | export_jobs()


def category_columns(folder: Path, size: int) -> Jobs:
    cells = ([*random.choices(["red", "green", "blue"], k=size), *numbers(1)] for _ in range(200))
    write_table(folder, [*(f"c{column}" for column in range(size)), "y"], cells)
    return table_jobs() | export_jobs()


def categories(folder: Path, size: int) -> Jobs:
    write_table(folder, ["a", "kind", "y"], ([*numbers(1), f"k{row % size}", *numbers(1)] for row in range(10_000)))
    return table_jobs() | export_jobs()


def classes(folder: Path, size: int) -> Jobs:
    write_table(folder, ["a", "b", "y"], ([*numbers(2), f"k{row % size}"] for row in range(6000)))
    return table_jobs() | export_jobs()


def node(name: str, operator: str, *inputs: str, **attributes: object) -> Node:
    return {"id": name, "operator": operator, "inputs": inputs, "attributes": attributes}


def layer(name: str, source: str) -> list[Node]:
    return [node(f"{name}_dense", "Dense", source, outputs=8), node(name, "Tanh", f"{name}_dense")]


def design_jobs(folder: Path, nodes: list[Node]) -> Jobs:
    head = node("head", "Dense", str(nodes[-1]["id"]), outputs=1)
    graph = {"inputs": [{"name": "n0", "shape": ["batch", 8]}], "nodes": [*nodes, head], "outputs": ["head"]}
    (folder / "d.weft").write_text(json.dumps({"format": "weft-design", "version": 2, "graphs": [graph]}))
    return {"check": "inspect d.weft", "run": "run d.weft --input x.npy --out r.npy"} | array_jobs(folder, "d.weft", 8)


def chain(folder: Path, size: int) -> Jobs:
    return design_jobs(folder, [part for place in range(size // 2) for part in layer(f"n{place + 1}", f"n{place}")])


def fan(folder: Path, size: int) -> Jobs:
    names = [f"n{place + 1}" for place in range(size // 2)]
    return design_jobs(folder, [*(part for name in names for part in layer(name, "n0")), node("sum", "Sum", *names)])


def bodies(folder: Path, size: int) -> Jobs:
    """A chain of loops, each nested three deep."""

    def loop(name: str, source: str, depth: int) -> Node:
        carried, inner = f"{name}_value", f"{name}_inner"
        nodes = [loop(inner, carried, depth - 1)] if depth > 1 else layer(inner, carried)
        body = {"inputs": [f"{name}_trip", carried], "nodes": nodes, "outputs": [inner]}
        return node(name, "Loop", source, count=2 if depth == 1 else 1) | {"bodies": [body]}

    return design_jobs(folder, [loop(f"n{place + 1}", f"n{place}", 3) for place in range(size // 5)])


def steps_of(layers: str) -> Callable[[Path, int], Jobs]:
    return lambda folder, size: array_jobs(folder, f"--layers '{layers} dense:1'", size, 8)


class Case(NamedTuple):
    prepare: Callable[[Path, int], Jobs]
    usual_size: int


CASES = {
    "rows": Case(rows, 30_000),
    "series-rows": Case(series, 10_000),
    "columns": Case(columns, 300),
    "category-columns": Case(category_columns, 50),
    "categories": Case(categories, 100),
    "classes": Case(classes, 100),
    "chain": Case(chain, 200),
    "fan": Case(fan, 200),
    "bodies": Case(bodies, 200),
    "lstm-steps": Case(steps_of("lstm:64"), 100),
    "gru-steps": Case(steps_of("gru:64"), 100),
    "convolution-steps": Case(steps_of("permute:0x2x1 conv:16:3 relu maxpool:2 flatten"), 500),
}
