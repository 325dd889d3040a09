"""This client's end of the shared traces. See clients/conformance/README.md."""

import logging
import os
import sys
import time
from collections.abc import Iterable
from typing import Any

import ergo_client as ergo
import numpy as np
from ergo_client import NoticeKind

FAILURES = {
    ergo.MistakeError: "mistake",
    ergo.DeadlineError: "timeout",
    ergo.TakenOverError: "taken-over",
    ergo.EndedError: "ended",
    ergo.UnreachableError: "unreachable",
}
NOTICES = {
    NoticeKind.PROBLEM: "problem:{0.problem:d}:{0.agent}",
    NoticeKind.MORE_PROBLEMS: "more-problems:{0.count}",
    NoticeKind.PLAN_CHANGED: "plan:{0.plan}:{0.version}",
    NoticeKind.SENSE_REMOVED: "sense-removed:{0.sense}",
    NoticeKind.VALUE_REMOVED: "value-removed:{0.sense}:{0.value}",
    NoticeKind.DRIVE_REMOVED: "drive-removed:{0.drive}",
    NoticeKind.LOG_FULL: "log-full",
    NoticeKind.STEPS_LOST: "steps-lost:{0.count}:{0.steps}",
    NoticeKind.TICK_RATE_DIFFERS: "tick-rate:{0.tick_rate}:{0.asked_tick_rate}",
}


