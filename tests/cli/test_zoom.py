"""The dashboard over long times, under tmux."""

import gzip
import re

import pytest
from support.samples import limit, long_run, mark, probed, sample, save, save_lines, stream

LESSER, SPIKE = range(1000, 1003), range(5000, 5020)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """From 09:00 to 11:00, at 12 GB/s: with 80 at 09:16:40, 88 at 10:23:20, and a gap before 10:00."""
    lines = list(long_run(7200, spikes=SPIKE, gaps=range(3001, 3601)))
    for second in LESSER:
        lines[second - 1] = stream([sample(second, 10**10, 10**10)])
    return save_lines(tmp_path_factory.mktemp("night") / "night", lines)


@pytest.fixture(params=["file", "directory"])
def watching(request, terminal, night, tmp_path):
    if request.param == "directory":
        lines = night.read_bytes().splitlines(keepends=True)
        (tmp_path / "a.gz").write_bytes(gzip.compress(b"".join(lines[:5000]), 1))
        (tmp_path / "b").write_bytes(b"".join(lines[5000:]))
    terminal.start("--replay", night if request.param == "file" else tmp_path, "-P")
    terminal.expect("Total")
    return terminal


def test_keys_reach_the_spike_and_the_times_near_the_limit_and_show_the_whole(watching):
    watching.press("x")
    watching.expect("10:23:20", "88.00 GB/s", "hog", "Near the limit")
    watching.press("N")
    watching.expect("09:16:40", "80.00 GB/s", without=["hog"])
    watching.press("N")
    watching.expect("no other time near the limit before this")
    watching.press("n")
    watching.expect("10:23:20", "hog")

    watching.press("a", "x")
    lines = watching.expect("Whole run, GB/s", "10:23:20", "hog", without=["% read"]).splitlines()
    axis = next(n for n, line in enumerate(lines) if "└" in line)
    assert re.search(r"┬ 09:30 .*┬ 10:00 ", lines[axis])
    assert max(line.count("░") for line in lines[5:axis]) == 2
    assert len(re.findall("!+", lines[axis + 1])) == 2
    assert re.search(r"┤? *\S{20,} {4,6}\S{20,}$", lines[axis - 1][8:])
    # The column has 120 s: 20 of them at 88 GB/s, and the rest at 12.
    assert re.search(r"At the cursor +mean 24.67 GB/s +highest 88.00 GB/s +moved 2.96 TB", lines[3])
    watching.press("Right")
    watching.expect("calm", "10:2", without=["hog"])
    watching.press("Left", "Z")
    watching.expect("hog", "History, GB/s: mean")


def test_a_pipe_shows_its_whole_run_and_reaches_the_samples_of_its_history(terminal, night):
    terminal.start("--replay", "-", "-P", before=f"cat {night} |")
    terminal.expect("END")
    terminal.type("t09:16:45")
    terminal.expect("09:16:45 is no longer kept. --record keeps them all.", "11:00:00")
    terminal.press("x")
    terminal.expect("10:23:20", "88.00 GB/s", "Near the limit")
    terminal.press("N")
    terminal.expect("09:16:39 is no longer kept", "10:23:20", "88.00 GB/s")
    terminal.press("a")
    lines = terminal.expect("Whole run, GB/s", "10:23:20").splitlines()
    axis = next(n for n, line in enumerate(lines) if "└" in line)
    assert re.search(r"┬ 09:30 .*┬ 10:00 ", lines[axis])
    assert max(line.count("░") for line in lines[5:axis]) == 2
    assert re.search(r"At the cursor +mean 24.67 GB/s +highest 88.00 GB/s +moved 2.96 TB", lines[3])
    terminal.press("Right")
    terminal.expect("Total     12.00 GB/s", "10:2")
    terminal.press("Space", *"ZZZZ")
    terminal.expect("11:00:00", without=["mean and"])


