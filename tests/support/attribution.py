"""What the workloads of tests/tools/workload.c must come out as, on any kernel."""

import pytest


def events_by_name(summary):
    return {row["name"]: row["events"] for row in summary["processes"]}


def assert_three_to_one(summary):
    """For `workload pair 10000`."""
    events = events_by_name(summary)
    assert events["heavy"] / events["light"] == pytest.approx(3, rel=0.05)
    assert events["light"] == pytest.approx(10000, rel=0.05)


def assert_all_brief_ones(summary):
    """For `workload brief 500`, at a period of 1."""
    events = events_by_name(summary)
    assert min(events.get(f"brief{number}", 0) for number in range(500)) >= 20


def assert_hot_function_leads(folded):
    """For `workload hot 20000`."""
    lines = [line.rsplit(" ", 1) for line in folded.splitlines()]
    (hot, hot_events), (cold, cold_events) = lines[:2]
    assert hot.startswith("workload;")
    assert hot.endswith(";main;hot_function")
    assert cold.endswith(";main;cold_function")
    assert (int(hot_events), int(cold_events)) == pytest.approx((20000, 2000), rel=0.05)
