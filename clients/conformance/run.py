"""Runs the shared traces through one client's runner. See README.md."""

import argparse
import hashlib
import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import random_trace
from relay import Relay
from runner import HERE, absolute, own_variables, started

from server import Server

SECONDS_A_TRACE = 120
RUNS_AT_ONCE = 3
KILLS_A_TRACE = 5
# Each with its frames in flight.
MODES = [("plain", 1), ("kills", 1), ("kills", 16), ("tls", 16), ("in-process", 1), ("in-process", 16)]


def kill_points(lines: list[str]) -> set[int]:
    """Before ticks only: other calls may fail while the server is away."""
    ticks = [number for number, line in enumerate(lines) if line in ("> tick", "> send")]
    return set(random.Random(len(lines)).sample(ticks, min(KILLS_A_TRACE, len(ticks))))


def disturb(words: list[str], server: Server, relay: Relay | None) -> None:
    def ergo(*arguments: str) -> bytes:
        return subprocess.check_output([server.ergo, *arguments], env=server.variables, cwd=HERE)

    match words:
        case ["stop"]:
            server.stop()
        case ["start"]:
            server.start()
        case ["mute"] if relay:
            relay.mute()
        case ["cut"] if relay:
            relay.cut()
        case ["ergo", *arguments]:
            ergo(*arguments)
        case ["durable", tick]:
            due = time.monotonic() + SECONDS_A_TRACE
            while all(str(it["durable_tick"]) != tick for it in json.loads(ergo("worlds", "list", "--json"))):
                if time.monotonic() > due:
                    raise AssertionError(f"no world was stored at tick {tick}")


def play(lines: list[str], mode: str, in_flight: int, ergo: Path, command: list[str]) -> list[str]:
    settings = [line.removeprefix("! set ") for line in lines if line.startswith("! set ")]
    kills = kill_points(lines) if mode == "kills" else set()
    replies = []
    with ExitStack() as stack:
        server, relay = None, None
        variables = own_variables() | {"ERGO_IN_FLIGHT": str(in_flight)}
        if mode == "in-process":
            variables |= {f"ERGO_{key.upper()}": value for key, value in (it.split("=") for it in settings)}
        else:
            server = Server(ergo, Path(stack.enter_context(tempfile.TemporaryDirectory())), settings, mode == "tls")
            stack.callback(server.stop)
            variables |= server.variables
            if "! mute" in lines:
                relay = Relay(server.port)
                stack.callback(relay.stop)
                variables["ERGO_SERVER"] = variables["ERGO_SERVER"].replace(f":{server.port}", f":{relay.port}")
        runner = stack.enter_context(started(command, variables, SECONDS_A_TRACE))
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
            if server and number in kills:
                server.stop()
                server.start()
            if server and line.startswith("! "):
                disturb(line.split()[1:], server, relay)
            if line.startswith("> "):
                reply = runner.ask(line[2:])
                replies.append(reply)
                expected = following[2:] if following.startswith("< ") else None
                if reply != expected if expected else reply.split()[0] != "ok":
                    raise AssertionError(
                        f"line {number + 1}: {line[:200]}\n  expected: {expected or 'ok'}\n  got: {reply}"
                    )
    return replies


def check_random(name: str, replies: str, transcripts: Path | None) -> None:
    if transcripts:
        (transcripts / f"{name}.txt").write_text(replies)
    checksum = hashlib.sha256(replies.encode()).hexdigest()
    if f"{checksum}  {name}.txt" not in (HERE / "traces/random.sha256").read_text().splitlines():
        raise AssertionError(f"the checksum is {checksum}; compare --transcripts with another client's")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ergo", type=Path, required=True, help="the server's binary")
    parser.add_argument("--only", default="", help="run only those whose line of output has this in it")
    parser.add_argument("--transcripts", type=Path, help="write the random traces' replies in this folder")
    parser.add_argument("runner", nargs="+", help="the runner's command")
    arguments = parser.parse_args()

    traces = {path.stem: path.read_text().splitlines() for path in sorted((HERE / "traces").glob("*.trace"))}
    drawn = {"random": random_trace.lines(seed=7), "random-ahead": random_trace.lines_ahead(seed=8)}
    drawn["random-saved"] = random_trace.lines_saved(seed=9)
    drawn["random-moving"] = random_trace.lines_moving(seed=10)

    def passes(name: str, lines: list[str], mode: str, in_flight: int) -> bool:
        try:
            replies = play(lines, mode, in_flight, arguments.ergo.resolve(), absolute(arguments.runner))
            if name in drawn:
                check_random(name, "\n".join(replies), arguments.transcripts)
        except AssertionError as failure:
            print(f"FAIL  {name} ({mode}, {in_flight}): {failure}")
            return False
        return True

    # Each run has a server of its own, and spends much of its time waiting for it.
    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        runs = [
            pool.submit(passes, name, lines, mode, in_flight)
            for name, lines in (traces | drawn).items()
            for mode, in_flight in MODES
            if {"kills": "! no-kills", "in-process": "! remote"}.get(mode) not in lines
            and arguments.only in f"{name} ({mode}, {in_flight})"
        ]
    passed = sum(run.result() for run in runs)
    failed = len(runs) - passed
    print(f"traces: {passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
