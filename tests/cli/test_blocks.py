"""The blocks of an index stand in for the samples of a large replay, and change no answer.

A pipe has no index, so what it gives is the measure. A key that imctop ignores makes few samples
into the 32 MiB from which blocks are used.
"""

import contextlib
import gzip
import os
import pty
import random
import re
import subprocess
import time

import pytest
from support.program import SOURCE, command, on_one_cpu, parse, records, require, run
from support.samples import GB, loaded, mark, sample, stream
from support.streams import random_stream, with_readers

MIB = 1 << 20
COUNT = 1200


def padded(items, mebibytes=36):
    padding = {"padding": "x" * (mebibytes * MIB // len(items))}
    return [stream([item | padding]) for item in items]


def write(path, lines, hours_old=1):
    text = "".join(lines).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    os.utime(path, (time.time() - 3600 * hours_old,) * 2)
    return path


def approximately(value):
    """Means that were added up in another order may differ in their last digits."""
    if isinstance(value, dict):
        return {key: approximately(part) for key, part in value.items()}
    if isinstance(value, list):
        return [approximately(part) for part in value]
    return pytest.approx(value, rel=1e-12, abs=2e-9) if isinstance(value, float) else value


def as_floats(text):
    return parse(re.sub(r'(per_second":\d+)([,}])', r"\1.0\2", text))


def assert_same_as_a_pipe(source, lines, *options, status=0):
    """With no index yet, and then with the one that was cached. Returns the records."""
    options = ["--json", *options] if "-d" in options else ["-q", "--json", *options]
    first, again = (run("--replay", source, *options, status=status) for _ in range(2))
    assert (again.stdout, again.stderr) == (first.stdout, first.stderr)
    piped = run("--replay", "-", *options, input="".join(lines), status=status)
    assert as_floats(first.stdout) == approximately(as_floats(piped.stdout))
    assert first.stderr.replace(str(source), "standard input") == piped.stderr
    return parse(first.stdout)


def bytes_read(tmp_path, *arguments):
    """Of the recordings. imctop reads those with pread(), and its indexes with read()."""
    require("strace")
    words = ["strace", "-f", "-e", "trace=pread64", "-o", tmp_path / "calls", *command(*arguments)]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return sum(map(int, re.findall(r"= (\d+)$", (tmp_path / "calls").read_text(), re.M)))


def varied(count=COUNT):
    """A load that is never the same, with one second near the limit."""
    chance = random.Random(1)
    return [
        with_readers(
            loaded(n, 0.95 if n == 700 else chance.uniform(0.1, 0.5), 0.1),
            **{"hog" if n == 700 else "calm": (0, 5 * GB)},
        )
        for n in range(1, count + 1)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_blocks_of_a_random_stream_give_the_summary_of_its_samples(tmp_path, cache, seed):
    chance = random.Random(seed)
    items = random_stream(chance, COUNT)
    lines, logs = padded(items, 48), tmp_path / "logs"
    logs.mkdir()
    cuts = [0, chance.randrange(100, 500), chance.randrange(600, 1100), len(lines)]
    for number in range(3):
        name = f"log.{number}" + (chance.choice(("", ".gz")) if number else ".gz")
        write(logs / name, lines[cuts[number] : cuts[number + 1]], hours_old=9000 - number)
    (summary,) = assert_same_as_a_pipe(logs, lines)
    assert summary["total_bytes"] == sum(item.get("total_bytes") or 0 for item in items)
    assert sum(path.stat().st_size for path in cache.iterdir()) > 5000
    first, last = (items[chance.randrange(*ends)]["time"] for ends in ((1, 99), (-99, -1)))
    (summary,) = assert_same_as_a_pipe(logs, lines, "--from", first, "--to", last)
    assert summary["total_bytes"] == sum(
        item.get("total_bytes") or 0 for item in items if first < item["time"] <= last
    )


def changed(items, where, change):
    return [item | change(item) if n in where else item for n, item in enumerate(items, 1)]


LOOK_ALIKES = {
    "a gauge that is known only now and then": lambda items: changed(
        items,
        [*range(5, 9), *range(300, 700)],
        lambda item: {"dram_watts": item["elapsed_seconds"]},
    ),
    "another host": lambda items: changed(items, range(500, 510), lambda _: {"host": "other"}),
    "a restart": lambda items: changed(items, range(500, 9999), lambda _: {"run_id": "next"}),
    "a few samples that repeat": lambda items: [*items[:500], *items[498:]],
    "a clock that was set back": lambda items: changed(
        items, range(690, 9999), lambda item: {"time": sample(item["elapsed_seconds"] - 5)["time"]}
    ),
    "a gap of a tenth of a second": lambda items: changed(
        items, range(500, 9999), lambda item: {"elapsed_seconds": item["elapsed_seconds"] + 0.1}
    ),
    "two brief samples": lambda items: [
        *items[:500],
        *(loaded(500 + n * 1e-4, 0.99, 0.99) | {"interval_seconds": 1e-4} for n in (1, 2)),
        *items[500:],
    ],
    "more processes than a sample can list": lambda items: changed(
        items,
        range(300, 310),
        lambda item: {
            "processes": [
                {"pid": 1000 * item["elapsed_seconds"] + n, "name": "cc", "events": 1 + n}
                for n in range(500)
            ]
        },
    ),
    "a command's result": lambda items: [
        *items,
        items[-1] | {"type": "summary", "interval_seconds": COUNT, "exit_status": 7},
    ],
    "a process that moves between sockets": lambda items: [
        with_readers(item, hog=(int(n > 700 or n % 5 > 2), 5 * GB)) for n, item in enumerate(items)
    ],
    "samples above their peak that do not say so": lambda items: [
        item | {"peak_bytes_per_second": GB} if 300 < n < 600 else item
        for n, item in enumerate(items)
    ],
    "a mark": lambda items: [*items[:650], mark(650, "solve"), *items[650:]],
}


@pytest.mark.parametrize("case", LOOK_ALIKES)
def test_a_block_hides_nothing_that_happened_within_it(tmp_path, case):
    lines = padded(LOOK_ALIKES[case](varied()))
    summaries = assert_same_as_a_pipe(write(tmp_path / "log.gz", lines), lines)
    assert max(summary["max_bytes_per_second"] for summary in summaries) == 52.5 * GB


def test_fast_samples_after_a_block_are_not_taken_for_brief_ones(tmp_path):
    items = [
        loaded(n / 1000, 0.9 if n == COUNT else 0.1) | {"interval_seconds": 0.001}
        for n in range(1, COUNT + 1)
    ]
    items[-1] |= {"dram_watts": 1}  # so that it is in no block with others
    lines = padded(items)
    (summary,) = assert_same_as_a_pipe(write(tmp_path / "log", lines), lines)
    assert summary["max_bytes_per_second"] == 45 * GB


@pytest.mark.parametrize("name", ["log", "log.gz"])
def test_damage_between_blocks_is_reported_with_its_line(tmp_path, name):
    lines = padded(varied())
    lines[799], lines[-1] = lines[799].replace('"exact"', "exact"), lines[-1][:100]
    path = write(tmp_path / name, lines)
    (summary,) = assert_same_as_a_pipe(path, lines, status=1)
    assert (summary["samples"], summary["unrecorded_seconds"]) == (COUNT - 2, 1)
    errors = run("--replay", path, "-q", status=1).stderr
    assert "line 800: not valid JSON" in errors
    assert f"on line {COUNT}, is cut short" in errors


def test_the_picture_and_the_text_are_those_of_the_samples(tmp_path):
    lines = padded(LOOK_ALIKES["a mark"](varied()))
    texts = [
        run("--replay", source, "-q", "--svg", tmp_path / name, input="".join(lines)).stdout
        for name, source in (("piped", "-"), ("indexed", write(tmp_path / "log.gz", lines)))
    ]
    assert texts[0] == texts[1]
    assert (tmp_path / "piped").read_text() == (tmp_path / "indexed").read_text()


@pytest.mark.parametrize(
    "options", [["--json"], ["-q", "--json", "-n", 5], ["-q", "--json", "--peak", "40GB/s"]]
)
def test_what_needs_each_sample_gets_each(tmp_path, options):
    lines = padded(varied())
    path = write(tmp_path / "log.gz", lines)
    run("--replay", path, "-q")
    piped = run("--replay", "-", *options, input="".join(lines))
    assert run("--replay", path, *options).stdout == piped.stdout


def in_cgroups(items):
    """Each program has a cgroup of its own, except that "b" shares that of "a"."""
    for item in items:
        for row in item.get("processes", []):
            row["cgroup"] = "/jobs/" + row["name"].replace("b", "a")
    return items


def slowly(items, seconds):
    """The same samples, as if each had taken so many seconds."""
    return [
        item
        | {
            key: sample(item["elapsed_seconds"] * seconds)[key]
            for key in ("time", "elapsed_seconds")
        }
        | ({"interval_seconds": seconds} if item["type"] == "sample" else {})
        for item in items
    ]


@pytest.mark.parametrize("choice", [["--cgroup", "/jobs/a"], ["--pid", 100 + ord("b")]])
def test_blocks_give_the_summary_of_one_cgroup_or_process(tmp_path, choice):
    items = in_cgroups(random_stream(random.Random(4), COUNT))
    lines = padded(items)
    (summary,) = assert_same_as_a_pipe(write(tmp_path / "log.gz", lines), lines, *choice)
    names = "ab" if "--cgroup" in choice else "b"
    rows = [row for item in items for row in item.get("processes", []) if row["name"] in names]
    assert [(row["path"], row["read_bytes"]) for row in summary["cgroups"]] == [
        ("/jobs/a", sum(row["read_bytes"] for row in rows))
    ]


@pytest.mark.parametrize("zone", ["UTC", "IST-5:30"])
@pytest.mark.parametrize("length", ["20m", "1h", "24h"])
def test_blocks_give_the_intervals_of_the_clock(tmp_path, monkeypatch, zone, length):
    monkeypatch.setenv("TZ", zone)
    items = slowly(varied(), 100)
    lines = padded(items)
    merged = assert_same_as_a_pipe(write(tmp_path / "log.gz", lines), lines, "-d", length)
    assert sum(item["total_bytes"] for item in merged) == sum(item["total_bytes"] for item in items)
    # The recording begins at 09:00 UTC, which is 14:30 in the other zone.
    assert (
        merged[0]["time"][11:16]
        == {
            "UTC": {"20m": "09:20", "1h": "10:00", "24h": "00:00"},
            "IST-5:30": {"20m": "09:10", "1h": "09:30", "24h": "18:30"},
        }[zone][length]
    )


def test_an_index_that_was_made_in_another_time_zone_gives_the_same_hours(tmp_path, monkeypatch):
    lines = padded(slowly(varied(), 100))
    run("--replay", write(tmp_path / "log.gz", lines), "-q")
    monkeypatch.setenv("TZ", "IST-5:30")
    merged = assert_same_as_a_pipe(tmp_path / "log.gz", lines, "-d", "1h")
    assert {item["time"][14:19] for item in merged[:-1]} == {"30:00"}


@pytest.mark.no_leak_check
def test_an_indexed_file_is_hardly_read(tmp_path):
    path = write(tmp_path / "log", padded(in_cgroups(slowly(varied(), 10))))
    time.sleep(3.1)  # the index of a file that has just changed is not kept
    assert bytes_read(tmp_path, "--replay", path, "-q") > 36 * MIB
    for options in (
        ["-q"],
        ["--svg", tmp_path / "s"],
        ["--fail-above", "utilization=0.9"],
        ["-q", "--cgroup", "/jobs/calm"],
        ["-q", "--pid", 100 + ord("c")],
        ["-d", "1h", "--csv"],
    ):
        assert bytes_read(tmp_path, "--replay", path, *options) < MIB, options


def test_one_cpu_makes_the_same_indexes_as_several(tmp_path):
    lines = padded(varied())
    for number in range(4):
        write(tmp_path / f"log.{number}.gz", lines[300 * number :][:300], hours_old=9000 - number)
    alone = run("--replay", tmp_path, "-qj", env={}, preexec_fn=on_one_cpu)
    assert alone.stdout == run("--replay", tmp_path, "-qj").stdout
    assert parse(alone.stdout)[0]["samples"] == COUNT


@pytest.mark.no_leak_check
@pytest.mark.parametrize(
    ("options", "doing"), [(["-q"], "indexing"), (["-q", "--peak", "9GB/s"], "reading")]
)
def test_a_long_pass_shows_its_progress_on_a_terminal_and_erases_it(tmp_path, options, doing):
    """strace delays each read, so that the pass takes over a second on any machine."""
    require("strace")
    slow = ["strace", "-f", "-o", "/dev/null", "-e", "inject=pread64:delay_exit=3000"]
    words = slow + command("--replay", write(tmp_path / "log", padded(varied())), *options)
    pid, screen = pty.fork()
    if pid == 0:
        os.execvp(words[0], words)
    shown = b""
    with contextlib.suppress(OSError):
        while text := os.read(screen, 4096):
            shown += text
    os.close(screen)
    assert os.waitpid(pid, 0)[1] == 0
    # On a slow machine, the reading that follows the indexing takes long enough to be shown too.
    one_pass = r"(\rimctop: {} the recording: +\d+%)+\r +\r".format
    second = f"({one_pass('reading')})?" if doing == "indexing" else ""
    assert re.match(rf"{one_pass(doing)}{second}\r\nMeasured", shown.decode()), repr(shown)
    assert subprocess.run(words, capture_output=True, check=True).stderr == b""


def test_damage_at_the_end_moves_no_window_when_the_blocks_are_made(tmp_path):
    lines = [stream([sample(n, channels=10)]) for n in range(1, 8001)]
    lines[-2], lines[-1] = lines[-2].replace('"exact"', "exact"), lines[-1][:100]
    lines[99] = lines[99].replace('"exact"', "exact").replace("2026", "2027")
    path = write(tmp_path / "log.gz", lines)
    for _ in range(2):
        result = run("--replay", path, "-q", "--json", "--from=-60s", status=1)
        assert parse(result.stdout)[0]["samples"] == 60
        run("--replay", path, "-q", status=1)


def test_a_file_that_was_edited_and_has_grown_is_not_answered_from_its_old_index(tmp_path):
    lines = padded([sample(n) for n in range(1, COUNT + 2)])
    path = write(tmp_path / "log", lines[:-1])
    assert records("--replay", path, "-q")[0]["total_bytes"] == COUNT * 12 * GB
    lines[600] = lines[600].replace('"total_bytes":12', '"total_bytes":92')
    write(path, lines)
    assert records("--replay", path, "-q")[0]["total_bytes"] == ((COUNT + 1) * 12 + 80) * GB


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs/.index").mkdir(parents=True)
    return tmp_path / "logs"


def rotate(logs, *days):
    """Has logrotate deal with the recorder's file once for each day's lines."""
    require("logrotate")
    rules = logs.parent / "rules"
    ours = (SOURCE / "data/logrotate/imctop").read_text()
    rules.write_text(ours.replace("/var/log/imctop", str(logs)).replace("\timctop", command()[0]))
    rules.chmod(0o644)
    for number, lines in enumerate(days):
        write(logs / "imctop.jsonl", lines, hours_old=9 - number)
        subprocess.run(["logrotate", "-fs", logs.parent / "state", rules], check=True)


@pytest.mark.no_leak_check
def test_logrotate_has_the_recorders_files_indexed_for_everybody(tmp_path, logs, cache):
    lines = padded(varied())
    rotate(logs, lines[:600], lines[600:])
    assert [path.stat().st_mode & 0o777 for path in (logs / ".index").iterdir()] == [0o644] * 2
    assert bytes_read(tmp_path, "--replay", logs, "-q") < 100_000
    assert_same_as_a_pipe(logs, lines)
    assert not cache.exists()


def test_a_gzip_file_that_has_changed_is_not_answered_from_its_old_index(logs):
    lines = padded(varied())
    write(logs / "log.2.gz", lines[:100], hours_old=2)
    path = write(logs / "log.1.gz", lines[100:])
    good = path.read_bytes()
    run("--replay", logs, "-q")
    changes = {
        "only its mtime": (good, 0, COUNT),
        "only begins the same": (gzip.compress("".join(lines[100:-10]).encode(), 1), 0, COUNT - 10),
        "zeros": (good[:50000] + bytes(4096) + good[54096:], 1, None),
    }
    for number, (change, (content, status, count)) in enumerate(changes.items()):
        path.write_bytes(content)
        os.utime(path, (time.time() - 60 * number,) * 2)
        summaries = parse(run("--replay", logs, "-qj", status=status).stdout)
        assert count is None or summaries[0]["samples"] == count, change


def test_a_replay_makes_no_directory_for_indexes_beside_its_files(tmp_path):
    run("--replay", write(tmp_path / "log.gz", padded(varied())), "-q")
    assert [path.name for path in tmp_path.iterdir()] == ["log.gz"]


def test_an_index_is_as_private_as_its_recording(logs):
    write(logs / "log.gz", padded(varied())).chmod(0o600)
    run("--replay", logs, "-q")
    (index,) = (logs / ".index").iterdir()
    assert index.stat().st_mode & 0o077 == 0
