"""The dashboard, under tmux."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import program
from support.samples import GB, loaded, ranking, sample, save, stream


@pytest.fixture
def ramp(tmp_path):
    """In second N, the machine reads 0.04 N GB/s and writes 1. Seconds 90 to 94 are missing."""
    items = [
        sample(n, None, None) if 90 <= n < 95 else sample(n, n * GB // 100, GB // 4)
        for n in range(1, 101)
    ]
    return save(tmp_path / "ramp", items)


def at_end(terminal, path, *arguments, before=""):
    terminal.start("--replay", path, *arguments, before=before)
    terminal.expect("Total")
    terminal.press("Space", "End")
    return terminal.expect("PAUSED", "100%")


def assert_restored(terminal):
    terminal.type("stty -a | grep -o -- '-\\?icanon\\|-\\?echo '| xargs")
    terminal.expect("icanon echo", without=["-icanon"])
    assert (terminal.property("alternate_on"), terminal.property("cursor_flag")) == ("0", "1")


def test_the_answer_comes_first(terminal, ramp):
    screen = at_end(terminal, ramp)
    assert re.search(
        r"Total +5.00 GB/s .* 5.0% of 100.0 GB/s theoretical peak", screen.splitlines()[1]
    )
    # 95 samples were counted, and their seconds add up to 4590.
    assert re.search(r"Read +4.00 GB/s .* Write +1.00 GB/s", screen)
    assert re.search(r"mean 2.93 GB/s +highest 5.00 GB/s +moved 278.6 GB", screen)
    assert re.search(r"socket 1 .* 2.50 +5.0%", screen)
    assert "traffic is light" in screen
    terminal.resize(120, 24)
    terminal.expect("read 183.6 GB", "written 95.00 GB")


def test_missing_data_is_a_gap_and_a_dash(terminal, ramp):
    lines = at_end(terminal, ramp).splitlines()
    foot = lines[next(n for n, line in enumerate(lines) if "└" in line) - 1]
    assert re.search(r"\S {5}\S{6}$", foot)
    terminal.press(*["Left"] * 7)
    assert re.search(r"Total +- .* missing", terminal.expect("09:01:33", "Nothing was counted"))


def test_the_cursor_steps_through_history(terminal, ramp):
    at_end(terminal, ramp)
    terminal.press("Left", "Left", "Left", "Right")
    terminal.expect("09:01:38", "4.92 GB/s", "▲")


def test_units_fold_reset_and_help(terminal, ramp):
    at_end(terminal, ramp)
    terminal.press("u")
    terminal.expect("5000.0 MB/s")
    terminal.press("u", "u", "u")
    terminal.expect("4.66 GiB/s")
    terminal.press("1")
    terminal.expect("socket 1", "ch0")
    terminal.press("1", "r")
    assert re.search(r"mean - +highest - +moved -", terminal.expect("Over 0 s", without=["ch0"]))
    for key in "?h":
        terminal.press(key)
        terminal.expect("Keys", "zoom the graph")
        terminal.press("x")
        terminal.expect("Total", without=["Keys"])


def test_an_unknown_escape_sequence_is_not_taken_for_keys(terminal, ramp):
    at_end(terminal, ramp)
    terminal.press("C-Left", "M-q", "F5", "u")
    terminal.expect("PAUSED", "09:01:40", "5000.0 MB/s")


def test_seek_step_and_speed(terminal, ramp):
    at_end(terminal, ramp)
    terminal.press("Home")
    terminal.expect("09:00:01")
    terminal.press("Right", "Right")
    terminal.expect("09:00:03")
    terminal.press("]")
    terminal.expect("09:00:3")
    terminal.press("{", "{", "{", "{")
    terminal.expect("09:00:01")
    terminal.press(*"++++++++", "Space")
    terminal.expect("x256", "END", "09:01:40")


def test_many_sockets_scroll_and_every_size_draws(terminal, tmp_path):
    at_end(terminal, save(tmp_path / "r", [sample(1, sockets=8, channels=12)]))
    terminal.expect("socket 7", without=["ch0"])
    terminal.press("1")
    terminal.expect("socket 0", "↓", without=["socket 7"])
    terminal.press("Down")
    terminal.expect("↑1", without=["socket 0"])
    terminal.press(*["NPage"] * 12)
    terminal.expect("ch11", without=["↓"])
    terminal.press(*["PPage"] * 12)
    terminal.expect("socket 0")
    terminal.resize(300, 100)
    assert terminal.expect("socket 7", without=["↓"]).count("ch11") == 8
    terminal.resize(40, 10)
    terminal.expect("288.0 GB/s", "quit", without=["socket 7"])
    terminal.resize(30, 8)
    terminal.expect("30x8 is too small", "40x10")
    terminal.press("q")
    terminal.expect("status=0")


def test_processes_sort_group_and_stay_text(terminal, tmp_path):
    terminal.resize(100, 50)
    path = save(
        tmp_path / "r", [sample(1, host="\x1b[2J", **ranking("alpha", "\x1b]0;x\x07\n", "zeta"))]
    )
    assert "estimated" not in at_end(terminal, path)
    terminal.press("p")
    screen = terminal.expect("Processes, estimated from dram-accesses", "?]0;x??", "?[2J")
    assert screen.index("zeta") < screen.index("alpha")
    terminal.press("s")
    program.wait_for(lambda: re.search("alpha.*zeta", terminal.text(), re.S))
    terminal.press("c")
    assert re.search(r"67% +2 /g1", terminal.expect("Cgroups"))


def test_keys_and_resizes_take_no_sample(terminal, counting, tmp_path):
    terminal.start(*counting, "-d", "1h", "--record", tmp_path / "r")
    terminal.expect("Waiting for the first sample", "REC")
    terminal.press("u", "1", "r", "Left", "Up", "?")
    terminal.expect("Keys")
    terminal.resize(100, 30)
    terminal.press("x", "-")
    terminal.expect("every 60 s")
    assert (tmp_path / "r").read_text() == ""


def test_a_key_drops_a_mark_and_ends_the_interval(terminal, counting, tmp_path):
    terminal.start(*counting, "-d", "1h", "--record", tmp_path / "r")
    terminal.expect("Waiting for the first sample")
    terminal.press("m")
    terminal.expect("GB/s")
    terminal.press("q")
    terminal.expect("status=0")
    first, mark, _ = program.parse((tmp_path / "r").read_text())
    assert (mark["type"], mark["name"], mark["time"]) == ("mark", "mark 1", first["time"])


def test_a_socket_is_picked_for_the_graph(terminal, tmp_path):
    at_end(terminal, save(tmp_path / "r", [loaded(1, 0.1, 0.8) | ranking("left", "right")]), "-P")
    terminal.expect("left", "right")
    terminal.press("f")
    terminal.expect("History of socket 0", "left", "right")
    terminal.press("f")
    terminal.expect("History of socket 1", "left", "right")
    terminal.press("f")
    terminal.expect("left", "right", without=["of socket"])


def test_pausing_stops_the_display_alone(terminal, counting, tmp_path):
    terminal.start(*counting, "-d", "200ms", "--record", tmp_path / "r")
    terminal.expect("128.0 GB/s", "SYNTHETIC", "peak unknown")
    terminal.press("Space")
    frozen, size = terminal.expect("PAUSED"), (tmp_path / "r").stat().st_size
    program.wait_for(lambda: (tmp_path / "r").stat().st_size > size + 3000)
    assert terminal.text() == frozen
    terminal.press("Space", "+", "p")
    terminal.expect("every 500 ms", "no core PMU", without=["PAUSED"])


@pytest.mark.no_leak_check
def test_short_intervals_redraw_20_times_a_second_and_lose_no_sample(terminal, counting, tmp_path):
    program.require("strace")
    # Each frame is drawn into a file in memory, which is then emptied.
    trace = f"strace -o {tmp_path}/t -e trace=ftruncate"
    terminal.start(*counting, "-d", "2ms", "-n", 500, "--record", tmp_path / "r", before=trace)
    terminal.expect("status=0")
    samples = program.parse((tmp_path / "r").read_text())
    frames = (tmp_path / "t").read_text().count("ftruncate(")
    assert len(samples) == 500
    assert 2 < frames <= 20 * samples[-1]["elapsed_seconds"] + 2


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_the_terminal_is_restored(terminal, ending):
    terminal.start("--demo")
    terminal.expect("DEMO, synthetic")
    assert terminal.property("alternate_on") == "1"
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(terminal.child(), ending)
    terminal.expect("status=0")
    assert_restored(terminal)


def test_an_error_is_readable_afterwards(terminal, counting):
    terminal.start(*counting, "-d", 0.1, "--record", "/dev/full")
    terminal.expect("An output is not being written: cannot write", without=["REC"])
    terminal.press("q")
    terminal.expect("No space left", "status=1")
    assert_restored(terminal)


def test_ctrl_z_and_back(terminal):
    terminal.start("--demo")
    terminal.expect("Total")
    terminal.press("C-z")
    terminal.expect("Stopped")
    assert_restored(terminal)
    terminal.type("fg")
    terminal.expect("Total")
    terminal.press("?")
    terminal.expect("Keys")


@pytest.mark.no_leak_check
@pytest.mark.parametrize("before", ["", "trap '' HUP;"])
def test_a_closed_terminal_ends_it(terminal, before):
    terminal.start("--demo", before=before)
    terminal.expect("Total")
    status = Path(f"/proc/{terminal.child()}/status")
    terminal.hang_up()
    program.wait_for(
        lambda: subprocess.run(["grep", "-qs", "State:.[RSD]", status], check=False).returncode
    )


def test_ctrl_c_reaches_a_command_once(terminal, counting):
    script = "trap 'echo caught' INT; echo go''ing; sleep 20; sleep 0.3; exit 5"
    terminal.start(*counting, "--", "sh", "-c", script)
    terminal.expect("going")
    time.sleep(0.2)
    terminal.resize(80, 50)
    terminal.press("C-c")
    assert terminal.expect("whole machine", "status=5").count("caught") == 1


def test_a_pipe_is_watched_with_keys_from_the_terminal(terminal, ramp):
    terminal.start("--replay", "-", before=f"(cat {ramp}; sleep 1) |")
    terminal.expect("09:01:40", "REPLAY")
    terminal.press("Left")
    terminal.expect("09:01:39")
    terminal.press("Space")
    terminal.expect("END")
    terminal.press("q")
    terminal.expect("status=0")


@pytest.mark.parametrize(
    ("setting", "ascii_only", "coloured"),
    [
        ("", False, True),
        ("NO_COLOR=1", False, False),
        ("LC_ALL=C", True, True),
        ("TERM=vt100", True, False),
    ],
)
def test_plain_terminals(terminal, ramp, setting, ascii_only, coloured):
    screen = at_end(terminal, ramp, before=setting)
    assert screen.isascii() == ascii_only
    assert "?" not in screen.replace("? help", "")
    assert bool(re.search(r"\x1b\[[\d;]*3[0-8][;m]", terminal.text(colour=True))) == coloured
    if setting:
        assert re.search(r"(\S) Read", screen)[1] != re.search(r"(\S) Write", screen)[1]


@pytest.mark.parametrize("setting", ["TERM=dumb", "env -u TERM"])
def test_a_terminal_that_cannot_draw_gets_plain_lines(terminal, setting):
    terminal.start("--demo", "-n", 2, before=setting)
    terminal.expect("read_GB/s", "12:00:02", "status=0")


def test_a_terminal_that_terminfo_lacks_gets_the_same_dashboard(terminal, ramp):
    screens = []
    for name in ("xterm-256color", "xterm-of-the-future"):
        at_end(terminal, ramp, before=f"TERM={name}")
        modes = [terminal.property(mode) for mode in ("alternate_on", "mouse_sgr_flag")]
        colours = re.findall(r"[34]8;5;\d+", terminal.text(colour=True))
        screens.append((terminal.text(), colours, modes))
        terminal.press("q")
        terminal.expect("status=0")
        assert terminal.property("mouse_any_flag") == "0"
    assert screens[0] == screens[1]


def test_a_pipes_producer_has_the_terminal_until_it_writes(terminal, ramp):
    producer = f"(read -p 'Pass''word: ' </dev/tty; head -n 1 {ramp}; sleep 60) |"
    terminal.start("--replay", "-", before=producer)
    terminal.expect("Password:")
    terminal.type("secret")
    terminal.expect("09:00:01", "NO DATA")


def test_appended_runs_have_a_gap_between_them(terminal, tmp_path):
    runs = [sample(1), sample(2), sample(7200, run_id="later")]
    at_end(terminal, save(tmp_path / "r", runs))
    terminal.press("Left")
    terminal.expect("Nothing was counted")


def test_seeking_neither_skips_nor_repeats_what_is_summed(terminal, ramp):
    terminal.start("--replay", ramp, "--summary")
    terminal.expect("Total")
    terminal.press("End")
    terminal.expect("No skipping ahead")
    terminal.press(*"++++++++")
    terminal.expect("END")
    terminal.press("Home")
    terminal.resize(80, 50)
    terminal.press("q")
    terminal.expect("in 100 samples", "183.6 GB", "status=0")


def test_the_last_sample_of_a_counted_run_stays_in_view(terminal, ramp):
    terminal.start("--replay", ramp, "-n", 1)
    terminal.expect("read_GB/s", "09:00:01", "1.040", "status=0")


def test_warnings_and_an_assumed_peak_are_shown(terminal, tmp_path):
    warnings = ["HBM is left out.", "A long one " * 10 + "ends here.", "The last \x1b[2J."]
    path = save(tmp_path / "r", [sample(1, warnings=warnings, peak_assumed=True)])
    terminal.start("--replay", path)
    terminal.expect("! HBM is left out.", "(? for more)", "~12% of ~100.0 GB/s", "socket 1")
    terminal.press("?")
    terminal.expect("ends here.", "! The last ?[2J.")


def graph_of(screen):
    lines = screen.splitlines()
    top = next(n for n, line in enumerate(lines) if "History" in line)
    return lines[top + 1 : next(n for n, line in enumerate(lines) if "└" in line) + 1]


@pytest.mark.parametrize(
    ("setting", "mark"), [("NO_COLOR=1", "▒"), ("TERM=tmux-256color", "5;172m")]
)
@pytest.mark.parametrize("writes", [40, 8])
def test_writes_show_on_a_low_graph(terminal, tmp_path, setting, mark, writes):
    item = sample(1, 190 * GB, writes * GB, 1, 1, peak_bytes_per_second=307e9)
    path = save(tmp_path / "r", [item])
    at_end(terminal, path, before=setting)
    terminal.press("Space")
    terminal.resize(80, 12)
    program.wait_for(lambda: len(graph_of(terminal.expect("END", "History"))) in (3, 4))
    assert mark in "".join(graph_of(terminal.text(colour=True)))


def test_the_time_axis_is_round_although_the_interval_jitters(terminal, tmp_path):
    items, elapsed = [], 0
    for n in range(100):
        length = (0.9995, 1.03, 1.021)[n % 3]
        elapsed += length
        items.append(sample(elapsed, interval_seconds=length))
    screen = at_end(terminal, save(tmp_path / "r", items))
    times = re.findall(r"\d\d:(\d\d:\d\d)", graph_of(screen)[-1])
    assert times == ["00:40", "01:00", "01:20"]


def test_channels_that_are_asked_for_take_the_room_of_the_graph(terminal, tmp_path):
    at_end(terminal, save(tmp_path / "r", [sample(1, channels=4, **ranking("only"))]), "-P")
    terminal.press("1")
    assert terminal.expect("only", "ch3", without=["History"]).count("ch3") == 2


def test_a_long_cgroup_keeps_its_end(terminal, tmp_path):
    item = sample(1, **ranking("a"))
    item["processes"][0]["cgroup"] = "/kubepods.slice" * 20 + "/the-end.scope"
    at_end(terminal, save(tmp_path / "r", [item]), "-P")
    terminal.expect("/the-end.scope")
    terminal.press("c")
    terminal.expect("Cgroups", "/the-end.scope")


def test_end_goes_to_the_present_end_of_a_growing_recording(terminal, ramp):
    at_end(terminal, ramp)
    with ramp.open("a") as file:
        file.write(stream(sample(n) for n in range(101, 200)) + '{"version":1,"ty')
    terminal.press("End")
    terminal.expect("09:03:19")


@pytest.mark.no_leak_check
def test_drawing_cannot_discard_a_ctrl_z(terminal, tmp_path):
    """The kernel drops a pending signal as soon as its action is to ignore it."""
    program.require("strace")
    terminal.start("--demo", before=f"strace -o {tmp_path}/t -e trace=rt_sigaction,ppoll")
    terminal.expect("Total")
    terminal.press("q")
    terminal.expect("status=")
    assert "SIGTSTP" not in (tmp_path / "t").read_text().split("ppoll", 1)[1]


def test_a_job_sent_to_the_background_records_on_and_can_return(terminal, counting, tmp_path):
    terminal.start(*counting, "-d", "50ms", "--record", tmp_path / "r")
    terminal.expect("Total")
    terminal.press("C-z")
    terminal.expect("Stopped")
    terminal.type("bg")
    size = (tmp_path / "r").stat().st_size
    program.wait_for(lambda: (tmp_path / "r").stat().st_size > size + 10000)
    assert_restored(terminal)
    terminal.type("fg")
    terminal.expect("Total", "REC")
    terminal.press("q")
    terminal.expect("ready>", without=["Total"])
