"""Plays through the load balancer of compose.cluster.yaml while parts fail, and compares every decision."""

import json
import os
import subprocess
import time

from containers import (
    CONFINED,
    DOCKER,
    IMAGE,
    PLAY_TOKEN,
    Compose,
    attempt,
    check,
    fetch,
    in_network_of,
    inspect,
    metrics,
    published,
    require,
    run,
    wait_until,
)
from ergo_client import connect
from game import Game, Players
from monitoring import check_monitoring

WORLDS = 24
# Whether a world moves needlessly is a matter of time, so only a run with the machine to itself is held to it.
FALSE_MOVES_ALLOWED = 0 if os.environ.get("ALONE") else WORLDS
NO_DATABASE = "table inet cut { chain database { type filter hook output priority 0; tcp dport 5432 drop; }; }"
# Loopback stays open, for the test to read the replica's metrics.
CUT_OFF = """table inet cut {
    chain input { type filter hook input priority 0; policy drop; iifname lo accept; }
    chain output { type filter hook output priority 0; policy drop; oifname lo accept; }
}"""

compose = Compose("compose.cluster.yaml")


def busiest() -> tuple[str, int]:
    """A replica, and how many worlds are being played on it."""
    streams, replica = max((int(metrics(it)["ergo_streams"]), it) for it in compose.containers("ergo"))
    require(streams, "no replica has a stream")
    return replica, streams


def total(series: str) -> float:
    return sum(metrics(replica)[series] for replica in compose.containers("ergo"))


def settle(players: Players) -> None:
    ticks = players.ticks()
    wait_until("every world has a new tick that is durable", lambda: players.are_durable_past(ticks))


def report(players: Players, what: str, must_move: int, may_move: int = WORLDS) -> None:
    settle(players)
    phase = players.end_phase()
    check(
        must_move <= phase.worlds_moved <= may_move,
        f"{what}: longest pause {phase.longest_pause * 1000:.0f} ms, "
        f"{phase.worlds_moved} of {WORLDS} worlds moved, load average {os.getloadavg()[0]:.1f}",
    )


def kill(players: Players) -> None:
    replica, worlds = busiest()
    run("docker", "kill", replica)
    report(players, "a replica killed", worlds)
    run("docker", "start", replica)


def roll(players: Players) -> None:
    old = set(compose.containers("ergo"))
    run(str(DOCKER / "roll.sh"))
    new = set(compose.containers("ergo"))
    require(len(new) == len(old) and not new & old, "roll.sh did not replace every replica")
    report(players, "a rolling restart", WORLDS)


def cut_off(players: Players) -> None:
    replica, worlds = busiest()
    before = metrics(replica)
    # The database goes first. A world that was cut off just after a checkpoint would have no stale one to offer.
    in_network_of(replica, "nft", NO_DATABASE)
    ticks = players.ticks()
    wait_until(
        "every world has ticks that are not saved",
        lambda: all(now > then + 5 for now, then in zip(players.ticks(), ticks, strict=True)),
    )
    in_network_of(replica, "nft", CUT_OFF)
    report(players, "a replica cut off", worlds)
    held = metrics(replica)
    require(held["ergo_worlds"] >= worlds, "the replica kept no stale worlds")
    in_network_of(replica, "nft", "delete table inet cut")
    wait_until("the replica has dropped its stale worlds", lambda: metrics(replica)["ergo_worlds"] == 0)
    after = metrics(replica)
    refused = after["ergo_checkpoints_refused_total"] - before["ergo_checkpoints_refused_total"]
    accepted = after["ergo_checkpoints_total"] - held["ergo_checkpoints_total"]
    check(
        refused >= worlds and not accepted,
        f"stale checkpoints of {worlds} worlds: {refused:.0f} refused, {accepted:.0f} kept",
    )
    report(players, "the replica let back", 0)


