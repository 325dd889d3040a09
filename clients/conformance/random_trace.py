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
    commands = ["put plans/scout-1.toml", f"open random fresh seed={seed} rate=20 plan=scout plan=survival"]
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
    commands = ["put plans/scout-1.toml", f"open random fresh stay flight=16 seed={seed} plan=scout plan=survival"]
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
