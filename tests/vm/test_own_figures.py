"""A command's own counts reach the diagnosis. loops.c has the figures of each loop."""

import re

import pytest
from boots import SAMPLED, after

STALLS = {"chase": 0.6, "stream": 0.05, "compute": 0.001, "prefetched": 0.03}
READS = {"chase": 0.32e9, "stream": 2.56e9, "compute": 0.32e6, "prefetched": 0.64e9}
KINDS = {"genoa": "any_load", "cloud-intel": "core_cache"}
WORDS = {
    "latency": "latency",
    "bandwidth": "bandwidth (core)",
    "none": "not DRAM",
    None: "not shown",
}


def bounds(boot, is_root):
    """Latency needs an event for the last cache, and "none" needs the machine's writes."""
    return {
        "chase": None if boot.board in KINDS else "latency",
        "stream": "bandwidth",
        "compute": "none" if is_root and boot.board != "cloud-intel" else None,
        "prefetched": None,
    }


def shown(boot, name):
    assert boot.text(f"{name}-nobody.status") == "0\n"
    rows = re.findall(
        r"^  (\w+) +(not \w+|latency|bandwidth \S+) ", boot.text(f"{name}-nobody.err"), re.M
    )
    return dict(rows)


@after("diagnosis")
@pytest.mark.parametrize("name", ["phases", "beside"])
def test_each_phase_has_its_own_figures_and_bound(boot, name):
    (summary,) = boot.records(name)
    phases = {phase["name"]: phase for phase in summary["phases"][1:]}
    assert summary["stall_kind"] == KINDS.get(boot.board, "last_cache")
    assert {name: phase["bound"] for name, phase in phases.items()} == bounds(boot, True)
    assert shown(boot, name) == {loop: WORDS[bound] for loop, bound in bounds(boot, False).items()}
    for loop, phase in phases.items():
        seen = 0.1 if (boot.board, loop) == ("cloud-intel", "prefetched") else 1
        assert phase["command_read_bytes"] == pytest.approx(seen * READS[loop], abs=64 * 50)
        assert phase["command_stall_share"] == pytest.approx(STALLS[loop], abs=1e-4)
        assert phase["command_cpu_seconds"] == pytest.approx(0.5, rel=0.05)
        if name == "beside" and boot.board != "cloud-intel":
            assert phase["verdict"] == "saturated"
            assert "little of that traffic" in phase["verdict_reason"]
            assert not re.search("fewer bytes|threads|prefetch", phase["verdict_advice"])


def assert_separated(summary):
    functions = {row["name"]: row for row in summary["functions"]}
    reads = READS["chase"] + READS["stream"]
    for name in ("chase", "stream", "compute"):
        assert [functions[name][key] for key in ("time_share", "share", "stall_share")] == (
            pytest.approx([1 / 3, READS[name] / reads, STALLS[name]], abs=SAMPLED)
        )
    assert summary["command_read_bytes"] == pytest.approx(reads, rel=0.001)
    assert summary["command_stall_share"] == pytest.approx(0.651 / 3, abs=SAMPLED)


@after("diagnosis")
def test_stacks_separate_three_functions_of_equal_time(boot):
    assert_separated(boot.records("functions")[-1])


@after("diagnosis", where=lambda board, _kernel: board != "cloud-intel")
def test_without_privilege_only_people_get_the_estimate_and_a_line_about_it(boot):
    assert "sudo" in boot.refusal("for-a-script", 125)
    assert " ".join(boot.text("phases-nobody.err").split()).count("Try sudo imctop") == 1


@after("each_alone")
def test_each_loop_alone_and_its_functions_without_privilege(boot):
    for loop, bound in bounds(boot, True).items():
        assert boot.records(loop)[-1]["bound"] == bound
        assert shown(boot, loop) == {loop: WORDS[bounds(boot, False)[loop]]}
    assert_separated(boot.records("functions-nobody")[-1])


@after("each_alone")
def test_a_users_calibration_on_one_cpu_gives_a_cores_limit_and_no_peak(boot):
    (calibration,), (summary,) = boot.records("confined"), boot.records("after-confined")
    assert summary["command_place"]["core_bytes_per_second"] == calibration["core_bytes_per_second"]
    assert (summary["bound"], summary["verdict_limit"]) == ("bandwidth", "core")
    assert summary["peak_source"] != "calibrated"
