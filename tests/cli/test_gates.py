"""--fail-above passes only a whole, comparable measurement. Most cases have a look-alike that may."""

import gzip
import json
import os
import random
import re
import subprocess

import pytest
from support import program, trees
from support.program import WORKLOAD, command, parse, records, run
from support.samples import GB, finished_runs, flow, loaded, mark, sample, save, stream

ERROR, ABOVE, OWN_FAILURE = 1, 5, 125
RISE, LOOSE = "total_bytes=5%", "total_bytes=9TB"


def judge(tmp_path, gate, after, before=None, *, status):
    """All that it prints."""
    arguments = ["--replay", save(tmp_path / "after", after), "--fail-above", gate]
    if before:
        arguments += ["--compare", save(tmp_path / "before", before)]
    result = run(*arguments, status=status)
    return " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("series", ["now", "1.1"])
def test_a_baseline_that_is_recorded_again_replaces_the_first(tmp_path, series):
    before = finished_runs([40] * 5, series=series) + finished_runs([20] * 5, 100, series=series)
    assert "rose by 40%" in judge(tmp_path, RISE, finished_runs([28] * 5), before, status=ABOVE)


def test_single_runs_do_not_hide_a_better_latest_one(tmp_path):
    before = finished_runs([40, 20], series=False)
    assert "much lower" in judge(tmp_path, RISE, finished_runs([28]), before, status=ERROR)
    judge(tmp_path, RISE, finished_runs([20.5]), before, status=0)


def test_an_odd_first_run_hides_no_rise(tmp_path):
    before = finished_runs([150, 30, 30, 30, 30])
    judge(tmp_path, RISE, finished_runs([40] * 5), before, status=ABOVE)
    judge(tmp_path, RISE, finished_runs([150, 30, 30]), before, status=0)


LOST = {
    "a cut gzip file": lambda text: {"a": gzip.compress(text)[:-4]},
    "a cut last record": lambda text: {"a": text[:-40]},
    "a file that is left out": lambda text: {"a": text, "b": b"x" + text},
    "a file that is cut in its first record": lambda text: {"a": text, "b": text[:40]},
    "a type that is misspelt": lambda text: {"a": text.replace(b"sample", b"simple", 1)},
}


@pytest.mark.parametrize("name", LOST)
@pytest.mark.parametrize("side", ["--replay", "--compare"])
def test_lost_input_is_an_error(tmp_path, name, side):
    whole = save(tmp_path / "whole", map(sample, range(1, 10)))
    (tmp_path / "log").mkdir()
    for file, content in LOST[name](whole.read_bytes()).items():
        (tmp_path / "log" / file).write_bytes(content)
    sides = {"--replay": whole, "--compare": whole, side: tmp_path / "log"}
    arguments = [word for pair in sides.items() for word in pair]
    errors = run(*arguments, "--fail-above", "total_bytes_per_second=5%", status=ERROR).stderr
    assert ("cannot pass: in the baseline" in errors) == (side == "--compare")
    assert "cannot pass" in errors
    run(*arguments)


def test_a_cut_outside_the_window_does_not_count(tmp_path):
    path = tmp_path / "r"
    path.write_text(stream(map(sample, range(1, 10)))[:-40])
    run("--replay", path, "--to", "+5s", "--fail-above", LOOSE)
    run("--replay", path, "--from", "+5s", "--fail-above", LOOSE, status=ERROR)


def singles(*jobs):
    return [
        item
        for n, (name, size) in enumerate(jobs)
        for item in finished_runs([size], 100 * n, [name], series=False)
    ]


def without_ending(items):
    return [item | {"during_command": True} for item in items if item["type"] == "sample"]


