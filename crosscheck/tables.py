"""Score `weft train` with its defaults on public tables, beside naive and linear predictors that NumPy works out.

The folder that WEFT_TABLES names holds penguins.csv, winequality-red.csv and seattle-weather.csv. Without it, only
the random walk is tried.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
WINDOW = ["--window", "14", "--horizon", "1"]


class Trial:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def weft(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.options.weft, *words, "--device", self.options.device, "--threads", "1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done

    def run(self, header: str, training: list[str], test: list[str], words: list[str], seed: int) -> dict[str, Any]:
        """The test's record, with what training said under "messages"."""
        model = self.folder / "model.safetensors"
        for name, rows in (("training.csv", training), ("test.csv", test)):
            (self.folder / name).write_text("\n".join([header, *rows]) + "\n")
        said = self.weft("train", "--data", self.folder / "training.csv", *words, "--seed", str(seed), "--out", model)
        record = json.loads(self.weft("test", model, "--data", self.folder / "test.csv", "--json").stdout)
        return {**record, "messages": said.stderr}

    def mean(self, key: str, header: str, training: list[str], test: list[str], words: list[str]) -> float:
        return float(
            np.mean([self.run(header, training, test, words, seed)[key] for seed in range(self.options.seeds)])
        )


def every_fifth(path: Path) -> tuple[str, list[str], list[str]]:
    header, *rows = path.read_text().splitlines()
    return header, [row for number, row in enumerate(rows) if number % 5 != 4], rows[4::5]


def last_fifth(lines: list[str]) -> tuple[str, list[str], list[str]]:
    header, *rows = lines
    cut = len(rows) * 4 // 5
    return header, rows[:cut], rows[cut:]


def rmse(errors: Any) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def report(name: str, figures: str, passed: bool) -> bool:
    print(f"{'ok  ' if passed else 'FAIL'} {name}: {figures}", flush=True)
    return passed


def penguins(trial: Trial, tables: Path) -> bool:
    accuracy = trial.mean("accuracy", *every_fifth(tables / "penguins.csv"), ["--target", "species"])
    return report("penguins", f"accuracy {accuracy:.2%}", accuracy >= 0.95)


def wine(trial: Trial, tables: Path) -> bool:
    header, training, test = every_fifth(tables / "winequality-red.csv")
    known, new = (np.insert(np.loadtxt(rows, delimiter=";"), 0, 1, axis=1) for rows in (training, test))
    linear = rmse(new[:, :-1] @ np.linalg.lstsq(known[:, :-1], known[:, -1], rcond=None)[0] - new[:, -1])
    error = trial.mean("rmse", header, training, test, ["--target", "quality"])
    return report("wine", f"rmse {error:.4f}, linear regression {linear:.4f}", error < min(linear, 0.69))


def seattle(trial: Trial, tables: Path) -> bool:
    header, training, test = last_fifth((tables / "seattle-weather.csv").read_text().splitlines())
    naive = rmse(np.diff([float(row.split(",")[2]) for row in test[13:]]))
    error = trial.mean("rmse", header, training, test, ["--target", "temp_max", *WINDOW])
    return report("seattle", f"rmse {error:.4f}, last value {naive:.4f}", error < 2.9)


def random_walk(trial: Trial) -> bool:
    ratios, admissions = [], []
    for seed in range(trial.options.seeds):
        walk = 100 + np.cumsum(np.random.default_rng(seed).normal(0.1, 1, 2000))
        header, training, test = last_fifth(["price", *(f"{value:.4f}" for value in walk)])
        record = trial.run(header, training, test, ["--target", "price", *WINDOW], seed)
        ratios.append(record["rmse"] / rmse(np.diff(np.loadtxt(test)[13:])))
        admissions.append("learnt nothing" in record["messages"])
    figures = f"{np.mean(ratios):.3f} of the last value's rmse, {sum(admissions)} of {len(ratios)} say so"
    return report("random walk", figures, abs(np.mean(ratios) - 1) < 0.05 and all(admissions))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default=ROOT / "build/bin/weft")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=5)
    options, _ = parser.parse_known_args()
    tables = os.environ.get("WEFT_TABLES")
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options, Path(folder))
        results = [random_walk(trial)]
        if tables:
            results += [check(trial, Path(tables)) for check in (penguins, wine, seattle)]
        else:
            print("skipped the public tables: WEFT_TABLES names no folder")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
