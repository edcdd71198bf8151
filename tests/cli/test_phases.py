"""Marks, phases and verdicts."""

import csv
import io
import os
import re
import subprocess
import sys

import pytest
from support import program
from support.program import CLOCK_RATE, parse, records, run
from support.samples import loaded, mark, save

MARK = '>>"$IMCTOP_MARK"'


def marked(counting, script, *arguments, **options):
    return records(*counting, *arguments, "-o-", "--", "sh", "-ec", script, **options)


def names(items):
    return [item["name"] for item in items if item["type"] == "mark"]


def test_phases_add_up_to_the_run_and_those_of_one_name_together(counting, tmp_path):
    script = "; ".join(
        f"echo {name} {MARK}; {program.marks_seen(count, 'r')}; sleep 0.1"
        for count, name in enumerate("aba", 1)
    )
    *items, summary = marked(counting, script, "-d", 600, "--record", "r", cwd=tmp_path)
    assert [item["type"] for item in items] == ["sample", "mark"] * 3 + ["sample"]
    for ended, item in zip(items[:-1:2], items[1::2], strict=True):
        keys = ["time", "run_id", "elapsed_seconds", "monotonic_seconds"]
        assert [item[key] for key in keys] == [ended[key] for key in keys]
    phases = summary["phases"]
    assert [(row["name"], row["count"]) for row in phases] == [
        ("(unmarked)", 1),
        ("a", 2),
        ("b", 1),
    ]
    assert sum(row["total_bytes"] for row in phases) == summary["total_bytes"]
    assert phases[1]["read_bytes"] == items[2]["read_bytes"] + items[6]["read_bytes"]
    assert phases[2]["read_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.02)
    assert summary["command"] == ["sh", "-ec", script]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"printf ' a b \\r\\n\\n\\nc\\0d\\n' {MARK}", ["a b", "c?d"]),
        (f"printf so {MARK}; sleep 0.1; echo lve {MARK}; printf unended {MARK}", ["solve"]),
        (
            'for n in one two three; do echo $n >"$IMCTOP_MARK"; k=$((k + 1)); '
            f"{program.marks_seen('$k', 'r')}; done",
            ["one", "two", "three"],
        ),
        (f"cd /; sh -c 'echo child {MARK}'", ["child"]),
    ],
)
def test_marks_as_people_write_them(counting, tmp_path, script, expected):
    place = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": "."}}
    assert names(marked(counting, script, "--record", "r", **place)) == expected


def test_the_manuals_python_works_even_as_another_user(counting):
    program.require_root()
    manual = (program.SOURCE / "man/imctop.1.in").read_text().replace("\\e", "\\")
    (example,) = re.findall(r"^.*os\.getenv.*\n.*", manual, re.M)
    words = [sys.executable, "-c", f"import os; os.setuid(65534)\n{example}"]
    assert names(records(*counting, "-o-", "--", *words)) == ["solve"]