DOUBTFUL = {
    "three commands": (singles(("a", 1), ("b", 20), ("c", 1)), "different commands"),
    "two hosts": (
        singles(("a", 1)) + finished_runs([1], 100, ["a"], series=False, host="other"),
        "different hosts",
    ),
    "a run that is missing": (finished_runs([1, 1, 1])[:-2], "lacks some of its runs"),
    "a run without its end": (without_ending(finished_runs([1])), "no finished command"),
    "a run without its start": (finished_runs([3], seconds=3)[1:], "lacks some samples"),
    "a wrong digit": ([sample(1, total_bytes=2 * GB)], "do not add up"),
    "work left running": (finished_runs([1], left_running=True), "wait for its children"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
@pytest.mark.parametrize("gate", ["total_bytes=10GB", "total_bytes=1"])
def test_a_doubt_comes_before_the_limit(tmp_path, name, gate):
    items, cause = DOUBTFUL[name]
    assert cause in judge(tmp_path, gate, items, status=ERROR)


def test_a_window_may_choose_part_of_a_commands_run(tmp_path):
    path = save(tmp_path / "r", finished_runs([9], seconds=9, during_command=True))
    run("--replay", path, "--to", "+3s", "--fail-above", "total_bytes=3GB")


def plain(count, **changes):
    return [sample(n, **changes) for n in range(1, count + 1)]


GOOD = finished_runs([10, 10])
UNLIKE = {
    "an estimate": (RISE, finished_runs([10], source="cores", quality="estimated"), "from cores"),
    "a platform": (RISE, finished_runs([10], platform="other"), "perf on other"),
    "synthetic": (RISE, finished_runs([10], synthetic=True), "synthetic traffic"),
    "one command alone": (RISE, finished_runs([10], counts_only_command=True), "command alone"),
    "no command": (RISE, plain(1), "no finished command"),
    "a peak": ("utilization=5%", finished_runs([10], peak_bytes_per_second=2e10), "peaks"),
    "a later failure": (RISE, GOOD + finished_runs([5], 100, exit_status=1), "failed"),
    "a later, unfinished run": (RISE, GOOD + [sample(200, run_id="x")], "no finished command"),
    "half a series": (RISE, GOOD + finished_runs([20, 20], 100)[:2], "lacks some of its runs"),
    "other commands": (RISE, singles(("a", 10), ("b", 90)), "different commands"),
}


@pytest.mark.parametrize("name", UNLIKE)
def test_a_baseline_must_be_whole_and_of_the_same_thing(tmp_path, name):
    gate, before, cause = UNLIKE[name]
    assert cause in judge(tmp_path, gate, GOOD, before, status=ERROR)


@pytest.mark.parametrize(
    "before",
    [
        finished_runs([10], source="mmio", host="other"),
        finished_runs([10], command=["./old"]),
        [sample(1, run_id="x"), *finished_runs([1], 10, exit_status=1), *finished_runs([10], 50)],
    ],
)
def test_a_baseline_may_differ_in_what_changes_no_figure(tmp_path, before):
    judge(tmp_path, RISE, GOOD, before, status=0)


def test_without_a_command_only_rates_compare_over_unlike_lengths(tmp_path):
    doubled = plain(5, read=5 * GB)
    assert "differ in length" in judge(tmp_path, RISE, doubled, plain(10), status=ERROR)
    judge(tmp_path, "total_bytes_per_second=5%", doubled, plain(10), status=ABOVE)
    judge(tmp_path, RISE, plain(10), plain(10), status=0)


def test_longer_samples_do_not_pass_for_a_lower_maximum(tmp_path):
    coarse = [sample(10, interval_seconds=10)]
    assert "same -d" in judge(tmp_path, "max_bytes_per_second=5%", coarse, plain(10), status=ERROR)


def test_time_above_a_wrong_peak_is_not_time_far_from_the_limit(tmp_path):
    def above(second):
        item = loaded(second, 1.3) | {"utilization": None, "peak_disproved": True}
        item["sockets"][0]["utilization"] = None
        return item

    items = [*map(above, range(1, 31)), *(loaded(n, 0.1) for n in range(31, 99))]
    assert "peak is wrong" in judge(tmp_path, "near_limit_seconds=1s", items, status=ERROR)
    path = tmp_path / "after"
    assert records("--replay", path, "-q")[0]["near_limit_seconds"] is None
    run("--replay", path, "--peak", "70GB/s", "--fail-above", "near_limit_seconds=1s", status=ABOVE)


def test_an_estimate_cannot_show_room_below_the_peak(tmp_path):
    items = plain(2, source="cores", quality="estimated")
    assert "an estimate" in judge(tmp_path, "utilization=0.9", items, status=ERROR)


def idling(size, before, after=None, **changes):
    """One run that reads so many GB, between two looks at the idle GB/s."""
    rates = {"read": before * GB, "write": 0, "total": before * GB}
    idle = {f"baseline_{name}_bytes_per_second": rate for name, rate in rates.items()}
    if after is not None:
        idle["baseline_after_total_bytes_per_second"] = after * GB
    return finished_runs([size], baseline_seconds=1, **idle, **changes)


@pytest.mark.parametrize(
    ("items", "status"),
    [
        (idling(9, 10), ERROR),
        (idling(9, 10, 0), ERROR),
        (idling(13, 10, 0), ERROR),
        (idling(9, 10, 10), ERROR),
        (idling(13, 10, 10.1), 0),
        (idling(9.9, 10, 10), 0),
        (idling(19, 10, 10), ABOVE),
    ],
)
def test_net_figures_need_idle_traffic_that_holds(tmp_path, items, status):
    text = judge(tmp_path, "net_total_bytes=5GB", items, status=status)
    assert ("did not stay" in text) == (status == ERROR)


def reading(size, own):
    return finished_runs([size] * 3, command_read_bytes=round(own * GB))


@pytest.mark.parametrize(
    ("before", "after", "has_changed"),
    [
        (reading(8, 8), reading(21, 8), True),
        (idling(8, 0, 0), idling(21, 13, 13), True),
        (reading(8, 8), reading(21, 21), False),
        (reading(8, 4), reading(21, 10.5), False),  # half of its reads are unseen prefetches
        (reading(8, 4), reading(21, 17), False),  # the same 4 GB of other work
    ],
)
def test_new_background_traffic_is_told_from_a_regression(tmp_path, before, after, has_changed):
    text = judge(tmp_path, RISE, after, before, status=ABOVE)
    assert ("The idle traffic changed" in text, "command_read_bytes" in text) == (has_changed,) * 2


def test_background_traffic_that_has_gone_hides_no_rise(tmp_path):
    before, after = reading(20, 8), reading(12, 12)
    assert "hides that" in judge(tmp_path, RISE, after, before, status=ERROR)
    judge(tmp_path, "command_read_bytes=5%", after, before, status=ABOVE)
    judge(tmp_path, RISE, reading(8, 8), before, status=0)
    assert "hides that" in judge(tmp_path, RISE, idling(12, 0, 0), idling(20, 12, 12), status=ERROR)
    judge(tmp_path, RISE, idling(8, 0, 0), idling(20, 12, 12), status=0)


def test_a_replays_latest_series_does_not_hide_an_earlier_one(tmp_path):
    items = finished_runs([40, 40]) + finished_runs([20, 20], 100)
    assert "an earlier run" in judge(tmp_path, "total_bytes=30GB", items, status=ERROR)
    judge(tmp_path, "total_bytes=40GB", items, status=0)
    run("--replay", tmp_path / "after", "--from", "+50s", "--fail-above", "total_bytes=30GB")


def test_older_single_runs_do_not_hide_the_latest(tmp_path):
    gate = "total_bytes=4GB"
    assert "latest run" in judge(
        tmp_path, gate, finished_runs([2, 2, 9], series=False), status=ERROR
    )
    assert "9.00 GB " in judge(tmp_path, gate, finished_runs([9, 2, 2], series=False), status=0)
    judge(tmp_path, gate, finished_runs([2, 2, 9]), status=0)


def test_another_command_stands_in_only_if_the_baseline_has_no_third(tmp_path):
    small, large = (
        finished_runs([size] * 3, 100 * size, ["old/solver", name])
        for size, name in ((1, "small"), (6, "large"))
    )
    new = finished_runs([3] * 3, command=["new/solver", "small"])
    assert "different commands" in judge(tmp_path, RISE, new, small + large, status=ERROR)
    judge(tmp_path, RISE, new, small, status=ABOVE)
    judge(tmp_path, RISE, small, small + large, status=0)


@pytest.mark.parametrize(("gap", "status"), [(22 * 60, ERROR), (0, 0)])
def test_the_samples_must_cover_the_window(tmp_path, gap, status):
    """A sample is a second here, and the recorder was started again after the gap."""
    items = [
        sample(n, run_id="later" if n > 100 else "first")
        for n in range(1, 1601)
        if not 100 < n <= 100 + gap
    ]
    path = save(tmp_path / "r", items)
    for window in (["--from", "+10s", "--to", "+1450s"], ["--from", "+10s"]):
        errors = run("--replay", path, *window, "--fail-above", "total_bytes=99TB", status=status)
        assert ("cover only" in errors.stderr) == bool(status)


def marked_at(**seconds):
    """A run of 40 s, whose marks arrived at these seconds."""
    items = []
    for n in range(41):
        items += [sample(n, GB, 0, 1, 1)] * (n > 0)
        items += [mark(n, name) for name, at in seconds.items() if at == n]
    return [*items, items[-1] | {"type": "summary", "interval_seconds": 40, "exit_status": 0}]


@pytest.mark.parametrize(
    ("marks", "status"),
    [
        ({"solve": 39}, ERROR),
        ({"load": 39, "solve": 39}, ERROR),
        ({"wrapper": 1, "load": 39, "solve": 39}, ERROR),
        ({"load": 1, "solve": 39}, 0),
        ({"load": 25, "solve": 25}, 0),
        ({"solve": 1, "save": 2}, 0),
    ],
)
def test_marks_that_came_only_at_the_exit_are_refused(tmp_path, marks, status):
    text = judge(tmp_path, "solve:total_bytes=20GB", marked_at(**marks), status=status)
    assert ("Flush each mark" in text) == bool(status)


@pytest.mark.parametrize(
    ("phases", "status"),
    [
        ({"wrapper": (2, 64), "solve": (1, 0.6)}, ERROR),  # a slow exit
        ({"wrapper": (2, 64), "solve": (1, 0.6), "after": (5, 20)}, ERROR),
        ({"(unmarked)": (30, 0.1), "solve": (1, 3)}, 0),  # short, but half of the work
        ({"solve": (1, 0.6), "after": (2, 64)}, 0),
    ],
)
def test_a_late_mark_shows_in_the_bytes_and_not_in_the_time(tmp_path, phases, status):
    """Each phase is its seconds and its GB/s."""
    items, now = [], 0
    for name, (seconds, rate) in phases.items():
        items += [mark(now, name)] * (name != "(unmarked)")
        items += [sample(now + n + 1, round(rate * GB), 0, 1, 1) for n in range(seconds)]
        now += seconds
    items.append(items[-1] | {"type": "summary", "interval_seconds": now, "exit_status": 0})
    text = judge(tmp_path, "solve:total_bytes=20GB", items, status=status)
    assert ("Flush each mark" in text) == bool(status)


@pytest.mark.parametrize(("size", "seconds", "status"), [(1, 1, ERROR), (1, 9, 0), (9, 1, 0)])
def test_a_command_that_may_have_ended_early_does_not_pass(tmp_path, size, seconds, status):
    before, after = finished_runs([50], seconds=50), finished_runs([size], seconds=seconds)
    text = judge(tmp_path, "time=5%", after, before, status=status)
    assert ("ended early" in text) == bool(status)


def test_work_cannot_move_out_of_a_gated_phase_into_a_new_one(tmp_path):
    before, after = marked_at(solve=1), marked_at(solve=1, finish=20)
    assert "different phases" in judge(tmp_path, f"solve:{RISE}", after, before, status=ERROR)
    judge(tmp_path, RISE, after, before, status=0)


@pytest.mark.parametrize(
    ("cpu", "own", "status"),
    [(0.01, 0.001, ERROR), (0.2, 0.001, ERROR), (1, 0.001, 0), (0.01, 1, 0)],
)
def test_a_client_is_not_gated_on_its_own_reads(tmp_path, cpu, own, status):
    """The others are a program that computes and one that reads in bursts, beside a neighbour."""
    before, after = (
        finished_runs([size] * 3, command_cpu_seconds=cpu, command_read_bytes=round(own * GB))
        for size in (1, 6)
    )
    text = judge(tmp_path, "command_read_bytes=5%", after, before, status=status)
    assert ("daemon's client" in text) == bool(status)


def test_a_pass_names_the_worker_that_remained(counting):
    job = ["sh", "-c", "exec >/dev/null 2>&1; sleep 5 & sleep 0.2"]
    gate, summary = records(*counting, "-qo-", "--fail-above", LOOSE, "--", *job)
    assert (gate["outcome"], summary["remained"]) == ("passed", "sleep")
    assert "sleep remained" in gate["reason"]


def moving(read, write, seconds=1):
    """Three runs of a command that is alone on its machine."""
    items = finished_runs([read] * 3, seconds=seconds, command_cpu_seconds=seconds)
    for item in items:
        item |= {"command_read_bytes": round(read * GB)}
        for row in (item, *item["sockets"], *item["sockets"][0]["channels"]):
            row |= flow(round(read * GB / seconds), round(write * GB / seconds))
    return items


def test_a_pass_says_what_else_got_worse(tmp_path):
    text = judge(tmp_path, "own_reads=5%", moving(8, 3.89), moving(8, 1), status=0)
    assert text.startswith("The gate passed command_read_bytes rose by 0%")
    assert "But write_bytes got worse, from 1.00 GB to 3.89 GB" in text
    assert "got worse" not in judge(tmp_path, "time=5%", moving(8, 1), moving(8, 1), status=0)


@pytest.mark.parametrize(
    ("after", "rows"),
    [
        (moving(7.96, 1), {"time": "same", "own reads": "same"}),
        (moving(10, 1), {"time": "same", "own reads": "worse"}),
        (moving(4, 2, 2), {"time": "worse", "own reads": "better", "written": "worse"}),
    ],
)
def test_a_pull_requests_table_has_each_change_once(tmp_path, after, rows):
    words = ["--replay", save(tmp_path / "b", after), "--markdown", "--fail-above", "own reads=99%"]
    text = run(*words, "--compare", save(tmp_path / "a", moving(8, 1))).stdout
    assert dict(re.findall(r"^\| ([a-z ]+) \|.*\| (\w+) \|$", text, re.M)) == rows


@pytest.mark.parametrize(
    ("script", "limit", "status", "outcome"),
    [("true", "9s", 0, "passed"), ("true", "1ns", ABOVE, "failed"), ("exit 3", "9s", 3, "refused")],
)
@pytest.mark.parametrize("series", [[], ["-r", 2], ["--warmup", 1]])
def test_every_output_begins_with_the_outcome(
    counting, tmp_path, series, script, limit, status, outcome
):
    outputs = ["--markdown", "-o-", "--svg", tmp_path / "s", "--record", tmp_path / "r", *series]
    job = ["--fail-above", f"time={limit}", "--", "sh", "-c", script]
    title = f"The gate {'was ' * (outcome == 'refused')}{outcome}"
    assert run(*counting, *outputs, *job, status=status).stdout.startswith(f"### {title}\n")
    assert re.search("<text[^>]*>(.*?)<", (tmp_path / "s").read_text())[1] == title
    recorded = parse((tmp_path / "r").read_text())
    (gate,) = [item for item in recorded if item["type"] == "gate"]
    ((limit,),) = [gate["limits"]]
    assert (gate["outcome"], limit["key"], limit["passed"]) == (
        outcome,
        "interval_seconds",
        not status,
    )
    assert (limit["value"] is None) == (outcome == "refused")
    if len(recorded) > 1:
        assert recorded[-1] is not gate
        assert run("--replay", tmp_path / "r", "-q").stdout.startswith(f"\n{title}\n")


def phased(load, solve, name="a:b=c", **ending):
    first, second = sample(1, load * GB, 0, 1, 1), sample(2, solve * GB, 0, 1, 1)
    ending |= {"type": "summary", "interval_seconds": 2, "exit_status": 0}
    return [first, mark(1, name), second, second | ending]


@pytest.mark.parametrize(
    ("after", "status"),
    [
        (phased(9, 5), 0),
        (phased(0, 6), ABOVE),
        (phased(1, 5, "renamed"), ERROR),
        (phased(1, 5, marks_lost=True), ERROR),
    ],
)
@pytest.mark.parametrize("limit", ["5%", "5GB"])
def test_a_gate_on_a_phase(tmp_path, after, status, limit):
    judge(tmp_path, f"a:b=c:total_bytes={limit}", after, phased(1, 5), status=status)


@pytest.mark.parametrize(("own", "status"), [(4, 0), (6, ERROR)])
def test_a_phase_is_doubted_only_if_the_commands_reads_rose(tmp_path, own, status):
    """The other traffic falls by 2 GB or more, which may or may not have been in this phase."""
    before, after = phased(2, 5, "a", command_read_bytes=4 * GB), phased(0, 5, "a")
    after[-1] |= {"command_read_bytes": own * GB}
    judge(tmp_path, f"a:{RISE}", after, before, status=status)


@pytest.mark.parametrize(
    ("script", "is_lost"),
    [
        ('rm -rf "$TMPDIR"/*; echo b >>"$IMCTOP_MARK"', False),
        ('printf b >>"$IMCTOP_MARK"; echo >>"$IMCTOP_MARK"', False),
        ('find "$TMPDIR" -type f -delete; echo b >>"$IMCTOP_MARK"', True),
        ('printf b >>"$IMCTOP_MARK"', True),
        ('printf b >>"$IMCTOP_MARK"; sleep 0.5; echo c >>"$IMCTOP_MARK"', True),
    ],
)
def test_later_marks_count_or_get_a_warning(counting, tmp_path, script, is_lost):
    (tmp_path / "tmp").mkdir()
    seen = program.marks_seen(1, tmp_path / "r")
    job = ["sh", "-c", f'echo a >>"$IMCTOP_MARK"; {seen}; {script}; sleep 0.1']
    result = run(
        *[
            *counting,
            "-jq",
            "-o-",
            "--record",
            tmp_path / "r",
            "--fail-above",
            f"a:{LOOSE}",
            "--",
            *job,
        ],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        status=OWN_FAILURE * is_lost,
    )
    names = [phase["name"] for phase in parse(result.stdout)[-1]["phases"]]
    assert ("b" in names, "marks may be missing" in result.stderr) == (not is_lost, is_lost)


SPIN = "timeout 1.5 sh -c 'while :; do :; done'"


@pytest.mark.parametrize(
    ("script", "is_left"),
    [
        (f"{SPIN} & exit 0", True),
        (f"sleep 0.2; (setsid {SPIN} &)", True),
        ("sleep 2 & sleep 0.3", False),
        ("sleep 0.1 & wait", False),
    ],
)
def test_work_that_outlives_the_command_is_an_error(counting, script, is_left):
    job = ["sh", "-c", f"exec >/dev/null 2>&1; {script}"]
    errors = run(*counting, "--fail-above", LOOSE, "--", *job, status=OWN_FAILURE * is_left).stderr
    assert ("wait for its children" in errors) == is_left


def test_a_child_that_imctop_had_already_is_not_the_commands(counting):
    words = command(
        *counting, "-jq", "--fail-above", "command_cpu_seconds=0.2s", "--", "sleep", 0.5
    )
    subprocess.run(["sh", "-c", f'{SPIN} & exec "$@"', "sh", *words], check=True)


@pytest.mark.parametrize(("daemon", "status"), [(f"sleep 1; {SPIN}", OWN_FAILURE), ("sleep 3", 0)])
def test_a_daemon_from_the_warm_up_does_no_work_unseen(counting, tmp_path, daemon, status):
    script = f"[ -e up ] && exec sleep 1.5; touch up; ({daemon}) >/dev/null 2>&1 & sleep 0.2"
    gate = ["--warmup", 1, "--fail-above", "command_cpu_seconds=0.2s"]
    run(*counting, *gate, "--", "sh", "-c", script, cwd=tmp_path, status=status)


def test_cpu_time_includes_children_and_orphans(counting):
    def burn(seconds):
        return f"/usr/bin/python3 -Ic 'import time\nwhile time.process_time() < {seconds}: pass'"

    job = ["sh", "-c", f"({burn(0.3)} &) | cat; {burn(0.2)}; sleep 0.2"]
    (summary,) = records(*counting, "-q", "-o-", "--", *job)
    assert summary["command_cpu_seconds"] == pytest.approx(0.55, abs=0.08)


def test_a_commands_own_reads_leave_out_other_processes(counting, clock_tree, tmp_path):
    """Page faults stand in for the core's event."""
    gate = ["--fail-above", "command_read_bytes=1GB"]
    refused = run(*counting, *gate, "--", "echo", "started", status=OWN_FAILURE)
    assert (refused.stdout, "cannot count command_read_bytes" in refused.stderr) == ("", True)
    assert records(*counting, "-q", "-o-", "--", "true")[0]["command_read_bytes"] is None
    described = {
        "version": 1,
        "name": "test",
        "task_events": [{"pmu": "core", "terms": "config=2"}],
    }
    (tmp_path / "p").write_text(json.dumps(described))
    trees.build(clock_tree, "[pmu core]\ntype = 1")
    with program.started([WORKLOAD, "pair", 10**6]):
        job = ["--platform", tmp_path / "p", "-q", "-o-", "--", WORKLOAD, "pair", 10000]
        (summary,) = records(*counting, *job)
    assert summary["command_read_bytes"] == pytest.approx(64 * 40000, rel=0.1)


def test_a_live_gate_does_not_pass_on_fewer_samples_than_were_asked_for(counting):
    with program.running(
        *counting, "-j", "-d", "10ms", "-n", 9999, "--fail-above", LOOSE
    ) as process:
        process.stdout.readline()
        process.terminate()
        process.stdout.read()
        assert process.wait(60) == ERROR


def spoil(text, chance):
    """Cuts the recording, or damages it, somewhere within a record."""
    while text[(at := chance.randrange(1, len(text) - 2)) - 1 : at + 2].count(b"\n"):
        pass
    line_end = text.index(b"\n", at)
    return chance.choice(
        [
            text[:at],
            text[:at] + b"\n",
            text[at:],
            text[:at] + text[line_end:],
            text[:at] + bytes([chance.choice(b'0123456789 x"{}\0\n')]) + text[at + 1 :],
            text[:at] + bytes(chance.randrange(1, 2000)) + text[at + 2000 :],
            gzip.compress(text, mtime=0)[: at % (len(gzip.compress(text, mtime=0)) - 1) + 1],
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_within_a_record_makes_a_failing_recording_pass(tmp_path, seed):
    """Each fails narrowly, so that the loss of any one sample or run would let it pass."""
    items, limit = [
        (plain(4), "47GB"),
        (finished_runs([12], seconds=3, series=False, during_command=True), "11GB"),
        (finished_runs([6, 12, 12], seconds=2, during_command=True), "11GB"),
        (finished_runs([6, 12, 12], seconds=2, series="1.1"), "11GB"),
    ][seed]
    text, chance, path = stream(items).encode(), random.Random(seed), tmp_path / "r"
    for turn in range(75):
        path.write_bytes(spoil(text, chance) if turn else text)
        words = command("--replay", path, "--fail-above", f"total_bytes={limit}")
        status = subprocess.run(words, capture_output=True, check=False).returncode
        assert status in ((ERROR, ABOVE) if turn else (ABOVE,)), turn
