"""What is left out, unconfirmed or not counting reaches every output."""

import csv
import io
import json
import subprocess

import pytest
from support import program, trees
from support.program import parse, records, run
from support.samples import sample, save

HOSTILE = '=cmd|"x",\x1b[2J'
MEMORY_NODE = "[sys/devices/system/node]\nhas_cpu = 0\nhas_memory = 0-1\nnode1/memory40"
DUMMY = 9  # a software event that never counts


def platform(tmp_path, family=None, **keys):
    events = [{"kind": "total", "alias": "data_reads", "bytes_per_count": 64}]
    families = [{"pmus": ["uncore_imc"], "events": events} | (family or {})]
    (tmp_path / "platform").write_text(
        json.dumps({"version": 1, "name": "x", "families": families} | keys)
    )
    return ["--platform", tmp_path / "platform"]


def test_a_live_runs_doubts_reach_its_records_and_standard_error(counting, clock_tree, tmp_path):
    trees.build(clock_tree, MEMORY_NODE)
    doubt = {"text": "the scale", "behind_cache": True}  # so the check cannot refuse the clock
    described = platform(tmp_path, {"caveats": [{"text": "No HBM."}]}, unconfirmed=doubt)
    result = run(*counting, *described, "--json", "-s", "-n", 2, "-d", "10ms")
    for record in parse(result.stdout):
        caveat, node, unconfirmed = record["warnings"]
        assert (caveat, unconfirmed) == ("No HBM.", "Unconfirmed: the scale.")
        assert "memory but no CPUs" in node
    assert result.stderr.splitlines() == [f"imctop: warning: {text}" for text in record["warnings"]]
    assert "warnings" not in records("--demo", "-n", 1)[0]


def test_a_recordings_warnings_reach_every_format_as_text(tmp_path):
    program.require("promtool")
    warnings = [[], ["First.", HOSTILE], ["First."], [HOSTILE]]
    path = save(
        tmp_path / "r", [sample(n, warnings=listed) for n, listed in enumerate(warnings, 1)]
    )
    shown = HOSTILE.replace("\x1b", "?")
    written = records("--replay", path, "-s")
    assert [record.get("warnings", []) for record in written] == [*warnings, ["First.", HOSTILE]]
    text = run("--replay", path, "-b", "-s", "--prometheus", tmp_path / "m").stdout
    assert [line for line in text.splitlines() if "arning: " in line] == [
        *(f"# warning: {warning}" for warning in ("First.", shown, shown)),
        *(f"  Warning: {warning}" for warning in ("First.", shown)),
    ]
    rows = csv.DictReader(io.StringIO(run("--replay", path, "--csv").stdout))
    assert [row["warnings"] for row in rows if row["scope"] == "machine"] == [
        "",
        f"First. {shown}",
        "First.",
        f"'{shown}",
    ]
    metrics = (tmp_path / "m").read_text()
    assert 'imctop_warning{text="=cmd|\\"x\\",?[2J"} 1\n' in metrics
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)


def test_counters_that_never_move_are_missing_and_pass_no_gate(counting, clock_tree, tmp_path):
    trees.build(clock_tree, f"[pmu uncore_imc]\nevents/data_reads = event={DUMMY}")
    described = platform(tmp_path, {"when_still": "the driver lacks LPDDR5"})
    result = run(*counting, *described, "--json", "-n", 2, "-d", "10ms")
    warning = "The counters stand still: the driver lacks LPDDR5."
    for item in parse(result.stdout):
        assert (item["quality"], item["total_bytes"]) == ("missing", None)
        assert item["warnings"] == [warning]
    assert result.stderr == f"imctop: warning: {warning}\n"
    gate = run(*counting, *described, "--fail-above", "total_bytes=1MB", "--", "true", status=125)
    assert "LPDDR5" in gate.stderr


def with_dimms(clock_tree, megatransfers):
    """Two DIMMs whose labels name no channel."""
    lines = [f"E:MEMORY_DEVICE_{n}_CONFIGURED_SPEED_MTS={megatransfers}" for n in (0, 1)]
    trees.build(clock_tree, "run/udev/data/+dmi:id = " + "\\n".join(lines))


def test_an_assumed_peak_is_marked_in_every_output(counting, clock_tree, tmp_path):
    with_dimms(clock_tree, 12800)
    text = run(
        *counting,
        "-b",
        "-s",
        "-n",
        1,
        "-d",
        0.1,
        "--record",
        tmp_path / "r",
        "--prometheus",
        tmp_path / "m",
    ).stdout
    assert "# the peak is approximate" in text
    assert "~204.8 GB/s, theoretical" in text
    for record in records("--replay", tmp_path / "r"):
        assert record["peak_assumed"] is record["sockets"][0]["peak_assumed"] is True
    assert "\nimctop_peak_assumed 1\n" in (tmp_path / "m").read_text()
    rows = csv.DictReader(io.StringIO(run("--replay", tmp_path / "r", "--csv", "-n", 1).stdout))
    assert [row["peak_assumed"] for row in rows] == ["true", "true", ""]
    assert records("--replay", tmp_path / "r", "--peak", "1TB/s")[0]["peak_assumed"] is False


def test_traffic_far_above_the_derived_peak_disproves_it(counting, clock_tree, tmp_path):
    with_dimms(clock_tree, 3200)
    first, summary = records(*counting, "-s", "-n", 1, "-d", 0.1, "--record", tmp_path / "r")
    assert first["total_bytes_per_second"] == pytest.approx(
        2.5 * first["peak_bytes_per_second"], rel=0.05
    )
    assert first["utilization"] is summary["near_limit_seconds"] is None
    for record in (first, summary):
        assert record["warnings"][0].startswith("The derived peak is wrong")
    assert "warnings" not in records("--replay", tmp_path / "r", "--peak", "1TB/s")[0]
