"""Servers that are absent, silent, restarted or guarded, and what a world leaves behind."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading

import ergo_client as ergo
import grpc
import pytest

PLAN = 'name = "p"\n[[drive]]\nname = "sit"\narbiter = "none"\n'


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)


@pytest.mark.parametrize("fails_meanwhile", [False, True])
def test_each_call_works_right_after_a_restart(server, client, guards, fails_meanwhile):
    guards.tick()
    guards.close()
    saved = client.save("w")

    def restarted():
        server.stop()
        if fails_meanwhile:
            with pytest.raises(ergo.RefusedError) as refused:
                client.explain("w", 1)
            assert refused.value.code is grpc.StatusCode.UNAVAILABLE
        server.start()
        return client

    assert restarted().explain("w", 1).decision.action == "patrol"
    assert restarted().load("copy", saved) == 1
    assert len(restarted().save("w")) == len(saved)
    assert restarted().put_plan(PLAN).name == "p"
    with restarted().open("copy", plans="p", existing=True) as world:
        assert world.latest_tick == 1


def test_a_silent_server_stalls_no_frame_and_is_given_up_on(server, client):
    kinds = []

    def wake_when_given_up(notice):
        kinds.append(notice.kind)
        if notice.kind is ergo.NoticeKind.DISCONNECTED:
            assert "has not answered" in notice.message
            server.process.send_signal(signal.SIGCONT)

    with client.open("w", plans="guard", patience=1, on_notice=wake_when_given_up) as world:
        world.spawn("guard", [1])
        world.tick()
        freeze(server)
        world.set(1, "sees_fire", True)
        assert [world.send(), world.poll(), world.send()] == [True, False, False]
        assert world.decision(1).action == "patrol"
        world.tick()
        assert (world.latest_tick, world.decision(1).action) == (2, "extinguish")
        assert kinds == [ergo.NoticeKind.DISCONNECTED, ergo.NoticeKind.RECONNECTED]


def test_closing_replays_what_a_crash_lost(start_server):
    server = start_server("checkpoint_interval=1h")
    client = ergo.connect(server.variables["ERGO_SERVER"])
    with client.open("w", plans="guard") as world:
        world.spawn("guard", [1])
        for _ in range(5):
            world.tick()
        server.stop()
        world.send()
        server.start()
    server.stop()
    server.start()
    assert client.explain("w", 1).tick == 6
    with pytest.raises(ergo.EndedError, match="closed"):
        world.tick()


def test_an_absent_server_is_unreachable(server, client):
    address = server.variables["ERGO_SERVER"]
    server.stop()
    with pytest.raises(ergo.UnreachableError, match=address):
        ergo.connect(address)
    with pytest.raises(ergo.UnreachableError, match=address):
        client.open("w", deadline=0.2)


def test_a_guarded_server_wants_the_certificate_and_the_token(start_server):
    given = start_server(secure=True).variables
    address, ca = given["ERGO_SERVER"], given["ERGO_CA"]
    with pytest.raises(ergo.UnreachableError):
        ergo.connect(address, ca=ca, token=given["ERGO_TOKEN"])
    client = ergo.connect(address, ca=ca, identity=(given["ERGO_CLIENT_CERT"], given["ERGO_CLIENT_KEY"]), token="wrong")
    with pytest.raises(ergo.RefusedError) as refused:
        client.open("w")
    assert refused.value.code is grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize(
    ("scheme", "options"),
    [("ftp://", {}), ("http://", {"ca": b"-----BEGIN"}), ("", {"ca": b"not PEM"}), ("", {"token": "two\nlines"})],
)
def test_unusable_settings_are_mistakes(server, scheme, options):
    with pytest.raises(ergo.MistakeError):
        ergo.connect(scheme + server.variables["ERGO_SERVER"], **options)


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [("tick_rate", 1 / 60, TypeError), ("seed", -1, ValueError), ("max_in_flight", 2.0, TypeError)],
)
def test_an_unusable_number_is_named(client, option, value, error):
    with pytest.raises(error, match=f"^{option} .* not {value}"):
        client.open("w", **{option: value})


def test_a_signal_that_is_no_kind_is_a_mistake(guards):
    with pytest.raises(ergo.MistakeError, match="'done' is not a valid SignalKind"):
        guards.signal(1, "done")


def test_a_call_names_the_server_that_is_away(server, client):
    server.stop()
    with pytest.raises(ergo.RefusedError, match=f"cannot reach the server at {server.variables['ERGO_SERVER']}"):
        client.explain("w", 1)


def sockets():
    links = (os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd"))
    return {link for link in links if "socket:" in link}


def test_a_clients_worlds_share_one_connection_also_after_a_restart(server, client):
    before = len(sockets())
    worlds = [client.open(f"w{number}") for number in range(20)]
    assert len(sockets()) == before
    server.stop()
    server.start()
    for world in worlds:
        world.tick()
    # One that was made while the server was away may have got through just as it was replaced.
    assert len(sockets()) <= before + 2


def test_a_dropped_world_ends_its_stream(server, client):
    world = client.open("w")
    world.tick()
    del world
    listing = [server.ergo, "worlds", "list", "--json"]
    assert any(
        not json.loads(subprocess.check_output(listing, env=server.variables))[0]["connected"] for _ in range(1000)
    )


def test_a_proxy_in_the_environment_is_not_used(server):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = (
            os.environ | dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy", "all_proxy"], url) | {"no_proxy": ""}
        )
        program = "import sys, ergo_client; ergo_client.connect(sys.argv[1], deadline=5).open('w').tick()"
        subprocess.run([sys.executable, "-c", program, server.variables["ERGO_SERVER"]], env=variables, check=True)
        assert select.select([proxy], [], [], 0)[0] == []


def test_every_call_has_a_deadline(server):
    client = ergo.connect(server.variables["ERGO_SERVER"], deadline=0.5)
    world = client.open("w", deadline=0.5)
    freeze(server)
    calls = [
        lambda: client.put_plan(PLAN),
        lambda: client.explain("w", 1),
        lambda: client.save("w"),
        lambda: client.load("copy", b""),
        lambda: client.delete_world("w"),
        lambda: world.use_plan("guard"),
        world.save,
        world.tick,
        world.close,
    ]
    for call in calls:
        with pytest.raises(ergo.DeadlineError):
            call()


def test_a_wait_lets_other_threads_run_and_a_signal_ends_it(server, client):
    freeze(server)
    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupter = threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        interrupter.start()
        client.explain("w", 1)


def test_a_program_may_exit_with_a_frame_in_flight(server):
    program = "import sys, ergo_client; world = ergo_client.connect(sys.argv[1]).open('w'); print(world.send())"
    command = [sys.executable, "-c", program, server.variables["ERGO_SERVER"]]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "True\n", "")
