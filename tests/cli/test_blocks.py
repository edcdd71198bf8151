"""The blocks of an index stand in for the samples of a large replay, and change no answer.

A pipe has no index, so what it gives is the measure. A key that imctop ignores makes few samples
into the 32 MiB from which blocks are used.
"""

import gzip
import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from support.program import command, parse, records, require, run, running, wait_for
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
    """With no index yet, and then with the one that was cached. Returns the summaries."""
    first, again = (
        run("--replay", source, "-q", "--json", *options, status=status) for _ in range(2)
    )
    assert (again.stdout, again.stderr) == (first.stdout, first.stderr)
    piped = run("--replay", "-", "-q", "--json", *options, input="".join(lines), status=status)
    assert as_floats(first.stdout) == approximately(as_floats(piped.stdout))
    assert first.stderr.replace(str(source), "standard input") == piped.stderr
    return parse(first.stdout)


def bytes_read(tmp_path, *arguments):
    """Of the recordings. imctop reads those with pread(), and its indexes with read()."""
    require("strace")
    words = ["strace", "-e", "trace=pread64", "-o", tmp_path / "calls", *command(*arguments)]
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
        name = f"log.{number}" + chance.choice(("", ".gz"))
        write(logs / name, lines[cuts[number] : cuts[number + 1]], hours_old=9000 - number)
    (summary,) = assert_same_as_a_pipe(logs, lines)
    assert summary["total_bytes"] == sum(item.get("total_bytes") or 0 for item in items)
    assert sum(path.stat().st_size for path in cache.iterdir()) > 50_000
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


@pytest.mark.no_leak_check
def test_an_indexed_file_is_hardly_read(tmp_path):
    path = write(tmp_path / "log", padded(varied()))
    assert bytes_read(tmp_path, "--replay", path, "-q") > 36 * MIB
    time.sleep(3.1)  # until then, only its CRC can tell that the file is unchanged
    run("--replay", path, "-q")
    for options in (["-q"], ["--svg", tmp_path / "s"], ["--fail-above", "utilization=0.9"]):
        assert bytes_read(tmp_path, "--replay", path, *options) < MIB


@pytest.mark.no_leak_check
def test_the_index_of_a_growing_file_is_extended_to_what_a_new_one_would_be(tmp_path, cache):
    text, path = "".join(padded(random_stream(random.Random(9), COUNT), 44)), tmp_path / "log"
    ends = [34 * MIB, text.index("\n", 37 * MIB), text.index("\n", 40 * MIB) + 1, len(text)]
    for start, end in zip([0, *ends], ends, strict=False):
        with path.open("a") as file:
            file.write(text[start:end])
        extended = run("--replay", path, "-q", "--json")
        fresh = run("--replay", path, "-q", "--json", env={"XDG_CACHE_HOME": "/dev/null"})
        assert (extended.stdout, extended.stderr) == (fresh.stdout, fresh.stderr)
    with path.open("a") as file:
        file.write("\n")
    once_for_its_crc = len(text)
    assert bytes_read(tmp_path, "--replay", path, "-q") < once_for_its_crc + 4 * MIB
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize("name", ["log", "log.gz"])
def test_without_a_cache_only_the_window_is_indexed_and_gives_the_same(tmp_path, monkeypatch, name):
    items = random_stream(random.Random(3), 3 * COUNT)
    lines = padded(items, 110)
    lines[3000] = lines[3000][5:]
    path = write(tmp_path / name, lines)
    window = ["--replay", path, "-q", "--json", "--from", items[2300]["time"]]
    cached = run(*window, status=1)
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    uncached = run(*window, status=1)
    assert (uncached.stdout, uncached.stderr) == (cached.stdout, cached.stderr)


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


