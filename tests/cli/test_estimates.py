"""--source cores and resctrl. Page faults stand in for misses, and plain files for resctrl's."""

import csv
import io
import json
import re
import shutil
import textwrap

import pytest
from support import program, samples, trees
from support.program import WORKLOAD, parse, run

PAGE_FAULTS, ALIGNMENT_FAULTS = "config=2", "config=7"


def cores(folder, terms=PAGE_FAULTS):
    program.require_perf()
    platform = {"version": 1, "name": "test", "task_events": [{"pmu": "core", "terms": terms}]}
    (folder / "p").write_text(json.dumps(platform))
    root = trees.build(folder / "root", "[pmu core]\ntype = 1")
    return ["--sysroot", root, "--platform", folder / "p"]


def test_the_cores_are_chosen_by_themselves_and_every_output_says_estimate(tmp_path):
    outputs = ["--record", tmp_path / "r", "--prometheus", tmp_path / "m"]
    text = run(*cores(tmp_path), *outputs, "--", WORKLOAD, "pair", 10000).stderr
    summary = parse((tmp_path / "r").read_text())[-1]
    assert (summary["source"], summary["quality"], summary["write_bytes"]) == (
        "cores",
        "estimated",
        None,
    )
    assert summary["total_bytes"] == summary["read_bytes"] >= 64 * 40000
    assert "estimated DRAM traffic" in text
    assert "--source cores is used" in text
    assert "counters see the whole machine" not in text
    metrics = (tmp_path / "m").read_text()
    assert f'direction="read"}} {summary["read_bytes"]}' in metrics
    assert "imctop_estimated_bytes_total{" in metrics
    assert "imctop_bytes_total" not in metrics
    assert "# estimated" in run("--replay", tmp_path / "r", "-b").stdout
    rows = csv.DictReader(io.StringIO(run("--replay", tmp_path / "r", "--csv").stdout))
    assert {row["quality"] for row in rows} == {"estimated"}


def test_an_event_that_never_counts_is_missing_in_the_summary(tmp_path):
    summary = parse(
        run(*cores(tmp_path, ALIGNMENT_FAULTS), "-j", "--", "true").stderr.split("\n")[-2]
    )[0]
    assert (summary["quality"], summary["total_bytes"], summary["max_bytes_per_second"]) == (
        "missing",
        None,
        None,
    )
    assert "stand still" in summary["warnings"][0]


def test_an_estimate_with_a_gap_is_still_no_measurement(tmp_path):
    path = samples.save(tmp_path / "r", [samples.sample(1, source="resctrl", quality="partial")])
    assert "Estimated DRAM" in run("--replay", path, "-bs", "--prometheus", tmp_path / "m").stdout
    assert "imctop_bytes_total" not in (tmp_path / "m").read_text()


def after_change(root, change, *arguments):
    """The summary of a command that makes the change, in one interval."""
    trees.build(root, "include resctrl")
    words = ["--sysroot", root, "--source", "resctrl", "-d", 100, "-o-", *arguments]
    return program.records(*words, "--", "sh", "-ec", change, cwd=root / "sys/fs/resctrl")[-1]


def counter(value, group=".", domain="00", event="total"):
    return f"echo {value} >{group}/mon_data/mon_L3_{domain}/mbm_{event}_bytes;"


def test_resctrl_adds_control_groups_and_leaves_monitor_groups_in_their_parents(tmp_path):
    trees.build(tmp_path, "sys/fs/resctrl/gold/mon_data/mon_L3_{00,08}/mbm_total_bytes = 0")
    change = counter(6000) + counter(4000, "mon_groups/web") + counter(70, "gold", "08")
    summary = after_change(tmp_path, change)
    assert [socket["total_bytes"] for socket in summary["sockets"]] == [5000, 70]
    assert (summary["quality"], summary["read_bytes"]) == ("estimated", None)


@pytest.mark.parametrize("value", ["Unavailable", "Error", "Unassigned", 999])
def test_no_number_and_a_fall_are_gaps(tmp_path, value):
    change = counter(value) + counter(1500, domain="08") + counter(value, "mon_groups/web")
    summary = after_change(tmp_path, change, "-P")
    assert [socket["total_bytes"] for socket in summary["sockets"]] == [None, 500]
    assert summary["quality"] == "partial"
    assert [(group["total_bytes"], group["quality"]) for group in summary["groups"]] == [
        (None, "missing")
    ]


def test_a_monitor_group_that_goes_takes_bytes_from_its_parent(tmp_path):
    assert after_change(tmp_path, counter(1200) + "rm -r mon_groups/web")["quality"] == "partial"


def web(summary):
    (group,) = [row for row in summary["groups"] if row["name"] == "web"]
    return group["total_bytes"], group["quality"]


def test_a_counter_that_leaps_is_implausible(tmp_path):
    leap = counter(2**51) + counter(2**51, "mon_groups/web")
    summary = after_change(tmp_path, leap, "-P")
    assert web(summary) == (None, "implausible")
    assert summary["sockets"][0]["total_bytes"] is None


