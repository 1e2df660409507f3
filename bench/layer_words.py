"""Reads Weft's `--layers` for the peers."""

from typing import NamedTuple


class Word(NamedTuple):
    kind: str
    sizes: list[int]
    options: dict[str, int]


def read_words(layers: str) -> list[Word]:
    """`poolsteps` always means its last step. `residual:KERNEL` is ResNet's basic block."""
    words = []
    for word in layers.split():
        kind, *rest = word.split(":")
        options = {key: int(value) for key, _, value in (part.partition("=") for part in rest) if value}
        words.append(Word(kind, [int(part) for part in rest if part.isdigit()], options))
    return words
