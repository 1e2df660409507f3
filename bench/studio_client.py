"""Starts `weft studio` in an empty folder, and calls it as its page does."""

import http.client
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


class Studio:
    def __init__(self, address: str, folder: str, process: int) -> None:
        self.address = urlsplit(address.strip())
        self.folder = folder
        self.process = process

    def send(self, route: str, **fields: object) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(self.address.netloc)
        connection.request("POST", f"/api/{route}?{self.address.query}", json.dumps(fields))
        return connection

    def call(self, route: str, **fields: object) -> Any:
        connection = self.send(route, **fields)
        answer = json.load(connection.getresponse())
        connection.close()
        if answer.get("error"):
            raise SystemExit(f"{route}: {answer['error']}")
        return answer


@contextmanager
def new_studio(weft: Path, threads: str) -> Iterator[Studio]:
    command = [str(weft.resolve()), "studio", "--port", "0", "--no-browser", "--threads", threads]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
    ):
        try:
            assert server.stdout is not None
            yield Studio(server.stdout.readline(), folder, server.pid)
        finally:
            server.terminate()
