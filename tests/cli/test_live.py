"""Measuring on this kernel, with cpu-clock standing in for the controller."""

import csv
import datetime
import fcntl
import json
import os
import select
import signal
import statistics
import subprocess
import time

import pytest
from support import program, trees
from support.program import CLOCK_RATE, parse, records, run, running, unwrapped


def median_rate(samples):
    return statistics.median(sample["read_bytes_per_second"] for sample in samples)


def assert_nothing_lost(samples):
    moved = sum(sample["read_bytes"] for sample in samples)
    assert moved / CLOCK_RATE == pytest.approx(samples[-1]["elapsed_seconds"], abs=0.1)


def widen(tree):
    """Turns the tree's 32-bit PMU into one of 64 bits."""
    pmu = (tree / trees.PMUS / "uncore_imc").rename(tree / trees.PMUS / "uncore_imc_free_running_0")
    for name in ("read", "write"):
        (pmu / f"events/data_{name}s").rename(pmu / f"events/data_{name}")


def test_a_sample(counting):
    (sample,) = records(*counting, "-n", 1, "-d", "300ms", "--peak", "256GB/s")
    (socket,) = sample["sockets"]
    (channel,) = socket["channels"]
    assert sample["interval_seconds"] == sample["elapsed_seconds"] >= 0.3
    assert (sample["source"], sample["synthetic"], sample["quality"]) == ("perf", True, "exact")
    assert sample["write_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.02)
    assert sample["utilization"] == socket["utilization"] == pytest.approx(0.5, rel=0.02)
    assert (
        sample["total_bytes"]
        == socket["total_bytes"]
        == channel["read_bytes"] + channel["write_bytes"]
    )
    when = datetime.datetime.strptime(sample["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert when.timestamp() == pytest.approx(time.time(), abs=60)


def test_the_64_bytes_apply_once_with_or_without_a_scale(counting, clock_tree):
    (clock_tree / trees.PMUS / "uncore_imc/events/data_reads.scale").unlink()
    samples = records(*counting, "-n", 3, "-d", "50ms")
    assert median_rate(samples) == pytest.approx(CLOCK_RATE, rel=0.01)
    assert samples[0]["peak_bytes_per_second"] is samples[0]["utilization"] is None


@pytest.mark.no_leak_check
def test_deadlines_are_laid_down_once_and_so_cannot_drift(counting):
    program.require("strace")
    words = ["-e", "timerfd_settime", program.IMCTOP, *counting, "--json", "-n", 100, "-d", "5ms"]
    result = run(*words, executable="strace")
    (call,) = [line for line in result.stderr.splitlines() if line.startswith("timerfd")]
    assert "TFD_TIMER_ABSTIME, {it_interval={tv_sec=0, tv_nsec=5000000}" in call
    assert_nothing_lost(parse(result.stdout))


@pytest.mark.parametrize(("wide", "quality"), [(True, "exact"), (False, "partial")])
def test_a_stop_does_not_move_the_rate(counting, clock_tree, wide, quality):
    if wide:
        widen(clock_tree)
    with running(*counting, "--json", "-d", 0.2, "-n", 4) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        samples = parse(first + process.stdout.read())
    long = max(samples, key=lambda sample: sample["interval_seconds"])
    assert long["interval_seconds"] > 2.4
    assert long["quality"] == quality
    assert long["read_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.01)
    assert_nothing_lost(samples)


def test_a_blocked_reader_lengthens_an_interval_and_polling_goes_on(counting):
    with running(*counting, "--json", "-d", "10ms", "-n", 40) as process:
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        select.select([process.stdout], [], [])
        time.sleep(3)
        samples = parse(process.stdout.read())
    assert max(sample["interval_seconds"] for sample in samples) > 2.1
    assert [sample["quality"] for sample in samples] == ["exact"] * 40
    assert_nothing_lost(samples)


def test_a_blocked_reader_does_not_keep_a_signal_from_ending_it(counting):
    with running(*counting, "--json", "-d", "1ms") as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.terminate()
        assert process.wait(20) == 0


def test_a_reader_that_leaves_ends_it_quietly(counting):
    with running(*counting, "--json", "-d", 0.1, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["type"] == "sample"
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (0, "")


def test_every_whole_line_parses_after_sigkill(counting, tmp_path):
    path = tmp_path / "out"
    with running(*counting, "--json", "-d", "1ms", "-o", path):
        program.wait_for(lambda: path.exists() and path.stat().st_size > 50000)
    assert len(parse(path.read_text().rpartition("\n")[0])) > 30


@pytest.mark.parametrize("option", ["-o", "--record"])
def test_a_full_disk_is_an_error(counting, option):
    result = run(*counting, "-d", "10ms", "-n", 3, option, "/dev/full", status=1)
    assert "cannot write to /dev/full: No space left" in result.stderr


def test_a_failure_to_measure_leaves_the_output_file_alone(tmp_path):
    (tmp_path / "out").write_text("precious")
    run("--sysroot", tmp_path, "-o", tmp_path / "out", status=3)
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_run_with_its_summary(counting, number):
    def default():
        signal.signal(number, signal.SIG_DFL)

    with running(*counting, "--json", "-s", "-d", 0.1, preexec_fn=default) as process:
        first = process.stdout.readline()
        process.send_signal(number)
        *samples, summary = parse(first + process.stdout.read())
        assert process.wait() == 0
    assert (summary["type"], summary["samples"]) == ("summary", len(samples))
    assert summary["total_bytes"] == sum(sample["total_bytes"] for sample in samples)


def test_plain_lines_are_the_default_off_a_terminal(counting):
    note, heading, *lines = run(
        *counting, "-n", 1, "-d", 0.2, "-c", "-u", "GiB"
    ).stdout.splitlines()
    rows = [dict(zip(heading.split(), line.split(), strict=True)) for line in lines]
    assert note.startswith("# synthetic")
    assert [row["scope"] for row in rows] == ["machine", "socket0", "socket0/mc"]
    assert float(rows[0]["read_GiB/s"]) == pytest.approx(CLOCK_RATE / 2**30, rel=0.02)
    assert (rows[0]["%peak"], rows[0]["quality"]) == ("-", "exact")


def test_a_locale_with_decimal_commas_changes_nothing(counting, tmp_path):
    program.require("localedef")
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    german = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["locale", "decimal_point"], env=german) == b",\n"
    (sample,) = records(*counting, "-n", 1, "-d", "0.25", env=german)
    row = next(
        csv.DictReader(
            run(*counting, "--csv", "-n", 1, "-d", "0.25", env=german).stdout.splitlines()
        )
    )
    assert sample["read_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.02)
    assert min(sample["interval_seconds"], float(row["interval_seconds"])) >= 0.25


def test_dram_watts_come_from_rapl(counting, clock_tree):
    power = """
        [pmu power]
        type = 1
        cpumask = 0
        events/energy-ram = config=0
        events/energy-ram.scale = 2.5e-8
        events/energy-ram.unit = Joules
    """
    trees.build(clock_tree, power)
    (sample,) = records(*counting, "-n", 1, "-d", 0.2)
    assert sample["dram_watts"] == sample["sockets"][0]["dram_watts"] == pytest.approx(25, rel=0.02)
    trees.build(clock_tree, "[pmu power]\nevents/energy-ram = config=9999")
    (sample,) = records(*counting, "-n", 1, "-d", 0.01)
    assert (sample["quality"], sample.get("dram_watts")) == ("exact", None)


def test_calibration_without_counters_still_finds_the_bandwidth(tmp_path):
    result = run("--calibrate", "--sysroot", tmp_path, preexec_fn=program.on_one_cpu)
    assert "without counters" in result.stderr
    assert "reading" in result.stderr
    assert "Verdict unchecked" in unwrapped(result.stdout)
    # The advice has to work without counters, which --peak does not.
    advice = result.stdout.splitlines()[-1].split()
    assert advice[0] == "imctop"
    run(*advice[1:], "--sysroot", tmp_path, "-n", 1, "-d", "1ms")


@pytest.mark.no_leak_check
def test_the_mean_rate_is_the_bytes_over_the_time_although_a_read_was_held_up(counting, tmp_path):
    program.require("strace")
    # Only the reads of the counters are delayed: the third, which is in the second sample.
    words = ["-o", tmp_path / "trace", "-P", "anon_inode:[perf_event]"]
    words += ["-e", "inject=read:delay_enter=800000:when=3", program.IMCTOP]
    result = run(*words, *counting, "-jsn3", "-d", 0.2, executable="strace")
    assert max(item["interval_seconds"] for item in program.parse(result.stdout)[:-1]) > 0.8
    for item in program.parse(result.stdout):
        seconds = item["total_bytes"] / item["total_bytes_per_second"]
        assert item["interval_seconds"] == pytest.approx(seconds, abs=0.05)
