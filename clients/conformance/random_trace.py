"""Long traces drawn from a seed: two plans, churn, arrays, single senses, signals and reloads."""

import random

SIGNALS = ["ACTION_DONE"] * 4 + ["ACTION_FAILED", "GOAL_REACHED", "INTERRUPTED", "CANCELLED", "URGENT", "CALM"]
DRIVES = {"scout": ["flee", "forage", "rest"], "survival": ["drink", "eat", "groom"]}
RELOADS = {40: "plans/scout-2.toml", 80: "plans/scout-1.toml"}


class Game:
    def __init__(self, seed: int) -> None:
        # Only random() is promised to give the same numbers in every Python.
        self.draw = random.Random(seed).random
        self.agents: dict[str, list[int]] = {"scout": [], "survival": []}
        self.next_id = 2**63 - 40

    def below(self, count: int) -> int:
        return int(self.draw() * count)

    def pick(self, words: list[str]) -> str:
        return words[self.below(len(words))]

    def spawn(self, plan: str, count: int) -> str:
        new = list(range(self.next_id, self.next_id + count))
        self.next_id += count
        self.agents[plan] += new
        return f"spawn {plan} {' '.join(map(str, new))}"

    def change(self) -> list[str]:
        plan = self.pick(list(self.agents))
        agents = self.agents[plan]
        agent = agents[self.below(len(agents))]
        sense = "danger" if plan == "scout" else self.pick(["water", "food", "social"])
        scale = 10 if plan == "scout" else 350
        match self.below(12):
            case 0:
                agents.remove(agent)
                again = [f"spawn {plan} {agent}"] if self.below(2) else [self.spawn(plan, 1)]
                agents += [agent] if again[0].endswith(f" {agent}") else []
                return [f"despawn {agent}", *again]
            case 1:
                return [f"floats {plan} {sense} " + " ".join(str(self.below(scale * 4) / 4) for _ in agents)]
            case 2:
                return ["bools scout hungry " + " ".join(str(self.below(2)) for _ in self.agents["scout"])]
            case 3 | 4:
                return [f"set {agent} {sense} {self.below(scale * 4) / 4}"]
            case 5 if plan == "scout":
                return [f"set {agent} tool {self.pick(['hands', 'basket'])}", f"set {agent} hungry true"]
            case 6:
                return [f"signal {agent} {self.pick(SIGNALS)} {self.pick(DRIVES[plan])}"]
            case _:
                return [f"signal {agent} {self.pick(SIGNALS)}"]


def lines(seed: int) -> list[str]:
    game = Game(seed)
    commands = ["put plans/scout-1.toml", f"open random fresh restart seed={seed} rate=20 plan=scout plan=survival"]
    commands += [game.spawn("scout", 70), game.spawn("survival", 30)]
    for tick in range(120):
        commands += [f"put {RELOADS[tick]}"] if tick in RELOADS else []
        commands += [command for _ in range(12) for command in game.change()]
        if game.below(2):
            commands += ["send", *(command for _ in range(6) for command in game.change()), "wait"]
        else:
            commands.append("tick")
        commands += ["decisions", "started", "notices", "agents scout"]
    return [f"> {command}" for command in [*commands, "close"]]


def lines_ahead(seed: int) -> list[str]:
    """Up to 16 frames are in flight. It picks its own versions, since news of one could come with any of those."""
    game = Game(seed)
    commands = [
        "put plans/scout-1.toml",
        f"open random fresh stay restart flight=16 seed={seed} plan=scout plan=survival",
    ]
    commands += ["put plans/scout-2.toml", game.spawn("scout", 70), game.spawn("survival", 30)]
    in_flight = 0
    for burst in range(40):
        commands += [f"use scout {2 - burst // 10 % 2}"] if burst % 10 == 5 else []
        for _ in range(game.below(17 - in_flight)):
            commands += [*(command for _ in range(6) for command in game.change()), "send"]
            in_flight += 1
        for _ in range(in_flight if burst == 39 else game.below(in_flight + 1)):
            commands += ["wait", "stopped", "started", "notices", *game.change()]
            in_flight -= 1
        commands += ["decisions", "flying"]
    return [f"> {command}" for command in [*commands, "close"]]


