"""What the benchmarks share: where the peers are, and how a comparison is printed and recorded for `all`."""

import json
import math
import os
import statistics
from collections.abc import Iterable
from pathlib import Path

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


def report(case: str, weft: float, peers: dict[str, float], unit: str = "us", flops: float = 0) -> float:
    """Print one comparison, in which less is better, and give the best peer's figure over Weft's."""
    ratio = min(peers.values()) / weft
    cells = [
        f"{side} {figure:,.{2 if figure < 100 else 0}f} {unit}" for side, figure in (peers | {"weft": weft}).items()
    ]
    print(f"{case:<12}", " | ".join(cells), f"=> {ratio:.2f}x", flush=True)
    if path := os.environ.get("WEFT_BENCH_RECORD"):
        with Path(path).open("a", encoding="utf-8") as file:
            print(json.dumps({"case": case, "weft": weft, "peers": peers, "unit": unit, "flops": flops}), file=file)
    return ratio
