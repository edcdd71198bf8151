"""--svg and --trace."""

import itertools
import json
import re
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest
from support import program
from support.program import run
from support.samples import loaded, long_run, mark, ranking, sample, save, save_lines, stream

SVG = "{http://www.w3.org/2000/svg}"
NASTY = "<script>&'\"\x1b\uffff]]>"


def picture(tmp_path, source, *more):
    assert run("--replay", source, "--svg", tmp_path / "p.svg", *more).stdout == ""
    return ElementTree.parse(tmp_path / "p.svg").getroot()


def words(root):
    return "\n".join(text.text or "" for text in root.iter(f"{SVG}text"))


def shapes(root, colour, chart=0):
    """Each stretch of this colour in a chart, as its left, its right and its height."""
    path = [item for item in root.iter(f"{SVG}path") if item.get("fill") == colour][chart].get("d")
    found = []
    for shape in path.split("Z")[:-1]:
        left, foot = map(float, re.match(r"M(\S+) (\d+)", shape).groups())
        tops, rights = (list(map(float, re.findall(rf"{way}([\d.]+)", shape))) for way in "VH")
        found.append((left, max(rights), foot - min(tops)))
    return found


def test_a_short_spike_and_a_gap_show_in_a_long_run(tmp_path):
    """The plot is 868 wide from 68, and 220 high for the peak of 100 GB/s."""
    path = save_lines(tmp_path / "r", long_run(4000, spikes=[3000], gaps=range(1000, 2000)))
    root = picture(tmp_path, path)
    (spike,), (gap,) = shapes(root, "#a9bccf"), shapes(root, "#e9e9e9")
    assert spike == pytest.approx((68 + 651, 68 + 651, 0.88 * 220), abs=3)
    assert gap[:2] == pytest.approx((68 + 217, 68 + 434), abs=3)
    assert shapes(root, "#2f7ebc")[0] == pytest.approx((68, 68 + 217, 0.08 * 220), abs=3)
    for part in (
        "Measured DRAM traffic over 50m00s on example",
        "peak, 100.0 GB/s",
        "Socket 1",
        "88.00 GB/s",
        "hog in g0 made",
        "calm\n101",
    ):
        assert part in words(root)


def test_an_idle_socket_is_drawn_on_the_scale_of_the_full_one(tmp_path):
    """Each socket's plot is 90 high."""
    root = picture(tmp_path, save(tmp_path / "r", [loaded(n, 0.9, 0.009) for n in range(1, 9)]))
    full, idle = (shapes(root, "#2f7ebc", chart)[0][2] for chart in (1, 2))
    assert (full, idle) == pytest.approx((81, 0.81), abs=0.6)


@pytest.mark.parametrize("merging", [[], ["-d", 10]])
def test_the_mark_of_a_time_near_the_limit_is_as_wide_as_that_time(tmp_path, merging):
    """It lasts from the 33rd second of 100 to the 35th."""
    items = [loaded(n, 0.9 if n in (34, 35) else 0.1, 0.1) for n in range(1, 101)]
    kept = run("--replay", save(tmp_path / "r", items), "--json", *merging).stdout
    (tmp_path / "kept").write_text(kept)
    root = picture(tmp_path, tmp_path / "kept")
    for chart in (0, 1):
        (near,) = shapes(root, "#c62828", chart)
        assert near[:2] == pytest.approx((68 + 8.68 * 33, 68 + 8.68 * 35), abs=0.2)


def test_outside_text_stays_text_and_it_renders(tmp_path):
    keys = {"host": NASTY, "warnings": [NASTY], "synthetic": True, "source": "cores"}
    items = [sample(1, **keys, **ranking(NASTY)), mark(1, NASTY), sample(2, **keys)]
    root = picture(tmp_path, save(tmp_path / "r", items))
    assert {item.tag for item in root.iter()} == {
        SVG + name for name in ("svg", "title", "g", "rect", "text", "path")
    }
    assert words(root).count("<script>&'\"??]]>") == 5
    assert "Synthetic, estimated DRAM traffic" in words(root)
    program.require("rsvg-convert")
    assert subprocess.check_output(["rsvg-convert", tmp_path / "p.svg"]).startswith(b"\x89PNG")


def test_unlike_runs_get_a_sheet_each_and_the_size_is_bounded(tmp_path):
    items = []
    for host, second in itertools.product("abcdefghijklmn", range(1, 420, 2)):
        items += [
            loaded(second, *[0.9] * 17) | {"host": host},
            mark(second, f"{second}{'&' * 20}"),
        ] * (host < "f" or second == 1)
    text = words(picture(tmp_path, save(tmp_path / "r", items)))
    drawn, left_out = text.count("DRAM traffic over"), int(re.search(r"(\d+) later runs", text)[1])
    assert drawn > 1 and drawn + left_out == 14
    assert (tmp_path / "p.svg").stat().st_size < 10**6


