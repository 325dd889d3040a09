"""Measures runners side by side, taking turns. See docs/performance.md."""

import argparse
import shlex
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from relay import Relay
from runner import Runner, absolute, own_variables, started

from server import Server

LONGEST_SECONDS = 900
TURNS = 15
Commands = dict[str, list[str]]


def number(runner: Runner, command: str) -> int:
    reply = runner.ask(command)
    if not reply.startswith("ok "):
        raise RuntimeError(f"{command}: {reply}")
    return int(reply.split()[1])


def crowded(stack: ExitStack, commands: Commands, variables: dict[str, str], agents: int) -> dict[str, Runner]:
    runners = {name: stack.enter_context(started(it, variables, LONGEST_SECONDS)) for name, it in commands.items()}
    for name, runner in runners.items():
        runner.ask(f"open {name} fresh plan=survival")
        runner.ask("spawn survival " + " ".join(map(str, range(agents))))
    return runners


def race(turns: dict[str, tuple[Runner, str]]) -> None:
    """Each ratio is to the first contestant's time in the same round. The first round is only to warm up."""
    rounds = [[number(runner, command) for runner, command in turns.values()] for _ in range(TURNS + 1)][1:]
    for place, name in enumerate(turns):
        low, middle, high = statistics.quantiles(times[place] / times[0] for times in rounds)
        time = statistics.median(times[place] for times in rounds)
        print(f"  {name:12} {time:6.0f} µs, {middle:.2f} times the first (quartiles {low:.2f} to {high:.2f})")


def in_process(commands: Commands) -> None:
    agents, ticks = 100_000, 200
    print(f"A tick of {agents} agents, in-process")
    with ExitStack() as stack:
        runners = crowded(stack, commands, own_variables(), agents)
        engine = {"engine": (next(iter(runners.values())), f"bench-engine {agents} {ticks}")}
        race(engine | {name: (runner, f"bench {ticks}") for name, runner in runners.items()})


def remote(commands: Commands, server: Server) -> None:
    agents = 10_000
    print(f"A round trip for {agents} agents")
    with ExitStack() as stack:
        runners = crowded(stack, commands, server.variables, agents)
        race({name: (runner, "bench 1000") for name, runner in runners.items()})


def links(commands: Commands, server: Server) -> None:
    steps = 300
    print(f"Of {steps} steps at 60 Hz, those that were ticks, with 16 frames in flight (and with 1)")
    for milliseconds in (0, 50, 120):
        with ExitStack() as stack:
            relay = Relay(server.port, milliseconds / 1000)
            stack.callback(relay.stop)
            runners = crowded(stack, commands, server.variables | {"ERGO_SERVER": f"127.0.0.1:{relay.port}"}, 1000)
            for name, runner in runners.items():
                counts = []
                for in_flight, burst in [(16, 1), (16, 4), (1, 1), (1, 4)]:
                    runner.ask("tick")
                    runner.ask(f"open {name} flight={in_flight}")
                    counts.append(number(runner, f"pace {steps} {burst}"))
                evenly, in_bursts = f"{counts[0]} ({counts[2]})", f"{counts[1]} ({counts[3]})"
                print(f"  {name:12} over {milliseconds:3} ms: {evenly} evenly, {in_bursts} four at a time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ergo", type=Path, required=True, help="the server's binary")
    parser.add_argument("--only", choices=["in-process", "remote", "links"])
    parser.add_argument("runners", nargs="+", metavar="NAME=COMMAND", help="in-process, the first must be Rust's")
    arguments = parser.parse_args()
    commands = {name: absolute(shlex.split(it)) for name, it in (given.split("=", 1) for given in arguments.runners)}
    if arguments.only in (None, "in-process"):
        in_process(commands)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        server = Server(arguments.ergo.resolve(), Path(folder), ["checkpoint_interval=1s"], secure=False)
        stack.callback(server.stop)
        if arguments.only in (None, "remote"):
            remote(commands, server)
        if arguments.only in (None, "links"):
            links(commands, server)


if __name__ == "__main__":
    main()
