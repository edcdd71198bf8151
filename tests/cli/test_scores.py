"""Scores: how they are reported, what they cost in bytes, and how sweeps are ranked."""

import re

import pytest
from support.program import parse, records, run
from support.samples import GB, flow, limit, mark, sample, save

PEAK = 100 * GB


def reporting(counting, *lines, status=0):
    script = 'for line; do printf "%s\\n" "$line" >>"$IMCTOP_MARK"; done'
    return records(*counting, "-qo-", "--", "sh", "-c", script, "sh", *lines, status=status)[-1]


def test_a_score_begins_no_phase_and_belongs_to_the_one_that_it_is_in(counting):
    lines = [
        "read",
        "score 900 MB/s",
        "talk",
        "score 1 tokens/s",
        "score\t15.3  tokens/s\r",
        "score",
    ]
    summary = reporting(counting, *lines)
    assert [
        (row["name"], row.get("score"), row.get("score_unit")) for row in summary["phases"]
    ] == [
        ("(unmarked)", None, None),
        ("read", 900, "MB/s"),
        ("talk", 15.3, "tokens/s"),
        ("score", None, None),
    ]
    assert (summary["score"], summary["seconds_per_unit"]) == (15.3, pytest.approx(1 / 15.3))
    alone = reporting(counting, "score 2e3")
    assert (alone["score"], alone["phases"], "score_unit" in alone) == (2000, [], False)


@pytest.mark.parametrize(
    "rest",
    [
        *(" tokens/s", " 15,3 t/s", " -1", " nan", " 1e99", " 1 234", ": 15 t/s", " 1 " + "x" * 99),
        *(" 3 ms", " 3 s/it", " 8 min", " 2 hours", " 5 \u00b5s"),
    ],
)
def test_a_malformed_score_gets_a_warning_and_is_no_phase(counting, rest):
    summary = reporting(counting, "score 10 tokens/s", f"score{rest}")
    assert ("score" in summary, summary["phases"]) == (False, [])
    assert any(f'"score{rest[:20]}' in text for text in summary["warnings"])


def test_a_simulations_speed_is_a_rate_and_no_time(counting):
    assert reporting(counting, "score 48 ns/day")["seconds_per_unit"] == 1800


def test_a_phase_that_is_too_short_to_measure_keeps_its_score(counting):
    summary = reporting(counting, "read\nscore 900 MB/s\ntalk")
    (phase,) = [row for row in summary["phases"] if row["name"] == "read"]
    assert (phase["interval_seconds"], phase["score"], phase["score_unit"]) == (0, 900, "MB/s")


def test_a_unit_stays_text(counting):
    job = ["sh", "-c", 'printf "score 1 \\033[2J<b>|%%s/s\\n" >>"$IMCTOP_MARK"']
    text = run(*counting, "--markdown", "-o-", "-r", 2, "--", *job).stdout
    assert "The score was 1 ?\\[2J&lt;b&gt;\\|%s/s" in text


def job(rate, score=None, loading=0, marks=True, others=(0, 0), seconds=6, point=None, **changes):
    """A model is loaded at 1 GB/s, and then the work goes on at `rate` for a fixed time."""
    start, unit = 100 * (point[0] if point else 0), changes.pop("unit", "tokens/s")
    own, items = {"run_id": f"run{start}", "command": ["job"]}, []
    for n in range(1, loading + seconds + 1):
        moved = flow(round(((rate if n > loading else 1) + others[0]) * GB), others[1] * GB)
        moved |= limit(PEAK, moved["total_bytes"]) | changes.get("row", {})
        items += [mark(start + n - 1, "work") | own] * (marks and loading > 0 and n == loading + 1)
        items += [sample(start + n) | moved | {"sockets": [{"id": 0, **moved}]} | own]
    scored = {"score": score, "score_unit": unit} if score is not None else {}
    work = {"command_read_bytes": round(rate * seconds * GB), "command_cpu_seconds": 8 * seconds}
    ending = {"type": "summary", "interval_seconds": loading + seconds, "exit_status": 0}
    ending["phases"] = [{"name": "work", "interval_seconds": 1, "quality": "exact"} | work | scored]
    ending |= work | scored | {"command_read_bytes": round((rate * seconds + loading) * GB)}
    if point:
        place = {"id": "s", "run": 1, "runs": 1, "name": "N", "value": str(point[0])}
        ending["series"] = place | {"point": point[0], "points": point[1]}
    return [*items, items[-1] | ending | changes]


