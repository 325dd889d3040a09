"""ERGO in this process."""

import json
import urllib.request

import ergo_client as ergo
import pytest

PLAN = 'name = "p"\n[[drive]]\nname = "{}"\narbiter = "none"\n'


def test_a_save_moves_between_this_process_and_a_server(client):
    with ergo.embedded() as here, here.open("w", plans="guard") as world:
        world.spawn("guard", [1])
        world.set(1, "sees_fire", True)
        world.tick()
        saved = world.save()
    assert client.load("w", saved) == 1
    assert client.save("w") == saved
    with pytest.raises(ergo.MistakeError, match="closed"):
        here.save("w")


def test_a_watched_folder_is_followed_and_shown_in_the_inspector(tmp_path, capfd):
    (tmp_path / "p.toml").write_text(PLAN.format("sit"))
    (tmp_path / "broken.toml").write_text('name = "broken"\ndrives = 1')
    client = ergo.embedded(watch_plans=tmp_path, inspector="127.0.0.1:0")
    assert "broken.toml" in capfd.readouterr().err
    with client.open("w", plans="p") as world:
        world.spawn("p", [1])
        world.tick()
        (tmp_path / "p.toml").write_text(PLAN.format("stand"))
        for _ in range(10_000_000):
            world.tick()
            if world.started():
                break
        assert [(it.action, world.decision(1).action) for it in world.stopped()] == [("sit", "stand")]
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with browser.open(f"{client.inspector_url}/api/home") as page:
            assert '"w"' in json.dumps(json.load(page))


def test_dropping_a_client_logs_nothing(tmp_path, capfd):
    for _ in range(100):
        with ergo.embedded(watch_plans=tmp_path).open("w", plans="survival") as world:
            world.spawn("survival", range(1000))
            world.tick()
        del world
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("options", "words"), [({"watch_plans": "no/such/folder"}, "no/such/folder"), ({"inspector": "50052"}, "loopback")]
)
def test_what_cannot_be_started_is_a_mistake(options, words):
    with pytest.raises(ergo.MistakeError, match=words):
        ergo.embedded(**options)
