"""What a world takes from a program, and what it gives back."""

import logging
import math
import pickle
import re
from pathlib import Path

import ergo_client as ergo
import grpc
import numpy as np
import pytest


def actions(world):
    return {decision.agent: decision.action for decision in world.decisions()}


def test_a_misspelt_name_is_refused_with_a_suggestion(guards):
    with pytest.raises(ergo.MistakeError, match='no sense "sees_fier"; did you mean "sees_fire"'):
        guards.set(1, "sees_fier", True)
    with pytest.raises(ergo.MistakeError, match='did you mean "thief_distance"'):
        guards.set_array("guard", "theif_distance", [1, 2, 3])
    with pytest.raises(ergo.MistakeError, match='did you mean "club"'):
        guards.set(1, "weapon", "clubs")
    with pytest.raises(ergo.MistakeError, match='did you mean "attack"'):
        guards.signal(1, ergo.SignalKind.URGENT, "atack")


@pytest.mark.parametrize("values", [np.zeros((3, 1)), [1, None, 3], [1j, 2, 3]])
def test_an_unusable_array_is_refused(guards, values):
    with pytest.raises(ergo.MistakeError, match="one row of numbers"):
        guards.set_array("guard", "thief_distance", values)


@pytest.mark.parametrize(
    "values", ["club", np.str_("club"), ["club"] * 3, np.array(["club"] * 3, object), 1, np.int8(1)]
)
def test_an_array_may_be_names_or_one_value(client, guards, values):
    guards.set_array("guard", "weapon", values)
    guards.tick()
    assert [client.explain("w", agent).senses["weapon"] for agent in (1, 2, 3)] == [1, 1, 1]


@pytest.mark.parametrize(("values", "words"), [([0, 1, 9], "numbered 9"), (0.5, "numbered 0.5"), (None, "not a value")])
def test_an_array_of_numbers_that_name_no_value_is_refused(guards, values, words):
    with pytest.raises(ergo.MistakeError, match=words):
        guards.set_array("guard", "weapon", values)


def test_a_decision_is_equal_to_the_same_one_of_another_tick(guards):
    guards.tick()
    guards.tick()
    earlier = guards.decision(1)
    guards.tick()
    assert (earlier.tick, guards.decision(1).tick) == (2, 3)
    assert earlier == guards.decision(1) == pickle.loads(pickle.dumps(earlier))


@pytest.mark.parametrize("agent", [-1, 2**64])
def test_an_id_out_of_range_spawns_nobody(guards, agent):
    with pytest.raises(ergo.MistakeError):
        guards.spawn("guard", [4, agent])
    assert guards.agents("guard").tolist() == [1, 2, 3]


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i8", "u1"])
def test_an_array_of_any_layout_is_copied_at_the_call(client, guards, dtype):
    table = np.array([[7, 0], [8, 0], [9, 0]], dtype)
    guards.set_array("guard", "thief_distance", table[:, 0])
    table[:] = 0
    guards.tick()
    assert [client.explain("w", agent).senses["thief_distance"] for agent in guards.agents("guard")] == [7, 8, 9]


def test_numpy_scalars_serve_as_ids_and_values(guards):
    guards.spawn("guard", np.array([2**64 - 2, 2**64 - 1], np.uint64))
    last = guards.agents("guard")[-1]
    guards.set(last, "sees_fire", np.True_)
    guards.tick()
    assert guards.decision(last).action == "extinguish"
    assert guards.decision(2**64 - 2).action == "patrol"


def test_behaviours_index_the_plans_table(guards):
    guards.set_array("guard", "sees_fire", np.array([False, True, False]))
    guards.tick()
    guards.spawn("guard", [4])
    *decided, newcomer = guards.behaviours("guard")
    assert [guards.plan("guard").behaviours[number].action for number in decided] == ["patrol", "extinguish", "patrol"]
    assert newcomer == ergo.UNDECIDED


def test_messages_may_pass_grpcs_default_limit(client):
    # Their ids are 4.8 MB, on the way out and again when the copy is opened.
    count = 600_000
    with client.open("big", plans="guard") as world:
        world.spawn("guard", range(count))
        world.set(count - 1, "sees_fire", True)
        world.tick()
    assert client.load("copy", client.save("big")) == 1
    with client.open("copy", existing=True) as copy:
        copy.tick()
        assert np.array_equal(copy.agents("guard"), np.arange(count))
        assert copy.decision(count - 1).action == "extinguish"


