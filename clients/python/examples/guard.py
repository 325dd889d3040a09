"""The warehouse guard. She sees a fire, is drawn off by a thief, and goes back to the fire unprompted.

`python guard.py` runs in-process. With a server, it is `python guard.py 127.0.0.1:50051`.
"""

import sys
import time

from ergo_client import Decision, SignalKind, World, connect, embedded

GUARD = 1
STEPS_A_SECOND = 30


def play_scene(world: World, step: int) -> None:
    match step:
        case 2:
            world.set(GUARD, "sees_fire", True)
        case 4:
            world.set(GUARD, "sees_fire", False)
            world.set(GUARD, "sees_thief", True)
            world.set(GUARD, "thief_distance", 9.0)
        case 7:
            world.set(GUARD, "thief_distance", 1.0)
        case 10:
            world.set(GUARD, "sees_thief", False)
        case 14:
            world.signal(GUARD, SignalKind.GOAL_REACHED, "extinguish")


def act(world: World, doing: dict[int, Decision]) -> None:
    for decision in world.stopped():
        del doing[decision.agent]
    for decision in world.started():
        # When an action ends by itself, a game calls world.signal(doing[agent], SignalKind.ACTION_DONE).
        doing[decision.agent] = decision
        print(f"tick {decision.tick}: guard {decision.agent} begins to {decision.action}")


def main() -> None:
    client = connect(sys.argv[1]) if len(sys.argv) > 1 else embedded()
    doing: dict[int, Decision] = {}
    with client.open("warehouse", plans=["guard"], fresh=True, tick_rate=STEPS_A_SECOND, max_in_flight=16) as world:
        world.spawn("guard", [GUARD])
        for step in range(1, 17):
            while world.poll():
                act(world, doing)
            play_scene(world, step)
            world.send()
            time.sleep(1 / STEPS_A_SECOND)
        while world.in_flight:
            world.tick()
            act(world, doing)


if __name__ == "__main__":
    main()
