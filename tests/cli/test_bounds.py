"""What holds a command back: each bound, and the look-alikes that must not get it."""

import re

import pytest
from support.program import records, run
from support.samples import GB, flow, limit, mark, sample, save

PEAK, CORE = 100 * GB, 12 * GB
TOTALS_ONLY = {f"{d}_bytes{s}": None for d in ("read", "write") for s in ("", "_per_second")}


def second(n, read, write, row=None, **changes):
    moved = flow(round(read * GB), round(write * GB))
    moved |= limit(PEAK, moved["total_bytes"]) | (row or {})
    return sample(n) | moved | {"sockets": [{"id": 0, **moved, "channels": []}]} | changes


def own(seconds, reads, threads, stalls):
    return {
        "command_cpu_seconds": seconds * threads,
        "command_read_bytes": None if reads is None else round(seconds * reads * GB),
        "command_stall_share": stalls,
    }


def ending(items, **changes):
    last = {"type": "summary", "interval_seconds": len(items), "exit_status": 0, "command": ["job"]}
    last |= {"command_place": {"core_bytes_per_second": CORE}, "stall_kind": "last_cache"}
    return items[-1] | last | changes


def job(reads, threads=1, stalls=None, others=(0, 0), row=None, each=None, start=0, **changes):
    """Ten seconds of a command that reads so many GB/s, while others read and write theirs."""
    items = [
        second(start + n, (reads or 0) + others[0], others[1], row, **each or {})
        for n in range(1, 11)
    ]
    return [*items, ending(items, **own(10, reads, threads, stalls) | changes)]


def summary_of(tmp_path, items):
    return records("--replay", save(tmp_path / "r", items), "-q")[-1]


ESTIMATE = {"row": {"quality": "estimated"}, "each": {"source": "cores"}}
UNPRIVILEGED = ESTIMATE | {"each": {"source": "cores", "counts_only_command": True}}
IDLE_WRITES = {
    "baseline_seconds": 1,
    "baseline_write_bytes_per_second": 4 * GB,
    "baseline_total_bytes_per_second": 4 * GB,
}
CHASE, COMPUTE = {"reads": 0.6, "stalls": 0.6}, {"reads": 0.001, "stalls": 0.001}
SLEEP = {"reads": 1e-4, "threads": 0.001, "stalls": 0.6}

