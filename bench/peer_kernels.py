"""One kernel design in PyTorch or JAX, for kernel-designs.

    peer_kernels.py PEER DESIGN SMALL.npz EXPECTED.npy FULL.npz ROWSxCOLUMNS

Checks its result on the small inputs, and prints the median microseconds of a call on the full ones. Each call writes
over the last one's result, as Weft's do, since fresh pages would take longer than the work.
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
        return sum((line[:, None] - line) ** 2 for line in library.stack(list(points.T)))

    return {
        "add_to_rows": lambda matrix, vector: matrix + vector,
        "intraday_return": intraday_return,
        "squared_distances": squared_distances,
        "matrix_product": lambda a, b: a @ b,
        "many_products": lambda matrices, shared: matrices @ shared,
    }


def in_torch(name: str, compiles: bool) -> tuple[Formula, Formula]:
    """A formula that takes room for its result first, and what makes a tensor of an array."""
    import torch

    def intraday_return(out: Any, price: Any, close: Any, alive: Any, valid: Any) -> Any:
        torch.sub(price, close, out=out).div_(close).mul_(alive).mul_(valid)
        return out.nan_to_num_(0, 0, 0).mul_(close > 0)

    def squared_distances(out: Any, points: Any) -> Any:
        # A few rows at a time stay in the cache.
        lines = points.T.contiguous()
        for block, rows in zip(out.split(4), points.split(4), strict=True):
            torch.sum((rows[:, :, None] - lines).square_(), dim=1, out=block)
        return out

    torch.set_grad_enabled(False)
    formula = formulas(torch)[name]
    eager: dict[str, Formula] = {
        "add_to_rows": lambda out, *inputs: torch.add(*inputs, out=out),
        "intraday_return": intraday_return,
        "squared_distances": squared_distances,
    }
    if name not in eager:
        return lambda out, *inputs: torch.matmul(*inputs, out=out), torch.from_numpy
    compiled = torch.compile(lambda out, *inputs: out.copy_(formula(*inputs)), dynamic=False) if compiles else None
    return compiled or eager[name], torch.from_numpy


def in_jax(name: str) -> tuple[Formula, Formula]:
    import jax

    formula = formulas(jax.numpy)[name]
    jitted = jax.jit(lambda _, *inputs: formula(*inputs), donate_argnums=0, keep_unused=True)
    return lambda *arrays: jitted(*arrays).block_until_ready(), jax.numpy.array


def main() -> None:
    peer, name, small, expected, full, shape = sys.argv[1:]
    formula, tensor = in_jax(name) if peer == "jax" else in_torch(name, peer == "torch.compile")
    wanted = np.load(expected)
    result = formula(tensor(np.zeros_like(wanted)), *map(tensor, np.load(small).values()))
    np.testing.assert_allclose(np.asarray(result), wanted, rtol=1e-5, atol=1e-6)
    inputs = list(map(tensor, np.load(full).values()))
    result = formula(tensor(np.zeros(list(map(int, shape.split("x"))), np.float32)), *inputs)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        result = formula(result, *inputs)
        times.append(time.perf_counter() - start)
    print(statistics.median(times) * 1e6)


if __name__ == "__main__":
    main()
