"""Processes, cgroups and resctrl's groups, beside traffic that is nobody's."""

import pytest
from boots import after


def by_name(rows):
    return {row["name"]: row for row in rows}


@after("users")
def test_two_tasks_get_their_reads_and_sockets_and_the_rest_is_unattributed(boot):
    summary = boot.records("users")[-1]
    near, far = summary["processes"]
    assert [(row["command"], row["socket"]) for row in (near, far)] == [("near", 0), ("far", 1)]
    assert [near["read_bytes"], far["read_bytes"]] == pytest.approx([3e9, 1e9], rel=0.1)
    assert by_name(summary["cgroups"])["db.service"]["read_bytes"] == far["read_bytes"]
    assert summary["unattributed_bytes"] == pytest.approx(
        1e9 + 3e9 * summary["interval_seconds"], rel=0.03
    )


@after("users")
def test_resctrl_measures_a_pid_a_cgroup_and_a_command(boot):
    summary = boot.records("users")[-1]
    groups = by_name(summary["groups"])
    near, far = groups[f"pid:{summary['processes'][0]['pid']}"], groups["cgroup:/system.slice"]
    assert [
        near["total_bytes"],
        near["local_bytes"],
        far["total_bytes"],
        far["local_bytes"],
    ] == pytest.approx([4e9, 4e9, 1e9, 0], rel=0.01)
    assert near["quality"] == "exact"
    command = by_name(boot.records("users-command")[-1]["groups"])["command"]
    assert (command["total_bytes"], command["quality"]) == (pytest.approx(4e9, rel=0.01), "exact")


@after("users")
def test_resctrl_is_a_source_for_anybody_and_sees_no_dma(boot):
    summary = boot.records("users-resctrl")[-1]
    assert [socket["total_bytes"] for socket in summary["sockets"]] == pytest.approx(
        [0, 4e9], rel=0.01
    )
    assert summary["quality"] == "estimated"


@after("users")
def test_no_task_is_taken_from_another_monitor(boot):
    summary = boot.records("users-taken")[-1]
    theirs, ours = summary["groups"]
    assert (theirs["name"], theirs["total_bytes"]) == ("theirs", pytest.approx(1e9, rel=0.01))
    assert (ours["total_bytes"], ours["quality"]) == (None, "missing")
    assert "monitor group theirs" in boot.text("users-taken.err")


@after("users")
def test_a_member_keeps_its_allocation_and_is_let_go_when_it_leaves(boot):
    control, monitor, *afterwards = boot.text("membership").split()
    assert (control, afterwards) == ("res:gold", ["res:gold", "mon:"])
    assert monitor.startswith("mon:imctop-")


@after("users")
def test_groups_are_removed_even_those_of_a_killed_copy_but_not_of_a_live_one(boot):
    assert "gold/mon_groups/imctop-" in boot.text("groups-alive")
    assert boot.text("groups-before") == boot.text("groups-cleared") == boot.text("groups-after")
    assert boot.text("groups-capable") == "theirs\n"


@after("users")
def test_running_out_of_ids_is_a_message_and_no_zero(boot):
    summary = boot.records("users-exhausted")[-1]
    assert by_name(summary["groups"])["command"]["total_bytes"] is None
    assert "no free monitoring id" in " ".join(summary["warnings"])