def lines_saved(seed: int) -> list[str]:
    """With no kills: loading a checkpoint seats the agents anew, which changes a later save's bytes and no decision."""
    return ["! no-kills", *lines_ahead(seed)[:-1], "> world-save", "> checksum", "> close"]


class Pack(Game):
    """Hounds and pups, which hunt, pause, change plan, and leave and come back."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.agents = {"hound": [], "pup": []}
        # Those that a frame must be sent for before they can be exported.
        self.busy: set[int] = set()
        self.leaving: list[tuple[str, int]] = []

    def change(self) -> list[str]:
        plan = self.pick([plan for plan, agents in self.agents.items() if agents])
        agents = self.agents[plan]
        agent = agents[self.below(len(agents))]
        match self.below(14):
            case 0:
                agents.remove(agent)
                spawn = self.spawn(plan, 1)
                self.busy.add(agents[-1])
                return [f"despawn {agent}", spawn]
            case 1 | 2:
                other = "pup" if plan == "hound" else "hound"
                agents.remove(agent)
                self.agents[other].append(agent)
                self.busy.add(agent)
                return [f"replan {other} {agent}"]
            case 3 if agent not in self.busy and len(agents) > 5:
                agents.remove(agent)
                self.leaving.append((plan, agent))
                return [f"export {agent}"]
            case 4 | 5:
                self.busy.add(agent)
                return [f"{self.pick(['pause', 'resume', 'resume'])} {agent}"]
            case 6:
                return [f"world dark {self.below(2)}"]
            case 7:
                return [f"names {plan} mood " + " ".join(self.pick(["calm", "wild"]) for _ in agents)]
            case 8:
                return ["ids hound prey " + " ".join(str(self.below(8) * self.below(2)) for _ in self.agents["hound"])]
            case 9 if plan == "hound":
                return [f"event {agent} hit by=#{self.below(5)} damage={self.below(9)}"]
            case 10:
                return [f"set {agent} grudge #{self.below(3)}"]
            case _:
                return [f"signal {agent} {self.pick(SIGNALS[:-2])}"]

    def come_back(self, gone: list[tuple[str, int]]) -> list[str]:
        for plan, agent in gone:
            self.agents[plan].append(agent)
            self.busy.add(agent)
        return [f"import {agent}" for _, agent in gone]


def lines_moving(seed: int) -> list[str]:
    pack = Pack(seed)
    commands = ["put plans/hound-1.toml", "put plans/pup.toml"]
    commands += [f"open random fresh stay flight=16 seed={seed} plan=hound plan=pup", "put plans/hound-2.toml"]
    commands += [pack.spawn("hound", 60), pack.spawn("pup", 30), "tick"]
    reading = [f"{what} {layer}".strip() for layer in ["", "voice", "tail"] for what in ["stopped", "started"]]
    in_flight: list[list[tuple[str, int]]] = []
    for burst in range(40):
        commands += [f"use hound {2 - burst // 10 % 2}"] if burst % 10 == 5 else []
        for _ in range(pack.below(9 - len(in_flight))):
            commands += [*(command for _ in range(6) for command in pack.change()), "send"]
            in_flight.append(pack.leaving)
            pack.leaving, pack.busy = [], set()
        for _ in range(len(in_flight) if burst == 39 else pack.below(len(in_flight) + 1)):
            commands += ["wait", *reading, "emitted", "exported", *pack.come_back(in_flight.pop(0)), *pack.change()]
        commands += ["decisions", "decisions voice", "agents hound", "notices"]
    return [f"> {command}" for command in [*commands, "close"]]
