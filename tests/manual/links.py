"""Checks that a page's links lead to files and headings that exist."""

import re
from collections import Counter
from pathlib import Path

from pages import Page, read_page


def anchors_of(path: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", read_page(path).prose)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def link_faults(page: Page) -> list[str]:
    faults = []
    for number, line in enumerate(page.prose.splitlines(), 1):
        for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", line)):
            if re.match(r"\w+://", target):
                continue
            name, _, anchor = target.partition("#")
            path = page.path.parent / name if name else page.path
            if not path.exists():
                faults.append(f"{page.path}:{number}: there is no {name}")
            elif anchor and anchor not in anchors_of(path):
                faults.append(f"{page.path}:{number}: {path.name} has no heading #{anchor}")
    return faults