def joined(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


def failure(error: ergo.ErgoError) -> str:
    match error:
        case ergo.RefusedError():
            return f"refused {error.code.value[0]}"
        case ergo.RejectedError():
            return f"rejected {error.reason:d}"
        case ergo.WentBackError():
            return f"went-back {error.tick}"
    return FAILURES[type(error)]


def open_options(words: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {"plans": [], "max_in_flight": int(os.environ.get("ERGO_IN_FLIGHT", "1"))}
    for word in words:
        match word.split("="):
            case ["fresh" | "existing" | "ephemeral"]:
                options[word] = True
            case ["stay"]:
                options["follow_plans"] = False
            case ["restart"]:
                options["keep_running"] = False
            case ["seed", seed]:
                options["seed"] = int(seed)
            case ["rate", rate]:
                options["tick_rate"] = int(rate)
            case ["flight", frames]:
                options["max_in_flight"] = int(frames)
            case ["deadline", milliseconds]:
                options["deadline"] = int(milliseconds) / 1000
            case ["log", size]:
                options["log_bytes"] = int(size)
            case ["plan", plan]:
                options["plans"].append(plan)
            case _:
                sys.exit(f"the trace has an unknown option: {word}")
    return options


def sense_value(word: str) -> float | str:
    if word.startswith("#"):
        return int(word[1:])
    try:
        return word == "true" if word in ("true", "false") else float(word)
    except ValueError:
        return word


def call(name: str, arguments: dict[str, Any]) -> str:
    forms = {float: "{}={:.2f}", int: "{}=#{}", str: "{}='{}'"}
    passed = ",".join(forms[type(value)].format(key, value) for key, value in arguments.items())
    return f"{name}({passed})" if passed else name


def layers(why: ergo.Explanation) -> str:
    decisions = [f"{it.layer}:{it.status:d}:{call(it.action, it.arguments)}" for it in (why.decision, *why.layers)]
    ids = [f"{name}=#{held}" for name, held in why.ids.items()]
    marks = ["paused"] * why.paused + [f"@{why.label}"] * bool(why.label)
    return joined(marks + decisions + ids + [f"+{it.name}" for it in why.drives if it.has_ticket])


class Runner:
    def __init__(self, client: ergo.Client) -> None:
        self.client = client
        self.world: ergo.World | None = None
        self.name = ""
        self.saved = b""
        self.held: ergo.Decision | None = None
        self.exported: dict[int, bytes] = {}
        self.notices: list[ergo.Notice] = []

    def obey(self, words: list[str]) -> object:
        match words:
            case ["open", name, *options]:
                self.name, self.world = name, None
                self.world = self.client.open(name, on_notice=self.notices.append, **open_options(options))
                return self.world.latest_tick
            case ["put", path]:
                return self.client.put_plan_file(path).version
            case ["save"]:
                self.saved = self.client.save(self.name)
                return ""
            case ["world-save"] if self.world:
                self.saved = self.world.save()
                return ""
            case ["checksum"]:
                return self.saved[-4:].hex()
            case ["hold", agent, *layer] if self.world:
                self.held = self.world.decision(int(agent), *layer)
                return ""
            case ["exported"] if self.world:
                self.exported |= self.world.exported()
                return joined(self.world.exported())
            case ["import", agent, *cut] if self.world:
                return self.world.import_agent(self.exported.get(int(agent), b"")[: -1 if cut else None])
            case ["explain-layers", agent]:
                return layers(self.client.explain(self.name, int(agent)))
            case ["answer", kind] if self.world and self.held:
                self.world.signal(self.held, ergo.SignalKind[kind])
                return ""
            case ["load", name]:
                return self.client.load(name, self.saved, replace=True)
            case ["notices"]:
                said = joined(NOTICES[it.kind].format(it) for it in self.notices if it.kind in NOTICES)
                self.notices.clear()
                return said
            case ["explain", agent]:
                why = self.client.explain(self.name, int(agent))
                drives = [f"{it.name}:{it.verdict:d}:{it.activation:.3f}" for it in why.drives]
                senses = [f"{name}={value:.2f}" for name, value in why.senses.items()]
                return joined([why.tick, why.plan, why.plan_version, *drives, *senses])
        if self.world is None:
            sys.exit(f"the trace has no open world for: {words}")
        return play(self.world, words)


def play(world: ergo.World, words: list[str]) -> object:
    match words:
        case ["spawn", plan, *agents]:
            world.spawn(plan, map(int, agents))
        case ["despawn", agent]:
            world.despawn(int(agent))
        case ["set", agent, sense, value]:
            world.set(int(agent), sense, sense_value(value))
        case ["event", agent, event, *fields]:
            pairs = (field.split("=") for field in fields)
            world.event(int(agent), event, **{name: sense_value(value) for name, value in pairs})
        case ["world", sense, value]:
            world.set_world(sense, float(sense_value(value)))
        case ["ids", plan, sense, *ids]:
            world.set_array(plan, sense, [int(one) for one in ids])
        case ["pause" | "resume" | "export" as command, *agents]:
            getattr(world, command)(map(int, agents))
        case ["label", text, agent]:
            world.set_label(int(agent), text)
        case ["replan", plan, *agents]:
            world.replan(plan, map(int, agents))
        case ["unhandled", plan, *handled]:
            return joined(world.unhandled(plan, handled))
        case ["emitted"]:
            return joined(f"{it.agent}:{call(it.name, it.arguments)}" for it in world.emitted())
        case ["floats", plan, sense, *values]:
            world.set_array(plan, sense, np.array([float(value) for value in values]))
        case ["bools", plan, sense, *values]:
            world.set_array(plan, sense, np.array([value == "1" for value in values]))
        case ["names", plan, sense, *names]:
            world.set_array(plan, sense, names)
        case ["all", plan, sense, value]:
            world.set_array(plan, sense, sense_value(value))
        case ["signal", agent, kind, *drive]:
            world.signal(int(agent), ergo.SignalKind[kind], *drive)
        case ["use", plan, version]:
            world.use_plan(plan, int(version))
        case ["close"]:
            world.close()
        case ["agents", plan]:
            return joined(world.agents(plan))
        case ["tick"]:
            world.tick()
            return world.latest_tick
        case ["send"]:
            return str(world.send()).lower()
        case ["poll"]:
            return str(world.poll()).lower()
        case ["wait"]:
            while not world.poll():
                time.sleep(0.001)
            return world.latest_tick
        case ["decisions", *layer]:
            by_id = sorted(world.decisions(*layer), key=lambda decision: decision.agent)
            return joined(
                f"{it.agent}:{it.status:d}:{it.drive}:{call(it.action, it.arguments)}:{it.started:d}" for it in by_id
            )
        case ["started", *layer]:
            return joined(f"{it.agent}:{call(it.action, it.arguments)}" for it in world.started(*layer))
        case ["stopped", *layer]:
            return joined(
                f"{agent}:{action}" for agent, action in sorted((it.agent, it.action) for it in world.stopped(*layer))
            )
        case ["flying"]:
            return world.in_flight
        case ["pace", steps, burst]:
            return pace(world, int(steps), int(burst))
        case ["bench", ticks]:
            return bench(world, int(ticks))
        case _:
            sys.exit(f"the trace has an unknown command: {words}")
    return ""


def bench(world: ergo.World, ticks: int) -> str:
    agents = len(world.agents("survival"))
    levels = (150 + np.arange(agents) % 200).astype(np.float32)
    began, started = time.perf_counter(), 0
    for tick in range(ticks):
        levels[tick % agents] = 500 - levels[tick % agents]
        for sense in ("water", "food", "social"):
            world.set_array("survival", sense, levels)
        world.tick()
        started += len(world.started())
    return f"{(time.perf_counter() - began) / ticks * 1e6:.0f} {started}"


def pace(world: ergo.World, steps: int, burst: int) -> int:
    began, sent = time.monotonic(), 0
    for step in range(steps):
        time.sleep(max(began + (step - step % burst) / 60 - time.monotonic(), 0))
        while world.poll():
            pass
        sent += world.send()
    return sent


def connect() -> ergo.Client:
    given = os.environ
    if "ERGO_SERVER" not in given:
        return ergo.embedded(max_agents=int(given["ERGO_MAX_AGENTS"]) if "ERGO_MAX_AGENTS" in given else None)
    identity = (given["ERGO_CLIENT_CERT"], given["ERGO_CLIENT_KEY"]) if "ERGO_CLIENT_CERT" in given else None
    return ergo.connect(given["ERGO_SERVER"], token=given.get("ERGO_TOKEN"), ca=given.get("ERGO_CA"), identity=identity)


def main() -> None:
    # The traces' plans have warnings, which every trace would print.
    logging.disable(logging.WARNING)
    runner = Runner(connect())
    for line in sys.stdin:
        try:
            reply = f"ok {runner.obey(line.split())}".rstrip()
        except ergo.ErgoError as error:
            reply = f"error {failure(error)}"
        print(reply, flush=True)


if __name__ == "__main__":
    main()
