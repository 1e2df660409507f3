"""What the benchmarks share: where the peers are, and how a comparison is printed and recorded for `all`."""

import json
import math
import os
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PEERS_ROOT = Path(os.environ.get("WEFT_PEERS", Path.home() / ".cache/weft-peers"))
# Peers run at their best: glibc keeps freed blocks instead of faulting them in again every step.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


def python_of(peer: str) -> str:
    """For `torch`, `jax` or `onnx`."""
    return str(PEERS_ROOT / peer / "bin/python")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def geometric_mean(ratios: Iterable[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, ratios)))


class Case(NamedTuple):
    """One comparison, in which less is better."""

    name: str
    weft: float
    peers: dict[str, float]
    unit: str
    flops: float

    def ratio(self) -> float:
        return min(self.peers.values()) / self.weft

    def written(self, figure: float) -> str:
        return f"{figure:,.{2 if figure < 10 else 1 if figure < 100 else 0}f} {self.unit}"


def report(name: str, weft: float, peers: dict[str, float], unit: str = "µs", flops: float = 0) -> float:
    """Print and record a case, and give its ratio."""
    case = Case(name, weft, peers, unit, flops)
    cells = [f"{side} {case.written(figure)}" for side, figure in (peers | {"weft": weft}).items()]
    print(f"{name:<12}", " | ".join(cells), f"=> {case.ratio():.2f}x", flush=True)
    if path := os.environ.get("WEFT_BENCH_RECORD"):
        with Path(path).open("a", encoding="utf-8") as file:
            print(json.dumps(case._asdict()), file=file)
    return case.ratio()
