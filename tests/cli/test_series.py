"""--runs, --warmup and --compare. Gates and sweeps have files of their own too."""

import csv
import io
import signal
import statistics

import pytest
from support import program
from support.program import parse, records, run, unwrapped
from support.samples import GB, finished_runs, flow, mark, sample, save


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
                statistics.median(values),
            ]
            # Rates that differ only in their last bit have a deviation of about 0.
            close = pytest.approx(expected, rel=1e-6, abs=1e-14 * max(values))
            assert list(own["figures"][key].values()) == close
    assert runs["figures"]["utilization"]["mean"] is None
    assert records("--replay", tmp_path / "r", "-q") == items
    assert "DRAM traffic over 3 runs" in run("--replay", tmp_path / "r", "-q").stdout


@pytest.mark.parametrize("options", [[], ["-q"]])
def test_plain_text_has_only_the_result_and_each_warning_once(counting, tmp_path, options):
    job = ["--", "sh", "-c", 'printf a >>"$IMCTOP_MARK"; sleep 0.05']
    first = run(*counting, *options, "-r", 3, "--record", tmp_path / "r", *job).stderr
    second = run(*counting, *options, "-r", 3, "--compare", tmp_path / "r", *job).stderr
    for text, title in ((first, "over 3 runs"), (second, "3 runs before and 3 runs after")):
        assert (text.count("DRAM traffic"), text.count("had no newline")) == (1, 1)
        assert title in text
        assert "\x1b" not in text
    assert run("--replay", tmp_path / "r", "-q").stdout == first
    assert run(*counting, "-b", "-r", 3, *job).stderr.count("While sh ran") == 3


def test_a_series_keeps_the_one_summary_that_says_who(counting):
    text = run(*counting, "--task-event", "page-faults", "-r", 3, "--", "true").stderr
    assert (text.count("The busiest processes"), text.count("over 3 runs")) == (1, 1)


def test_warm_ups_run_first_and_leave_no_record(counting, tmp_path):
    job = ["sh", "-c", f'echo >>{tmp_path}/n; wc -l <{tmp_path}/n >>"$IMCTOP_MARK"']
    items = records(*counting, "--warmup", 2, "-r", 2, "-o-", "--", *job)
    assert [item["name"] for item in items if item["type"] == "mark"] == ["3", "4"]
    assert len({item["run_id"] for item in items[:-1]}) == items[-1]["runs"] == 2


def test_a_warm_up_that_fails_stops_the_series(counting):
    result = run(*counting, "--warmup", 2, "-j", "-o-", "--", "false", status=1)
    assert (result.stdout, "warm-up 1 of 2 ended with status 1" in result.stderr) == ("", True)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([10, 11], [20, 35], "+161.9% worse (few runs)"),
        ([10], [11], "+10.0% worse (few runs)"),
        ([10, 11, 9], [10.5, 9.5, 11.5], "+5.0% noise"),
        ([100, 20, 20.1, 19.9, 20], [26.6, 26.7, 26.5], "+33.0% worse"),
    ],
)
def test_noise_is_claimed_only_on_enough_runs(tmp_path, before, after, words):
    text = run(*compare(tmp_path, before, after)).stdout
    assert words in " ".join(text.split())


A, B = ["a"], ["b"]


