"""--record, --replay, --demo and --csv."""

import bz2
import csv
import io
import json
import lzma
import os
import re
import subprocess

import pytest
from support.program import SOURCE, assert_contains, parse, records, run, running
from support.samples import sample, save, stream


def whole_ranking(name):
    """One process in one cgroup, with every key that is written today."""
    reads = {"events": 1, "share": 1, "read_bytes": None, "read_bytes_per_second": None}
    reads |= {"write_bytes": None, "remote_read_bytes": None, "stall_share": None}
    process = {"pid": 101, "name": name, "command": None, "cgroup": "/g", "socket": None}
    process |= {"user": "dba", "cpu_seconds": 0.25}
    return {
        "process_event": "dram-accesses",
        "unattributed_bytes": None,
        "processes": [process | reads],
        "cgroups": [{"name": "/g", "path": "/g"} | reads],
    }


THREE = [sample(1), sample(2, None, None), sample(3, 2**50 + 1, 0, **whole_ranking("größe 計算"))]
HOSTILE = '=1+1,"\x1b[2J\x07\x7f\x9b\u202e;\n'


@pytest.mark.parametrize(
    "path", sorted((SOURCE / "tests/recordings").rglob("*.jsonl")), ids=lambda path: path.stem
)
def test_what_a_release_recorded_replays_whole(path):
    assert_contains(records("--replay", path), parse(path.read_text()))


def test_a_replay_reproduces_a_live_run_to_the_byte(counting, tmp_path):
    live = run(*counting, "-j", "-s", "-n", 5, "-d", "10ms", "--record", tmp_path / "r").stdout
    assert live == (tmp_path / "r").read_text() == run("--replay", tmp_path / "r", "-j").stdout