#: The job, its bound, and a part of the answer or of the next step.
CASES = {
    "a chase": (CHASE, "latency", "keep their data closer"),
    "a chase beside a reader": (CHASE | {"others": (85, 0)}, "latency", "without the other"),
    "a chase beside writes": (CHASE | {"others": (0, 85)}, None, "may be bound by bandwidth"),
    "a chase by an event for L2": (CHASE | {"stall_kind": "core_cache"}, None, "for a cache too"),
    "a chase by AMD's event": (CHASE | {"stall_kind": "any_load"}, None, "waited for loads"),
    "a chase without an event": (CHASE | {"stalls": None}, None, "not shown"),
    "a chase without privilege": (CHASE | UNPRIVILEGED, "latency", "60% of its cycles"),
    "a chase that mostly sleeps": (
        {"reads": 0.07, "threads": 0.12, "stalls": 0.6},
        None,
        "ran for only 12% of the time",
    ),
    "stalls just too few": (CHASE | {"stalls": 0.19}, None, "not shown"),
    "many stalled threads": ({"reads": 50, "threads": 16, "stalls": 0.6}, "latency", "prefetch"),
    "the same, where the controller is not seen": (
        {"reads": 50, "threads": 16, "stalls": 0.6} | UNPRIVILEGED,
        None,
        "its latency or its bandwidth",
    ),
    "stalled threads at the limit": (
        {"reads": 85, "threads": 16, "stalls": 0.66},
        "bandwidth",
        "More threads will not help",
    ),
    "a stream": ({"reads": 11, "stalls": 0.03}, "bandwidth", "of one core"),
    "a stream that stalls": ({"reads": 11, "stalls": 0.6}, "bandwidth", "of one core"),
    "the same, with no rate of a core": (
        {"reads": 11, "stalls": 0.6, "command_place": {}},
        None,
        "its latency or its bandwidth",
    ),
    "a prefetched load": ({"reads": 3, "stalls": 0.03}, None, "not shown"),
    "a computation": (COMPUTE, "none", "does not wait for DRAM"),
    "a computation beside a reader": (COMPUTE | {"others": (85, 0)}, "none", "little of that"),
    "streaming stores": (COMPUTE | {"others": (0, 85)}, None, "not wait for reads"),
    "a computation without privilege": (COMPUTE | UNPRIVILEGED, None, "the kernel's work"),
    "a computation on a controller with only totals": (
        COMPUTE | {"others": (5, 0), "row": TOTALS_ONLY},
        None,
        "streaming stores",
    ),
    "a computation where no writes are seen": (
        COMPUTE | ESTIMATE | {"row": {"quality": "estimated", "write_bytes": None}},
        None,
        "streaming stores",
    ),
    "idle writes that were measured": (
        COMPUTE | {"others": (0, 4)} | IDLE_WRITES,
        "none",
        "does not wait for DRAM",
    ),
    "idle writes that had stopped by the end": (
        COMPUTE | {"others": (0, 4), "baseline_after_total_bytes_per_second": 0} | IDLE_WRITES,
        None,
        "streaming stores",
    ),
    "reads that are few at 200 ns": ({"reads": 0.015}, "none", "does not wait"),
    "reads that are not": ({"reads": 0.017}, None, "not shown"),
    "the same at 100 ns": (
        {"reads": 0.017, "command_place": {"latency_seconds": 1e-7}},
        "none",
        "does not wait",
    ),
    "reads that were not counted": ({"reads": None, "others": (0.001, 0)}, None, "not counted"),
    "sleep": (SLEEP, "none", "hardly ran"),
    "sleep beside writes": (SLEEP | {"others": (0, 85)}, "none", "little of that traffic"),
    "sleep beside totals": (
        SLEEP | {"others": (85, 0), "row": TOTALS_ONLY},
        "none",
        "little of that traffic",
    ),
    "a launcher": (SLEEP | {"left_running": True}, None, "wait for its children"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_bound(tmp_path, case):
    figures, bound, words = CASES[case]
    summary = summary_of(tmp_path, job(**figures))
    text = f"{summary['verdict_reason']}. {summary['verdict_advice']}"
    assert (summary["bound"], words in text) == (bound, True), text
    assert summary["verdict"] == "saturated" or bound != "bandwidth"
    if sum(figures.get("others", ())) > 80:
        assert not re.search("fewer bytes|more threads|prefetch", summary["verdict_advice"])


@pytest.mark.parametrize(("steady", "bound"), [(15, None), (50, "bandwidth")])
def test_a_neighbours_burst_is_not_the_limit_of_a_steady_reader(tmp_path, steady, bound):
    """Either command makes most of the run's traffic, but only one of them most of the burst's."""
    items = [second(n, 90 if n <= 2 else steady, 0) for n in range(1, 11)]
    summary = summary_of(tmp_path, [*items, ending(items, **own(10, steady, 16, 0.05))])
    assert (summary["verdict"], summary["bound"]) == ("saturated", bound)


def phased(**phases):
    """Each phase is its seconds, its GB/s and its stall share, on one thread."""
    items, samples, rows = [], [], []
    for name, (seconds, reads, stalls) in phases.items():
        items.append(mark(len(samples), name))
        for _ in range(seconds):
            samples.append(second(len(samples) + 1, reads, 0))
            items.append(samples[-1])
        rows.append({"name": name, "interval_seconds": seconds, "quality": "exact"})
        rows[-1] |= own(seconds, reads, 1, stalls)
    means = [sum(p[0] * p[i] for p in phases.values()) / len(samples) for i in (1, 2)]
    return [*items, ending(samples, phases=rows, **own(len(samples), means[0], 1, means[1]))]


def test_a_run_and_the_phase_that_is_nearly_all_of_it_agree(tmp_path):
    summary = summary_of(tmp_path, phased(load=(1, 0.001, 0), decode=(49, 11, 0.05)))
    answers = [
        [row[key] for key in ("bound", "verdict", "verdict_limit", "verdict_advice")]
        for row in (summary, summary["phases"][1])
    ]
    assert answers[0] == answers[1]
    assert (answers[0][:3], summary["phases"][0]["bound"]) == (
        ["bandwidth", "saturated", "core"],
        "none",
    )


@pytest.mark.parametrize(("seconds", "bound"), [(1, None), (5, "bandwidth")])
def test_a_long_phase_is_not_hidden_by_the_runs_average(tmp_path, seconds, bound):
    summary = summary_of(tmp_path, phased(think=(15, 0.001, 0), stream=(seconds, 11, 0.05)))
    assert [row["bound"] for row in (summary, *summary["phases"])] == [bound, "none", "bandwidth"]
    assert ("for 25% of its time" in summary["verdict_reason"]) == bool(bound)


def test_the_bound_that_lasts_longest_speaks_for_the_run(tmp_path):
    summary = summary_of(tmp_path, phased(walk=(7, 0.6, 0.6), stream=(1, 11, 0.05)))
    assert summary["bound"] == "latency"
    summary = summary_of(tmp_path, phased(a=(2, 11, 0.3), b=(2, 11, 0.3), walk=(3, 0.6, 0.6)))
    assert "bound by bandwidth for 57% of its time" in summary["verdict_reason"]


@pytest.mark.parametrize(("walk", "bound"), [(3, "bandwidth"), (7, "latency")])
def test_latency_replaces_the_runs_own_limit_only_with_half_of_the_time(tmp_path, walk, bound):
    items = phased(stream=(2, 85, 0.05), walk=(walk, 0.6, 0.6), think=(8 - walk, 0.001, 0))
    summary = summary_of(tmp_path, items)
    bounds = [row["bound"] for row in (summary, *summary["phases"])]
    assert bounds == [bound, "bandwidth", "latency", "none"]


@pytest.mark.parametrize(
    ("rates", "stalls", "bound"),
    [([11, 11, 0, 0], 0.3, None), ([5.5] * 4, 0.3, "latency"), ([11, *[0.6] * 19], 0.6, "latency")],
)
def test_stalls_that_a_burst_at_the_limit_explains_are_not_latency(tmp_path, rates, stalls, bound):
    items = [second(n, rate + 0.001, 0) for n, rate in enumerate(rates, 1)]
    figures = own(len(rates), sum(rates) / len(rates), 1, stalls)
    assert summary_of(tmp_path, [*items, ending(items, **figures)])["bound"] == bound


def test_the_text_opens_with_the_answer_and_has_a_column_for_the_phases(tmp_path):
    path = save(tmp_path / "r", phased(think=(1, 0.001, 0), walk=(19, 0.6, 0.6)))
    text = run("--replay", path, "-q").stdout
    _title, answer, _origin, phases = text.split("\n\n")[:4]
    assert answer.startswith("  The command is bound by the latency of the memory. It read")
    assert (answer.count("Next step: "), text.count("Next step")) == (1, 1)
    assert re.match(r"  phase +bound .*\n  think +not DRAM .*\n  walk +latency .* 60% ", phases)


@pytest.mark.parametrize(("busiest", "is_named"), [(0.9, True), (0.5, False)])
def test_one_full_channel_of_eight_is_named(tmp_path, busiest, is_named):
    sizes = [busiest * PEAK / 8, *[0.1 * PEAK / 8] * 7]
    channels = [{"id": f"ch{n}", **flow(round(size), 0)} for n, size in enumerate(sizes)]
    *items, last = job(sum(sizes) / GB, threads=8, stalls=0.6)
    for item in items:
        item["sockets"][0]["channels"] = channels
    host, command = summary_of(tmp_path, items), summary_of(tmp_path, [*items, last])
    for summary in (host, command):
        assert ("channel ch0 of socket 0 ran at 90%" in summary["verdict_reason"]) == is_named
    assert command["bound"] == (None if is_named else "latency")


KNEE = {"row": {"knee_utilization": 0.44, "peak_source": "calibrated"}}


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"reads": 85, "threads": 16}, "is bound by the bandwidth of the memory"),
        ({"reads": 3, "others": (85, 0)}, "is not shown to be bound"),
        ({"reads": 45, "threads": 16} | KNEE, "is not shown to be bound"),
        ({"reads": 1e-6}, "does not wait for DRAM"),
    ],
)
def test_a_sweep_says_only_what_its_values_diagnoses_do(tmp_path, figures, words):
    items = []
    for point in (1, 2):
        place = {"id": "s", "run": 1, "runs": 1, "name": "N", "value": str(point)}
        place |= {"point": point, "points": 2}
        more = {"reads": figures["reads"] * (1.6 if figures["reads"] < 1 and point == 2 else 1)}
        each = {"run_id": f"run{point}", "during_command": True}
        items += job(**figures | more, each=each, start=20 * point, series=place)
    path = save(tmp_path / "r", items)
    (sweep,) = [r for r in records("--replay", path, "--compare", path) if "points" in r]
    assert all(words in point["verdict_reason"] for point in sweep["points"])
    assert {point["bound"] for point in sweep["points"]} == {
        "bandwidth" if "bandwidth" in words else "none" if "DRAM" in words else None
    }
