"""The probe: live on this machine's memory, and what is made of its figures."""

import csv
import io
import json
import os
import re
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from support import program, trees
from support.program import NOBODY, parse, records, run
from support.samples import GB, mark, probe_figures, probed, sample, save

pytestmark = pytest.mark.skipif(
    os.uname().machine not in ("x86_64", "aarch64"), reason="the probe cannot flush caches here"
)

GUEST = "[cpuinfo]\nvendor_id = GenuineIntel\ncpu family = 6\nmodel = 1\nflags = hypervisor"
QUESTION = "Is something slowing my memory down?"
STILL = "[pmu uncore_imc]\nevents/data_{reads,writes} = event=9"  # the software PMU's dummy


@pytest.fixture
def guest(tmp_path):
    """The arguments with which imctop finds a virtual machine that has no counters."""
    return ["--sysroot", trees.build(tmp_path / "guest", GUEST)]


def assert_like_dram(record):
    """Far above any cache's latency, and far below a time slice."""
    assert 35e-9 < record["probe_latency_seconds"] < 5e-6
    assert 0.1 * GB < record["probe_bytes_per_second"] < 300 * GB


def test_without_counters_the_probe_goes_on_alone_with_one_line_about_them(guest):
    result = run(*guest, "--probe", "--json", "-n", 2, "-s")
    first, second, summary = parse(result.stdout)
    for record in (first, second, summary):
        assert_like_dram(record)
        assert (record["source"], record["quality"]) == ("probe", "missing")
        assert record["total_bytes"] is record["utilization"] is None
        assert (
            record["warnings"][0]
            == "Bandwidth cannot be counted: a virtual machine cannot see the memory controller."
        )
    assert "probe_max_latency_seconds" not in second
    assert (summary["verdict"], summary["probe_calibrated"]) == (None, False)
    assert summary["probe_quiet_latency_seconds"] <= summary["probe_latency_seconds"]
    assert result.stderr.splitlines() == [f"imctop: warning: {summary['warnings'][0]}"]


def test_a_command_is_measured_for_people_at_the_first_try(guest):
    text = " ".join(run(*guest, "--", "sleep", 0.5).stderr.split())
    assert "The command does not wait for DRAM, since it hardly ran" in text
    assert (text.count("virtual machine"), "hypervisor" in text) == (1, False)
    run(*guest, "--", "sh", "-c", "exit 7", status=7)


def test_the_short_probe_gives_a_command_its_cores_limit_and_the_latency(guest):
    place = records(*guest, "--probe", "-o-", "--", "true")[-1]["command_place"]
    assert 1e8 < place["core_bytes_per_second"] < 2e11
    assert 35e-9 < place["latency_seconds"] < 2e-6


@pytest.mark.no_leak_check
def test_it_needs_no_privilege(public_path):
    program.require_root()
    root = trees.build(public_path / "root", "include software-clock")
    words = [public_path / "imctop", "--sysroot", root, "--probe", "--json", "-n", "1"]
    (record,) = parse(subprocess.check_output(words, text=True, **NOBODY))
    assert_like_dram(record)
    if program.paranoid_level() > 0:
        assert (
            record["warnings"][0]
            == "Bandwidth cannot be counted: counting needs privilege. Try sudo imctop."
        )


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--json"],
        ["--csv"],
        ["--prometheus", "m"],
        ["--probe", "--source", "perf"],
        ["--probe", "--fail-above", "total_bytes=1GB"],
    ],
)
def test_a_script_that_asks_for_bandwidth_is_still_refused(guest, tmp_path, words):
    result = run(*guest, *words, "-n", 1, status=3, cwd=tmp_path)
    assert result.stdout == ""
    assert "imctop --probe" in result.stderr
    assert "imctop --calibrate" in result.stderr
    assert ("asks for counters" in result.stderr) is ("--probe" in words)


def test_beside_counters_it_says_how_much_it_reads_itself(counting):
    (record,) = records(*counting, "--probe", "-n", 1, preexec_fn=program.on_one_cpu)
    assert_like_dram(record)
    assert (record["source"], record["quality"]) == ("perf", "exact")
    assert record["read_bytes_per_second"] == pytest.approx(program.CLOCK_RATE, rel=0.01)
    # 1 MiB and four times 256 lines, every 149 ms
    assert record["warnings"] == [
        "The totals include the probe's own reads, of about 7 MB/s.",
        "The probe has only one CPU, and cannot see a load that runs there.",
    ]
    (plain,) = records(*counting, "-n", 1, "-d", "0.5")
    assert not [key for key in plain if "probe" in key]


def test_its_own_reads_show_that_counters_at_zero_are_dead(counting, clock_tree):
    trees.build(clock_tree, STILL)
    (summary,) = records(*counting, "--probe", "-n", 1, "-q")
    assert_like_dram(summary)
    assert (summary["source"], summary["total_bytes"]) == ("probe", None)
    assert "the counters stand still" in summary["warnings"][0]