def test_a_clock_that_was_set_back_is_pointed_out(tmp_path):
    items = [sample(1), sample(2), sample(1, elapsed_seconds=3)]
    assert "clock was set back" in words(picture(tmp_path, save(tmp_path / "r", items)))
    assert "clock was set back" not in words(picture(tmp_path, save(tmp_path / "r", items[:2])))


def test_a_failed_replay_leaves_the_old_picture(tmp_path):
    (tmp_path / "p.svg").write_text("old")
    path = save_lines(tmp_path / "r", [*long_run(2), '{"version": 2, "type": "sample"}\n'])
    run("--replay", path, "--svg", tmp_path / "p.svg", status=1)
    assert (tmp_path / "p.svg").read_text() == "old"


def events(path, kind, name=None):
    """Checks what the format asks of every event, and what Perfetto asks of each kind."""
    everything = json.loads(path.read_text())
    for event in everything:
        assert event["ph"] in "CXM" and event["name"] and event["ts"] >= 0
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        assert event["ph"] != "X" or event["dur"] >= 0
        assert event["ph"] != "C" or all(
            isinstance(value, (int, float)) for value in event["args"].values()
        )
    return [event for event in everything if event["ph"] == kind and name in (None, event["name"])]


def test_a_trace_has_each_value_from_its_start_and_no_zero_for_a_gap(tmp_path):
    items = [
        sample(1),
        mark(1, NASTY),
        sample(2, None, None),
        sample(3, 0, 0),
        mark(3, "b"),
        sample(6),
    ]
    run("--replay", save(tmp_path / "r", items), "--trace", tmp_path / "t")
    counters = events(tmp_path / "t", "C", "DRAM GB/s")
    assert [(event["ts"] / 1e6, event["args"]["read"]) for event in counters] == [
        (0, 8),
        (2, 0),
        (3, 0),
        (5, 8),
        (6, 8),
    ]
    assert events(tmp_path / "t", "C", "socket 1 GB/s")[0]["args"] == {
        "read": 4,
        "write": 2,
        "total": 6,
    }
    assert sorted(
        (event["name"], event["ts"] / 1e6, event["dur"] / 1e6)
        for event in events(tmp_path / "t", "X")
    ) == [(NASTY, 1, 2), ("b", 3, 3), ("not counted in full", 1, 1), ("not counted in full", 3, 2)]


def test_time_that_goes_back_starts_another_process(tmp_path):
    items = [sample(1), sample(2), sample(5, run_id="next", elapsed_seconds=1, synthetic=True)]
    run("--replay", save(tmp_path / "r", items), "--trace", tmp_path / "t")
    first, second = events(tmp_path / "t", "M", "process_name")
    assert first["pid"] != second["pid"] and "synthetic" in second["args"]["name"]


def test_both_are_whole_after_sigterm_and_the_trace_is_on_the_monotonic_clock(counting, tmp_path):
    start = time.monotonic()
    with program.running(
        *counting, "-j", "-d", "20ms", "--trace", tmp_path / "t", "--svg", tmp_path / "p"
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    times = [event["ts"] / 1e6 for event in events(tmp_path / "t", "C", "DRAM GB/s")]
    assert start < times[0] < times[-1] < time.monotonic()
    assert "Synthetic" in words(ElementTree.parse(tmp_path / "p").getroot())


@pytest.mark.parametrize("days", [[-300], [-600, -300], [300]])
def test_a_few_samples_with_a_stale_clock_do_not_squeeze_the_rest(tmp_path, days):
    """The spike lies halfway through the hour, and the plot is 868 wide from 68."""
    stale = [
        stream([sample(86400 * day + n, run_id=str(day), elapsed_seconds=n) for n in (1, 2, 3)])
        for day in days
    ]
    hour = list(long_run(3600, spikes=[1800]))
    root = picture(
        tmp_path, save_lines(tmp_path / "r", stale + hour if days[0] < 0 else hour + stale)
    )
    middle = 68 + 868 / 2
    assert shapes(root, "#a9bccf") == [pytest.approx((middle, middle, 0.88 * 220), abs=4)]
    assert "means over 9 s" in words(root)  # an hour in 420 columns
    assert "The charts show only 2026-03-01 " in words(root)


def test_one_sheet_of_the_longest_names_is_cut_off_under_1_mb(tmp_path):
    name, items = "&" * 1000, []
    for n in range(1, 420, 2):
        warnings = [f"{n}{name}"]
        keys = {"warnings": warnings} | ranking(*(f"{i}{name}" for i in range(40)))
        items += [loaded(n, *[0.9] * 17) | keys, mark(n, f"{n}{name}")]
    assert "Verdict" in words(picture(tmp_path, save(tmp_path / "r", items), "--top", 200))
    assert (tmp_path / "p.svg").stat().st_size < 10**6
