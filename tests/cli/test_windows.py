"""--from, --to and -d in a replay; several files, gzip and directories."""

import csv
import datetime
import gzip
import io
import json
import os
import random

import pytest
from support.program import parse, records, run
from support.samples import (
    GB,
    START,
    flow,
    long_run,
    mark,
    ranking,
    sample,
    save,
    save_lines,
    stream,
)


@pytest.fixture(autouse=True)
def _in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def seconds(*arguments, **options):
    return [item["elapsed_seconds"] for item in records(*arguments, **options)]


def from_to(first, last):
    return list(range(first, last + 1))


@pytest.fixture
def minutes(tmp_path):
    """From 09:00 to 09:05."""
    return save_lines(tmp_path / "minutes", long_run(300))


@pytest.fixture(scope="module")
def hours(tmp_path_factory):
    """From 09:00 to 11:00, and so many segments of an index."""
    path = save_lines(tmp_path_factory.mktemp("hours") / "hours", long_run(7200))
    assert path.stat().st_size > 10 << 20
    return path


@pytest.mark.parametrize(
    ("window", "first", "last"),
    [
        (["--from", "09:04"], 241, 300),
        (["--to", "9:00:10"], 1, 10),
        (["--from", "09:01", "--to", "09:02"], 61, 120),
        (["--from", "2026-03-01 09:01", "--to", "2026-03-01T09:01:05"], 61, 65),
        (["--from", "2026-03-01T10:01:00+01:00", "--to", "2026-03-01T09:01:05Z"], 61, 65),
        (["--from", "+90s", "--to", "+2m"], 91, 120),
        (["--from", "+1m30s", "--to", "+90.2"], 91, 91),
        (["--from", "-1m", "--to", "-50"], 241, 250),
        (["--from", "09:00", "--to", "09:05"], 1, 300),
    ],
)
def test_each_way_to_say_a_time(minutes, window, first, last):
    result = run("--replay", minutes, *window, "--json")
    assert [json.loads(line)["elapsed_seconds"] for line in result.stdout.splitlines()] == from_to(
        first, last
    )
    assert result.stderr == ""


def hourly(path, start, count):
    def at(hour):
        return f"{start + datetime.timedelta(hours=hour):%FT%TZ}"

    return save(
        path, [sample(3600 * n, time=at(n), interval_seconds=3600) for n in range(1, count + 1)]
    )


def test_a_bare_time_is_its_latest_occurrence_and_to_follows_from(tmp_path):
    path = hourly(tmp_path / "r", START, 72)

    def ends(*window):
        return [item["time"][8:13] for item in records("--replay", path, *window)]

    assert ends("--from", "07:00") == ["04T08", "04T09"]
    assert ends("--from", "23:00", "--to", "01:00") == ["04T00", "04T01"]
    assert ends("--from", "+0", "--to", "11:00") == ["01T10", "01T11"]


def test_local_time_follows_summer_time(tmp_path, monkeypatch):
    """The clocks went back from 03:00 to 02:00, at 01:00 in UTC."""
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    path = hourly(tmp_path / "r", datetime.datetime(2026, 10, 24, 20), 10)
    assert records("--replay", path, "--from", "01:00")[0]["time"][:13] == "2026-10-25T00"
    assert records("--replay", path, "--from", "02:00")[0]["time"][:13] == "2026-10-25T02"
    assert "02:00:00 twice" in run("--replay", path, "--from", "02:00").stderr
    run("--replay", path, "--from", "2026-03-29 02:30", status=2)


@pytest.mark.parametrize(
    "window",
    [
        "--from 03:00",
        "--from 2026-03-02",
        "--to 2026-02-01",
        "--from +1h",
        "--to -1h",
        "--from 2020-01-01",
    ],
)
def test_a_time_outside_gets_the_span(minutes, tmp_path, window):
    (tmp_path / "out").write_text("kept")
    message = run("--replay", minutes, *window.split(), "-o", tmp_path / "out", status=1).stderr
    assert "runs from 2026-03-01 09:00:00 to 09:05:00" in message
    assert (tmp_path / "out").read_text() == "kept"


def test_a_window_may_hang_over_the_end_but_not_lie_in_a_gap(tmp_path):
    path = save_lines(tmp_path / "r", long_run(300, gaps=range(100, 200)))
    result = run("--replay", path, "--from", "09:04:58", "--to", "10:00", "-j")
    assert (result.stdout.count("\n"), "09:00:00 to 09:05:00" in result.stderr) == (2, True)
    assert "no sample" in run("--replay", path, "--from", "+120", "--to", "+130", status=1).stderr


