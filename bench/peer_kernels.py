"""One kernel design in PyTorch or JAX, for kernel-designs: peer_kernels.py PEER DESIGN SMALL.npz EXPECTED.npy FULL.npz

Checks its result on the small inputs, and prints the median microseconds of a call on the full ones.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Formula = Callable[..., Any]


def formulas(library: Any) -> dict[str, Formula]:
    """`library` is torch or jax.numpy."""

    def intraday_return(price: Any, close: Any, alive: Any, valid: Any) -> Any:
        masked = (price - close) / close * alive * valid
        return library.where((close > 0) & library.isfinite(masked), masked, 0.0)

    def squared_distances(points: Any) -> Any:
        # With the dimensions outermost, the compilers' vectors run along the points.
        return sum((line[:, None] - line) ** 2 for line in points.T + 0)

    return {
        "add_to_rows": lambda matrix, vector: matrix + vector,
        "intraday_return": intraday_return,
        "squared_distances": squared_distances,
        "matrix_product": lambda a, b: a @ b,
        "many_products": lambda matrices, shared: matrices @ shared,
    }


def in_torch(name: str, compiles: bool) -> tuple[Formula, Formula]:
    import torch

    def distances_by_blocks(points: Any) -> Any:
        """Eager code keeps its arrays in the cache by taking a few rows at a time."""
        lines, result = points.T.contiguous(), torch.empty(len(points), len(points))
        for block, rows in zip(result.split(8), points.split(8), strict=True):
            torch.sum((rows[:, :, None] - lines).square_(), dim=1, out=block)
        return result

    def distances_by_lines(points: Any) -> Any:
        return formulas(torch)[name](points.T.contiguous().T)

    torch.set_grad_enabled(False)
    formula = formulas(torch)[name]
    if name == "squared_distances":
        formula = distances_by_lines if compiles else distances_by_blocks
    return (torch.compile(formula, dynamic=False) if compiles else formula), torch.from_numpy


def in_jax(name: str) -> tuple[Formula, Formula]:
    import jax

    formula = jax.jit(formulas(jax.numpy)[name])
    return lambda *inputs: formula(*inputs).block_until_ready(), jax.numpy.asarray


def main() -> None:
    peer, name, small, expected, full = sys.argv[1:]
    formula, tensor = in_jax(name) if peer == "jax" else in_torch(name, peer == "torch.compile")
    result = formula(*map(tensor, np.load(small).values()))
    np.testing.assert_allclose(np.asarray(result), np.load(expected), rtol=1e-5, atol=1e-6)
    inputs = list(map(tensor, np.load(full).values()))
    formula(*inputs)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        formula(*inputs)
        times.append(time.perf_counter() - start)
    print(statistics.median(times) * 1e6)


if __name__ == "__main__":
    main()