SAVINGS = {
    "clean": stream,
    "crlf": lambda items: stream(items).replace("\n", "\r\n"),
    "blank lines": lambda items: "\n" + stream(items).replace("\n", "\n \n\n"),
    "byte-order marks": lambda items: "".join("\ufeff" + stream([item]) for item in items),
    "no last line end": lambda items: stream(items).strip(),
    "pretty": lambda items: "".join(json.dumps(item, indent=2) + "\n" for item in items),
    "sorted keys": lambda items: "".join(json.dumps(item, sort_keys=True) + "\n" for item in items),
    "unescaped": lambda items: "".join(json.dumps(i, ensure_ascii=False) + "\n" for i in items),
    "unknown keys": lambda items: stream(item | {"later": [{"a": None}]} for item in items),
    "with a listing": lambda items: stream([{"version": 1, "type": "machine"}, *items]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_recording_as_people_save_it(tmp_path, saving):
    text = SAVINGS[saving](THREE)
    (tmp_path / "r").write_bytes(text.encode())
    result = run("--replay", tmp_path / "r", "--json")
    assert (parse(result.stdout), result.stderr) == (THREE, "")
    assert records("--replay", "-", input=text) == THREE


def test_a_later_release_s_records_pass_through(tmp_path):
    later = {"version": 1, "type": "later", "text": HOSTILE, "more": [{"a": 0.1}]}
    path = tmp_path / "r"
    path.write_text(SAVINGS["pretty"]([later, sample(1), later, sample(2, quality="guessed")]))
    text = run("--replay", path, "-js").stdout
    *kept, summary = parse(text)
    assert kept == [later, sample(1), later, sample(2, quality="partial")]
    assert (summary["samples"], summary["total_bytes"]) == (2, 24 * 10**9)
    assert "\x9b" not in text
    assert len(run("--replay", path).stdout.splitlines()) == 3


def test_names_in_any_script_can_be_recorded_and_read_back(tmp_path):
    run("--replay", save(tmp_path / "r", THREE), "--record", tmp_path / "copy")
    assert records("--replay", tmp_path / "copy") == THREE
    assert records("--replay", tmp_path / "copy", "--from", "+2") == THREE[2:]


def test_text_of_any_length_stays_whole(tmp_path):
    long = "x" * 20000 + "end"
    item = sample(1, host=long, platform=long, source=long, peak_source=long, **whole_ranking(long))
    item["processes"][0]["cgroup"] = item["sockets"][0]["channels"][0]["id"] = long
    path = save(tmp_path / "r", [item])
    written, summary = records("--replay", path, "-s", "--prometheus", tmp_path / "p")
    assert (written, summary["processes"]) == (item, item["processes"])
    assert "".join(run("--replay", path, "-bP").stdout.split()).count(long) >= 2
    assert run("--replay", path, "--csv").stdout.splitlines()[1].count(long) == 4
    assert f'channel="{long}"' in (tmp_path / "p").read_text()


@pytest.mark.parametrize("ending", ["", "\n", "\0\0\0"])
def test_a_last_line_cut_anywhere_loses_nothing_before_it(tmp_path, ending):
    last = stream([sample(2, None, None, 1, 1)]).strip()
    for length in range(1, len(last), 7):
        (tmp_path / "r").write_text(stream(THREE[:1]) + last[:length] + ending)
        result = run("--replay", tmp_path / "r", "--json")
        assert parse(result.stdout) == THREE[:1]
        assert "on line 2, is cut short" in result.stderr


REFUSALS = {
    "prose": ("hello\n", "not an imctop recording"),
    "other json": ('{"a": 1}\n', "not an imctop recording"),
    "newer": (stream([sample(1, version=2)]), "format version 2 is newer"),
    "broken": ('{"version": 1, oops}\n', "not valid JSON"),
    "lax": ('{"version": 1,}\n', "not valid JSON"),
    "lax, and not ASCII": ('{"version": 1, "type": "é",}\n', "not valid JSON"),
    "cut in a string": (stream([sample(1)])[:50] + "\n", "not valid JSON"),
    "cut after a number": ('{"version": 1\n', "not valid JSON"),
    "wrong type": (stream([sample(1, read_bytes="many")]), '"read_bytes" must be a whole number'),
    "negative": (stream([sample(1, interval_seconds=-1)]), '"interval_seconds" must be a number'),
    "rows that are no array": (stream([sample(1) | {"sockets": 2}]), '"sockets" must be an array'),
    "a row that is no object": (stream([sample(1, hbm=[])]), 'hbm: "quality" is missing'),
    "warnings that are no array": (
        stream([sample(1, warnings="x")]),
        '"warnings" must be an array',
    ),
    "no time": (stream([sample(1, time=None)]), '"time" is missing'),
    "nul": (stream([sample(1, host="a\0b")]), '"host" must be a string without NUL'),
    "deep": ('{"a":' + "[" * 40 + "]" * 40 + "}\n", "nested more than 32 deep"),
    "large": ('{"a":"' + "x" * (49 << 20) + '"}\n', "a record of over 48 MiB"),
    "crowded": ('{"a":[' + "{}," * 220000 + "{}]}\n", "a record of over 400000 values"),
    "channels": (
        stream([sample(1, sockets=1, channels=4097)]),
        "sockets[0]: channels[4096]: more than 4096 channels",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_record_is_refused_with_its_cause_and_line(tmp_path, case):
    text, message = REFUSALS[case]
    (tmp_path / "r").write_text(stream(THREE) + text + stream(THREE))
    result = run("--replay", tmp_path / "r", "--json", status=1)
    assert f"{tmp_path}/r: line 4: {message}" in result.stderr
    ends_there = case in ("newer", "deep", "large", "crowded")
    assert parse(result.stdout) == THREE + ([] if ends_there else THREE)
    assert result.stderr.count("line") == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("/dev/null", "holds no samples"),
        ("/dev/zero", "line 1"),
        ("/nonexistent", "No such file"),
    ],
)
def test_what_is_no_recording_at_all(source, message):
    assert message in run("--replay", source, status=1).stderr


def test_a_bad_recording_leaves_the_output_file_alone(tmp_path):
    (tmp_path / "out").write_text("precious")
    run("--replay", "/etc/passwd", "-o", tmp_path / "out", status=1)
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ("", 0),
        (stream(THREE), 3),
        (stream(THREE).strip(), 3),
        (stream(THREE)[:-30], 2),
        (stream(THREE)[:40], 0),
        (SAVINGS["pretty"](THREE)[:-30], 2),
    ],
    ids=range(6),
)
def test_record_appends_and_mends(tmp_path, before, kept):
    (tmp_path / "r").write_text(before)
    run("--replay", save(tmp_path / "new", [sample(9)]), "--record", tmp_path / "r")
    result = run("--replay", tmp_path / "r", "--json")
    assert (parse(result.stdout), result.stderr) == ([*THREE[:kept], sample(9)], "")


@pytest.mark.parametrize("content", ["my notes", '{"settings": [1,', '{"a": 1}\n'])
def test_record_does_not_touch_another_kind_of_file(tmp_path, content):
    (tmp_path / "r").write_text(content)
    assert "unchanged" in run("--demo", "--record", tmp_path / "r", status=1).stderr
    assert (tmp_path / "r").read_text() == content


def test_a_pipe_is_followed_as_it_comes():
    with running("--replay", "-", "--json", stdin=subprocess.PIPE) as process:
        for item in THREE:
            process.stdin.write(stream([item]))
            process.stdin.flush()
            assert json.loads(process.stdout.readline()) == item


@pytest.mark.parametrize("arguments", ["-j", "--csv", "-bcPs"])
def test_text_from_a_file_stays_text(tmp_path, arguments):
    item = sample(1, host=HOSTILE, platform=HOSTILE, **whole_ranking(HOSTILE))
    item["sockets"][0]["channels"][0]["id"] = HOSTILE
    output = run("--replay", save(tmp_path / "r", [item]), arguments).stdout
    assert not set(output) & set("\x1b\x07\x7f\x9b\u202e")
    if arguments == "-j":
        assert parse(output) == [item]