def test_every_output_has_the_same_window(minutes, tmp_path):
    window = ["--replay", minutes, "--from", "+10", "--to", "+30", "-d", 10]
    (summary,) = records(*window, "-q", "--record", tmp_path / "r", "--prometheus", tmp_path / "p")
    rows = csv.DictReader(io.StringIO(run(*window, "--csv").stdout))
    metrics = (tmp_path / "p").read_text().splitlines()
    assert summary["total_bytes"] == 240 * GB
    assert [row["total_bytes"] for row in rows if row["scope"] == "machine"] == [str(120 * GB)] * 2
    assert [item["total_bytes"] for item in records("--replay", tmp_path / "r")] == [
        120 * GB,
        120 * GB,
        240 * GB,
    ]
    assert (
        sum(int(line.split()[1]) for line in metrics if line.startswith("imctop_bytes_total"))
        == 240 * GB
    )


def test_a_pipe_takes_the_times_that_need_no_end(minutes):
    piped = {"input": minutes.read_text()}
    assert seconds("--replay", "-", "--from", "+10", "--to", "09:00:12", **piped) == [11, 12]
    assert "with its date" in run("--replay", "-", "--from", "09:01", status=2, **piped).stderr
    assert "09:00:00 to 09:05:00" in run("--replay", "-", "--from", "+1h", status=1, **piped).stderr


def test_a_summary_is_kept_only_with_all_its_samples(tmp_path):
    ending = sample(3) | {"type": "summary", "samples": 3, "interval_seconds": 3, "exit_status": 0}
    path = save(tmp_path / "r", [sample(1), sample(2), sample(3), ending, sample(9, run_id="next")])
    assert "summary" in [item["type"] for item in records("--replay", path, "--to", "+3")]
    assert "summary" not in [item["type"] for item in records("--replay", path, "--from", "+1")]


def test_a_summary_outside_the_window_is_not_kept_for_another_runs_samples(tmp_path):
    alone = sample(110, run_id="other") | {"type": "summary", "samples": 1}
    path = save(tmp_path / "r", [sample(1), sample(2), alone])
    assert [item["type"] for item in records("--replay", path, "--to", "+20")] == ["sample"] * 2


def test_a_window_within_a_phase_keeps_its_name(tmp_path):
    path = save(tmp_path / "r", [sample(1), mark(1, "solve"), sample(2), sample(3), sample(4)])
    tail = save(tmp_path / "tail", [sample(3, phase="solve"), sample(4, phase="solve")])
    for source in ([path, "--from", "+2"], [tail]):
        (summary,) = records("--replay", *source, "-q")
        assert [(row["name"], row["total_bytes"]) for row in summary["phases"]] == [
            ("solve", 24 * GB)
        ]


def test_random_windows_of_a_large_recording_however_it_is_kept(hours, tmp_path):
    lines = hours.read_bytes().splitlines(keepends=True)
    for name, part in (("log.2.gz", lines[:3000]), ("log.10.gz", lines[3000:6000])):
        (tmp_path / name).write_bytes(gzip.compress(b"".join(part), 1))
    (tmp_path / "log").write_bytes(b"".join(lines[6000:]))
    chance = random.Random(15)
    for first in [0, 2990, 5995, 7180, *chance.sample(range(7180), 3)]:
        for source in (hours, tmp_path):
            assert seconds(
                "--replay", source, "--from", f"+{first}", "--to", f"+{first + 20}"
            ) == from_to(first + 1, first + 20)


def test_a_window_finds_both_of_two_recordings_that_overlap(hours, tmp_path):
    other = stream(sample(n, host="other") for n in range(5000, 5010))
    (tmp_path / "r").write_text(hours.read_text() + other)
    found = records("--replay", tmp_path / "r", "--from", "+5004", "--to", "+5005")
    assert [item["host"] for item in found] == ["example", "other"]


