"""Ids and arguments as Python's own types. The shared traces have the rest."""

from pathlib import Path

import ergo_client as ergo
import numpy as np
import pytest

HOUND = Path(__file__).parents[2] / "conformance/plans/hound-1.toml"
LARGEST = 2**64 - 1


@pytest.fixture
def hounds(client):
    client.put_plan_file(HOUND)
    with client.open("w", plans="hound") as world:
        world.spawn("hound", [1, 2])
        yield world


def test_an_event_reaches_arguments_with_their_types(hounds):
    hounds.event(1, "hit", by=np.uint64(LARGEST), damage=5)
    hounds.tick()
    assert hounds.decision(1).arguments == {"target": LARGEST}
    assert hounds.emitted() == [ergo.Message(agent=1, name="yelp", arguments={"at": LARGEST, "loudness": 2.5})]


@pytest.mark.parametrize(
    ("values", "held"),
    [
        ([LARGEST, 1], [LARGEST, 1]),
        ([None, 4], [0, 4]),
        (np.array([3, 4], np.int32), [3, 4]),
        (np.array([LARGEST, 0, 5, 0], np.uint64)[::2], [LARGEST, 5]),
        (LARGEST, [LARGEST, LARGEST]),
        (np.int64(9), [9, 9]),
        (None, [0, 0]),
    ],
)
def test_an_array_of_ids_is_exact(client, hounds, values, held):
    hounds.set_array("hound", "prey", values)
    hounds.tick()
    assert [client.explain("w", agent).ids["prey"] for agent in (1, 2)] == held


@pytest.mark.parametrize("bad", [-1, 2**64, 1.0, "wolf"])
def test_what_is_no_id_is_refused(hounds, bad):
    for call in (
        lambda: hounds.set(1, "prey", bad),
        lambda: hounds.event(1, "hit", by=bad),
        lambda: hounds.set_array("hound", "prey", [bad, bad]),
        lambda: hounds.set_array("hound", "prey", np.array([bad, bad])),
    ):
        with pytest.raises(ergo.MistakeError, match=r"holds (an id|ids)"):
            call()


def test_a_plan_lists_its_ids_layers_and_messages(hounds):
    plan = hounds.plan("hound")
    assert {sense.name for sense in plan.ids} == {"prey", "hit.by", "grudge"}
    assert (plan.layers, set(plan.messages)) == (("voice",), {"snarl", "yelp"})
    assert {sense.name: sense.kind for sense in plan.senses}["dark"] == ergo.SenseKind.WORLD
    assert {it.layer for it in plan.behaviours if it.action == "howl"} == {"voice"}
