"""Text, Markdown and the picture say the same, and each lays it out within its bounds."""

import os
import re
import unicodedata
from xml.etree import ElementTree

import pytest
from support import trees
from support.program import SOURCE, run, unwrapped
from support.samples import GB, flow, loaded, long_run, mark, sample, save, save_lines
from support.streams import with_readers

RECORDINGS = SOURCE / "tests/recordings/1.2"
UTF8 = os.environ | {"LC_ALL": "C.UTF-8"}


def three_formats(path):
    picture = path.with_name("picture")
    text = run("--replay", path, "-q", "--svg", picture, env=UTF8).stdout
    markdown = run("--replay", path, "--markdown").stdout
    return text, markdown, "\n".join(ElementTree.parse(picture).getroot().itertext())


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


def test_every_format_has_every_figure(tmp_path):
    group = {"name": "web", "local_bytes": 3 * GB // 2} | flow(6 * GB, 0)
    items = [
        with_readers(sample(n, dram_watts=21.5, groups=[group]), solver=(1, 7 * GB))
        for n in range(1, 21)
    ]
    items[-1] |= flow(20 * GB, 4 * GB)
    for item in items:
        item["processes"][0] |= {"remote_read_bytes": 2_310_000_000, "write_bytes": GB // 4}
    own = {"command_read_bytes": 131 * GB, "command_remote_read_bytes": 43 * GB}
    ending = items[-1] | {"type": "summary", "interval_seconds": 20, "exit_status": 0} | own
    for output in three_formats(save(tmp_path / "r", [*items, ending])):
        said = unwrapped(output.replace("|", " "))
        for figure in (
            "web 120.0 GB 6.00 GB/s 25%",
            "own reads 131.0 GB remote 43.00 GB",
            "DRAM power 21.5 W",
            "95th percentile 12.00 GB/s",
            "highest 24.00 GB/s at",
            "58% 140.0 GB 7.00 GB/s 33% 5.00 GB 1",
            "socket 1 80.00 GB 40.00 GB 120.0 GB 6.00 GB/s 12%",
        ):
            assert figure in said


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDINGS.glob("*.jsonl")))
def test_the_text_of_real_recordings_fits_80_columns(name):
    for options in (["-q"], ["-qc", "-u", "MiB"]):
        text = run("--replay", RECORDINGS / name, *options, env=UTF8).stdout
        assert 60 < max(map(width, text.splitlines())) <= 80


@pytest.mark.parametrize("machine", ["sapphirerapids", "alderlake", "zen4"])
def test_a_listing_fits_80_columns(tmp_path, machine):
    text = run("--list", "--sysroot", trees.machine(tmp_path, machine)).stdout
    assert 40 < max(map(width, text.splitlines())) <= 80


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_wide_characters_are_wrapped_whole_and_keep_the_columns_straight(tmp_path, locale):
    long, short = "求解器" * 10, "读取"
    items = [mark(0, long), loaded(1, 0.9), mark(1, short), loaded(2, 0.1), mark(2, "abcd")]
    path = save(tmp_path / "r", [*items, loaded(3, 0.1) | {"warnings": ["警告" * 50]}])
    text = run("--replay", path, "-q", env={"LC_ALL": locale}, encoding="utf-8").stdout
    assert max(map(width, text.splitlines())) <= 80
    assert (long in text, "".join(text.split()).count("警告")) == (True, 50)
    wide, narrow = (re.search(rf"^  {name} .*", text, re.M)[0] for name in (short, "abcd"))
    assert wide.replace(short, "abcd") == narrow


def test_no_name_becomes_an_emoji_in_markdown(tmp_path):
    items = [mark(0, "std::thread::spawn"), sample(1), mark(1, ":+1: :100:"), sample(2)]
    text = run("--replay", save(tmp_path / "r", items), "--markdown").stdout.replace("\\", "")
    assert re.findall(r":([a-z0-9_+-]+):", text) == ["00"] * 3  # the minutes of three times
    assert "| std::thread::spawn |" in text.replace("&#8203;", "")


def test_the_share_that_top_has_folded_is_shown(tmp_path):
    """Each sample's first five are new, and the rest of the traffic is folded."""
    items = []
    for n in range(1, 11):
        item = with_readers(sample(n), **{f"{chr(200 + 5 * n + i)}x": (0, GB) for i in range(5)})
        rest = {"pid": None, "name": "(others)", "events": 3 * GB // 64, "read_bytes": 3 * GB}
        items.append(item | {"processes": [*item["processes"], rest]})
    for output in three_formats(save(tmp_path / "r", items)):
        # Of the machine's 120 GB, 30 were folded in the samples, and 35 are of rows that are not shown.
        assert "(others) 54% 65.00 GB" in unwrapped(output.replace("|", " "))


def test_a_table_or_a_row_that_only_repeats_another_is_left_out(tmp_path):
    def text(sockets, *cgroups):
        item = with_readers(sample(1, sockets=sockets), a=(0, GB), b=(0, 2 * GB), c=(0, GB // 2))
        for row, cgroup in zip(item["processes"], cgroups, strict=True):
            row["cgroup"] = cgroup
        return run("--replay", save(tmp_path / "r", [item]), "-q").stdout

    repeated, summed = text(1, "/x", "/y", "/z"), text(2, "/x", "/y", "/y")
    assert ("by cgroup" in repeated, "  socket 0 " in repeated, "/z" in repeated) == (
        False,
        False,
        True,
    )
    assert ("by cgroup" in summed, "  socket 0 " in summed) == (True, True)


def test_the_trend_keeps_a_short_spike_and_leaves_a_gap_blank(tmp_path):
    path = save_lines(tmp_path / "r", long_run(4700, spikes=[3550], gaps=range(1001, 2001)))
    text = run("--replay", path, "-q", env=UTF8).stdout
    # There are 40 to 48 columns, and 12 GB/s beside 88 is the second of eight levels.
    assert re.search(r"over time +▂{9,11} {7,10}▂{13,16}█▂{9,12}\n", text)


def test_only_a_picture_has_the_commands_arguments(counting, tmp_path):
    job = ["--svg", tmp_path / "p", "--", "true", "--token=secret"]
    for options in ([], ["--markdown"], ["-r", 2]):
        assert "secret" not in run(*counting, *options, *job).stderr
        assert "true --token=secret" in (tmp_path / "p").read_text()


def test_a_list_of_processes_that_is_split_repeats_their_pids():
    text = run("--demo", "-q").stdout
    assert re.search(r"solver +4101 +\d+%.*solver +4101 +/batch.slice/job-7", text, re.S)