def test_a_bad_line_counts_only_near_the_window(hours, tmp_path):
    lines = hours.read_text().splitlines(keepends=True)
    path = save_lines(tmp_path / "r", [*lines[:100], "junk\n", *lines[100:]])
    assert seconds("--replay", path, "--from", "-2") == [7199, 7200]
    assert "junk" in run("--replay", path, "--to", "+200", status=1).stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_zeros_in_one_day_cost_only_the_records_that_they_cover(hours, tmp_path, pack):
    lines = hours.read_bytes().splitlines(keepends=True)
    first, start = b"".join(lines[:3600]), len(b"".join(lines[:1000])) + 100
    (tmp_path / "days").mkdir()
    (tmp_path / "days/1").write_bytes(pack(first[:start] + bytes(4096) + first[start + 4096 :]))
    (tmp_path / "days/2").write_bytes(pack(b"".join(lines[3600:])))
    last_lost = first[: start + 4096].count(b"\n") + 1
    assert seconds("--replay", tmp_path / "days", "--from", "+5000", "--to", "+5002") == [
        5001,
        5002,
    ]
    result = run("--replay", tmp_path / "days", "-j", "-s", status=1)
    *kept, summary = parse(result.stdout)
    assert [item["elapsed_seconds"] for item in kept] == [
        *range(1, 1001),
        *range(last_lost + 1, 7201),
    ]
    assert summary["samples"] == len(kept)
    assert "days/1: line 1001: not valid JSON" in result.stderr
    run("--replay", tmp_path / "days", "--fail-above", "total_bytes=900TB", status=1)
    baseline = run("--demo", "--compare", tmp_path / "days", status=1)
    assert "is damaged" in baseline.stderr


def test_a_wrong_checksum_counts_for_any_window_in_its_file(minutes, tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(minutes.read_bytes())[:-8] + bytes(8))
    both = [
        "--replay",
        tmp_path / "a",
        "--replay",
        save(tmp_path / "b", map(sample, range(301, 320))),
    ]
    gate = ["--fail-above", "total_bytes=9TB"]
    result = run(*both, *gate, "--from", "+10", "--to", "+20", status=1)
    assert "gzip data is damaged" in result.stderr
    run(*both, *gate, "--from", "+310", "--to", "+315")


