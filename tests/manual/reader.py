"""Follows a page's blocks from the top, as someone would who has installed Weft."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path

from pages import Block, Fault, Page
from snippets import joined_source

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 600
# The environments of bench/install-peers, by the marks that ask for them.
PEERS = {"it needs PyTorch": "torch", "it needs ONNX Runtime": "onnx"}
COMPILERS = {
    "c": "cc -std=c99 {source} -I{prefix}/include -L{prefix}/lib -lweft_c",
    "cpp": "c++ -std=c++20 {source} $(pkg-config --cflags --libs weft)",
}


def pattern_of(expected: str) -> str:
    """Numbers differ between machines, and an ellipsis stands for anything."""
    pieces = [
        r"[-+\d.e]+".join(map(re.escape, re.split(r"\d+(?:\.\d+)?", piece)))
        for piece in re.split(r"\s*…\s*", expected.strip())
    ]
    return "(?s:.*)".join(pieces)


class Reader:
    def __init__(self, build: Path, scratch: Path, peers: Path | None) -> None:
        """With `peers`, it runs Python in their environments, and leaves out C and C++."""
        self.build, self.scratch, self.peers = build, scratch, peers
        self.prefix = scratch / "installed"
        self.snippets: dict[str, list[Block]] = {}
        self.environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")} | {
            "PATH": f"{self.prefix}/bin{os.pathsep}{os.environ['PATH']}",
            "CMAKE_PREFIX_PATH": str(self.prefix),
            "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
            "LD_LIBRARY_PATH": f"{self.prefix}/lib",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }
        self.run(["cmake", "--install", build, "--prefix", self.prefix], scratch)

    def run(self, command: Sequence[str | Path], folder: Path, status: int | None = 0) -> str:
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        if status is not None and done.returncode != status:
            raise Fault(f"the exit status is {done.returncode}, after\n{done.stdout[-3000:]}")
        return done.stdout

    def shell(self, script: str, folder: Path, status: int | None = 0) -> str:
        return self.run(["bash", "-eu", "-c", script], folder, status)

    def compile_snippets(self, pages: list[Page]) -> None:
        blocks = [block for page in pages for block in page.blocks if not block.marks.keys() & {"not run", "file"}]
        for language, command in COMPILERS.items():
            self.snippets[language] = [block for block in blocks if block.language == language]
            if self.snippets[language] and not self.peers:
                source = self.scratch / f"snippets.{language}"
                source.write_text(joined_source(language, self.snippets[language]), encoding="utf-8")
                line = command.format(source=source.name, prefix=shlex.quote(str(self.prefix)))
                self.shell(f"{line} -o snippets-{language}", self.scratch)

    def follow(self, page: Page) -> None:
        """In a folder with nothing but the examples. Stops at the first fault, since later blocks build on it."""
        folder = self.scratch / page.path.stem
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build/bin").mkdir(parents=True)
        for program in (self.build / "bin").iterdir():
            (folder / "build/bin" / program.name).symlink_to(program)
        for position, block in enumerate(page.blocks):
            try:
                if "file" in block.marks:
                    self.save(block, page.blocks[position + 1 :], folder)
                elif "not run" not in block.marks:
                    self.perform(block, folder)
            except (Fault, SyntaxError, subprocess.TimeoutExpired) as fault:
                raise Fault(f"{block}: {fault}") from fault

    def save(self, block: Block, later: list[Block], folder: Path) -> None:
        name = block.marks["file"]
        (folder / name).write_text(block.text, encoding="utf-8")
        uses = "\n".join(other.text for other in later if "not run" not in other.marks)
        if name.endswith(".weft"):
            self.run(["weft", "inspect", name], folder)
        elif ("cmake " if name == "CMakeLists.txt" else name) not in uses:
            raise Fault(f"no later block uses {name}")

    def perform(self, block: Block, folder: Path) -> None:
        given = block.marks.get("given", "")
        match block.language:
            case "sh" if "serves" in block.marks:
                self.shell(given, folder)
                for line in block.text.splitlines():
                    self.serve(line, folder)
            case "sh":
                self.shell(f"{given}\n{block.text}", folder)
            case "console":
                self.shell(given, folder)
                self.converse(block.text, folder)
            case "c" | "cpp":
                if not self.peers:
                    number = self.snippets[block.language].index(block)
                    self.run([self.scratch / f"snippets-{block.language}", str(number)], folder)
            case "python" if block.marks.get("crosscheck") in PEERS:
                script = f"{given}\n{block.text}"
                compile(script, block.page, "exec")
                if self.peers:
                    peer = PEERS[block.marks["crosscheck"]]
                    self.run([self.peers / peer / "bin/python", "-c", script], folder)
            case "text":
                pass
            case _:
                raise Fault(f'nothing runs a block of "{block.language}": give it one of the marks in CONTRIBUTING.md')

    def converse(self, session: str, folder: Path) -> None:
        for exchange in re.split(r"(?m)^\$ ", session)[1:]:
            command, _, expected = exchange.partition("\n")
            output = self.shell(command, folder, status=None if "weft: " in expected else 0)
            if not re.fullmatch(pattern_of(expected), output.strip()):
                raise Fault(f"`{command}` prints\n{output}")

    def serve(self, line: str, folder: Path) -> None:
        command = shlex.split(line, comments=True)
        with subprocess.Popen(
            command, cwd=folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as server:
            watchdog = threading.Timer(PATIENCE_SECONDS, server.kill)
            watchdog.start()
            has_started = any(line.startswith("http://") for line in server.stdout or ())
            server.send_signal(signal.SIGTERM)
            server.communicate()
            watchdog.cancel()
        if not has_started:
            raise Fault(f"`{line}` prints no address")