def test_a_command_can_be_gated_on_the_latency(guest):
    job = [*guest, "--probe", "-r", 2, "--fail-above"]
    result = run(*job, "probe_latency_seconds=20us", "--", "sleep", 0.7)
    assert "Synthetic memory latency over 2 runs" in result.stderr
    run(*guest, "--probe", "--fail-above", "probe_latency_seconds=20ns", "-n", 1, status=5)
    too_short = run(*job, "probe_latency_seconds=20us", "--", "true", status=125)
    assert "is unknown" in too_short.stderr
    assert "the probe gave no figure" in " ".join(too_short.stderr.split())
    assert "needs --probe" in run("--fail-above", "probe_latency_seconds=1us", status=2).stderr


def test_a_sweep_has_latencies_and_no_bytes(guest):
    text = run(*guest, "--probe", "--sweep", "T=1,0.9", "--", "sleep", "{T}").stderr
    assert re.search(r"^  T +time +latency +bound$", text, re.M)
    assert len(re.findall(r"^  (?:1|0\.9) .*s +[\d.]+ [nu]s +not DRAM$", text, re.M)) == 2
    assert "bytes" not in text


def test_a_signal_still_ends_the_run_with_its_summary(guest):
    with program.running(*guest, "--probe", "--json", "-s", "-d", "50ms") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert parse(process.communicate()[0])[-1]["type"] == "summary"
        assert process.returncode == 0


def test_a_calibration_gives_the_quiet_figures_of_its_own_cpus(guest):
    program.require_root()
    path = guest[1] / "var/lib/imctop/calibration.json"
    path.parent.mkdir(parents=True)
    saved = {"version": 1, "cpu": "GenuineIntel 6 1 -1 -1 ", "bytes_per_second": GB}
    for cpus, is_used in ((os.sched_getaffinity(0), True), ([8000], False)):
        quiet = [{"cpu": cpu, "latency_seconds": 1e-8, "bytes_per_second": GB} for cpu in cpus]
        path.write_text(json.dumps(saved | {"probe": quiet}))
        (summary,) = records(*guest, "--probe", "-q", "-n", 1)
        assert summary["probe_calibrated"] is is_used
        assert (summary["probe_quiet_latency_seconds"] == 1e-8) is is_used
        assert ("slower than when quiet" in summary["verdict_reason"]) is is_used


@pytest.fixture
def contended(tmp_path):
    """Six quiet seconds, and four in which the latency is twice as high."""
    slow = [probed(second, 200, rate=6 * GB) for second in range(7, 11)]
    return save(tmp_path / "r", [*(probed(n, 100) for n in range(1, 7)), mark(6, "noisy"), *slow])


def test_merging_changes_no_figure_of_the_summary(contended, tmp_path):
    run("--replay", contended, "-d", 4, "--record", tmp_path / "merged")
    for path in (contended, tmp_path / "merged"):
        (summary,) = records("--replay", path, "-q")
        assert {key: value for key, value in summary.items() if "probe" in key} == pytest.approx(
            probe_figures(140, 100, 12 * GB)
            | {"probe_max_latency_seconds": 200e-9, "probe_calibrated": False}
        )
        assert [phase["probe_latency_seconds"] for phase in summary["phases"]] == pytest.approx(
            [100e-9, 200e-9]
        )
        assert "40% slower" in summary["verdict_reason"]


@pytest.mark.parametrize(("worst", "told"), [(200, True), (110, False)])
def test_a_summary_mentions_a_slowdown_that_its_mean_hides(tmp_path, worst, told):
    path = save(tmp_path / "r", [probed(n, worst if n == 9 else 100) for n in range(1, 21)])
    reason = records("--replay", path, "-q")[0]["verdict_reason"]
    assert "about as fast" in reason
    assert ("at its worst it was 100% slower" in reason) is told
    assert ("slower" in reason) is told


def test_a_spike_is_told_although_another_socket_is_slower_on_average(tmp_path):
    items = [probed(n, 300 if n == 9 else 108) for n in range(1, 101)]
    for n, item in enumerate(items, 1):
        socket = item["sockets"][0]
        item["sockets"] = [
            socket | probe_figures(108),
            socket | probe_figures(300 if n == 9 else 100) | {"id": 1},
        ]
    reason = records("--replay", save(tmp_path / "r", items), "-q")[0]["verdict_reason"]
    assert "at its worst it was 200% slower" in reason


