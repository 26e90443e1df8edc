#!/usr/bin/env python3
"""Prints how long the editor keeps a user waiting, and its memory, for docs/editor.md. It runs on Linux.

    editor.py target/release/separate RECORDING...

Each wait ends when the sound has arrived, as the page would fetch it. It is given by the clock, and in brackets as the
server's processor time.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

CORRECTIONS = 30


class Editor:
    def __init__(self, server: "subprocess.Popen[str]") -> None:
        assert server.stdout
        self.process, self.address = Path(f"/proc/{server.pid}"), server.stdout.readline().strip()
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(self, route: str, value: object = None) -> bytes:
        body = None if value is None else json.dumps(value).encode()
        with self.opener.open(
            urllib.request.Request(self.address + route, body, {"content-type": "application/json"})
        ) as reply:
            return bytes(reply.read())

    def status(self) -> Any:
        return json.loads(self.fetch("status"))

    def act(self, action: object, seconds: float = 0) -> None:
        """Makes a change, or with `None` waits for the one under way, and fetches the sound at a time."""
        if action:
            status = self.status()
            self.fetch(f"session/{status['session']}/project", {"revision": status["revision"], "action": action})
        while (status := self.status())["tasks"]:
            time.sleep(0.05)
        assert not any(outcome["error"] for outcome in status["outcomes"]), status
        self.fetch(f"session/{status['session']}/sound?revision={status['revision']}&clip={int(seconds // 4)}")

    def processor_seconds(self) -> float:
        fields = (self.process / "stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def timed(self, work: Callable[..., None], *arguments: object) -> tuple[float, float]:
        began, used = time.monotonic(), self.processor_seconds()
        work(*arguments)
        return time.monotonic() - began, self.processor_seconds() - used

    def peak_mebibytes(self) -> int:
        return int(re.findall(r"VmHWM:\s+(\d+)", (self.process / "status").read_text())[0]) // 1024


def measure(binary: Path, recording: Path, folder: str) -> list[str]:
    began, command = time.monotonic(), [str(binary), "edit", "--no-open", "-o", folder, str(recording)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            editor = Editor(server)
            editor.act(None)
            first = (time.monotonic() - began, editor.processor_seconds())
            work, waits = json.loads(editor.fetch(f"session/{editor.status()['session']}/project")), []
            seconds, everyone = work["recording"]["seconds"], list(range(len(work["speakers"])))
            places = random.Random(0)
            for _ in range(CORRECTIONS):
                # An overlap costs the most.
                start = places.uniform(0, seconds - 1)
                edit = {"edit": "give", "span": [start, start + 1], "speakers": everyone}
                waits.append(editor.timed(editor.act, {"edit": edit}, start))
            correction = tuple(statistics.median(wait[kind] for wait in waits) for kind in (0, 1))
            export = editor.timed(editor.act, {"start": {"task": "export", "flac": False}})
            times = [f"{clock:.2f} s ({used:.2f})" for clock, used in (first, correction, max(waits), export)]
            size = next(Path(folder).glob("*/edit/work.json")).stat().st_size
            return [
                recording.name,
                f"{seconds:.0f} s",
                *times,
                f"{editor.peak_mebibytes()} MiB",
                f"{size / 1000:.0f} kB",
            ]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+")
    arguments = parser.parse_args()
    print("| Recording | Length | First result | A correction | The slowest | Export | Peak memory | Project |")
    print("|---" * 8 + "|")
    for recording in arguments.recordings:
        with tempfile.TemporaryDirectory() as folder:
            print("|", " | ".join(measure(arguments.binary, recording, folder)), "|", flush=True)


if __name__ == "__main__":
    main()
