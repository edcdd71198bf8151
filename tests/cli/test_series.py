"""--runs, --compare and --fail-above."""

import csv
import io
import signal
import statistics

import pytest
from support import program
from support.program import parse, records, run
from support.samples import GB, mark, sample, save
from support.terminal import Terminal


def runs_of(path, sizes, status=0, **changes):
    """A recording of one-second runs, each of which reads so many GB in the phase "solve"."""
    items = []
    for n, size in enumerate(sizes):
        own = {"run_id": f"run{n}"}
        read = None if size is None else round(size * GB)
        moved = sample(10 * n + 1, read, 0, 1, 1) | own | changes
        items += [
            mark(10 * n, "solve") | own,
            moved,
            moved | {"type": "summary", "exit_status": status},
        ]
    return save(path, items)


def compare(tmp_path, before, after, *arguments, **changes):
    before, after = runs_of(tmp_path / "a", before), runs_of(tmp_path / "b", after, **changes)
    return ["--replay", after, "--compare", before, *arguments]


def test_runs_end_with_each_figures_spread_which_replays(counting, tmp_path):
    job = ["sh", "-c", 'echo a >>"$IMCTOP_MARK"; sleep 0.02']
    items = records(*counting, "-r", 3, "-q", "--record", tmp_path / "r", "-o-", "--", *job)
    *summaries, runs = items
    assert [item["type"] for item in items] == ["summary"] * 3 + ["runs"]
    assert (runs["runs"], runs["command"], runs["synthetic"]) == (3, job, True)
    for own, parts in (
        (runs, summaries),
        (runs["phases"][1], [item["phases"][1] for item in summaries]),
    ):
        for key in ("interval_seconds", "total_bytes", "read_bytes_per_second"):
            values = [part[key] for part in parts]
            expected = [
                3,
                statistics.mean(values),
                statistics.stdev(values),
                min(values),
                max(values),
            ]
            assert list(own["figures"][key].values()) == pytest.approx(expected, rel=1e-6)
    assert runs["figures"]["utilization"]["mean"] is None
    assert records("--replay", tmp_path / "r", "-q") == items
    assert "DRAM traffic over 3 runs" in run("--replay", tmp_path / "r", "-q").stdout


def test_plain_text_has_one_summary_and_progress_only_on_a_terminal(counting, public_path):
    errors = run(*counting, "-r", 3, "--", "true").stderr
    assert (errors.count("while true ran"), "run 2 of 3" in errors) == (1, False)
    program.require("tmux")
    terminal = Terminal(public_path, 80, 80)
    terminal.start(*counting, "-r", 3, "--", "true")
    terminal.expect("run 2 of 3, about", "status=0")
    terminal.close()


def test_a_run_that_fails_stops_the_series_and_its_status_comes_first(counting, tmp_path):
    script = f"echo >>{tmp_path}/n; [ $(wc -l <{tmp_path}/n) -lt 3 ] || exit 7"
    result = run(
        *counting,
        "-jq",
        "-o-",
        "-r",
        5,
        "--fail-above",
        "total_bytes=1",
        "--",
        "sh",
        "-c",
        script,
        status=7,
    )
    *summaries, runs = parse(result.stdout)
    assert ([item["exit_status"] for item in summaries], runs["runs"]) == ([0, 0, 7], 2)
    assert "run 3 of 5 ended with status 7" in result.stderr


def test_a_signal_stops_the_series_even_if_the_command_takes_it_well(counting):
    script = "trap 'exit 0' TERM; kill $PPID; sleep 5 >/dev/null 2>&1 & wait"
    result = run(*counting, "-r", 3, "--", "sh", "-c", script, status=128 + signal.SIGTERM)
    assert "run 1 of 3" in result.stderr


@pytest.mark.parametrize(
    ("before", "after", "change", "significant"),
    [
        ([10, 10], [12, 12], 0.2, True),
        ([10, 10], [10, 10], 0, False),
        ([10], [5, 5], -0.5, None),
        # t is the gap, on 4 degrees of freedom, whose critical value is 2.776.
        ([8.775255, 10, 11.224745], [11.545255, 12.77, 13.994745], 0.277, False),
        ([8.775255, 10, 11.224745], [11.555255, 12.78, 14.004745], 0.278, True),
        ([0, 0], [1, 1], None, True),
    ],
)
def test_the_change_and_whether_it_is_noise(tmp_path, before, after, change, significant):
    comparison = records(*compare(tmp_path, before, after))[-1]
    for subject in (comparison, *comparison["phases"]):
        figure = subject["figures"]["total_bytes"]
        assert (figure["change"], figure["significant"]) == (pytest.approx(change), significant)
        assert figure["before"]["max"] == pytest.approx(max(before) * GB)