@pytest.mark.parametrize(
    ("recorded", "median", "others"),
    [
        ([(A, [40, 40], True), (A, [20, 20], True)], 20, 2),
        ([(A, [20, 20], True), (B, [40, 40], True)], 20, 2),
        ([(B, [40, 40], True), (["c"], [30, 30], True)], 30, 2),
        ([(A, [10], False), (B, [90], False), (A, [20, 60], False)], 20, 1),
        ([(A, [90], False), (A, [40, 40], True), (A, [10, 20], False)], 15, 3),
    ],
)
@pytest.mark.parametrize("release", ["1.1", "now"])
def test_the_baseline_is_the_latest_series_of_the_command(
    tmp_path, recorded, median, others, release
):
    items = []
    for n, (words, sizes, is_series) in enumerate(recorded):
        items += finished_runs(sizes, 100 * n, words, series=is_series and release)
    before = save(tmp_path / "a", items)
    arguments = ["--replay", save(tmp_path / "b", finished_runs([1], 900, A)), "--compare", before]
    comparison = records(*arguments)[-1]
    assert comparison["figures"]["total_bytes"]["before"]["median"] == median * GB
    assert comparison["before"]["other_runs"] == others
    text = " ".join(run(*arguments, env={"TZ": "UTC"}).stdout.split())
    assert f"recorded from {comparison['before']['start_time'][:19].replace('T', ' ')}" in text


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
    *summaries, gate, last, runs = parse(result.stdout)
    summaries.append(last)
    assert gate["outcome"] == "refused"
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
    assert "10.00 GB/s +-0.0% 8.00 GB/s +-0.0% -20.0% better" in " ".join(text.split())
    assert ("host was example" in text, "DRAM traffic (scaled)" in text) == (True, True)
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
def test_a_gate_goes_by_the_median(tmp_path, gate, status):
    gates = ["--fail-above", gate, "--fail-above", "samples=1"]
    errors = run(*compare(tmp_path, [1, 10, 10], [11.5, 12, 12], *gates), status=status).stderr
    assert (gate in errors, "above --fail-above samples" in errors) == (status != 0, False)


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
        (["--fail-above", "utilization=70%"], "utilization=+70% for a rise"),
        (["--fail-above", "a:p95_bytes_per_second=1GB/s"], "a key of a phase"),
        (["--fail-above", "total_bytes=5%"], "needs --compare"),
        (["--compare", "/nonexistent"], "No such file"),
        (["--compare", "/dev/null"], "no samples"),
        (["-r", 2, "--stacks", "/dev/null"], "a single run"),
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
    assert "differ in length" in unwrapped(result.stdout)
    assert "no finished command" in result.stderr


def test_a_run_that_was_told_to_stop_does_not_count_although_it_exits_with_0(counting, tmp_path):
    script = 'trap "exit 0" TERM; kill -TERM $PPID; while :; do sleep 0.01; done'
    run(*counting, "-r", 2, "--record", tmp_path / "r", "--", "sh", "-c", script, status=143)
    assert (
        "was stopped"
        in run("--replay", tmp_path / "r", "--fail-above", "total_bytes=9TB", status=1).stderr
    )


def test_a_rise_from_nothing_is_no_percentage_but_is_significant(tmp_path):
    before = save(tmp_path / "before", finished_runs([1, 1]))
    after = finished_runs([1, 1], 100)
    for item in after:
        item |= flow(GB, GB)
    comparison = records("--replay", save(tmp_path / "after", after), "--compare", before)
    figure = comparison[-1]["figures"]["write_bytes"]
    assert (figure["change"], figure["significant"]) == (None, True)


def test_a_recorded_run_in_which_nothing_moved_passes_no_gate(tmp_path):
    """Version 1.2 recorded counters that never moved as an exact 0."""
    path = save(tmp_path / "dead", finished_runs([0]))
    assert "unknown" in run("--replay", path, "--fail-above", "total_bytes=1MB", status=1).stderr


def test_a_gate_names_a_rise_from_nothing_and_an_estimate(tmp_path):
    before = save(tmp_path / "before", [sample(1, 10**9, 0)])
    gate = ["--compare", before, "--fail-above", "write_bytes=5%"]
    errors = run("--replay", save(tmp_path / "r", [sample(1)]), *gate, status=5).stderr
    assert "write_bytes rose from 0 to 4.00 GB" in errors
    path = save(tmp_path / "r", [sample(1, source="cores", quality="estimated")])
    assert (
        "by an estimate" in run("--replay", path, "--fail-above", "read_bytes=1GB", status=5).stderr
    )


def test_a_signal_during_the_baseline_keeps_the_command_from_starting(counting, tmp_path):
    job = ["--baseline", 600, "--record", tmp_path / "r", "--", "touch", tmp_path / "ran"]
    with program.running(*counting, *job) as process:
        program.wait_for((tmp_path / "r").exists)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not (tmp_path / "ran").exists()


def test_a_comparison_with_only_failed_runs_is_an_error_even_without_a_gate(tmp_path):
    before, after = (finished_runs([1], series=False) for _ in range(2))
    after[-1]["exit_status"] = 3
    words = ["--replay", save(tmp_path / "r", after), "--compare", save(tmp_path / "b", before)]
    assert "failed or was stopped" in run(*words, "-q", status=1).stderr
