"""The index by which a window is found: its results, and its cache."""

import datetime
import gzip
import os
import random
import time

import pytest
from support.program import parse, require_root, run, running
from support.samples import GB, START, long_run, mark, sample, save, stream

SETTLED_SECONDS = 3.1  # imctop caches nothing about a file that has changed more recently


def at(second):
    return f"{START + datetime.timedelta(seconds=second):%FT%T}.000000Z"


def window(source, first, last):
    return ["--replay", source, "--from", at(first), "--to", at(last), "--json"]


def elapsed(*arguments):
    return [item["elapsed_seconds"] for item in parse(run(*arguments).stdout)]


def from_to(first, last):
    return list(range(first, last + 1))


def write(path, lines, hours_old=1):
    text = "".join(lines).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    os.utime(path, (time.time() - 3600 * hours_old,) * 2)
    return path


def with_clock(lines, shown):
    """The same samples, as a clock that showed these seconds would have stamped them."""
    return [
        line.replace(at(second), at(clock))
        for second, (line, clock) in enumerate(zip(lines, shown, strict=True), 1)
    ]


@pytest.fixture(scope="module")
def lines():
    """Two hours, and 12 MB."""
    return list(long_run(7200))


@pytest.mark.parametrize("seed", range(4))
def test_random_windows_match_an_independent_count(lines, tmp_path, seed):
    """Rotated and compressed files, steps of the clock, and excerpts saved among the files."""
    chance, shown, clock = random.Random(seed), [], 0
    steps = {chance.randrange(7200): chance.choice((-2000, -30, 900)) for _ in range(seed % 4)}
    for second in range(7200):
        clock += 1 + steps.get(second, 0)
        shown.append(clock)
    stamped = with_clock(lines, shown)
    cuts = [0, *sorted(chance.sample(range(1, 7200), 3)), 7200]
    for number in range(4):
        name = f"log.{number}" + chance.choice(("", ".gz", ".gz"))
        write(tmp_path / name, stamped[cuts[number] : cuts[number + 1]], hours_old=9 - number)
    for name, start in (("excerpt", max(cuts[2] - 100, 0)), ("other.gz", chance.randrange(7000))):
        write(tmp_path / name, stamped[start : start + 200])
    for _ in range(25):
        first = chance.choice(shown) - 1
        last = first + chance.choice((1, 20, 300))
        assert sorted(elapsed(*window(tmp_path, first, last))) == [
            second for second, clock in enumerate(shown, 1) if first < clock <= last
        ]


@pytest.mark.parametrize("name", ["log", "log.gz"])
def test_a_clock_that_was_set_back_gives_both_passes(lines, tmp_path, name):
    stamped = with_clock(lines, [*from_to(1, 4000), *from_to(1001, 1200), *from_to(4201, 7200)])
    write(tmp_path / name, stamped[:6000], hours_old=2)
    write(tmp_path / "next", stamped[6000:])
    assert elapsed(*window(tmp_path, 1000, 1120)) == from_to(1001, 1120) + from_to(4001, 4120)


@pytest.mark.parametrize("step", [-90000, 90000])
def test_a_few_samples_are_found_whose_clock_was_set_back_or_ahead(lines, tmp_path, step):
    shown = [second + step * (1000 < second <= 1003) for second in from_to(1, 2000)]
    path = write(tmp_path / "r", with_clock(lines[:2000], shown))
    assert elapsed(*window(path, 1000 + step, 1003 + step)) == [1001, 1002, 1003]


@pytest.mark.parametrize("how", [[], ["-d", 60], ["--no-channels"]])
def test_an_excerpt_among_its_originals_is_left_out(lines, tmp_path, how):
    write(tmp_path / "log.2.gz", lines[:600], hours_old=2)
    write(tmp_path / "log.1.gz", lines[600:1200])
    run(*window(tmp_path, 500, 740), *how, "--record", tmp_path / "incident")
    result = run("--replay", tmp_path, "-q", "--json")
    (summary,) = parse(result.stdout)
    assert (summary["samples"], summary["total_bytes"]) == (1200, 1200 * 12 * GB)
    assert f"left out {tmp_path}/incident, which only repeats" in result.stderr
    assert elapsed(*window(tmp_path, 590, 610)) == from_to(591, 610)


@pytest.mark.parametrize(
    "other",
    [
        [sample(n, run_id="another") for n in (2, 3)],
        [sample(n, elapsed_seconds=n + 4) for n in (2, 3)],  # the clock was set back
        [sample(n, run_id=None) for n in (2, 3)],
    ],
)
def test_a_file_that_only_looks_like_an_excerpt_is_kept(tmp_path, other):
    save(tmp_path / "a", [sample(n) for n in (1, 2, 3, 5)])
    save(tmp_path / "b", other)
    result = run("--replay", tmp_path, "--json")
    assert (len(parse(result.stdout)), result.stderr) == (6, "")