def test_a_typed_time(terminal, night):
    terminal.start("--replay", night)
    terminal.expect("Total")
    terminal.press("t", *"10:45x", "BSpace", "Enter")
    terminal.expect("10:45:00", "PAUSED")
    terminal.type("t03:00")
    terminal.expect("outside 2026-03-01 09:00:00 to 11:00:00", "10:45:00")
    terminal.type("tquit")
    terminal.expect("That is not a time")


def test_a_window_and_longer_intervals(terminal, night):
    terminal.start("--replay", night, "--from", "10:23", "--to", "10:25:30", "-d", "1m")
    terminal.expect("10:24:00", "37.33 GB/s", "88.00 GB/s")
    terminal.press("End")
    terminal.expect("10:25:30", "END")
    terminal.press("Space", "Home")
    terminal.expect("10:24:00")


def test_marks_are_drawn_at_every_zoom(terminal, tmp_path):
    items = [*map(sample, range(1, 21)), mark(20, "solve\x1b"), *map(sample, range(21, 61))]
    terminal.start("--replay", save(tmp_path / "r", items))
    terminal.expect("Total")
    terminal.press("Space", "End")
    assert re.search(r"^.{39}▼solve\?", terminal.expect("09:01:00", "▼"), re.M)
    terminal.press("z")
    terminal.expect("Whole run, GB/s", "▼solve?")


def test_the_highest_sample_is_found_among_others_of_its_time(terminal, tmp_path):
    items = [sample(n, 10**9, 0, run_id="a") for n in range(1, 601)]
    items += [sample(n, 10**10 if n == 400 else 10**9, 0, run_id="b") for n in range(301, 901)]
    terminal.start("--replay", save(tmp_path / "set back", items))
    terminal.expect("Total")
    terminal.press("a", "x")
    terminal.expect("Total     40.00 GB/s", "PAUSED")


def test_two_hosts_that_share_their_times_are_not_blended(terminal, tmp_path):
    for host, rate in (("idle", 10**9), ("loaded", 10**10)):
        save(tmp_path / host, [sample(n, rate, 0, host=host, run_id=host) for n in range(1, 601)])
    terminal.start("--replay", tmp_path / "idle", "--replay", tmp_path / "loaded")
    terminal.expect("Total")
    terminal.press("a", "x")
    text = terminal.expect("Whole run, GB/s", "PAUSED", without=["% read", "set back"])
    assert re.search(r"At the cursor +mean 4.00 GB/s +highest 4.00 GB/s", text)
    terminal.press("End")
    terminal.expect("loaded")
    terminal.press("x")
    terminal.expect("40.00 GB/s", without=["4.00 GB/s", "set back"])


@pytest.mark.parametrize("name", ["log", "log.gz"])
def test_keys_find_single_samples_through_the_blocks_of_an_index(terminal, tmp_path, name):
    """The file has 50 MB. The second time, its index may be in the cache."""
    text = "".join(long_run(12000, spikes=[7001, 9000], channels=6)).encode()
    (tmp_path / name).write_bytes(gzip.compress(text, 1) if name == "log.gz" else text)
    for _ in range(2):
        terminal.start("--replay", tmp_path / name, "-P")
        terminal.expect("Total")
        terminal.press("x")
        terminal.expect("10:56:41", "264.0 GB/s", "hog", without=["Still looking"])
        terminal.press("n")
        terminal.expect("11:30:00", "hog")
        terminal.type("t12:00:07")
        terminal.expect("12:00:07", without=["hog"])
        terminal.press("q")


@pytest.mark.parametrize(
    ("item", "key", "answer"),
    [
        (lambda n: probed(n, 100), "n", "no other time of contention"),
        (lambda n: sample(n, None, None), "x", "Nothing was counted."),
        (
            lambda n: sample(n) | dict.fromkeys(limit(1, None)) | {"sockets": []},
            "n",
            "The peak is unknown",
        ),
    ],
)
def test_a_key_that_can_find_nothing_says_why(terminal, tmp_path, item, key, answer):
    terminal.start("--replay", save(tmp_path / "r", map(item, (1, 2, 3))))
    terminal.expect("imctop", "REPLAY")
    terminal.press("Space", key)
    terminal.expect(answer)
