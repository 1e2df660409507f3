"""Draws speed ratios as SVG: a dot for each case and a bar to each line's geometric mean, on a logarithmic axis."""

import html
import math
from typing import NamedTuple

from measure import geometric_mean

WIDTH, LEFT, RIGHT, TOP, PITCH = 900, 350, 70, 52, 26
LEAST, MOST = 0.25, 32


class Line(NamedTuple):
    title: str
    ratios: list[float]


def place(ratio: float) -> float:
    share = math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return round(LEFT + share * (WIDTH - LEFT - RIGHT), 1)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'


def draw_line(line: Line, y: int) -> list[str]:
    mean = geometric_mean(line.ratios)
    start, end = sorted([place(1), place(mean)])
    colour = "#9ec5f0" if mean >= 1 else "#f0b49e"
    return [
        text(LEFT - 12, y + 4, line.title, "end"),
        f'<rect x="{start}" y="{y - 8}" width="{end - start:.1f}" height="16" fill="{colour}"/>',
        *(f'<circle cx="{x}" cy="{y}" r="3" fill="#14365c" opacity=".6"/>' for x in sorted({*map(place, line.ratios)})),
        text(WIDTH - 12, y + 4, f"{mean:.2f}x", "end"),
    ]


def draw_chart(lines: list[Line]) -> str:
    height = TOP + PITCH * len(lines) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">',
        "<style>text { font: 13px sans-serif }</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 18, "Weft over the fastest peer: each case (dots) and their geometric mean (bars)", "middle"),
    ]
    for power in range(round(math.log2(LEAST)), round(math.log2(MOST)) + 1):
        x, colour = place(2**power), "#333" if power == 0 else "#ddd"
        parts += [
            f'<path d="M{x} {TOP - 4}V{height - 6}" stroke="{colour}"/>',
            text(x, TOP - 10, f"{2**power:g}x", "middle"),
        ]
    for number, line in enumerate(lines):
        parts += draw_line(line, TOP + PITCH * number + PITCH // 2)
    return "\n".join([*parts, "</svg>", ""])