@pytest.mark.parametrize("how", [[], ["-d", 60], ["--no-channels"]])
@pytest.mark.parametrize("channels", [2, 60])
def test_an_excerpt_that_has_outlived_some_of_its_originals_adds_only_the_rest(
    tmp_path, how, channels
):
    """With 60 channels, the files are large enough to be read by their blocks."""
    lines = list(long_run(2400, channels=channels))
    lines.insert(900, stream([mark(900, "solve")]))
    logs = tmp_path / "logs"
    logs.mkdir()
    run(*window(write(logs / "log", lines), 300, 1500), *how, "--record", logs / "incident")
    write(logs / "log", lines[600:])
    result = run("--replay", logs, "-q", "--json")
    summaries = parse(result.stdout)
    assert sum(item["samples"] for item in summaries) == 2100
    assert sum(item["total_bytes"] for item in summaries) == 2100 * channels * 6 * GB
    assert [row["count"] for row in summaries[-1]["phases"] if row["name"] == "solve"] == [1]
    assert elapsed(*window(logs, 700, 702)) == [701, 702]


def test_a_file_that_fills_a_gap_adds_only_what_was_missing(tmp_path):
    save(tmp_path / "a", [sample(n) for n in (1, 2, 3, 5)])
    save(tmp_path / "b", [sample(n) for n in (3, 4)])
    assert sorted(elapsed("--replay", tmp_path, "--json")) == from_to(1, 5)


@pytest.mark.parametrize("how", [["-d", 60], ["-d", 2], ["--no-channels"]])
def test_a_poorer_copy_does_not_displace_its_original(lines, tmp_path, how):
    """The copy looks older, and outlives the first of its files."""
    whole = write(tmp_path / "log", lines[:1200])
    write(tmp_path / "copy", [run("--replay", whole, *how, "--json").stdout], hours_old=5)
    write(whole, lines[600:1200])
    result = run(*window(tmp_path, 700, 702))
    assert result.stderr == ""
    assert [
        (item["interval_seconds"], len(item["sockets"][0]["channels"]))
        for item in parse(result.stdout)
    ][-2:] == [(1, 2)] * 2


def test_the_file_with_a_commands_result_is_kept(tmp_path):
    ending = sample(2) | {"type": "summary", "interval_seconds": 2, "exit_status": 7}
    write(tmp_path / "a", [stream([sample(1), sample(2)])], hours_old=2)
    write(tmp_path / "b", [stream([sample(1), sample(2), ending])])
    assert parse(run("--replay", tmp_path, "--json").stdout)[-1]["exit_status"] == 7


@pytest.mark.parametrize("before", [0, 300])
def test_a_phase_that_began_long_before_the_window_keeps_its_name(lines, tmp_path, before):
    marked = [*lines[:before], stream([mark(before, "solve")]), *lines[before:2000]]
    (summary,) = parse(run(*window(write(tmp_path / "r.gz", marked), 1900, 1902), "-q").stdout)
    assert [row["name"] for row in summary["phases"]] == ["solve"]


def test_of_two_identical_files_one_stays_and_named_files_all_do(tmp_path):
    first, second = (save(tmp_path / name, [sample(1), sample(2)]) for name in "ab")
    assert elapsed("--replay", tmp_path, "--json") == [1, 2]
    assert elapsed("--replay", first, *window(second, 0, 2)) == [1, 2, 1, 2]


def test_a_record_behind_another_on_its_line_is_found(lines, tmp_path):
    joined = lines[99].rstrip() + stream([sample(9000)])
    path = write(tmp_path / "r", [*lines[:99], joined, *lines[100:1000]])
    assert elapsed(*window(path, 8999, 9000)) == [9000]


def test_a_window_does_not_hide_that_a_file_is_no_recording(lines, tmp_path):
    (tmp_path / "notes").write_text("hello\n")
    both = ["--replay", tmp_path / "notes", *window(write(tmp_path / "r", lines), 7000, 7001)]
    assert "notes: line 1" in run(*both, status=1).stderr


def test_the_cache_serves_a_renamed_file_and_changes_no_output(lines, tmp_path, cache):
    path = write(tmp_path / "log.1.gz", lines)
    first = run(*window(path, 5000, 5100), "-s").stdout
    (index,) = cache.iterdir()
    before = index.stat().st_ino
    assert run(*window(path.rename(tmp_path / "log.2.gz"), 5000, 5100), "-s").stdout == first
    assert index.stat().st_ino == before  # a new index would have replaced the file
    assert cache.stat().st_mode & 0o077 == 0


