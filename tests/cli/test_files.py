"""Files have one writer and survive rotation; outputs are independent; signals are obeyed."""

import contextlib
import csv
import fcntl
import gzip
import os
import pty
import subprocess
import termios
import time

import pytest
from support import program
from support.program import CLOCK_RATE, IMCTOP, parse, records, run, running, started, wait_for

KEPT_OPEN = ["--record", "-o", "--prometheus"]


def lines_in(path):
    return path.read_text().count("\n") if path.exists() else 0


def gaps(samples):
    """How many times a sample does not begin where the one before it ended."""
    ends = [0, *(sample["elapsed_seconds"] for sample in samples)]
    begins = [sample["elapsed_seconds"] - sample["interval_seconds"] for sample in samples]
    return sum(abs(begin - end) > 1e-6 for begin, end in zip(begins, ends, strict=False))


def stop(process, status=0):
    process.terminate()
    assert process.wait(20) == status


@pytest.mark.parametrize("first", KEPT_OPEN)
def test_a_second_writer_is_refused_and_cuts_nothing(counting, tmp_path, first):
    path = tmp_path / "f"
    (tmp_path / "other name").symlink_to(path)
    quietly = {"stdout": subprocess.DEVNULL}
    with running(*counting, "-j", "-d", "5ms", first, path, **quietly) as process:
        wait_for(lambda: lines_in(path) > 4)
        intruders = [["--demo", option, path] for option in KEPT_OPEN]
        intruders += [[*counting, "--list", "-o", tmp_path / "other name"]]
        intruders += [[*counting, "--task-event", "page-faults", "--stacks", path, "--", "true"]]
        for words in intruders:
            result = run(*words, status=125 if "true" in words else 1)
            assert f"another process (pid {process.pid})" in result.stderr
        stop(process)
    if first != "--prometheus":
        assert gaps(parse(path.read_text())) == 0
    run("--demo", "-j", first, path)


def test_a_redirected_stream_is_not_cut_either(counting, tmp_path):
    path = tmp_path / "f"
    with path.open("w") as file, running(*counting, "-j", "-d", "5ms", stdout=file):
        wait_for(lambda: lines_in(path))
        assert "another process" in run("--demo", "--record", path, status=1).stderr


@pytest.mark.parametrize("method", ["create", "nocreate", "copytruncate"])
def test_logrotate_leaves_whole_files(counting, tmp_path, method):
    program.require("logrotate")
    recording, table, rules = tmp_path / "r", tmp_path / "c", tmp_path / "rules"
    rules.write_text(f"{recording} {table} {{\nrotate 5\ncompress\n{method}\n}}\n")
    rules.chmod(0o644)
    with running(*counting, "-d", "50ms", "--record", recording, "--csv", "-o", table) as process:
        for _ in range(2):
            wait_for(lambda: lines_in(recording) > 2 and lines_in(table) > 6)
            subprocess.run(["logrotate", "-fs", tmp_path / "state", rules], check=True)
        wait_for(lambda: lines_in(recording) > 2 and lines_in(table) > 6)
        assert "another process" in run("--demo", "--record", recording, status=1).stderr
        stop(process)

    def generations(path):
        old = [gzip.decompress((tmp_path / f"{path.name}.{n}.gz").read_bytes()) for n in (2, 1)]
        return [*(data.decode() for data in old), path.read_text()]

    samples = [
        item for text in generations(recording) for item in records("--replay", "-", input=text)
    ]
    assert gaps(samples) <= (2 if method == "copytruncate" else 0)
    for text in generations(table):
        assert {row["scope"] for row in csv.DictReader(text.splitlines())} == {
            "machine",
            "socket",
            "channel",
        }


def test_the_recorders_old_days_are_gzip_whatever_other_logs_use(tmp_path):
    program.require("logrotate")
    day, rules = tmp_path / "imctop.jsonl", tmp_path / "rules"
    day.write_text(run("--demo", "-j", "-n", 3).stdout)
    ours = (program.SOURCE / "data/logrotate/imctop").read_text()
    others = "compresscmd /usr/bin/xz\ncompressext .xz\ncompressoptions -T0\n"
    rules.write_text(others + ours.replace("/var/log/imctop", str(tmp_path)))
    rules.chmod(0o644)
    subprocess.run(["logrotate", "-fs", tmp_path / "state", rules], check=True)
    assert len(records("--replay", tmp_path / "imctop.jsonl.1.gz")) == 3