def record_day(logs, first, count=4000):
    """Has imctop record some 20 MB, and then rotates and compresses that as logrotate does."""
    items = (sample(n, 10**8 + n, 10**8, channels=10) for n in range(first, first + count))
    run("--replay", "-", "-q", "--record", logs / "log", input=stream(items))
    subprocess.run(["gzip", "-1", "-S", f".{first}.gz", logs / "log"], check=True)
    return logs / f"log.{first}.gz"


@pytest.mark.no_leak_check
def test_a_recorders_index_serves_its_files_once_they_are_compressed(tmp_path, logs, cache):
    for first in (1, 4001):
        record_day(logs, first)
    assert bytes_read(tmp_path, "--replay", logs, "-q") < 100_000
    indexed = run("--replay", logs, "-q", "--json").stdout
    assert parse(indexed)[0]["total_bytes"] == sum(20 * (2 * 10**8 + n) for n in range(1, 8001))
    assert not cache.exists()
    shutil.rmtree(logs / ".index")
    assert run("--replay", logs, "-q", "--json").stdout == indexed


def test_a_gzip_file_that_has_changed_is_checked_against_the_recorders_index(logs, cache):
    record_day(logs, 1)
    path = record_day(logs, 4001)
    good, indexes, aside = path.read_bytes(), logs / ".index", logs.parent / "aside"
    first_lines = gzip.decompress(good).splitlines(keepends=True)[:3900]
    changes = {
        "only its mtime": (good, 0, 8000),
        "only begins the same": (gzip.compress(b"".join(first_lines), 1), 0, 7900),
        "zeros": (good[:50000] + bytes(4096) + good[54096:], 1, None),
        "twice": (2 * good, 0, None),
    }
    for change, (content, status, count) in changes.items():
        path.write_bytes(content)
        os.utime(path, (1e9, 1e9))
        shutil.rmtree(cache, ignore_errors=True)
        indexed = run("--replay", logs, "-q", "--json", status=status)
        if count:
            assert parse(indexed.stdout)[0]["samples"] == count, change
        indexes.rename(aside)
        shutil.rmtree(cache, ignore_errors=True)
        fresh = run("--replay", logs, "-q", "--json", status=status)
        aside.rename(indexes)
        assert (indexed.stdout, indexed.stderr) == (fresh.stdout, fresh.stderr), change


@pytest.mark.no_leak_check
def test_a_file_that_is_truncated_while_it_is_indexed_gets_no_index(tmp_path, logs):
    """strace makes a read in the middle of the second pass find the end of the file."""
    require("strace")
    write(logs / "log", padded(varied(), 8))
    inject = ["strace", "-o", "/dev/null", "-e", "inject=pread64:retval=0:when=200+"]
    subprocess.run([*inject, *command("--demo", "-q", "--record", logs / "log")], check=True)
    assert not any((logs / ".index").iterdir())


def test_a_recorder_makes_no_directory_for_indexes(tmp_path):
    run("--demo", "-q", "--record", tmp_path / "log")
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_an_index_is_as_private_as_its_recording_and_goes_after_it(logs):
    (logs / "log").touch(0o600)
    (logs / ".index/index-1").touch()
    os.utime(logs / ".index/index-1", (0, 0))
    run("--demo", "-q", "--record", logs / "log")
    (index,) = (logs / ".index").iterdir()
    assert (index.name != "index-1", index.stat().st_mode & 0o077) == (True, 0)


def test_a_live_recorder_indexes_a_file_when_it_is_rotated_and_keeps_its_lock(counting, logs):
    log = logs / "log"
    with running(*counting, "-d", "20ms", "-q", "--record", log) as recorder:
        wait_for(lambda: log.exists() and log.read_text().count("\n") > 3)
        log.rename(logs / "log.1")
        wait_for(lambda: any((logs / ".index").iterdir()))
        wait_for(lambda: log.read_text().count("\n") > 3)
        assert str(recorder.pid) in run("--demo", "-q", "--record", log, status=1).stderr
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait() == 0
    assert len(list((logs / ".index").iterdir())) == 2