def cut_from_database(players: Players) -> None:
    replica, worlds = busiest()
    in_network_of(replica, "nft", NO_DATABASE)
    wait_until("the replica has handed its games over", lambda: metrics(replica)["ergo_streams"] == 0)
    report(players, "a replica cut off from the database alone", worlds)
    in_network_of(replica, "nft", "delete table inet cut")
    wait_until("the replica is ready again", lambda: metrics(replica)["ergo_cut_off"] == 0)


def freeze(players: Players) -> None:
    replica, worlds = busiest()
    run("docker", "kill", "--signal=STOP", replica)
    report(players, "a replica frozen", worlds)
    run("docker", "kill", "--signal=CONT", replica)


def crowd(players: Players) -> None:
    """Any failover here would be a false one."""
    spin = ("timeout", "15", "sh", "-c", "while :; do :; done")
    for spinner in [subprocess.Popen(spin) for _ in range(8 * len(os.sched_getaffinity(0)))]:
        spinner.wait()
    report(players, "eight busy processes to a core", 0, FALSE_MOVES_ALLOWED)


def restart_postgres(players: Players) -> None:
    [postgres] = compose.containers("postgres")
    failures = total("ergo_checkpoint_failures_total")
    run("docker", "stop", postgres)
    ticks = players.ticks()
    wait_until("a commit has failed", lambda: total("ergo_checkpoint_failures_total") > failures)
    wait_until(
        "every world has played on without the database",
        lambda: all(now > then + 60 for now, then in zip(players.ticks(), ticks, strict=True)),
    )
    run("docker", "start", postgres)
    report(players, "PostgreSQL restarted", 0, FALSE_MOVES_ALLOWED)


def compare(games: list[Game]) -> None:
    """Plays the same games on one server that nothing disturbs."""
    options = ("--detach", "--publish=127.0.0.1::50051", "--env=ERGO_PLAY_TOKEN")
    server = run("docker", "run", *CONFINED, *options, IMAGE, "serve", "--in-memory")
    wait_until("the server is ready", lambda: attempt("docker", "exec", server, "ergo", "health").returncode == 0)
    client = connect(published(server, 50051), token=PLAY_TOKEN)
    for game in games:
        calm = Game(client, game.number).play(len(game.history))
        calm.world.close()
        require(not calm.reconnects, "the undisturbed run was disturbed")
        for tick, (seen, expected) in enumerate(zip(game.history, calm.history, strict=True), 1):
            require(seen == expected, f"world {game.number} differs from the undisturbed run at tick {tick}")
    print(f"ok: all {sum(len(game.history) for game in games)} ticks have the decisions of an undisturbed run")

    lossy = Game(client, 0).play(20)
    lossy.tick(lose_senses=True)
    lossy.play(20).world.close()
    check(lossy.history != games[0].history[:41], "the comparison notices one frame's senses going missing")


def main() -> None:
    compose.up()
    client = connect(compose.address("balancer", 50051), token=PLAY_TOKEN)
    players = Players(client, WORLDS)
    time.sleep(2)
    check(all(metrics(it)["ergo_streams"] for it in compose.containers("ergo")), "every replica is given worlds")
    check("survival" in run(*fetch(compose.address("balancer", 50052) + "/api/home")), "the inspector answers")
    report(players, "nothing failing", 0)
    for failure in (kill, roll, cut_off, cut_from_database, freeze, restart_postgres, crowd):
        failure(players)
    players.stop()
    restarts = [inspect(replica)["RestartCount"] for replica in compose.containers("ergo")]
    check(restarts == [0, 0, 0], "no replica fell over by itself")

    for game in players.games:
        game.reopen(client)
        require(game.world.latest_tick == len(game.history), f"world {game.number} was stored at another tick")
        game.play(10).world.close()
    compose.up("prometheus")
    compare(players.games)

    load = compose("run", "--rm", "--no-deps", "-T", "load", "--worlds=4", "--agents=500", "--duration=2s", "--json")
    check(json.loads(load), "the load service runs through the balancer")
    check_monitoring(compose)


if __name__ == "__main__":
    main()