LIMITS = {f"{kind}_limit_bytes_per_second": 74 * GB for kind in ("read", "write", "copy")}
CALIBRATED = {"row": LIMITS | {"peak_source": "calibrated"}}
IDLE = {"baseline_seconds": 1, "baseline_total_bytes_per_second": 5 * GB}


@pytest.mark.parametrize(
    ("changes", "size", "most", "words"),
    [
        (CALIBRATED, 4.1, 74 / 4.1, "4.10 GB per token. This memory allows about 18, by its calib"),
        ({}, 4.1, 100 / 4.1, "allows less than 24.4, by its theoretical peak"),
        ({"loading": 30}, 4.1, 100 / 4.1, "15.3 tokens/s, at 4.10 GB"),
        ({"loading": 30, "marks": False}, None, None, "not known"),
        ({"others": (3, 0)}, 4.1, 100 / 4.1, "4.10 GB"),
        ({"others": (30, 0)}, None, None, "not known"),
        ({"others": (5, 0), "command_read_bytes": None} | IDLE, 4.1, 100 / 4.1, "4.10 GB"),
        ({"command_read_bytes": None}, None, None, "not known"),
        ({"unit": "queries/min"}, 246, 100 / 4.1, "246.0 GB per query"),
        ({"unit": "tokens/core"}, None, None, "not known"),
        ({"loading": 1, "marks": False}, None, None, "not known"),
        ({"seconds": 1}, None, None, "not known"),
        ({"seconds": 1, "loading": 1}, 4.1, 100 / 4.1, "4.10 GB"),
        ({"marks_lost": True}, None, None, "not known"),
        (
            {"command_stall_share": 0.6, "stall_kind": "last_cache", "command_cpu_seconds": 600},
            4.1,
            None,
            "4.10 GB per token.",
        ),
    ],
)
def test_the_bytes_of_a_unit_and_the_score_that_the_memory_allows(
    tmp_path, changes, size, most, words
):
    path = save(tmp_path / "r", job(15.3 * 4.1, 15.3, **changes))
    summary = records("--replay", path, "-q")[-1]
    assert summary.get("bytes_per_unit") == (size and pytest.approx(size * GB))
    assert summary.get("most_score") == (most and pytest.approx(most))
    assert words in " ".join(run("--replay", path, "-q").stdout.split())


@pytest.mark.parametrize(
    ("writes", "afterwards", "size"),
    [(30, 0, None), (9, 9, None), (9, None, None), (1, 1, 2), (5, 0, 3)],
)
def test_writes_are_a_units_bytes_only_if_they_end_with_the_command(
    tmp_path, writes, afterwards, size
):
    later = {"baseline_after_total_bytes_per_second": afterwards and afterwards * GB}
    path = save(tmp_path / "r", job(10, 5, others=(0, writes), **later))
    summary = records("--replay", path, "-q")[-1]
    assert summary.get("bytes_per_unit") == (size and pytest.approx(size * GB))


def sweep_of(counting, *points):
    """Each point is the arguments of a shell, which sleeps for so long and then reports a line."""
    script = 'eval "set -- $(echo "$0" | cut -d: -f$N)"; sleep $1; echo "$2" >>"$IMCTOP_MARK"'
    values = ",".join(str(n + 1) for n in range(len(points)))
    return [*counting, "--sweep", f"N={values}", "-qo-", "--", "sh", "-c", script, ":".join(points)]


def test_a_sweep_ranks_by_the_score_and_says_what_is_slower(counting, tmp_path):
    words = sweep_of(counting, *(f"0.05 'score {score} tokens/s'" for score in (10, 39, 40, 26)))
    sweep = records(*words)[-1]
    assert (sweep["ranked_by"], sweep["enough"]) == ("score", "2")
    assert [point["speedup"] for point in sweep["points"]] == [1, 3.9, 4, 2.6]
    text = run("--svg", tmp_path / "s", *words).stdout
    assert "N=2 is enough, and N=4 is 33% slower." in text
    assert re.search(r"^  N +score +time +speed-up .*\n  1 +10 ", text, re.M)
    bars = re.findall(
        r"width='([\d.]+)' height='12.0' fill='#2f7ebc'", (tmp_path / "s").read_text()
    )
    assert list(map(float, bars)) == [3 * score for score in (10, 39, 40, 26)]