def test_csv_has_a_row_for_each_scope(tmp_path):
    path = save(tmp_path / "r", [sample(1, host='=cmd|"x",y'), THREE[1]])
    text = run("--replay", path, "--csv", text=False).stdout.decode()
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    assert text.count("\r\n") == text.count("\n") == 15
    assert all(None not in row and None not in row.values() for row in rows)
    assert [
        (row["scope"], row["socket"], row["channel"], row["total_bytes"]) for row in rows[:3]
    ] == [
        ("machine", "", "", "12000000000"),
        ("socket", "0", "", "6000000000"),
        ("channel", "0", "ch0", "3000000000"),
    ]
    assert rows[0]["host"] == '\'=cmd|"x",y'
    assert (rows[7]["quality"], rows[7]["total_bytes"]) == ("missing", "")


def test_a_summary_of_a_replay_replaces_the_recorded_one(tmp_path):
    path = save(tmp_path / "r", [sample(1), sample(2, None, None), sample(3, 4 * 10**9)])
    once = run("--replay", path, "-js").stdout
    summary = parse(once)[-1]
    assert (summary["total_bytes"], summary["quality"]) == (32 * 10**9, "partial")
    assert (summary["max_bytes_per_second"], summary["total_bytes_per_second"]) == (20e9, 16e9)
    assert run("--replay", "-", "-js", input=once).stdout == once


def test_unknown_is_a_dash_in_plain_lines(tmp_path):
    line = run("--replay", save(tmp_path / "r", THREE[1:2])).stdout.splitlines()[1]
    assert line.split()[1:] == ["-"] * 6 + ["missing"]


def test_the_demo_is_labelled_and_tells_its_story():
    demo = [item for item in records("--demo") if item["type"] == "sample"]
    assert {(item["source"], item["synthetic"]) for item in demo} == {("demo", True)}
    assert run("--demo", "-n", 1).stdout.startswith("# synthetic (demo)")
    loads = [[socket["utilization"] for socket in item["sockets"]] for item in demo]
    assert max(loads[0]) < 0.05
    assert any(min(load) > 0.6 for load in loads)
    assert any(load[0] > 5 * load[1] for load in loads)
    for item in demo:
        channels = [channel for socket in item["sockets"] for channel in socket["channels"]]
        assert item["total_bytes"] == sum(channel["total_bytes"] for channel in channels)


def test_the_demo_has_phases_and_a_spike_with_a_culprit():
    (summary,) = records("--demo", "-q")
    assert len(summary["phases"]) > 3
    (spike,) = [row for row in summary["episodes"] if row["interval_seconds"] < 5]
    assert spike["name"] == "reindex"


def test_a_commands_summary_survives_a_replay(counting, tmp_path):
    path = tmp_path / "r"
    run(*counting, "--record", path, "--baseline", 0.05, "--", "sh", "-c", "exit 7", status=7)
    assert records("--replay", path, "-s")[-1]["exit_status"] == 7
    last_line = path.read_text().splitlines()[-1]
    for text in (run("--replay", path).stdout, run("--replay", "-", "-s", input=last_line).stdout):
        assert text.count("exit status 7") == text.count("idle traffic  ") == 1


def test_a_recording_that_loses_its_reader_is_an_error(counting, tmp_path):
    os.mkfifo(tmp_path / "r")
    with running(*counting, "-d", "50ms", "-n", 20, "--record", tmp_path / "r") as process:
        with (tmp_path / "r").open() as fifo:
            fifo.readline()
        assert len(process.stdout.readlines()) == 2 + 20
        assert process.wait(20) == 1


WHOLE = stream(THREE).encode()
FOREIGN = {
    "array": (json.dumps(THREE, indent=2).encode(), "a JSON array"),
    "zstd": (b"\x28\xb5\x2f\xfd\x04\x58\x01", "zstdcat"),
    "xz": (lzma.compress(WHOLE), "xzcat"),
    "bzip2": (bz2.compress(WHOLE), "bzcat"),
    "utf-16": (stream(THREE).encode("utf-16"), "iconv"),
    "banner": (b"[prod] Authorised use only\r\n" + WHOLE, '"[prod] Authorised use only"'),
    "cut head": (WHOLE[100:], "start was cut off"),
    "cut at a brace": (WHOLE[WHOLE.index(b'{"id"') :], "start was cut off"),
    "csv": (b"type,time,interval_seconds\r\n", "imctop's CSV"),
    "program": (b"\x7fELF\2\1\1\0\0", "binary data"),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_refusal_names_the_files_own_fault(tmp_path, kind):
    content, cause = FOREIGN[kind]
    (tmp_path / "r").write_bytes(content)
    message = run("--replay", tmp_path / "r", status=1).stderr
    assert cause in message
    assert "use: zcat" not in message.lower()
    if remedy := re.search(r"[Uu]se: ((grep|tail|iconv).*)\| imctop", message):
        text = subprocess.check_output(
            remedy[1].replace("FILE", "r"), shell=True, cwd=tmp_path, text=True
        )
        assert records("--replay", "-", input=text)[-2:] == THREE[1:]