def test_a_damaged_index_costs_only_time(lines, tmp_path, cache):
    arguments = window(write(tmp_path / "log.gz", lines[:1000]), 500, 510)
    run(*arguments)
    (index,) = cache.iterdir()
    good = index.read_bytes()
    flipped = [good[:n] + bytes([good[n] ^ 16]) + good[n + 1 :] for n in range(0, len(good), 37)]
    for damaged in (b"", good[:-48], good + good, bytes(len(good)), *flipped):
        index.write_bytes(damaged)
        assert elapsed(*arguments) == from_to(501, 510)
        assert index.read_bytes() == good


def test_an_index_that_another_user_owns_is_not_believed(lines, tmp_path, cache):
    require_root()
    arguments = window(write(tmp_path / "log.gz", lines[:1000]), 500, 510)
    run(*arguments)
    (index,) = cache.iterdir()
    os.chown(index, 65534, 65534)
    assert elapsed(*arguments) == from_to(501, 510)
    assert index.stat().st_uid == 0


def test_a_changed_file_is_not_answered_from_its_old_index(lines, tmp_path, cache):
    """Each keeps its inode and its mtime, and the plain one its size and its end too."""
    paths = [write(tmp_path / name, lines[:2000]) for name in ("log", "log.gz")]
    time.sleep(SETTLED_SECONDS)
    for path in paths:
        assert elapsed(*window(path, 1500, 1501)) == [1501]
    assert len(list(cache.iterdir())) == 2
    for path in paths:
        before = path.stat()
        write(path, with_clock(lines[:2000], [*from_to(1, 99), 1501, *from_to(101, 2000)]))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(SETTLED_SECONDS)
    for path in paths:
        assert elapsed(*window(path, 1500, 1501)) == [100, 1501]


def test_a_cached_index_does_not_hide_a_byte_that_went_bad(lines, tmp_path, cache):
    """The data is stored as it is, so a digit can change and leave the size and the trailer."""
    path, packed = tmp_path / "log.gz", gzip.compress("".join(lines[:2000]).encode(), 0)
    gate = [*window(path, 0, 1), "--fail-above", "total_bytes=10GB"]
    bad = packed.replace(b'"total_bytes":12', b'"total_bytes": 2', 1)
    for content, status in ((packed, 5), (bad, 1), (bad, 1)):
        path.write_bytes(content)
        os.utime(path, (0, 0))
        assert ("gzip data is damaged" in run(*gate, status=status).stderr) == (content is bad)
        assert len(list(cache.iterdir())) == 1


def test_readers_share_a_cache_or_do_without(lines, tmp_path, monkeypatch):
    arguments = window(write(tmp_path / "log.gz", lines), 7000, 7002)
    with running(*arguments) as one, running(*arguments) as other:
        assert [len(parse(reader.communicate()[0])) for reader in (one, other)] == [2, 2]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "log.gz"))
    result = run(*arguments)
    assert (len(parse(result.stdout)), result.stderr) == (2, "")


def test_the_cache_drops_its_oldest_indexes_and_nothing_else(lines, tmp_path, cache):
    cache.mkdir()
    for age, name in enumerate(("index-newer", "index-older", "notes"), 1):
        with (cache / name).open("w") as file:
            file.truncate(160 << 20)
        os.utime(cache / name, (time.time() - 100 * age,) * 2)
    run(*window(write(tmp_path / "log.gz", lines[:1000]), 1, 2))
    left = {path.name for path in cache.iterdir()}
    assert len(left) == 3
    assert left > {"index-newer", "notes"}
    assert "index-older" not in left


def test_without_xdg_cache_home_the_index_is_under_home(lines, tmp_path):
    path = write(tmp_path / "log.gz", lines)
    run(*window(path, 10, 20), env={"HOME": str(tmp_path)})
    assert len(list((tmp_path / ".cache/imctop").iterdir())) == 1


def test_a_broken_link_among_the_recordings_is_named_and_the_rest_is_played(tmp_path):
    save(tmp_path / "a", [sample(1)])
    (tmp_path / "b").symlink_to("gone")
    result = run("--replay", tmp_path, "--json")
    assert (len(parse(result.stdout)), f"{tmp_path}/b: No such file" in result.stderr) == (1, True)


def test_too_many_files_are_refused_with_the_limit(tmp_path):
    for number in range(801):
        save(tmp_path / str(number), [sample(number, sockets=1, channels=1)])
    assert "over 800 files" in run("--replay", tmp_path, "-q", status=1).stderr