def test_a_recording_that_is_moved_and_packed_goes_on_in_a_new_file(counting, tmp_path):
    path = tmp_path / "f"
    with running(*counting, "-d", "20ms", "--record", path, stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: lines_in(path) > 2)
        subprocess.run("mv f f.1; gzip f.1", shell=True, cwd=tmp_path, check=True)
        wait_for(lambda: lines_in(path) > 2)
        stop(process)
    old = gzip.decompress((tmp_path / "f.1.gz").read_bytes()).decode()
    assert gaps(parse(old + path.read_text())) <= 1


def test_a_redirection_that_was_truncated_still_replays(counting, tmp_path):
    path = tmp_path / "f"
    with path.open("w") as file, running(*counting, "-j", "-d", "20ms", stdout=file) as process:
        wait_for(lambda: lines_in(path))
        os.truncate(path, 0)
        wait_for(lambda: lines_in(path) > 1)
        stop(process)
    assert path.read_bytes()[0] == 0
    assert len(records("--replay", path)) == lines_in(path)


@pytest.mark.no_leak_check
@pytest.mark.parametrize("closed", [[0], [1], [2], [1, 2], [0, 1, 2]], ids=str)
def test_a_file_never_takes_the_place_of_a_closed_stream(counting, tmp_path, closed):
    path = tmp_path / "f"
    words = [*counting, "-n", 3, "-d", "5ms", "-P", "--record", path]  # -P gives a warning
    run(*words, status=int(1 in closed), preexec_fn=lambda: [os.close(fd) for fd in closed])
    assert [item["type"] for item in parse(path.read_text())] == ["sample"] * 3


def test_a_stalled_pager_costs_the_recording_nothing(counting, tmp_path):
    path = tmp_path / "f"
    with running(*counting, "-d", "10ms", "-j", "--record", path) as process:
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        wait_for(lambda: lines_in(path) > 150)
        stop(process)
    assert gaps(parse(path.read_text())) == 0


def test_a_reader_that_resumes_has_all_the_bytes_of_the_recording(counting, tmp_path):
    path = tmp_path / "f"
    with running(*counting, "-d", "5ms", "-n", 100, "-j", "--record", path) as process:
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        wait_for(lambda: lines_in(path) == 100)
        shown = parse(process.stdout.read())
    assert len(shown) < 90
    assert sum(item["total_bytes"] for item in shown) == sum(
        item["total_bytes"] for item in parse(path.read_text())
    )