def test_a_counter_that_falls_and_comes_back_moved_no_such_bytes(tmp_path):
    trees.build(tmp_path, "include resctrl")
    mount = tmp_path / "sys/fs/resctrl"
    files = [
        mount / group / "mon_data/mon_L3_00/mbm_total_bytes" for group in (".", "mon_groups/web")
    ]

    def set_to(value):
        for file in files:
            (tmp_path / "new").write_text(str(value))
            (tmp_path / "new").replace(file)

    def until_both_show(wanted):
        """The two files change one after the other, so each may show it in another sample."""
        items, waiting = [], {"parent", "child"}
        while waiting:
            items.append(item := json.loads(process.stdout.readline()))
            socket = item["sockets"][0]
            shown = {"parent": (socket["total_bytes"], socket["quality"]), "child": web(item)}
            waiting -= {name for name, figures in shown.items() if wanted in figures}
        return items

    set_to(50 * 10**9)
    with program.running(
        "--sysroot", tmp_path, "--source", "resctrl", "-Pj", "-n", 400, "-d", 0.05
    ) as process:
        process.stdout.readline()
        set_to(50 * 10**9 + 1)
        until_both_show(1)
        set_to(10**9)
        seen = until_both_show("missing")
        set_to(50 * 10**9 + 7)
        seen += until_both_show("implausible")
    assert {item["total_bytes"] for item in seen} <= {0, None}
    assert {web(item)[0] for item in seen} <= {0, None}


def test_a_child_without_a_counter_makes_its_parent_partial(tmp_path):
    trees.build(
        tmp_path, "sys/fs/resctrl/gold/{.,mon_groups/a}/mon_data/mon_L3_{00,08}/mbm_total_bytes = 0"
    )
    change = counter(500, "gold") + counter("Unassigned", "gold/mon_groups/a")
    summary = after_change(tmp_path, change, "-P")
    assert (summary["total_bytes"], summary["quality"]) == (500, "partial")
    assert (summary["groups"][0]["name"], summary["groups"][0]["quality"]) == ("gold", "partial")


def masks(local):
    return f"mbm_total_bytes_config = 0=0x7f;8=0x7f\nmbm_local_bytes_config = 0={local};8={local}"


def filters(local):
    """What mbm_event mode has in place of the masks."""
    total = "local_reads,remote_reads,local_non_temporal_writes,remote_non_temporal_writes,"
    total += "local_reads_slow_memory,remote_reads_slow_memory,dirty_victim_writes_all"
    return (
        f"event_configs/mbm_total_bytes/event_filter = {total}\n"
        f"event_configs/mbm_local_bytes/event_filter = {local}"
    )


DEFAULT_LOCAL_FILTER = "local_reads,local_non_temporal_writes,local_reads_slow_memory"


@pytest.mark.parametrize(
    ("settings", "local"),
    [
        (masks("0x15"), None),
        (masks("0x55"), 2000),
        (filters(DEFAULT_LOCAL_FILTER), None),
        (filters(f"{DEFAULT_LOCAL_FILTER},dirty_victim_writes_all"), 2000),
        (
            filters("local_non_temporal_writes,local_reads_slow_memory,dirty_victim_writes_all"),
            None,
        ),
    ],
)
def test_a_local_count_that_lacks_local_traffic_is_not_used(tmp_path, settings, local):
    trees.build(tmp_path, f"[sys/fs/resctrl/info/L3_MON]\n{settings}")
    change = counter(4000, "mon_groups/web") + counter(3000, "mon_groups/web", event="local")
    assert after_change(tmp_path, change, "-P")["groups"][0]["local_bytes"] == local


@pytest.mark.parametrize("is_known", [False, True])
def test_sub_numa_clusters_that_the_kernel_does_not_know_get_a_warning(tmp_path, is_known):
    clusters = """
        [cpuinfo]
        vendor_id = GenuineIntel
        cpu family = 6
        model = 106
        [cpu]
        cpu1/topology/physical_package_id = 0
        [sys/devices/system/node]
        {online,has_memory,has_cpu} = 0-1
        node0/cpulist = 0
        node1/cpulist = 1
    """
    subs = "[]\nsys/fs/resctrl/mon_data/mon_L3_00/mon_sub_L3_00" if is_known else ""
    trees.build(tmp_path, f"include resctrl\n{textwrap.dedent(clusters)}{subs}")
    words = ["--sysroot", tmp_path, "--source", "resctrl", "-Ps", "-n", 1, "-d", 0.01]
    summary = program.records(*words)[-1]
    assert ("sub-NUMA" in " ".join(summary["warnings"])) == (not is_known)
    assert web(summary)[1] == ("exact" if is_known else "estimated")


def test_groups_that_exist_reach_every_output_even_with_no_core_pmu(tmp_path):
    name = 'a"b\x1b[2J'
    trees.build(tmp_path, "include resctrl")
    mount = tmp_path / "sys/fs/resctrl"
    shutil.copytree(mount / "mon_data", mount / "gold/mon_data")
    shutil.copytree(mount / "mon_data", mount / "gold/mon_groups" / name / "mon_data")
    change = (
        counter(9000)
        + counter(5000, "mon_groups/web")
        + counter(2000, "mon_groups/web", event="local")
    )
    summary = after_change(
        tmp_path, change, "-P", "--prometheus", tmp_path / "m", "--record", tmp_path / "r"
    )
    assert [
        (group["name"], group["total_bytes"], group["local_bytes"], group["quality"])
        for group in summary["groups"]
    ] == [("web", 4000, 1000, "exact"), ("gold", 0, 0, "exact"), (f"gold/{name}", 0, 0, "exact")]
    assert 'imctop_group_bytes_total{group="web"} 4000' in (tmp_path / "m").read_text()
    assert (
        'imctop_group_local_bytes_total{group="gold/a\\"b?[2J"} 0' in (tmp_path / "m").read_text()
    )
    assert re.search(r"^  web .* 25%$", run("--replay", tmp_path / "r", "-bs").stdout, re.M)
    assert ",group," in run("--replay", tmp_path / "r", "--csv").stdout
    assert [path.name for path in (mount / "mon_groups").iterdir()] == ["web"]
