"""From the same initial weights, train twenty full-batch steps in Weft and in PyTorch, and compare the results.

Weights, running statistics, each step's loss and the predictions must all agree.
"""

import argparse
import copy
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from networks import NETWORKS, OUTPUTS, Network
from safetensors.torch import load_file
from torch import nn

STEPS = 20
TOLERANCES = {"float64": 1e-8, "float32": 1e-4}
LEARNING_RATES = {"sgd": 0.02, "momentum": 0.005, "adam": 0.002, "adamw": 0.002}
OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "momentum": partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
}
# Each loss with the function that turns outputs into answers.
LOSSES = {
    "mse": (nn.MSELoss(), nn.Identity()),
    "mae": (nn.L1Loss(), nn.Identity()),
    "huber": (nn.HuberLoss(), nn.Identity()),
    "cross-entropy": (nn.CrossEntropyLoss(), nn.Softmax(dim=1)),
    "binary-cross-entropy": (nn.BCEWithLogitsLoss(), nn.Sigmoid()),
}


class Case(NamedTuple):
    network: Network
    dtype: str
    optimizer: str
    loss: str
    rows: int
    threads: int

    def __str__(self) -> str:
        return (
            f"{self.network.name} {self.dtype} {self.optimizer} {self.loss}, {self.rows} rows, {self.threads} threads"
        )


def cases_for(network: Network, turn: int) -> Iterator[Case]:
    """Every network meets every size in both types. Optimizers and losses take turns, so that all their pairs occur."""
    optimizers, losses = list(OPTIMIZERS), list(LOSSES)
    for step, (rows, threads) in enumerate(itertools.product([7, 333], [1, 2])):
        loss = losses[(turn + step) % len(losses)]
        yield Case(network, "float64", optimizers[step], loss, rows, threads)
        # In float32, Adam amplifies the rounding of a gradient that is zero in theory, in PyTorch too.
        yield Case(network, "float32", "sgd", loss, rows, threads)
    for step, loss in enumerate(losses[:2]):
        yield Case(network, "float64", optimizers[(turn + 2 * step) % len(optimizers)], loss, 65, 2)


def make_data(case: Case) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(case.rows)
    dtype = getattr(torch, case.dtype)
    x = torch.randn(case.rows, *case.network.row, dtype=dtype)
    if case.network.vocabulary:
        x = torch.randint(case.network.vocabulary, x.shape)
    y = torch.randn(case.rows, OUTPUTS, dtype=dtype)
    if case.loss == "cross-entropy":
        return x, y.argmax(dim=1)
    return x, (y > 0).to(dtype) if case.loss == "binary-cross-entropy" else y


def run_weft(weft: str, *words: object) -> str:
    done = subprocess.run([weft, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"weft {' '.join(map(str, words))} failed:\n{done.stderr}")
    return done.stdout


def train_in_torch(case: Case, network: nn.Module, x: torch.Tensor, y: torch.Tensor) -> list[float]:
    optimizer = OPTIMIZERS[case.optimizer](network.parameters(), lr=LEARNING_RATES[case.optimizer])
    losses = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = LOSSES[case.loss][0](network(x), y)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def largest_gap(pairs: list[tuple[torch.Tensor, torch.Tensor]]) -> float:
    """NaN if any element is."""
    if any(ours.shape != theirs.shape for ours, theirs in pairs):
        return float("inf")
    return float(torch.cat([(ours.double() - theirs.double()).flatten() for ours, theirs in pairs]).abs().max())


def differences(case: Case, weft: str, device: str, folder: Path) -> dict[str, float]:
    x, y = make_data(case)
    np.save(folder / "x.npy", x.numpy())
    np.save(folder / "y.npy", y.numpy())
    start, end, answers = folder / "start.safetensors", folder / "end.safetensors", folder / "answers.npy"
    inputs = ["--data", folder / "x.npy", "--threads", case.threads, "--device", device]
    training = [*inputs, "--target", folder / "y.npy", "--loss", case.loss, "--dtype", case.dtype, "--validation", 0]
    steps = ["--epochs", STEPS, "--batch", case.rows, "--optimizer", case.optimizer]
    run_weft(weft, "train", "--layers", case.network.layers, *training, "--epochs", 0, "--out", start)
    log = run_weft(
        weft, "train", start, *training, *steps, "--lr", LEARNING_RATES[case.optimizer], "--json", "--out", end
    )
    run_weft(weft, "predict", end, *inputs, "--out", answers)

    network = nn.Sequential(*copy.deepcopy(case.network.modules)).to(getattr(torch, case.dtype))
    network.load_state_dict(load_file(start), strict=True)
    losses = train_in_torch(case, network, x, y)
    expected_answers = LOSSES[case.loss][1](network.eval()(x)).detach()
    weights = load_file(end)
    weft_losses = [line["loss"] for line in map(json.loads, log.splitlines()) if "epoch" in line]
    return {
        "weights": largest_gap([(weights[name], value) for name, value in network.state_dict().items()]),
        "losses": largest_gap([(torch.from_numpy(np.array(weft_losses)), torch.from_numpy(np.array(losses)))]),
        "answers": largest_gap([(torch.from_numpy(np.load(answers)), expected_answers)]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="crosscheck/run", description=__doc__)
    parser.add_argument("weft", help="the weft program")
    parser.add_argument("--device", default="cpu", help="where weft trains; PyTorch stays on the CPU")
    parser.add_argument("--network", action="append", choices=[network.name for network in NETWORKS])
    options = parser.parse_args()
    torch.set_num_threads(1)
    chosen = [pair for pair in enumerate(NETWORKS) if not options.network or pair[1].name in options.network]
    cases = [case for turn, network in chosen for case in cases_for(network, turn)]

    largest: dict[str, float] = {}
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            gaps = differences(case, options.weft, options.device, Path(folder))
            agrees = all(gap <= TOLERANCES[case.dtype] for gap in gaps.values())
            failures += not agrees
            figures = ", ".join(f"{kind} {gap:.1e}" for kind, gap in gaps.items())
            print(f"{'ok  ' if agrees else 'FAIL'} {case}: {figures}", flush=True)
            for kind, gap in gaps.items():
                key = f"{case.dtype} {kind}"
                largest[key] = max(gap, largest.get(key, 0))
    print("Largest differences:", ", ".join(f"{key} {gap:.1e}" for key, gap in largest.items()))
    print(f"{len(cases) - failures} of {len(cases)} cases agree with PyTorch {torch.__version__}")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
