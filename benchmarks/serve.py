"""How quickly `bluff-envs serve` answers moves, with many tables at once and one slow agent among them.

python benchmarks/serve.py --tables 50 --think 1

Each table is one person against three `champion`, at Coup or Coyote, and makes the requests that the page makes. A
move's time runs until the agents have replied and the person is to move again. The peer is a request for a small file
from the same server in the same run.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

SLOW = """
import time
class Waits:
    def choose(self, view):
        time.sleep(3)
        return view.legal_moves()[0]
class Computes:
    def choose(self, view):
        end = time.monotonic() + 3
        while time.monotonic() < end:
            pass
        return view.legal_moves()[0]
"""


class Connection:
    """HTTP kept this small, so that the measuring takes little of the machine."""

    def __init__(self, port: int, token: str = "") -> None:
        self.port, self.token, self.streams = port, token, None

    async def send(self, path: str, body: Any = None) -> bytes:
        if self.streams is None or self.streams[0].at_eof():
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        data = "" if body is None else json.dumps(body)
        head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\nContent-Type: application/json"
        line = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1"
        writer.write(f"{line}\r\n{head}\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode())
        headers = (await reader.readuntil(b"\r\n\r\n")).decode()
        answer = await reader.readexactly(int(re.findall(r"content-length: (\d+)", headers)[0]))
        if not headers.startswith("HTTP/1.1 20"):
            raise RuntimeError(f"{path}: {answer.decode()}")
        return answer

    async def ask(self, path: str, body: Any = None) -> Any:
        return json.loads(await self.send(path, body))


async def listen(link: Connection, table: str) -> None:
    """The page's standing request, which brings each change a second time."""
    known = ""
    while True:
        state = await link.ask(f"{table}/state?{known}")
        known = f"number={state['number']}&at={state['at']}" + ("" if state["more"] else f"&stamp={state['stamp']}")
        await asyncio.sleep(0.04)


async def play(port: int, game: str, rival: str, think: float, times: list[float], rng: random.Random) -> None:
    link = Connection(port)
    granted = await link.ask("/api/tables", {"game": game, "seats": ["human", *[rival] * 3]})
    table, link.token = f"/api/tables/{granted['id']}", granted["token"]
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(listen(Connection(port, link.token), table))
        state, start = await link.ask(f"{table}/state"), None
        while True:
            here = {"number": state["number"], "at": state["at"]}
            is_out = any(frame["board"]["seats"][0]["badge"] == "out" for frame in state["frames"])
            if start is not None and (state.get("moves") or state["over"] or is_out):
                times.append(time.perf_counter() - start)
                start = None
            if state["over"]:
                await link.ask(f"{table}/ending")
                await link.ask(f"{table}/rematch", here)
                state = await link.ask(f"{table}/state")
            elif state.get("moves"):
                await link.ask(f"{table}/bluffs")
                await asyncio.sleep(rng.uniform(0, 2 * think))
                group = state["moves"][0] if rng.random() < 0.8 else rng.choice(state["moves"])
                start = time.perf_counter()
                state = await link.ask(f"{table}/move", here | {"move": group["choices"][0][0]})
            else:
                stamp = "" if state["more"] else f"&stamp={state['stamp']}"
                state = await link.ask(f"{table}/state?number={here['number']}&at={here['at']}{stamp}")


async def fetch_a_file(port: int, times: list[float]) -> None:
    link = Connection(port)
    while True:
        start = time.perf_counter()
        await link.send("/client.js")
        times.append(time.perf_counter() - start)
        await asyncio.sleep(0.1)


async def measure(port: int, args: argparse.Namespace) -> None:
    moves: list[float] = []
    files: list[float] = []
    games = ["coup-v0", "coyote-v0"]
    work = [play(port, games[at % 2], "champion-v1", args.think, moves, random.Random(at)) for at in range(args.tables)]
    work += [fetch_a_file(port, files)]
    work += [play(port, games[0], f"slow.py:{args.slow.title()}", args.think, [], random.Random(0))]
    tasks = [asyncio.create_task(each) for each in work]
    for seconds in (args.warm_up, args.seconds):
        moves.clear()
        files.clear()
        for failed in (await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION))[0]:
            failed.result()
    (middle, late), peer = 1000 * np.percentile(moves, [50, 95]), 1000 * np.percentile(files, 95)
    print(f"{args.tables} tables, and one whose agent {args.slow}: {len(moves) / args.seconds:.0f} moves a second.")
    print(f"A move took {middle:.0f} ms at the median and {late:.0f} ms at the 95th percentile, ", end="")
    print(f"which is {late / peer:.1f} times a file's {peer:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument(
        "--slow", choices=["waits", "computes"], default="waits", help="for 3 s a move, at one more table"
    )
    parser.add_argument("--think", type=float, default=1.0, help="a person's mean seconds a move")
    parser.add_argument("--warm-up", type=float, default=10)
    parser.add_argument("--seconds", type=float, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "slow.py").write_text(SLOW, encoding="utf-8")
        command = [
            sys.executable,
            "-m",
            "bluff_envs",
            "serve",
            "slow.py:Waits",
            "slow.py:Computes",
            "--no-browser",
            "--port",
            "0",
        ]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                asyncio.run(measure(int(re.findall(r":(\d+)/", server.stdout.readline())[0]), args))  # type: ignore[union-attr]
            finally:
                server.kill()


if __name__ == "__main__":
    main()