@pytest.mark.parametrize(
    ("latency", "rate", "said", "level"),
    [(116, 0.53, "possible", 1), (130, 1, "probably contending", 2), (116, 0.85, "as fast", 0)],
)
def test_a_rate_that_falls_gets_no_all_clear(terminal, tmp_path, latency, rate, said, level):
    """The first figures are those beside streaming stores that slowed a program four times."""
    path = save(tmp_path / "r", [probed(n, latency, rate=int(rate * 16 * GB)) for n in (1, 2)])
    assert said in program.unwrapped(
        run("--replay", path, "-q", "--prometheus", tmp_path / "m").stdout
    )
    assert f"imctop_probe_contention {level}\n" in (tmp_path / "m").read_text()
    terminal.start("--replay", path)
    headlines = ["No sign", "Possible contention: the shared cache or a sibling thread", "likely"]
    terminal.expect(headlines.pop(level), without=headlines)


@pytest.mark.parametrize("merging", [[], ["-d", 10]])
def test_times_of_contention_are_episodes_even_if_the_means_hide_them(
    tmp_path, monkeypatch, merging
):
    monkeypatch.setenv("TZ", "UTC")
    figures = {n: (200, 100, 16 * GB) for n in (13, 14)} | {
        n: (100, 100, 8 * GB) for n in (49, 50, 51)
    }
    whole = save(tmp_path / "whole", [probed(n, *figures.get(n, [100])) for n in range(1, 101)])
    (tmp_path / "r").write_text(run("--replay", whole, "--json", *merging).stdout)
    assert (
        "The worst times of contention: "
        "09:00:48 for 3 s in its slowest sample, "
        "the latency was 0.0% higher and one core read 50% less "
        "09:00:12 for 2 s in its slowest sample, "
        "the latency was 100% higher and one core read 0.0% less "
    ) in program.unwrapped(run("--replay", tmp_path / "r", "-q").stdout)


def test_a_merged_sample_with_a_time_of_contention_gets_no_all_clear(terminal, tmp_path):
    path = save(
        tmp_path / "r", [probed(n, 100, rate=(8 if n == 5 else 16) * GB) for n in range(1, 11)]
    )
    assert "but not all the time" in records("--replay", path, "-q")[0]["verdict_reason"]
    terminal.start("--replay", path, "-d", 10)
    terminal.expect("slower for a part of this interval", without=["No sign"])


def test_each_run_has_its_own_quiet_figures(tmp_path):
    """A virtual machine has moved to a host with slower memory between two steady runs."""
    items = [probed(n, 95, 95) for n in range(1, 11)]
    items += [probed(n, 135, 135) | {"run_id": "moved"} for n in range(11, 99)]
    summaries = records("--replay", save(tmp_path / "r", items), "-q")
    assert [item["probe_quiet_latency_seconds"] for item in summaries] == [95e-9, 135e-9]
    for summary in summaries:
        assert ("about as fast" in summary["verdict_reason"], summary["episodes"]) == (True, [])


def test_only_measured_time_counts_when_imctop_was_stopped(tmp_path):
    """The probe was stopped too, so the sample of 5 s has one second's measurements."""
    items = [*(probed(n, 100) for n in range(1, 5)), probed(9, 200) | {"interval_seconds": 5}]
    run("--replay", save(tmp_path / "r", items), "-d", 9, "--record", tmp_path / "merged")
    for name in ("r", "merged"):
        (summary,) = records("--replay", tmp_path / name, "-q")
        assert summary["probe_latency_seconds"] == pytest.approx(120e-9)
        assert [episode["interval_seconds"] for episode in summary["episodes"]] == [1]


def test_the_graphs_show_a_change_of_15_percent(terminal, tmp_path):
    """Even in ASCII, where a cell is full or empty, and in the picture by a fifth of its height."""
    items = [probed(n, 100) if n < 9 else probed(n, 115, rate=int(13.6 * GB)) for n in range(1, 17)]
    path = save(tmp_path / "r", items)
    terminal.start("--replay", path, before="LC_ALL=C")
    terminal.expect(QUESTION)
    terminal.press("End")
    latency, rate = terminal.expect("09:00:16").split("One core can read, GB/s")
    assert re.search(r"[^#]{8}#{8}$", latency, re.M)
    assert re.search(r"#{8}([^#]{8})?$", rate.replace("#" * 16, ""), re.M)
    run("--replay", path, "--svg", tmp_path / "s")
    bars = re.findall(r"fill='#6e7f91' d='([^']*)'", (tmp_path / "s").read_text())
    for bar, height in zip(bars, (220, 90), strict=True):
        tops = [float(top) for top in re.findall(r"V([\d.]+)H", bar)]
        assert abs(tops[0] - tops[-1]) > height / 5


