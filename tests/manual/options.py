"""Holds the reference of the commands against their --help."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from pages import Page

OPTION = r"--[a-z][a-z0-9-]*"


def documented_options(reference: Page) -> dict[str, set[str]]:
    """A table of options is for the commands in its column "For", or else for the one that names its section."""
    options: dict[str, set[str]] = defaultdict(set)
    section = ""
    header: list[str] = []
    for line in reference.prose.splitlines():
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] if line.startswith("|") else []
        if line.startswith("## "):
            section = line[3:]
        if not cells or not header:
            header = cells
        elif header[0] == "Option":
            commands = re.findall(r"`(\w+)", cells[header.index("For")]) if "For" in header else [section]
            for command in commands:
                options[command] |= set(re.findall(OPTION, cells[0]))
    return options


def option_faults(reference: Page, weft: Path) -> list[str]:
    def help_of(*command: str) -> str:
        return subprocess.check_output([weft, *command, "--help"], text=True)

    documented = documented_options(reference)
    commands = re.findall(r"(?m)^  (\w+)", help_of().split("Commands:\n")[1].split("\n\n")[0])
    faults = [f"there is no command {name}" for name in documented.keys() - set(commands)]
    for command in commands:
        listing, _, examples = help_of(command).partition("Examples:")
        taken = set(re.findall(f"(?m)^  ({OPTION})", listing))
        faults += [f"{command} takes {name}, which no table lists" for name in sorted(taken - documented[command])]
        faults += [f"{command} does not take {name}" for name in sorted(documented[command] - taken)]
        unknown = set(re.findall(OPTION, examples)) - taken
        if f"weft {command}" not in examples or unknown:
            faults.append(f"`weft {command} --help` needs examples, of options that it takes")
    return [f"{reference.path}: {fault}" for fault in faults]
