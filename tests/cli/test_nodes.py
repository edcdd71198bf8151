"""NUMA nodes and HBM, in every output; and what --calibrate measures on any machine."""

import csv
import io
import json
import os
import re
from xml.etree import ElementTree

import pytest
from support import program, trees
from support.program import CLOCK_RATE, records, run
from support.samples import GB, flow, sample, save, with_nodes


@pytest.fixture
def recording(tmp_path):
    return save(tmp_path / "r", [with_nodes(1), with_nodes(2)])


def test_they_replay_whole_and_add_up(recording):
    *items, summary = records("--replay", recording, "-s")
    assert items == [with_nodes(1), with_nodes(2)]
    assert [
        summary["total_bytes"],
        summary["hbm"]["total_bytes"],
        summary["sockets"][1]["hbm"]["total_bytes"],
    ] == [50 * GB, 600 * GB, 300 * GB]
    assert [
        (node["total_bytes"], node["near_limit_seconds"]) for node in summary["sockets"][1]["nodes"]
    ] == [(44 * GB, 2), (2 * GB, 0)]
    assert summary["verdict_reason"].startswith("Node 2 ran at 88% of its peak for 2 s")
    assert [(row["socket"], row["node"]) for row in summary["episodes"]] == [(1, 2)]


def test_csv_metrics_text_and_the_picture(recording, tmp_path):
    text = run(
        "--replay",
        recording,
        "--csv",
        "-n",
        1,
        "--prometheus",
        tmp_path / "p",
        "--svg",
        tmp_path / "s",
    ).stdout
    rows = {
        (row["scope"], row["socket"], row["node"]): row["total_bytes"]
        for row in csv.DictReader(io.StringIO(text))
    }
    assert [rows["node", "1", "2"], rows["socket_hbm", "0", ""], rows["hbm", "", ""]] == [
        str(size * GB) for size in (22, 150, 300)
    ]
    metrics = (tmp_path / "p").read_text().splitlines()
    assert (
        sum(int(line.split()[1]) for line in metrics if line.startswith("imctop_bytes_total"))
        == 25 * GB
    )
    assert {
        f'imctop_node_bytes_total{{socket="1",node="2",direction="read"}} {22 * GB}',
        f'imctop_node_peak_bytes_per_second{{socket="1",node="2",source="smbios"}} {25 * GB}',
        f'imctop_hbm_bytes_total{{socket="0",direction="write"}} {50 * GB}',
    } <= set(metrics)
    heading, line = run("--replay", recording, "-n", 1).stdout.splitlines()
    assert dict(zip(heading.split(), line.split(), strict=True))["hbm"] == "300.000"
    assert {"Node 2, GB/s", "HBM, GB/s"} <= set(
        ElementTree.parse(tmp_path / "s").getroot().itertext()
    )


def test_a_given_peak_does_not_change_the_advice_for_one_full_node(recording):
    for given in ([], ["--peak", "400GB/s"]):
        (summary,) = records("--replay", recording, "-q", *given)
        assert summary["verdict_advice"].startswith("spread the memory")


def test_their_lines_keep_the_columns(recording):
    lines = run("--replay", recording, "-b", "--channels", "-n", 1).stdout.splitlines()
    assert any("socket1/node2" in line for line in lines)
    assert len({line.rindex(" ") for line in lines}) == 1


def test_the_dashboard(terminal, recording):
    terminal.start("--replay", recording)
    terminal.expect("Node 2 is near its limit", "node 3", "HBM (separate) 300.0 GB/s", "25.00 GB/s")
    terminal.press(*"fffff")
    terminal.expect("History of node 2")


def test_live_nodes_sum_their_channels_and_hbm_stays_apart(tmp_path):
    """Every counter is cpu-clock. Channel N serves node N % 2, and each HBM PMU counts half."""
    program.require_perf()
    events = [
        {"kind": kind, "terms": "config=0", "bytes_per_count": 64} for kind in ("read", "write")
    ]
    halves = [event | {"bytes_per_count": 32} for event in events]
    description = {
        "version": 1,
        "name": "both",
        "families": [{"pmus": ["ddr_#"], "events": events, "node_maps": [{"order": [0, 1]}]}],
        "hbm": {"pmus": ["hbm_#"], "events": halves},
    }
    (tmp_path / "p").write_text(json.dumps(description))
    root = trees.build(
        tmp_path / "root",
        "[pmu {ddr_{0..2},hbm_0}]\ntype = 1\ncpumask = 0\n[cpu]\ncpu{0,1}/topology/physical_package_id = 0\n"
        "[sys/devices/system/node]\nnode0/cpulist = 0\nnode1/cpulist = 1",
    )
    (item,) = records(
        "--sysroot", root, "--platform", tmp_path / "p", "-n", 1, "-d", 0.2, "--peak", "600GB/s"
    )
    (socket,) = item["sockets"]
    rates = [
        row["read_bytes_per_second"] / CLOCK_RATE
        for row in (item, *socket["nodes"], socket["hbm"], item["hbm"])
    ]
    assert rates == pytest.approx([3, 2, 1, 0.5, 0.5], rel=0.02)
    assert [node["peak_bytes_per_second"] for node in socket["nodes"]] == [400e9, 200e9]
    assert [channel["node"] for channel in socket["channels"]] == [0, 1, 0]


def test_the_curve_goes_from_idle_to_full(tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    (result,) = records("--calibrate", "--sysroot", tmp_path, "--svg", tmp_path / "s")
    curve = result["curve"]
    assert len(curve) >= 5
    assert curve[0]["bytes_per_second"] < curve[-1]["bytes_per_second"] / 2
    assert all(point["latency_seconds"] > 20e-9 for point in curve)  # no DRAM is faster
    assert result["probe"][0]["cpu"] == min(os.sched_getaffinity(0))
    assert result["probe"][0]["latency_seconds"] > 20e-9
    assert len(result["mixed_curve"]) >= 5
    first, *_, last = result["scaling"]
    assert first == {"threads": 1, "bytes_per_second": result["core_bytes_per_second"]}
    assert 1 <= result["enough_threads"] <= last["threads"] == result["threads"]
    assert result["matrix"][0]["latency_seconds"] > 20e-9
    words = " ".join(ElementTree.parse(tmp_path / "s").getroot().itertext())
    assert all(part in words for part in ("one core", "more threads", "while they read"))


@pytest.mark.parametrize(("last", "is_idle"), [(0, True), (5, False)])
def test_channels_are_compared_within_their_node(terminal, tmp_path, last, is_idle):
    item, sizes = with_nodes(1), [10, 10, 5, last]
    item["sockets"][1]["channels"] = [
        {"id": f"ch{n}", "populated": True, "node": 2 + n // 2} | flow(size * GB, 0)
        for n, size in enumerate(sizes)
    ]
    terminal.resize(200, 24)
    terminal.start("--replay", save(tmp_path / "r", [item]))
    screen = terminal.expect("END", "near its limit")
    assert ("ch3 of socket 1 is idle" in screen) is is_idle
    assert "out of balance" not in screen


def test_hbm_is_told_apart_where_ddr_has_room(terminal, tmp_path):
    path = save(tmp_path / "r", [sample(1, hbm=flow(200 * GB, 100 * GB))])
    assert re.search(
        r"HBM \(separate\) +200.0 GB +100.0 GB +300.0 GB", run("--replay", path, "-q").stdout
    )
    terminal.start("--replay", path)
    terminal.expect("DDR is not near its limit", "HBM's limit is unknown")
