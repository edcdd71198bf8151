"""imctop -- COMMAND."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.program import CLOCK_RATE, IMCTOP, parse, run, running, wait_for


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -USR1 $$"], 128 + signal.SIGUSR1),
    ],
)
def test_the_command_decides_the_status(counting, command, status):
    result = run(*counting, "--json", "--", *command, status=status)
    assert parse(result.stderr)[-1]["exit_status"] == status


@pytest.mark.parametrize(("command", "status"), [("/nonexistent", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run(counting, command, status):
    assert run(*counting, "--", command, status=status).stderr.startswith(
        f"imctop: cannot run {command}"
    )


def test_the_command_does_not_start_unless_all_is_ready(counting, tmp_path):
    for arguments in (
        ["--sysroot", tmp_path, "--json"],
        ["--sysroot", tmp_path, "--fail-above", "interval_seconds=1s"],
        ["--sysroot", tmp_path, "--record", tmp_path / "r"],
        ["--sysroot", tmp_path, "--source", "perf"],
        ["-d", "0"],
        [*counting, "-o", "/nonexistent/x"],
        [*counting, "--task-event", "cpu-clock", "--stacks", "/nonexistent/x"],
    ):
        run(*arguments, "--", "touch", tmp_path / "ran", status=125)
        assert not (tmp_path / "ran").exists()


def test_the_command_finishes_although_our_output_fails(counting, tmp_path):
    script = f"sleep 0.2; touch {tmp_path}/ran"
    run(*counting, "-j", "-d", "10ms", "-o", "/dev/full", "--", "sh", "-c", script, status=125)
    assert (tmp_path / "ran").exists()


def test_the_command_keeps_its_streams_and_the_summary_goes_to_stderr(counting):
    result = run(*counting, "--peak", "130GB/s", "--", "cat", input="through")
    assert result.stdout == "through"
    for part in (
        "read",
        "written",
        "95th percentile",
        "highest",
        "%peak",
        "near the limit",
        "socket 0",
        "over time",
        "whole machine",
    ):
        assert part in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["grep", "^Sig[BI]", "/proc/self/status"],
        ["grep", "files", "/proc/self/limits"],
        ["ls", "/proc/self/fd"],
    ],
)
def test_the_command_inherits_what_we_did_and_nothing_of_ours(counting, tmp_path, command):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))

    ours = [
        *counting,
        "--task-event",
        "page-faults",
        "-o",
        tmp_path / "o",
        "--record",
        tmp_path / "r",
    ]
    alone = subprocess.check_output(command, preexec_fn=prepare, text=True)
    assert run(*ours, "--", *command, preexec_fn=prepare).stdout == alone


def test_samples_stream_and_add_up_to_the_summary(counting, tmp_path):
    run(*counting, "--json", "-d", 0.2, "-o", tmp_path / "out", "--", "sleep", 0.5)
    *samples, summary = parse((tmp_path / "out").read_text())
    assert summary["samples"] == len(samples) >= 2
    assert (
        summary["read_bytes"] == sum(sample["read_bytes"] for sample in samples) >= 0.5 * CLOCK_RATE
    )
    assert summary["max_bytes_per_second"] == max(
        sample["total_bytes_per_second"] for sample in samples
    )


def test_the_baseline_is_measured_apart_and_subtracted(counting):
    (_, summary) = parse(
        run(*counting, "-j", "-d", 60, "--baseline", 0.3, "--", "sleep", 0.3).stderr
    )
    assert summary["baseline_seconds"] >= 0.3
    assert summary["baseline_read_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.02)
    assert summary["net_total_bytes"] < 0.1 * summary["total_bytes"]


@pytest.mark.parametrize("whole_group", [False, True])
def test_a_signal_reaches_the_command_and_the_summary_still_prints(counting, whole_group):
    options = {"stderr": subprocess.PIPE, "start_new_session": True}
    with running(*counting, "--", "sh", "-c", "echo; exec sleep 60", **options) as process:
        process.stdout.readline()
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGTERM)
        assert process.wait(20) == 128 + signal.SIGTERM
        assert "exit status 143" in process.stderr.read()


#: Prints a line when it is ready and one for each SIGTERM, and ends at SIGUSR2.
LISTENER = """
import os, signal, sys
wanted = {signal.SIGTERM, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
if sys.argv[1:]: os.setpgid(0, 0)
print(flush=True)
while signal.sigwait(wanted) == signal.SIGTERM: print("TERM", flush=True)
if signal.SIGTERM in signal.sigpending(): print("TERM")
"""


def with_children(pid):
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def as_timeout_does(pid):
    os.kill(pid, signal.SIGTERM)
    os.killpg(pid, signal.SIGTERM)


def as_systemd_does(pid):
    for member in with_children(pid):
        os.kill(member, signal.SIGTERM)


def as_killall_does(pid):
    for member in with_children(pid):
        if Path(f"/proc/{member}/exe").samefile(IMCTOP):
            os.kill(member, signal.SIGTERM)


@pytest.mark.parametrize(
    ("send", "own_group", "direct"),
    [
        (as_timeout_does, [], 1),
        (as_systemd_does, [], 1),
        (as_timeout_does, ["in a group of its own"], 0),
        (as_killall_does, [], 0),
    ],
)
def test_a_signal_reaches_the_command_once(counting, send, own_group, direct):
    job = [sys.executable, "-c", LISTENER, *own_group]
    with running(*counting, "--", *job, start_new_session=True) as process:
        process.stdout.readline()
        before = with_children(process.pid)
        # However slowly the test sends them, imctop then sees the signals together.
        process.send_signal(signal.SIGSTOP)
        send(process.pid)
        assert [process.stdout.readline() for _ in range(direct)] == ["TERM\n"] * direct
        process.send_signal(signal.SIGCONT)
        # A new witness shows that imctop has dealt with that signal.
        wait_for(lambda: set(with_children(process.pid)) - set(before))
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == "TERM\n" * (1 - direct)


def test_a_signal_for_imctop_alone_is_passed_on_after_one_for_the_group(counting):
    with running(
        *counting, "--", sys.executable, "-c", LISTENER, start_new_session=True
    ) as process:
        process.stdout.readline()
        before = with_children(process.pid)
        os.killpg(process.pid, signal.SIGTERM)
        assert process.stdout.readline() == "TERM\n"
        wait_for(lambda: set(with_children(process.pid)) - set(before))
        process.terminate()
        assert process.stdout.readline() == "TERM\n"
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == ""


def test_a_dash_asks_for_standard_output(counting):
    assert parse(run(*counting, "--json", "-o", "-", "--", "true").stdout)[-1]["type"] == "summary"