def test_a_write_is_harmless_after_imctop_has_gone(counting, tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    environment = os.environ | {"TMPDIR": str(folder)}
    path = run(*counting, "--", "printenv", "IMCTOP_MARK", env=environment).stdout.strip()
    assert (os.path.dirname(path), list(folder.iterdir())) == (str(folder), [])
    subprocess.run(["sh", "-ec", f"echo late >>{path}"], check=True, timeout=20)


def test_without_a_file_the_command_still_runs(counting):
    environment = os.environ | {"TMPDIR": "/nonexistent"}
    result = run(*counting, "--", "sh", "-ec", f"echo a {MARK}", env=environment)
    assert "no phases: cannot make and watch /nonexistent/" in result.stderr


def test_a_flood_is_bounded_and_loses_no_bytes(counting):
    *items, summary = marked(
        counting, f"seq 3000000 {MARK}; sleep 0.3; echo last {MARK}; sleep 0.2"
    )
    assert len(names(items)) <= 1000 + 100 * summary["interval_seconds"] + 1
    assert names(items)[-1] == "last"
    assert len(summary["phases"]) == 257
    assert "faster than 100 a second" in summary["warnings"][0]
    assert sum(row["read_bytes"] or 0 for row in summary["phases"]) == summary["read_bytes"]


def test_a_huge_command_and_odd_names_can_be_read_back(counting, tmp_path):
    script = f"printf '=\\033[2J\\377,%02000d\\n' 0 {MARK}"
    run(*counting, "--record", tmp_path / "r", "--", "sh", "-c", script, *[",,,"] * 50000)
    summary = records("--replay", tmp_path / "r", "-q")[0]
    assert (len(summary["command"]), summary["command"][-1]) == (1025, "...")
    assert summary["phases"][1]["name"].startswith("=\x1b[2J\ufffd,000")
    assert "\x1b" not in run("--replay", tmp_path / "r", "-bs").stdout
    rows = csv.DictReader(io.StringIO(run("--replay", tmp_path / "r", "--csv").stdout))
    assert [row["phase"][:4] for row in rows if row["type"] == "mark"] == ["'=?["]


@pytest.fixture
def solver(tmp_path):
    """Two of its six seconds hold socket 0 at 88%."""
    shares = [(0.1, 0.1), (0.1, 0.1), (0.88, 0), (0.88, 0), (0.5, 0.45), (0.5, 0.45)]
    items = [loaded(n, *pair) for n, pair in enumerate(shares, 1)]
    marks = [mark(0, "load"), mark(2, "solve"), mark(4, "write")]
    return save(
        tmp_path / "r", [item for n in range(3) for item in (marks[n], *items[2 * n : 2 * n + 2])]
    )


def test_each_phase_is_judged_by_its_busiest_socket(solver):
    (summary,) = records("--replay", solver, "-q")
    assert [row["verdict"] for row in (*summary["phases"], summary)] == [
        "light",
        "saturated",
        "busy",
        "saturated",
    ]
    assert (summary["max_time"], summary["max_socket"]) == ("2026-03-01T09:00:05.000000Z", 0)
    assert [
        (row["max_bytes_per_second"], row["near_limit_seconds"]) for row in summary["sockets"]
    ] == [(44e9, 2), (22.5e9, 0)]
    text = " ".join(run("--replay", solver, "-q", env=os.environ | {"TZ": "UTC"}).stdout.split())
    lopsided = "saturated. Socket 0 ran at 88% of its peak for 2 s while socket 1 was idle"
    assert f"Verdict: {lopsided}: spread the memory" in text
    assert re.search("phase verdict time .* load light 2 s .* solve saturated 2 s", text)
    assert "highest 47.50 GB/s at 09:00:05.000, most on socket 0" in text


def test_a_summary_says_the_same_without_its_samples(solver, tmp_path):
    (tmp_path / "alone").write_text(run("--replay", solver, "-qj").stdout)
    assert run("--replay", tmp_path / "alone", "-j").stdout == (tmp_path / "alone").read_text()
    (summary,) = records("--replay", tmp_path / "alone", "--peak", "1TB/s")
    assert {row["verdict"] for row in (summary, *summary["phases"])} == {None}


@pytest.mark.parametrize(
    ("shares", "changes", "verdict", "reason"),
    [
        ([0.7] + [0.1] * 9, {}, "saturated", "70%"),
        ([0.7] + [0.1] * 10, {}, "bursts", "15%"),
        ([0.4], {}, "busy", "40%"),
        ([0.39], {}, "light", "39%"),
        ([0.1], {"source": "cores"}, None, "estimate"),
        ([0.9], {"source": "cores"}, "saturated", "90%"),
    ],
)
def test_the_thresholds_of_a_verdict(tmp_path, shares, changes, verdict, reason):
    path = save(
        tmp_path / "r", [loaded(n, share, 0) | changes for n, share in enumerate(shares, 1)]
    )
    (summary,) = records("--replay", path, "-q")
    assert summary["verdict"] == verdict
    assert reason in summary["verdict_reason"]


def test_no_verdict_without_a_peak(counting):
    result = run(*counting, "--record", "/dev/stdout", "--", "true")
    assert parse(result.stdout)[-1]["verdict"] is None
    assert "The peak is unknown." in " ".join(result.stderr.split())
    assert marked(counting, "true", "--peak", "1TB/s")[-1]["verdict"] == "light"


@pytest.mark.parametrize("lengths", [(0.002, 1, 1), (1, 0.003, 0.002, 1)])
def test_a_brief_interval_sets_no_maximum_wherever_it_comes(tmp_path, lengths):
    items = [
        loaded(sum(lengths[: n + 1]), 0.2 if length == 1 else 0.9) | {"interval_seconds": length}
        for n, length in enumerate(lengths)
    ]
    (summary,) = records("--replay", save(tmp_path / "r", items), "-q")
    assert summary["max_bytes_per_second"] == 10e9


def test_sockets_that_take_turns_near_their_limits_saturate_the_run(tmp_path):
    items = [loaded(n, 0.9 * (n == 1), 0.9 * (n == 2)) for n in range(1, 16)]
    assert records("--replay", save(tmp_path / "r", items), "-q")[0]["verdict"] == "saturated"


def test_a_picture_with_thousands_of_marks_and_names_stays_bounded(tmp_path):
    items = [item for n in range(1, 3000) for item in (loaded(n, 0.1), mark(n, f"p{n % 130}"))]
    run("--replay", save(tmp_path / "r", items), "--svg", tmp_path / "s")
    picture = (tmp_path / "s").read_text()
    shown, left_out = picture.count(" times)<"), re.search(r"(\d+) more rows", picture)[1]
    assert shown + int(left_out) == 130
    assert len(picture) < 300_000
