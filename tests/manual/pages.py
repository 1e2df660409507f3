"""Reads a Markdown page as its prose and its fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

MARKS = ("not run", "crosscheck", "file", "given", "serves")
FENCE = re.compile(r"^((?: *<!--.*-->\n)*)( *)(```+|~~~+)(.*)\n((?:.*\n)*?) *\3$", re.MULTILINE)


class Fault(Exception):
    """Something that the manual gets wrong."""


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    # From the comments right above it, such as <!-- not run: it needs a GPU -->.
    marks: dict[str, str]

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Page:
    path: Path
    # With blank lines in place of the blocks.
    prose: str
    blocks: list[Block]


def marks_in(comments: str, place: str) -> dict[str, str]:
    marks: dict[str, str] = {}
    for comment in re.findall(r"<!--(.*)-->", comments):
        name, _, value = (part.strip() for part in comment.partition(":"))
        if name not in MARKS:
            raise Fault(f'{place}: unknown mark "{name}": choose from {", ".join(MARKS)}')
        if not value and name != "serves":
            raise Fault(f'{place}: the mark "{name}" needs a colon and its text')
        marks[name] = f"{marks[name]}\n{value}" if name in marks else value
    return marks


def read_page(path: Path) -> Page:
    text = path.read_text(encoding="utf-8")
    blocks = []
    for found in FENCE.finditer(text):
        line = text.count("\n", 0, found.start(5)) + 1
        code = re.sub(f"(?m)^{found[2]}", "", found[5])
        blocks.append(Block(path, line, found[4].strip(), code, marks_in(found[1], f"{path}:{line}")))
    prose = FENCE.sub(lambda found: "\n" * found[0].count("\n"), text)
    if re.search(r"(?m)^ *(```|~~~)", prose):
        raise Fault(f"{path}: a fenced block has no end")
    return Page(path, prose, blocks)
