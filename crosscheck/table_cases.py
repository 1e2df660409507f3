"""Public tables to train on, and copies of them with missing cells and unseen categories, to check exports with."""

import csv
from pathlib import Path

SHARED = next(
    (folder / "shared/data" for folder in Path(__file__).resolve().parents if (folder / "shared/data").exists()),
    Path("shared/data"),
)
# A table, and the options of `weft train`.
TABLE_CASES = {
    "penguins' species": ("penguins.csv", ["--target", "species"]),
    "penguins' mass in float64": ("penguins.csv", ["--target", "body_mass_g", "--dtype", "float64"]),
    "penguins' sex, by one logit": ("penguins.csv", ["--target", "sex", "--layers", "dense:1", "--dtype", "float64"]),
    "weather by its date": ("seattle-weather.csv", ["--target", "weather", "--features", "date,temp_max,wind"]),
    "a series in float64": ("seattle-weather.csv", ["--target", "temp_max", "--window", "7", "--dtype", "float64"]),
    "a series": ("seattle-weather.csv", ["--target", "temp_max", "--window", "7"]),
}
# By row and column.
CHANGES = {
    "penguins.csv": {
        (0, "island"): "Atlantis",
        (1, "island"): "",
        (2, "bill_length_mm"): "",
        (5, "island"): "DREAM",
        (6, "island"): "Ｂｉｓｃｏｅ",
        (7, "island"): "dream. ",
    },
    "seattle-weather.csv": {
        (-1, "temp_max"): "",
        (-2, "wind"): "",
        (-3, "wind"): "",
        (-4, "weather"): "",
        (9, "weather"): "hail",
        (20, "wind"): "",
        (21, "wind"): "",
        (30, "temp_max"): "",
    },
}


def messy_copy(table: str, folder: Path) -> Path:
    with (SHARED / table).open() as file:
        records = list(csv.DictReader(file))
    for (row, column), cell in CHANGES[table].items():
        records[row][column] = cell
    with (folder / table).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return folder / table