def test_a_wrong_checksum_counts_however_many_reads_lead_to_it(tmp_path):
    """A long seek pauses after 64 reads of 4 KiB, and here the damage shows just then."""
    text = stream(map(sample, range(1, 601))).encode()
    packed = gzip.compress(text, compresslevel=0)
    reads = (len(packed) // 4096 // 65 + 2) * 65 - 1
    padding = b"\n" * (reads * 4096 - 2048 - len(packed))
    (tmp_path / "a").write_bytes(gzip.compress(text + padding, compresslevel=0)[:-8] + bytes(8))
    window = ["--replay", tmp_path / "a", "--from", "+10", "--to", "+20"]
    result = run(*window, "--fail-above", "total_bytes=9TB", status=1)
    assert "gzip data is damaged" in result.stderr


def test_a_gate_does_not_pass_on_a_run_that_lacks_samples(tmp_path):
    gate = ["--fail-above", "total_bytes=9TB"]
    holed = save(tmp_path / "holed", [sample(n) for n in (1, 2, 6)])
    assert records("--replay", holed, "-q")[0]["unrecorded_seconds"] == 3
    assert "lacks some samples" in run("--replay", holed, *gate, status=1).stderr
    whole = save(tmp_path / "whole", [sample(n) for n in (1, 2, 3)])
    run("--replay", whole, "--compare", holed, "--fail-above", "total_bytes=5%", status=1)
    restarted = save(tmp_path / "restarted", [sample(1), sample(6, run_id="next")])
    run("--replay", restarted, *gate)


def test_a_damaged_gzip_file_does_not_cost_the_next_one(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(stream([sample(1)]).encode())[:-8] + bytes(8))
    both = ["--replay", tmp_path / "a", "--replay", save(tmp_path / "b", [sample(2)])]
    assert seconds(*both, status=1) == [1, 2]


def test_lines_have_dates_where_times_alone_would_repeat(tmp_path):
    hourly = [sample(3600 * n, interval_seconds=3600) for n in range(1, 73)]
    lines = run("--replay", save(tmp_path / "r", hourly), "-d", "1d", "-b").stdout.splitlines()
    midnights = [f"2026-03-0{n}T00:00:00" for n in (2, 3, 4)]
    assert [line.split()[0] for line in lines[1:]] == [*midnights, "2026-03-04T09:00:00"]
    daily = [sample(1), sample(2), sample(86401)]
    lines = run("--replay", save(tmp_path / "r", daily), "-b").stdout.splitlines()
    assert [line.split()[0] for line in lines[-3:]] == ["09:00:02", "time", "2026-03-02T09:00:01"]


def test_two_hosts_are_named_and_never_added(terminal, tmp_path):
    path = save(tmp_path / "r", [sample(1, host="one"), sample(2, host="two")])
    text = run("--replay", path, "-b", "-s").stdout
    assert "# host: one above, and two below" in text
    for host in ("one", "two"):
        assert f"over 1 s on {host}\n" in text
    terminal.start("--replay", path)
    terminal.expect("END", "two", "Over 1 s", without=["24.00 GB"])


def test_yesterday_and_today(tmp_path):
    now = datetime.datetime.now(datetime.timezone.utc)
    zone = datetime.timezone(datetime.timedelta(hours=12 - now.hour))  # where midnight is far off
    midnight = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    first = int((midnight - START).total_seconds())
    path = save(tmp_path / "r", [sample(first + 3600 * hour) for hour in (-25, -23, -1, 1)])

    def hours_in(*window):
        found = seconds("--replay", path, *window, env=os.environ | {"TZ": f"XXX{now.hour - 12}"})
        return [(second - first) / 3600 for second in found]

    assert hours_in("--from", "yesterday", "--to", "today") == [-23, -1]
    assert hours_in("--from", "Yesterday 22:00") == [-1, 1]
    assert hours_in("--from", "today") == [1]


def test_files_play_in_the_order_given_and_make_one_summary(tmp_path):
    first = save(tmp_path / "b", [sample(1), sample(2)])
    first.write_text(first.read_text()[:-9])
    (tmp_path / "a").write_bytes(
        b"".join(gzip.compress(stream([sample(n)]).encode()) for n in (3, 4)) + bytes(9)
    )
    (summary,) = records("--replay", first, "--replay", tmp_path / "a", "-q")
    assert summary["total_bytes"] == 36 * GB
    assert seconds("--replay", tmp_path / "a", "--replay", first) == [3, 4, 1]
    assert (
        "b: the last record, on line 2, is cut"
        in run("--replay", first, "--replay", tmp_path / "a").stderr
    )


def test_gzip_from_a_pipe_cut_and_damaged(minutes, tmp_path):
    packed, path = gzip.compress(minutes.read_bytes()), tmp_path / "r"
    assert run("--replay", "-", "-j", input=packed, text=False).stdout.count(b"\n") == 300
    path.write_bytes(packed[: len(packed) // 2])
    result = run("--replay", path, "-j")
    assert 100 < result.stdout.count("\n") < 200
    assert "gzip data is cut short" in result.stderr
    for damaged in (packed[:-8] + bytes(8), packed + b"more"):
        path.write_bytes(damaged)
        assert "gzip data is damaged" in run("--replay", path, "-q", status=1).stderr
    path.write_bytes(packed)
    assert "cannot be appended to" in run("--demo", "--record", path, status=1).stderr
    assert path.read_bytes() == packed


def test_a_directory_stands_for_its_recordings_alone(tmp_path):
    assert "holds no recording" in run("--replay", tmp_path, status=1).stderr
    save(tmp_path / "a", [sample(2)])
    (tmp_path / "b.gz").write_bytes(gzip.compress(save(tmp_path / "b", [sample(1)]).read_bytes()))
    (tmp_path / "empty").touch()
    (tmp_path / "notes").write_text("hello\n")
    os.mkfifo(tmp_path / "fifo")
    assert seconds("--replay", tmp_path) == [1, 2]
    assert f"left out {tmp_path}/notes" in run("--replay", tmp_path).stderr
    assert (
        "one of the recordings" in run("--replay", tmp_path, "-o", tmp_path / "a", status=2).stderr
    )


def test_merging_ends_at_a_mark_a_gap_and_a_new_run(tmp_path):
    items = [
        *map(sample, (1, 2, 3, 4)),
        mark(4, "a"),
        *map(sample, (5, 6, 8)),
        sample(9, run_id="x"),
    ]
    merged = records("--replay", save(tmp_path / "r", items), "-d", 3)
    assert [item.get("interval_seconds") for item in merged] == [3, 1, None, 2, 1, 1]


@pytest.mark.parametrize("seed", range(8))
def test_merging_conserves_bytes_and_the_maximum(tmp_path, seed):
    chance, items = random.Random(seed), []
    for second in sorted(chance.sample(range(1, 130), 120)):
        moved = (
            (None, None)
            if chance.random() < 0.1
            else [chance.randrange(20 * GB) // 2 for _ in "rw"]
        )
        items.append(sample(second, *moved, **ranking(*"abc"[: chance.randrange(1, 4)])))
        items += [mark(second, chance.choice("xy"))] * (chance.random() < 0.05)

    def figures(stream):
        samples = [item for item in stream if item["type"] == "sample"]
        rows = [[item, *item["sockets"], *item["sockets"][1]["channels"]] for item in samples]
        return (
            [
                sum(row[key] or 0 for row in same)
                for same in zip(*rows, strict=True)
                for key in ("read_bytes", "write_bytes")
            ],
            sum(item["interval_seconds"] for item in samples),
            max(
                item.get("max_bytes_per_second") or item["total_bytes_per_second"] or 0
                for item in samples
            ),
            sum(row["events"] for item in samples for row in item["processes"]),
        )

    once = records("--replay", save(tmp_path / "r", items), "-d", chance.uniform(2, 9))
    twice = records("--replay", save(tmp_path / "m", once), "-d", chance.uniform(20, 200))
    assert len(twice) < len(once) < len(items)
    assert figures(items) == figures(once) == figures(twice)


def test_merged_samples_keep_their_time_near_the_limit(tmp_path):
    path = save_lines(tmp_path / "r", long_run(60, spikes=range(11, 16)))
    heading, line = run(
        "--replay", path, "-d", "1m", "--record", tmp_path / "m", "-b"
    ).stdout.splitlines()
    assert dict(zip(heading.split(), line.split(), strict=True))["max_GB/s"] == "88.000"
    (summary,) = records("--replay", tmp_path / "m", "-q")
    assert [
        (row["interval_seconds"], row["utilization"], row["name"]) for row in summary["episodes"]
    ] == [(5, 0.88, "hog")]
    assert (
        records("--replay", tmp_path / "m", "-q", "--peak", "99GB/s")[0]["near_limit_seconds"]
        is None
    )


def test_a_recording_without_channels_keeps_the_rest(tmp_path):
    path = save(tmp_path / "r", [sample(1)])
    rows = run("--replay", path, "--no-channels", "--csv", "--record", tmp_path / "s").stdout
    assert [row["scope"] for row in csv.DictReader(io.StringIO(rows))] == [
        "machine",
        "socket",
        "socket",
    ]
    (item,) = records("--replay", tmp_path / "s", "--prometheus", tmp_path / "p")
    assert [(row["total_bytes"], row["channels"]) for row in item["sockets"]] == [(6 * GB, [])] * 2
    assert (
        f'imctop_bytes_total{{socket="1",direction="read"}} {4 * GB}\n'
        in (tmp_path / "p").read_text()
    )


def short_runs(count):
    return [
        sample(2 * n, run_id=f"run-{n}", elapsed_seconds=1, **ranking(*(f"{n}-{k}" for k in "abc")))
        for n in range(1, count + 1)
    ]


def test_thousands_of_short_runs_make_one_summary(tmp_path):
    (summary,) = records("--replay", save(tmp_path / "r", short_runs(3000)), "-q")
    assert (summary["samples"], summary["total_bytes"]) == (3000, 3000 * 12 * GB)


def test_a_command_of_version_1_1_after_other_runs_keeps_its_recorded_summary(tmp_path):
    job = [sample(100), sample(101)]
    ending = job[-1] | {"type": "summary", "interval_seconds": 2, "exit_status": 0}
    ending |= flow(20 * GB, 4 * GB)
    path = save(tmp_path / "r", [*short_runs(3), *job, ending])
    everything, command = records("--replay", path, "-q")
    assert (everything["total_bytes"], everything["exit_status"]) == (5 * 12 * GB, None)
    assert (command["total_bytes"], command["exit_status"]) == (2 * 12 * GB, 0)


def test_a_command_after_short_runs_has_a_summary_of_its_own(tmp_path):
    length = 3
    job = [sample(second, during_command=True) for second in range(100, 100 + length)]
    job.insert(1, mark(100, "solve"))
    ending = job[-1] | {"type": "summary", "interval_seconds": length, "exit_status": 0}
    before, command = records(
        "--replay", save(tmp_path / "r", [*short_runs(3), *job, ending]), "-q"
    )
    assert (before["total_bytes"], before.get("phases", [])) == (3 * 12 * GB, [])
    assert (command["total_bytes"], command["exit_status"]) == (length * 12 * GB, 0)
    assert command["phases"][-1]["total_bytes"] == (length - 1) * 12 * GB


def test_a_run_is_not_added_to_earlier_ones_once_it_samples_another_event(tmp_path):
    other = sample(11, **ranking("a")) | {"process_event": "page-faults"}
    path = save(tmp_path / "r", [*short_runs(1), sample(10), other])
    assert [item["samples"] for item in records("--replay", path, "-q")] == [2, 1]


def test_blank_lines_are_counted_in_the_place_of_a_fault(tmp_path):
    good = stream([sample(1)])
    path = save_lines(tmp_path / "r", [good, "\n \r\n" * 100000, "  junk\n", stream([sample(2)])])
    assert "line 200002: " in run("--replay", path, "--from", "+0", "-j", status=1).stderr