def test_a_comparison_reaches_every_format_and_replays(tmp_path):
    arguments = compare(tmp_path, [10, 10], [8, 8], host="other", source="mmio", quality="scaled")
    text = run(*arguments, "--record", tmp_path / "c").stdout
    assert "total 10.00 GB +-0.0% 8.00 GB +-0.0% -20.0% significant" in " ".join(text.split())
    for difference in ("host was example", "source was perf", "quality was exact"):
        assert difference in text
    assert run("--replay", tmp_path / "c", "-q").stdout == text
    rows = csv.DictReader(io.StringIO(run(*arguments, "--csv").stdout))
    assert [
        (row["phase"], row["before_mean"], row["change"])
        for row in rows
        if row["figure"] == "total_bytes"
    ] == [("", "10000000000", "-0.2"), ("solve", "10000000000", "-0.2")]


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("total_bytes=12GB", 0),
        ("total_bytes=11.9GB", 5),
        ("total_bytes=20%", 0),
        ("total_bytes=19.9%", 5),
        ("utilization=0.47", 5),
        ("interval_seconds=999ms", 5),
        ("max_bytes_per_second=12.1GB/s", 0),
        ("dram_watts=100", 1),
    ],
)
def test_a_gate_goes_by_the_mean(tmp_path, gate, status):
    gates = ["--fail-above", gate, "--fail-above", "samples=1"]
    errors = run(*compare(tmp_path, [10, 10], [11, 13], *gates), status=status).stderr
    assert (gate in errors, "samples" in errors) == (status != 0, False)


@pytest.mark.parametrize(
    ("after", "changes", "cause"),
    [
        ([1, None], {}, "is unknown"),
        ([1], {"quality": "partial"}, "is partial"),
        ([1], {"status": 2}, "COMMAND failed"),
    ],
)
def test_what_is_not_known_never_passes(tmp_path, after, changes, cause):
    for gate in ("total_bytes=1TB", "total_bytes=500%"):
        assert (
            cause
            in run(*compare(tmp_path, [1], after, "--fail-above", gate, **changes), status=1).stderr
        )


def test_a_gate_on_live_counters_and_on_a_command(counting):
    run(*counting, "-n", 1, "-d", "10ms", "--fail-above", "read_bytes_per_second=60GB/s", status=5)
    run(*counting, "--fail-above", "read_bytes_per_second=70GB/s", "--", "sleep", 0.02)
    run(*counting, "--fail-above", "utilization=0.5", "--", "true", status=125)


def test_a_replay_that_was_cut_off_does_not_pass(tmp_path):
    path = save(tmp_path / "r", [sample(n) for n in range(1, 3000)])
    with program.running("--replay", path, "-j", "--fail-above", "total_bytes=900TB") as process:
        process.stdout.close()
        assert process.wait(60) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--fail-above", "total_byte=1GB"], "total_bytes, "),
        (["--fail-above", "total_bytes"], "KEY=LIMIT"),
        (["--fail-above", "total_bytes=1GB/s"], "total_bytes=2GB"),
        (["--fail-above", "utilization=70"], "utilization=0.7"),
        (["--fail-above", "total_bytes=5%"], "needs --compare"),
        (["--compare", "/nonexistent"], "No such file"),
        (["--compare", "/dev/null"], "no samples"),
        (["-r", 2, "--stacks", "/dev/null"], "of one run"),
    ],
)
def test_a_mistake_is_refused_before_the_command_starts(counting, arguments, cause):
    result = run(*counting, *arguments, "--", "echo", "started", status=125)
    assert cause in result.stderr
    assert result.stdout == ""


def finished(last, count):
    return last | {"type": "summary", "samples": count, "interval_seconds": count, "exit_status": 0}


DOUBTFUL = {
    "parts": ([sample(9), sample(1)], [], "cannot be added up"),
    "a stray": (
        [sample(1), finished(sample(1), 1), sample(5, run_id="b")],
        [],
        "no finished command",
    ),
    "a count": ([sample(1), sample(2)], ["-n", 1], "before it had seen everything"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_gate_does_not_pass_on_a_part_of_the_recording(tmp_path, name):
    items, more, message = DOUBTFUL[name]
    path = save(tmp_path / "r", items)
    assert (
        message in run("--replay", path, "--fail-above", "total_bytes=13GB", *more, status=1).stderr
    )


def test_an_unfinished_run_is_no_improvement(tmp_path):
    whole = [sample(1), sample(2), finished(sample(2), 2)]
    before, after = save(tmp_path / "a", whole), save(tmp_path / "b", whole[:1])
    result = run("--replay", after, "--compare", before, "--fail-above", "total_bytes=5%", status=1)
    assert "lengths differ" in result.stdout
    assert "no finished command" in result.stderr


def test_a_run_that_was_told_to_stop_does_not_count_although_it_exits_with_0(counting, tmp_path):
    script = 'trap "exit 0" TERM; kill -TERM $PPID; while :; do sleep 0.01; done'
    run(*counting, "-r", 2, "--record", tmp_path / "r", "--", "sh", "-c", script, status=143)
    assert (
        "was stopped"
        in run("--replay", tmp_path / "r", "--fail-above", "total_bytes=9TB", status=1).stderr
    )
