"""--calibrate maps the board's ceilings, and the verdict names the one that a load stops at."""

from xml.etree import ElementTree

import pytest
from boots import after
from ceilings import RATES

STEPS = {
    "core": "use more threads",
    "die": "over more dies",
    "node": "over more nodes",
    "socket": "over more sockets",
}


def about(rate):
    return pytest.approx(rate, rel=0.15)


@after("limits")
def test_the_calibration_finds_each_ceiling(boot):
    (found,) = boot.records("limit-calibration")
    assert found["core_bytes_per_second"] == about(RATES["core"])
    assert [die["bytes_per_second"] for die in found["dies"]] == [about(RATES["die"])] * 8
    assert [node["bytes_per_second"] for node in found["nodes"]] == [about(RATES["node"])] * 4
    for path in found["matrix"]:
        is_far = path["from"] // 2 != path["to"] // 2
        assert path["bytes_per_second"] == about(RATES["link" if is_far else "node"])
    assert len(found["matrix"]) == 16
    # Each socket is full with four threads, if they are on different dies.
    assert [point["threads"] for point in found["scaling"]] == [1, 2, 3, 4, 6, 8, 12, 16]
    assert found["scaling"][3]["bytes_per_second"] == about(4 * RATES["core"])
    assert found["enough_threads"] in (8, 12)
    words = " ".join(ElementTree.fromstring(boot.text("limit-picture")).itertext())
    assert all(part in words for part in ("one core", "die 0", "socket 1", "enough", "(columns)"))


@after("limits")
@pytest.mark.parametrize("limit", STEPS)
def test_a_load_that_stops_at_a_limit_gets_it_and_a_tenth_of_it_gets_none(boot, limit):
    full, tenth = (boot.records(f"{name}-{limit}")[-1] for name in ("limit", "tenth"))
    assert (full["verdict_limit"], tenth["verdict_limit"]) == (limit, None)
    assert STEPS[limit] in full["verdict_advice"]
    assert "latency" in tenth["verdict_advice"]


@after("limits")
def test_no_limit_is_named_for_a_load_that_mostly_sleeps_or_without_a_calibration(boot):
    for name in ("tenth-asleep", "limit-uncalibrated"):
        assert boot.records(name)[-1]["verdict_limit"] is None


@after("limits")
def test_the_same_load_on_remote_memory_is_told_so_first(boot):
    local, remote = (boot.records(name)[-1] for name in ("limit-core", "limit-remote"))
    assert (local["command_remote_read_bytes"], remote["command_remote_read_bytes"]) == (0, 2e9)
    assert remote["verdict_reason"].startswith("100% of the command's reads were from remote")
    assert "--membind" in remote["verdict_advice"]
    assert "--membind" not in local["verdict_advice"]


@after("links")
def test_the_links_carry_the_remote_reads_one_way_and_the_writes_the_other(boot):
    summary = boot.records("links")[-1]
    rates = [socket.get("link_bytes_per_second") for socket in summary["sockets"]]
    if boot.board == "sapphirerapids":  # whose driver reads one link for all
        assert (rates, summary.get("link_bytes_per_second")) == ([None, None], None)
        return
    sent = [rate * summary["interval_seconds"] for rate in rates]
    assert sent == pytest.approx([2e9, 8e9], rel=0.01)


@after("own_remote")
def test_a_commands_remote_reads_are_counted_and_leave_its_reads_whole(boot):
    for name, tolerance in (("alone", 0.01), ("sampled", 0.1), ("beside", 0.01)):
        summary = boot.records(f"remote-{name}")[-1]
        has_room = (name, boot.board) != ("beside", "sapphirerapids")
        assert summary["command_read_bytes"] == pytest.approx(8e9, rel=0.001)
        remote = pytest.approx(6e9, rel=tolerance) if has_room else None
        assert summary["command_remote_read_bytes"] == remote
