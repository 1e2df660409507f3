"""The studio that weft.exe serves."""

import json
import shlex
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

from unzipped import ODD, ROOT, InFolder, on_windows, product

# The studio is on this machine, whatever proxy is set.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Studio(InFolder):
    def start(self, *words: str) -> str:
        server = subprocess.Popen(
            [*self.weft_exe, *words], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert server.stdout
        self.addCleanup(server.stdout.close)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        self.address = server.stdout.readline().strip()
        return self.address

    def ask(self, route: str, body: bytes | None = None, **query: str) -> tuple[int, bytes]:
        site, token = self.address.split("/?token=")
        address = f"{site}/api/{route}?{urllib.parse.urlencode({'token': token} | query)}"
        try:
            with DIRECT.open(urllib.request.Request(address, body, {"Content-Type": "application/json"})) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read()

    def post(self, route: str, **fields: str) -> Any:
        status, answer = self.ask(route, json.dumps(fields).encode())
        self.assertEqual(status, 200, answer)
        return json.loads(answer)

    def test_no_arguments_open_it_in_the_browser(self) -> None:
        note = self.folder / "address.txt"
        browser = rf'C:\windows\system32\cmd.exe /c echo "%1" > "{on_windows(note)}"'
        self.run_to_end("wine", "reg", "delete", r"HKCR\http\shell\open", "/f")
        self.run_to_end("wine", "reg", "add", r"HKCR\http\shell\open\command", "/ve", "/d", browser, "/f")
        address = self.start()
        deadline = time.monotonic() + 30
        while not (note.exists() and note.read_text()) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertIn(address, note.read_text())
        self.assertEqual(self.ask("session")[0], 200)

    def test_each_has_a_port_and_a_token_of_its_own(self) -> None:
        first, second = (urllib.parse.urlsplit(self.start("studio", "--no-browser")) for _ in range(2))
        self.assertNotEqual(first.port, second.port)
        self.assertNotEqual(first.query, second.query)
        self.assertEqual(self.ask("session", token=first.query.removeprefix("token="))[0], 401)

    def test_files_keep_their_names_and_bytes(self) -> None:
        self.start("studio", "--port", "0", "--no-browser")
        (self.folder / ODD).mkdir()
        every_byte = bytes(range(256))
        for name in ("Данные.bin", "ДАННЫЕ.bin"):
            self.assertEqual(self.ask("files/upload", every_byte, folder=ODD, name=name)[0], 200)
        listed = self.post("files/list", folder=ODD)["entries"]
        self.assertCountEqual([file["path"] for file in listed], [f"{ODD}/Данные.bin", f"{ODD}/ДАННЫЕ-2.bin"])
        self.assertAlmostEqual(listed[0]["modified"] / 1000, time.time(), delta=60)
        for path in (f"{ODD}\\Данные.bin", on_windows(self.folder / ODD / "Данные.bin").lower()):
            self.assertEqual(self.ask("files/download", path=path), (200, every_byte))

    def test_it_keeps_to_its_folder(self) -> None:
        outer, self.folder = self.folder, self.folder / "inner"
        (self.folder / ".hidden").mkdir(parents=True)
        on_other_drive = outer.parent / "wine/drive_c/outside.txt"
        for file in (outer / "outside.txt", on_other_drive, self.folder / ".hidden/a.txt", self.folder / "a.txt"):
            file.write_text("text")
        self.start("studio", "--port", "0", "--no-browser")
        outside = on_windows(outer / "outside.txt")
        leaving = ["..\\outside.txt", "no\\..\\..\\outside.txt", outside, outside[2:], "Z:..\\outside.txt"]
        leaving += ["C:\\outside.txt", "C:outside.txt", f"\\\\?\\{outside}", f"//./{outside}", ".HIDDEN\\a.txt"]
        odd_names = ["NUL", "con.txt", "Com1 .csv", "a.txt:stream", "a.txt.", "a.txt ", "*.txt"]
        for path in leaving + odd_names:
            with self.subTest(path):
                self.assertEqual(self.ask("files/download", path=path)[0], 403)
                self.assertIn(self.ask("files/upload", b"new", folder="", name=path)[0], (400, 403))
        self.assertEqual(self.ask("files/download", path="A.TXT"), (200, b"text"))

    def test_chromium_passes_the_browser_tests(self) -> None:
        program = self.folder / "weft"
        program.write_text(f'#!/bin/sh\nexec wine {shlex.quote(str(product() / "weft.exe"))} "$@"\n')
        program.chmod(0o700)
        self.output_of("npm", "--prefix", ROOT / "apps/studio/web", "test", "--silent", WEFT=str(program))
