"""One client's runner, as a process that answers commands."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Runner:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, command: str) -> str:
        if not (self.process.stdin and self.process.stdout):
            raise RuntimeError("the runner has no pipes")
        with suppress(BrokenPipeError):
            print(command, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().rstrip("\n") or f"(the runner has ended with {self.process.wait()})"


def absolute(command: list[str]) -> list[str]:
    """A runner works in this folder, where the traces' plans are."""
    return [os.path.abspath(word) if os.path.isfile(word) else word for word in command]


def own_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("ERGO_")}


@contextmanager
def started(command: list[str], variables: dict[str, str], seconds: float) -> Iterator[Runner]:
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables, cwd=HERE)
    watchdog = threading.Timer(seconds, process.kill)
    watchdog.start()
    try:
        yield Runner(process)
        process.communicate()
        if process.returncode != 0:
            raise AssertionError(f"the runner exited with {process.returncode}")
    finally:
        watchdog.cancel()
        process.kill()