def test_problems_are_logged_as_warnings_even_when_closing_takes_the_answer(guards, caplog):
    guards.set(2, "thief_distance", math.nan)
    guards.send()
    guards.close()
    [record] = caplog.records
    assert (record.name, record.levelno) == ("ergo_client", logging.WARNING)
    assert "world 'w'" in record.message
    assert "thief_distance" in record.message


def test_a_handler_that_raises_loses_no_notice_and_no_decision(client):
    notices = []

    def handle(notice):
        notices.append(notice)
        if len(notices) == 1:
            raise KeyError

    with client.open("w", plans="guard", on_notice=handle) as world:
        world.spawn("guard", range(130))
        world.set_array("guard", "thief_distance", np.full(130, np.nan))
        with pytest.raises(KeyError):
            world.tick()
        assert len(world.decisions()) == 130
        world.tick()
    assert [notice.problem for notice in notices[:-1]] == [ergo.ProblemKind.NOT_A_NUMBER] * 100
    assert (notices[-1].kind, notices[-1].count) == (ergo.NoticeKind.MORE_PROBLEMS, 30)


def test_what_is_set_after_a_rejected_frame_was_sent_wins(start_server):
    client = ergo.connect(start_server("max_agents=3").variables["ERGO_SERVER"])
    with client.open("w", plans="guard") as world:
        world.spawn("guard", [1, 2, 3])
        world.tick()
        world.spawn("guard", [4])
        world.set_array("guard", "sees_fire", [True, True, False, False])
        world.set(3, "sees_thief", True)
        world.send()
        world.set(1, "sees_fire", False)
        with pytest.raises(ergo.RejectedError) as rejected:
            world.tick()
        assert rejected.value.reason is ergo.RejectReason.OVER_LIMIT
        world.tick()
        assert actions(world) == {1: "patrol", 2: "extinguish", 3: "chase"}


def test_a_version_named_at_opening_is_kept_to(client):
    plan = 'name = "p"\n[[drive]]\nname = "{}"\narbiter = "none"\n'
    first = client.put_plan(plan.format("sit"))
    assert client.put_plan(plan.format("stand")).version == first.version + 1
    with client.open("w", plans={"p": first.version}) as world:
        world.spawn("p", [1])
        for _ in range(3):
            world.tick()
        assert actions(world) == {1: "sit"}


def test_a_missing_used_file_is_named(client, tmp_path):
    source = 'name = "p"\nuse = ["parts/rest.toml"]\n'
    (tmp_path / "p.toml").write_text(source)
    with pytest.raises(ergo.MistakeError, match=r"cannot read .*rest\.toml"):
        client.put_plan_file(tmp_path / "p.toml")
    with pytest.raises(ergo.RefusedError, match=r"parts/rest\.toml"):
        client.put_plan(source)
    assert client.put_plan_with(source, "p.toml", {"parts/rest.toml": '[[drive]]\nname = "rest"'}).version == 1


@pytest.mark.parametrize(
    "error",
    [
        ergo.RefusedError("no", grpc.StatusCode.NOT_FOUND),
        ergo.RejectedError("no", ergo.RejectReason.OVER_LIMIT),
        ergo.WentBackError("no", 7),
    ],
)
def test_an_error_can_leave_a_worker_process(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), "no", vars(error))


@pytest.mark.parametrize("enum", [ergo.Status, ergo.SignalKind, ergo.ProblemKind, ergo.RejectReason, ergo.Verdict])
def test_an_enum_matches_the_protocols(enum):
    protocol = (Path(__file__).parents[3] / "proto/ergo/v1/arbiter.proto").read_text()
    prefix = re.sub("(?<=.)([A-Z])", r"_\1", enum.__name__).upper()
    values = {name: int(number) for name, number in re.findall(rf"^  {prefix}_(\w+) = ([1-9]\d*);", protocol, re.M)}
    # The protocol says these two with fields of their own.
    on_the_wire = [it for it in enum if it and it.name not in ("UNINTERRUPTIBLE", "NO_TICKET")]
    assert {it.name: it.value for it in on_the_wire} == values


def test_a_value_from_a_newer_server_is_unspecified():
    assert ergo.ProblemKind(99) is ergo.ProblemKind.UNSPECIFIED
    assert ergo.Verdict(99) is ergo.Verdict.UNSPECIFIED
