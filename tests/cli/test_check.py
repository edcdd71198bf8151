"""The check of unconfirmed counters on this machine's real memory, where they are only clocks."""

import json
import os
import re
from pathlib import Path

import pytest
from support import program, trees
from support.program import CLOCK_RATE, WORKLOAD, parse, records, run

BOTH_NUMBERS = r"counted an extra [\d.]+ [MG]B for the [\d.]+ [MG]B that imctop (read|wrote)"


def family(pmu, **keys):
    events = [{"kind": "total", "terms": "config=0", "bytes_per_count": 64}]
    return {"pmus": [pmu], "events": events} | keys


def described(tmp_path, **keys):
    (tmp_path / "platform").write_text(json.dumps({"version": 1, "name": "new"} | keys))
    return ["--platform", tmp_path / "platform"]


@pytest.fixture
def doubtful(counting, tmp_path):
    return [*counting, *described(tmp_path, families=[family("uncore_imc")], unconfirmed="all")]


def test_a_clock_is_refused_with_both_numbers_before_the_command_starts(doubtful, tmp_path):
    result = run(*doubtful, "-jn1", status=3)
    assert re.search(BOTH_NUMBERS, result.stderr)
    assert result.stdout == ""
    run(*doubtful, "--json", "--", "touch", tmp_path / "started", status=125)
    assert not (tmp_path / "started").exists()


@pytest.mark.no_leak_check
def test_counters_without_the_mark_are_not_checked(counting, tmp_path):
    program.require("strace")
    words = ["-o", tmp_path / "trace", "-e", "madvise", program.IMCTOP, *counting, "-jn1", "-d1ms"]
    for keys, status in (({}, 0), ({"unconfirmed": "all"}, 3)):
        platform = described(tmp_path, families=[family("uncore_imc")], **keys)
        result = run(*words, *platform, executable="strace", status=status)
        assert ("MADV_HUGEPAGE" in (tmp_path / "trace").read_text()) == bool(keys)
        assert [item["verified"] for item in parse(result.stdout)] == [None] * (not keys)


def test_a_refused_family_gives_way_to_the_next_once_for_all_runs(counting, clock_tree, tmp_path):
    trees.build(clock_tree, "[pmu second]\ntype = 1\ncpumask = 0")
    families = [family("uncore_imc", unconfirmed="all"), family("second")]
    *runs, _ = records(
        *counting, *described(tmp_path, families=families), "-q", "-r3", "-o-", "--", "sleep", 0.1
    )
    for summary in runs:
        assert summary["sockets"][0]["channels"][0]["pmu"] == "second"
        assert summary["total_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.05)
    (warning,) = {text for summary in runs for text in summary["warnings"]}
    assert re.fullmatch(
        f"The counters of uncore_imc are wrong here: they {BOTH_NUMBERS}.*", warning
    )


def test_a_refused_core_event_still_ranks_processes_but_gives_no_bytes(counting, tmp_path):
    trees.build(counting[1], "[pmu core]\ntype = 1")
    clock = {"pmu": "core", "terms": "config=0", "unconfirmed": "all"}
    platform = described(tmp_path, families=[family("uncore_imc")], task_events=[clock])
    summary = records(*counting, *platform, "-P", "-q", "-o-", "--", WORKLOAD, "pair", 10000)[-1]
    assert re.search(
        f"The cores' event gives no bytes here.*{BOTH_NUMBERS}", summary["warnings"][0]
    )
    assert summary["command_read_bytes"] is None
    assert summary["processes"][0]["events"] > 0
    assert {row["read_bytes"] for row in summary["processes"]} == {None}
    message = run(*counting, *platform, "--source", "cores", "-n1", status=3).stderr
    assert re.search(BOTH_NUMBERS, message)


def test_a_check_that_cannot_tell_leaves_the_doubt_and_no_trace_of_itself(counting, tmp_path):
    """A cache on the memory's side could have served the load, so the clock is not refused."""
    doubt = {"text": "all", "behind_cache": True}
    platform = described(tmp_path, families=[family("uncore_imc")], unconfirmed=doubt)
    with program.running(*counting, *platform, "--json", "-d", "10ms") as process:
        first = json.loads(process.stdout.readline())
        maps = Path(f"/proc/{process.pid}/smaps").read_text()
        assert os.sched_getaffinity(process.pid) == os.sched_getaffinity(0)
    assert (first["verified"], first["warnings"]) == (None, ["Unconfirmed: all."])
    assert not re.search(r"^VmFlags:.* hg", maps, re.M)


def test_calibrating_shows_how_wrong_refused_counters_are(doubtful):
    (result,) = records(*doubtful, "--calibrate", preexec_fn=program.on_one_cpu)
    assert (result["verdict"], result["threads"], result["synthetic"]) == ("disagrees", 1, True)
    assert result["counted_bytes"] < result["known_bytes"] / 2
    assert "kept off some CPUs" in result["disturbance"] or os.cpu_count() == 1


def test_a_calibration_that_vouches_for_other_counters_spares_no_check(doubtful, clock_tree):
    saved = clock_tree / "var/lib/imctop/calibration.json"
    saved.parent.mkdir(parents=True)
    keys = {"version": 1, "cpu": " -1 -1 -1 -1 ", "bytes_per_second": 1e12}
    saved.write_text(json.dumps(keys | {"verified": ["uncore_imc 0000000000000000"]}))
    assert program.listing(*doubtful[1:])["peak_source"] == "calibrated"
    run(*doubtful, "-jn1", status=3)