def test_the_figures_reach_every_output_and_are_never_called_traffic(contended, tmp_path):
    program.require("promtool")
    sides = ["--prometheus", "m", "--svg", "s", "--trace", "t"]
    text = run("--replay", contended, "-b", "-s", "-u", "MB", *sides, cwd=tmp_path).stdout
    lines = [line.split()[1:] for line in text.splitlines() if line.startswith(("time", "0", "1"))]
    assert lines[0] == ["probe_ns", "quiet_ns", "one_core_MB/s", "quiet_MB/s"]
    assert "   200.0    100.0        6000.0    16000.0\n" in text
    assert "memory latency  140 ns" in text
    rows = list(csv.DictReader(io.StringIO(run("--replay", contended, "--csv").stdout)))
    assert (float(rows[-1]["probe_latency_seconds"]), rows[-1]["total_bytes"]) == (200e-9, "")
    metrics = (tmp_path / "m").read_text()
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert 'imctop_probe_latency_seconds{socket="0"} 2e-07\n' in metrics
    assert 'imctop_probe_bytes_per_second{socket="0"} 6000000000\n' in metrics
    assert "_total" not in metrics
    events = json.loads((tmp_path / "t").read_text())
    assert [event["name"] for event in events if event["ph"] == "X"] == ["noisy"]  # and no gap
    counters = [event for event in events if event["ph"] == "C"]
    assert {(event["name"], event["args"]["probe"]) for event in counters} == {
        ("Memory latency, ns", 100),
        ("Memory latency, ns", 200),
        ("One core can read, GB/s", 16),
        ("One core can read, GB/s", 6),
    }
    picture = " ".join(ElementTree.parse(tmp_path / "s").getroot().itertext())
    for part in ("Memory latency, ns", "One core can read, MB/s", "140 ns", "40% slower"):
        assert part in picture
    for word in ("traffic", "peak", "limit", "room"):
        assert word not in (text + picture).lower()


@pytest.mark.parametrize(
    ("before", "after", "warns"), [(100, 130, True), (130, 100, True), (100, 108, False)]
)
def test_a_comparison_warns_of_different_conditions(tmp_path, before, after, warns):
    for name, latency in (("before", before), ("after", after)):
        # Each side's own best says nothing about the other side.
        save(tmp_path / name, [sample(1, **probe_figures(latency, quiet_ns=latency))])
    comparison = records("--replay", "after", "--compare", "before", cwd=tmp_path)[-1]
    assert ("different conditions" in " ".join(comparison.get("warnings", []))) is warns


def test_the_dashboard_runs_on_the_probe_by_itself(terminal, guest):
    terminal.start(*guest)
    screen = terminal.expect(QUESTION, "PROBE ONLY", " ns ", "a virtual machine cannot see")
    assert "One core can read, GB/s" in screen
    assert "cannot tell who uses memory, or how much" in screen
    for word in ("Total", "Write", "peak", "missing", "Sockets"):
        assert word not in screen
    terminal.press("q")
    terminal.expect("status=0", "Run imctop on the host")


@pytest.mark.parametrize(
    ("before", "words"), [("TERM=dumb", []), ("", ["--record", "r"]), ("", ["--source", "perf"])]
)
def test_a_terminal_alone_is_no_reason_to_go_on(terminal, guest, before, words):
    terminal.start(*guest, *words, before=before)
    terminal.expect("status=3")


def test_counters_that_never_count_give_way_to_the_probe(terminal, counting, clock_tree):
    terminal.start(*counting, "-d", 0.2)
    terminal.expect("Total", "GB/s", without=[QUESTION, "memory latency"])
    terminal.press("q")
    terminal.expect("status=0")
    trees.build(clock_tree, STILL)
    terminal.start(*counting, "-d", 0.2)
    terminal.expect(QUESTION, " ns ", "the counters stand still", without=["Total"])


def test_the_screen_tells_contention_from_quiet_at_every_size(terminal, contended):
    terminal.start("--replay", contended)
    terminal.expect(QUESTION, "No sign of new contention", "an invented reason")
    terminal.press("x")
    terminal.expect("100% slower", "contention is likely", "+100%", "-63%", "PAUSED")
    terminal.press("a")
    terminal.expect("Memory latency, ns: mean and", "100% slower")
    for columns, rows in ((120, 40), (40, 10)):
        terminal.resize(columns, rows)
        terminal.expect("100% slower", "200 ns", "No bandwidth here")


def test_beside_counters_the_screen_and_the_picture_gain_the_latency(terminal, tmp_path):
    path = save(tmp_path / "r", [sample(1, **probe_figures(150))])
    terminal.start("--replay", path)
    terminal.expect(
        "Total", "memory latency 150 ns (quiet 100 ns)", "50% slower", without=[QUESTION]
    )
    run("--replay", path, "--svg", tmp_path / "s")
    picture = " ".join(ElementTree.parse(tmp_path / "s").getroot().itertext())
    assert "The whole machine, GB/s" in picture
    assert "Memory latency, ns" in picture
