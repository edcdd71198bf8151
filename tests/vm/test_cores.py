"""-P and --stacks on a core PMU, and DRAM watts, through the kernel's own drivers."""

import pytest
from boots import after
from support.attribution import events_by_name

LINES_IN_A_GIGABYTE = 10**9 / 64


@after("prefetch")
@pytest.mark.parametrize("run", ["command", "capable"])
def test_prefetched_reads_count_as_much_as_others(boot, run):
    summary = boot.records(f"prefetch-{run}")[-1]
    events = events_by_name(summary)
    assert (summary["process_event"], summary["process_lost_samples"]) == ("dram-accesses", 0)
    assert [events["stream"], events["chase"]] == pytest.approx(
        [3 * LINES_IN_A_GIGABYTE, LINES_IN_A_GIGABYTE], rel=0.03
    )


@after("lbr")
def test_the_last_branch_record_keeps_each_tasks_stack_across_switches(boot):
    assert "taken with the LBR call stack and" in boot.text("lbr.err")
    (heavy, heavy_events), (light, light_events) = (
        line.rsplit(" ", 1) for line in boot.text("lbr-stacks").splitlines()
    )
    assert heavy.endswith(";main;outer_heavy;inner_heavy")
    assert light.endswith(";main;outer_light;inner_light")
    # In each of the 25 turns, the rest of a period can go to the other task.
    assert [int(heavy_events), int(light_events)] == pytest.approx(
        [3 * LINES_IN_A_GIGABYTE, LINES_IN_A_GIGABYTE], abs=25 * 50021
    )


@after("watts")
def test_each_sockets_dram_takes_5_watts_and_a_quarter_for_each_gigabyte_a_second(boot):
    summary = boot.records("watts")[-1]
    expected = [5 + 0.25 * 14 * boot.socket_share(socket) for socket in range(boot.sockets)]
    assert [socket["dram_watts"] for socket in summary["sockets"]] == pytest.approx(
        expected, rel=0.01
    )
    assert summary["dram_watts"] == pytest.approx(sum(expected), rel=0.01)


@after("estimate")
def test_a_virtual_machine_gets_an_estimate_and_is_told_so(boot):
    summary = boot.records("estimate")[-1]
    assert (summary["source"], summary["quality"], summary["write_bytes"]) == (
        "cores",
        "estimated",
        None,
    )
    assert summary["total_bytes"] == pytest.approx(4e9, rel=0.01)
    assert "virtual machine cannot see the memory controller, so --source cores" in boot.text(
        "estimate.err"
    )


@after("estimate")
def test_an_ordinary_user_gets_a_command_and_all_its_children(boot):
    assert "imctop --source cores -- COMMAND" in boot.refusal("estimate-denied", 3)
    summary = boot.records("estimate-own")[-1]
    assert (summary["quality"], summary["read_bytes"]) == (
        "estimated",
        pytest.approx(4e9, rel=0.01),
    )
    assert [row["read_bytes"] for row in summary["processes"]] == pytest.approx([3e9, 1e9], rel=0.1)
    summary = boot.records("estimate-brief")[-1]
    assert (summary["quality"], summary["read_bytes"]) == (
        "estimated",
        pytest.approx(2e9, rel=0.01),
    )


@after("estimate")
def test_a_cpu_that_comes_back_is_counted_again(boot):
    assert boot.records("estimate-hotplug")[-1]["read_bytes"] == pytest.approx(2e9, rel=0.01)


@after("offcore")
def test_off_core_events_see_prefetches_and_writes(boot):
    idle, busy = boot.records("offcore")[-1]["sockets"]
    assert [busy["read_bytes"], busy["write_bytes"], idle["total_bytes"]] == pytest.approx(
        [4e9, 1e9, 0], rel=0.01
    )