def test_a_fifo_without_a_reader_holds_up_nothing(counting, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with running(*counting, "-d", "5ms", "-n", 20, "-j", "--record", tmp_path / "fifo") as process:
        shown = [process.stdout.readline() for _ in range(20)]
        late = parse((tmp_path / "fifo").read_text())
        assert process.wait(20) == 0
    assert late[-1]["elapsed_seconds"] == parse(shown[-1])[0]["elapsed_seconds"]
    assert gaps(late) == 0


@pytest.mark.parametrize("ending", ["signal", "closed pipe"])
def test_the_open_interval_reaches_every_file(counting, tmp_path, ending):
    path, metrics = tmp_path / "f", tmp_path / "p"
    with running(*counting, "-d", "1h", "-b", "--record", path, "--prometheus", metrics) as process:
        wait_for(lambda: lines_in(metrics))
        time.sleep(0.3)
        process.terminate() if ending == "signal" else process.stdout.close()
        assert process.wait(20) == 0
    (sample,) = parse(path.read_text())
    assert sample["read_bytes"] > 0.1 * CLOCK_RATE
    assert f"imctop_interval_seconds {sample['interval_seconds']}\n" in metrics.read_text()


def test_an_output_that_fails_is_dropped_and_the_others_finish(counting, tmp_path):
    words = [*counting, "-d", "5ms", "-n", 9, "-j", "-o", "/dev/full", "--record", tmp_path / "f"]
    assert run(*words, status=1).stderr.count("No space left") == 1
    assert lines_in(tmp_path / "f") == 9


def limit_file_size(process, size):
    subprocess.run(["prlimit", "--pid", str(process.pid), f"--fsize={size}:"], check=True)


def test_a_recording_goes_on_after_a_full_disk_and_shows_the_gap(counting, tmp_path):
    path = tmp_path / "r"
    words = [*counting, "-d", "5ms", "--record", path, "--prometheus", tmp_path / "p"]
    with running(*words, stderr=subprocess.PIPE) as process:
        wait_for(lambda: lines_in(path) > 9)
        limit_file_size(process, path.stat().st_size + 50_100)  # in the middle of some record
        assert f"cannot write to {path}" in process.stderr.readline()
        before = lines_in(path)
        limit_file_size(process, "unlimited")
        wait_for(lambda: lines_in(path) > before + 9)
        process.terminate()
        assert process.wait(20) == 1
        assert process.stderr.read().count("imctop: ") == 1  # that it is being written again
    result = run("--replay", path, "--json")
    assert (gaps(parse(result.stdout)), result.stderr) == (1, "")


@pytest.mark.no_leak_check
def test_a_recording_is_forced_to_the_disk_but_not_for_each_sample(counting, tmp_path):
    program.require("strace")
    words = program.command(*counting, "-d", "1ms", "-n", 50, "--record", tmp_path / "r")
    traced = ["strace", "-e", "fsync,fdatasync", "-o", tmp_path / "trace", *words]
    subprocess.run(traced, check=True, stdout=subprocess.DEVNULL)
    assert (tmp_path / "trace").read_text().count("sync(") == 1


def test_metrics_that_cannot_be_written_do_not_go_on_saying_running(counting, tmp_path):
    path = tmp_path / "out/p"
    path.parent.mkdir()
    with running(*counting, "-d", "5ms", "--prometheus", path, stderr=subprocess.PIPE) as process:
        wait_for(lambda: lines_in(path) > 5)
        limit_file_size(process, 0)
        assert f"cannot write to {path}" in process.stderr.readline()
        wait_for(lambda: not path.exists())
        limit_file_size(process, "unlimited")
        assert "being written again" in process.stderr.readline()
        assert "imctop_running 1" in path.read_text()
        limit_file_size(process, 0)
        assert f"cannot write to {path}" in process.stderr.readline()
        process.terminate()
        assert process.wait(20) == 1
    assert list(path.parent.iterdir()) == []


def test_a_command_gets_its_signal_after_two_outputs_have_failed(counting):
    words = [*counting, "-d", "5ms", "-j", "-o", "/dev/full", "--record", "/dev/full", "--"]
    script = "trap 'echo passed on; kill $!; exit' TERM; sleep 60 & echo ready; wait"
    with running(*words, "sh", "-c", script, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        assert all("No space left" in process.stderr.readline() for _ in range(2))
        stop(process, 125)
        assert process.stdout.read() == "passed on\n"


def test_stacks_wait_for_a_fifos_reader_but_not_past_a_signal(counting, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    words = [*counting, "--task-event", "page-faults", "--stacks", tmp_path / "fifo", "--", "ls"]
    for reads in (True, False):
        with running(*words, stderr=subprocess.PIPE) as process:
            next(line for line in process.stderr if "stacks were taken" in line)
            if reads:
                assert (tmp_path / "fifo").read_text().startswith("ls;")
            else:
                process.terminate()
            assert process.wait(20) == 0


def test_a_message_for_a_stalled_reader_does_not_block_a_signal(counting, tmp_path):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    words = [*counting, "-d", "5ms", "-o", "/dev/full", "--record", tmp_path / "f"]
    with running(*words, stderr=writer) as process:
        wait_for(lambda: lines_in(tmp_path / "f") > 5)
        stop(process, 1)
    os.close(reader)
    os.close(writer)


@contextlib.contextmanager
def on_terminal(words):
    """The process leads a session on a terminal that nobody reads."""
    master, slave = pty.openpty()
    streams = {"stdin": slave, "stdout": slave, "stderr": slave}
    with started(
        ["setsid", "--ctty", *words], env=os.environ | {"TERM": "xterm"}, **streams
    ) as process:
        yield process, master, slave
    os.close(master)
    os.close(slave)


def test_a_frozen_terminal_holds_up_neither_the_recording_nor_a_signal(counting, tmp_path):
    path = tmp_path / "f"
    with on_terminal([IMCTOP, *counting, "-d", "10ms", "--record", path]) as (process, _, slave):
        wait_for(lambda: not termios.tcgetattr(slave)[3] & termios.ICANON)
        termios.tcflow(slave, termios.TCOOFF)
        wait_for(lambda: lines_in(path) > 100)
        stop(process)
        assert termios.tcgetattr(slave)[3] & termios.ICANON


@pytest.mark.parametrize("script", ['timeout 60 "$@" -n 3; true', 'set -m; "$@" -n 3 & wait $!'])
def test_a_background_job_records_and_leaves_the_terminal_alone(counting, tmp_path, script):
    path = tmp_path / "f"
    words = [
        "bash",
        "-c",
        f"stty tostop; {script}",
        "bash",
        IMCTOP,
        *counting,
        "-d",
        0.1,
        "--record",
        path,
    ]
    with on_terminal(words) as (process, master, _):
        assert process.wait(20) == 0
        shown = os.read(master, 65536)
    assert (b"read_GB/s" in shown, b"\x1b" in shown) == (True, False)
    assert lines_in(path) > 2