@pytest.mark.parametrize("second", ["'score 9 MB/s'", "''", "'score nine'"])
def test_scores_rank_only_if_every_value_has_one_in_the_same_unit(counting, second):
    sweep = records(*sweep_of(counting, "0.05 'score 5 tokens/s'", f"0.05 {second}"))[-1]
    assert (sweep["ranked_by"], sweep["enough"]) == (None, None)


@pytest.mark.parametrize(
    ("points", "speedups"),
    [
        ([(10, 4), (19, 4), (38, 4)], None),  # it runs for a fixed time
        ([(10, 4), (11, 4), (12.4, 4)], None),  # the same, and it scales badly
        ([(10, 4, 1), (10, 4, 4), (10, 4, 9)], None),  # the same, and its work is to write
        ([(10, 20), (20, 10), (4, 1)], None),  # the last one died early
        ([(10, 4, 3), (10, 4, 3), (10, 4, 3)], [1, 1, 1]),
        ([(10, 20), (20, 10), (38, 5)], [1, 2, 4]),
    ],
)
def test_time_ranks_only_values_that_did_the_same_work(tmp_path, points, speedups):
    items = []
    for n, (rate, seconds, *writes) in enumerate(points, 1):
        items += job(rate, seconds=seconds, others=(0, sum(writes)), point=(n, 3))
    sweep = records("--replay", save(tmp_path / "r", items), "-q", "--fail-above", "time=1h")[-1]
    assert sweep["ranked_by"] == (speedups and "time")
    assert [point["speedup"] for point in sweep["points"]] == (speedups or [None] * 3)
    assert ("IMCTOP_MARK" in sweep["verdict_reason"]) == (not speedups)


@pytest.mark.parametrize(
    ("gate", "after", "status"),
    [
        ("bytes_per_unit=5%", job(40, 10), 0),
        ("bytes_per_unit=5%", job(22, 5), 5),
        ("bytes_per_unit=4.1GB", job(22, 5), 5),
        ("bytes_per_unit=5%", job(20, 5, others=(20, 0)), 1),
        ("bytes_per_unit=5%", job(20, 5000, unit="chars/s"), 1),
        ("score=5%", job(40, 10), 0),
        ("score=5%", job(16, 4), 5),
        ("score=5%", job(0.1, 0), 1),
        ("seconds_per_unit=210ms", job(16, 4), 5),
        ("seconds_per_unit=210ms", job(16), 1),
        ("score=5", job(16, 4), 2),
    ],
)
def test_a_gate_on_what_a_unit_costs(tmp_path, gate, after, status):
    words = ["--replay", save(tmp_path / "b", after), "--compare", save(tmp_path / "a", job(20, 5))]
    run(*words, "--fail-above", gate, status=status)


def test_a_pass_on_the_bytes_says_that_the_score_fell(tmp_path):
    words = ["--replay", save(tmp_path / "b", job(10, 5)), "--fail-above", "total_bytes=5%", "-qj"]
    found = parse(run(*words, "--compare", save(tmp_path / "a", job(20, 10))).stdout)
    assert "But score got worse, from 10 to 5" in found[0]["reason"]


def test_a_comparison_leads_with_the_score_and_does_not_call_more_work_worse(tmp_path):
    words = ["--replay", save(tmp_path / "b", job(40, 10)), "--markdown"]
    text = run(*words, "--compare", save(tmp_path / "a", job(20, 5))).stdout
    assert re.findall(r"^\| ([a-z][a-z,/ ]+) \|.*\| (\w+).*\|$", text, re.M) == [
        ("score, tokens/s", "better")
    ]


def test_a_series_leads_with_its_median_score(counting, tmp_path):
    script = f'echo >>{tmp_path}/n; echo score $(wc -l <{tmp_path}/n) ops/s >>"$IMCTOP_MARK"'
    text = run(*counting, "-r", 3, "--record", tmp_path / "r", "--", "sh", "-c", script).stderr
    assert text.split("\n\n")[1].startswith("  The score was 2 ops/s")
    assert parse((tmp_path / "r").read_text())[-1]["figures"]["score"]["max"] == 3
