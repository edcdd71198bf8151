"""Unconfirmed counters are tested with known traffic, beside 3 GB/s of other traffic."""

import re

import pytest
from boots import COUNTED, after

EVIDENCE = r"an extra ([\d.]+) ([MG])B for the ([\d.]+) ([MG])B that imctop (\w+) on NUMA node (\d)"
SIZES = {"M": 1e6, "G": 1e9}


def evidence(text):
    counted, unit, known, known_unit, verb, node = re.search(EVIDENCE, text).groups()
    return float(counted) * SIZES[unit] / (float(known) * SIZES[known_unit]), verb, int(node)


def doubts(sample):
    return [text for text in sample.get("warnings", []) if text.startswith("Unconfirmed")]


@after("check")
def test_the_right_scale_is_verified_and_the_check_is_in_no_sample(boot):
    (sample,) = boot.records("check-right")
    assert (sample["verified"], doubts(sample)) == (True, [])
    assert sample["total_bytes_per_second"] == pytest.approx(3e9, rel=COUNTED)
    assert "counters checked here" in boot.text("check-screen")


@after("check")
@pytest.mark.parametrize(
    ("name", "ratio", "verbs", "node"),
    [
        ("half", 0.5, "read wrote", 1),
        ("high", 2.7, "read wrote", 1),
        ("seems-full", 2.7, "read wrote", 1),
        ("half-writes", 0.5, "wrote", 1),
        ("one-node", 2, "read wrote", 0),
    ],
)
def test_a_wrong_scale_is_refused_with_both_numbers(boot, name, ratio, verbs, node):
    found, verb, found_node = evidence(boot.refusal(f"check-{name}", 3))
    assert (found, found_node) == (pytest.approx(ratio, rel=0.01), node)
    assert verb in verbs.split()


@after("check")
def test_a_refused_family_gives_way_to_the_next(boot):
    (sample,) = boot.records("check-next")
    assert sample["verified"] is True
    assert sample["total_bytes_per_second"] == pytest.approx(3e9, rel=COUNTED)
    assert "The counters of amd_umc are wrong here" in " ".join(sample["warnings"])
    assert evidence(" ".join(sample["warnings"]))[0] == pytest.approx(2.7, rel=0.01)


@after("check")
@pytest.mark.parametrize("name", ["unflushed", "full", "confined", "tight"])
def test_without_flushing_room_every_node_or_memory_the_doubt_stays(boot, name):
    (sample,) = boot.records(f"check-{name}")
    assert (sample["verified"], doubts(sample)) == (None, ["Unconfirmed: the scale."])


@after("check")
def test_a_saved_calibration_vouches_only_for_the_scale_that_it_tested(boot):
    """This imctop cannot check anything under the emulator."""
    (right,), (high,) = boot.records("vouched-right"), boot.records("vouched-high")
    assert (right["verified"], doubts(right)) == (True, [])
    assert (high["verified"], len(doubts(high))) == (None, 1)


@after("own_check")
@pytest.mark.parametrize("source", ["perf", "cores"])
def test_a_built_in_family_and_its_core_event_pass(boot, source):
    (sample,) = boot.records(f"own-check-{source}")
    assert (sample["verified"], doubts(sample)) == (True, [])


@after("old_ryzen")
def test_a_ryzen_before_linux_6_7_gets_an_estimate_and_the_kernel_that_would_count(boot):
    summary = boot.records("old-ryzen")[-1]
    assert (summary["source"], summary["read_bytes"]) == ("cores", 3e9)
    assert "Linux 6.7" in " ".join(summary["warnings"])


@after("streaming_stores")
def test_a_ryzen_that_writes_all_that_it_can_is_saturated(boot):
    (full,), (half,) = boot.records("writes-27.6"), boot.records("writes-13.8")
    assert (full["verdict"], full["write_limit_bytes_per_second"]) == ("saturated", 32e9)
    assert (half["verdict"], half["near_limit_seconds"]) == ("light", 0)
