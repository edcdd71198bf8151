"""What "near the limit" means for each mix of reads and writes, against published measurements."""

import json
import re

import pytest
from support import program, trees
from support.program import listing, records, run
from support.samples import GB, flow, limit, sample, save

LIMIT_KEYS = [f"{kind}_limit_bytes_per_second" for kind in ("read", "write", "copy")]


def dies(count):
    lines = [f"[cpu]\nonline = 0-{count - 1}"]
    for n in range(count):
        lines += [f"cpu{n}/topology/physical_package_id = 0", f"cpu{n}/cache/index3/level = 3"]
        lines += [f"cpu{n}/cache/index3/{name} = {n}" for name in ("id", "shared_cpu_list")]
    return "\n".join(lines)


def limits_of(tmp_path, tree, change=""):
    socket = listing(trees.machine(tmp_path / "root", tree, change))["sockets"][0]
    return {key: socket[key] for key in LIMIT_KEYS if key in socket}


def moving(second, rate, writes, peak, **limits):
    """A sample of one socket, in which this share of the rate is writes."""
    moved = flow(round(rate * (1 - writes)), round(rate * writes))
    row = moved | limit(peak, moved["total_bytes"]) | limits
    return sample(second) | row | {"sockets": [{"id": 0, **row, "channels": []}]}


def summary_of(tmp_path, items, *arguments):
    return records("--replay", save(tmp_path / "r", items), "-s", *arguments)[-1]


#: The tree, its dies and the theoretical peak.
MACHINES = {"9700X": ("zen5-ryzen", 1, 83.2e9), "9354P": ("zen4", 8, 460.8e9)}
MACHINES["Xeon"] = ("graniterapids", 3, 665.6e9)

#: The share of writes, and the most that all cores moved, as a share of the peak.
FLAT_OUT = [
    ("9700X", 0, 0.67),
    ("9700X", 1 / 3, 0.67),
    ("9700X", 1 / 2, 0.63),
    ("9700X", 1, 0.33),
    ("9354P", 0, 0.79),
    ("9354P", 1 / 2, 0.63),
    ("9354P", 1, 0.50),
    ("Xeon", 0, 0.76),
    ("Xeon", 1 / 4, 0.71),
    ("Xeon", 1 / 2, 0.59),
    ("Xeon", 1, 0.59),
]


@pytest.mark.parametrize(("name", "writes", "reached"), FLAT_OUT)
def test_a_real_machine_flat_out_is_near_its_limit_and_at_half_is_not(
    tmp_path, name, writes, reached
):
    tree, count, peak = MACHINES[name]
    limits = limits_of(tmp_path, tree, dies(count))
    for part, is_near in ((1, True), (0.5, False)):
        item = moving(1, part * reached * peak, writes, peak, **limits)
        summary = summary_of(tmp_path, [item], "--prometheus", tmp_path / "m")
        assert summary["near_limit_seconds"] == len(summary["episodes"]) == is_near
        assert (summary["verdict"] == "saturated") == is_near
        assert not re.search("room|more traffic would", summary["verdict_advice"])
        ratio = re.search(r"^imctop_near_limit_ratio (.*)", (tmp_path / "m").read_text(), re.M)
        assert (item["utilization"] >= float(ratio[1])) == is_near


@pytest.mark.parametrize(
    ("tree", "change", "expected"),
    [
        ("zen5-ryzen", dies(1), [64e9, 32e9]),
        ("zen4-ryzen", dies(2), [128e9, 64e9]),
        ("zen4-ryzen", dies(1) + "\n[cpuinfo]\nmodel = 0x74", []),  # Phoenix is a single die
        ("zen5-ryzen", "", []),  # the dies are unknown
        ("zen4", dies(8), [460.8e9, 230.4e9]),
        ("zen4", dies(4), []),  # each die has two links
        ("zen5", dies(8), []),
    ],
    ids=range(7),
)
def test_links_limit_only_the_cpus_whose_links_are_known(tmp_path, tree, change, expected):
    assert list(limits_of(tmp_path, tree, change).values()) == expected


def test_the_dashboard_and_the_picture_take_the_same_limit(tmp_path, terminal):
    link = {"write_limit_bytes_per_second": 32e9}
    items = [moving(n, 27.6e9, writes, 83.2e9, **link) for n, writes in ((1, 1), (2, 0))]
    run("--replay", save(tmp_path / "r", items), "--svg", tmp_path / "s")
    picture = (tmp_path / "s").read_text()
    top = float(re.findall(r"d='M\d+ ([\d.]+)h\d+'", picture)[-1])
    line = re.search(r"dasharray='5 4' d='(M[^']*V[^']*)'", picture)[1]
    first, *_, last = (1 - (float(y) - top) / 220 for y in re.findall(r"V([\d.]+)", line))
    assert [first, last] == pytest.approx([0.8 * 32 / 83.2, 0.7], abs=0.002)
    save(tmp_path / "r", items[:1])
    terminal.start("--replay", tmp_path / "r")
    terminal.expect("Near the limit")


def test_merging_reads_and_writes_that_were_each_below_their_limit_makes_nothing_near(tmp_path):
    """Their mean is 61.5% of the peak with 44% writes, which one sample would be near."""
    items = [moving(n, *((69e9, 0) if n % 2 else (54e9, 1)), 100e9) for n in range(1, 11)]
    run("--replay", save(tmp_path / "r", items), "-d", 10, "--record", tmp_path / "merged")
    (summary,) = records("--replay", tmp_path / "merged", "-q")
    assert (summary["verdict"], summary["near_limit_seconds"]) == ("busy", 0)


#: Each is flat out at these rates, of which the first is the calibrated peak.
CALIBRATED = {0: 360e9, 1 / 3: 280e9, 1: 230e9}


@pytest.mark.parametrize(("writes", "most"), CALIBRATED.items())
def test_a_calibration_gives_each_mix_its_own_limit_and_may_say_how_far_that_is(
    tmp_path, writes, most
):
    limits = dict(zip(LIMIT_KEYS, (360e9, 230e9, 280e9), strict=True))

    def at(share):
        item = moving(1, share * most, writes, 360e9, peak_source="calibrated", **limits)
        return summary_of(tmp_path, [item])

    assert (at(0.86)["verdict"], at(0.84)["verdict"]) == ("saturated", "busy")
    assert at(0.68)["verdict_advice"].startswith("25% more traffic would")


def test_a_calibration_says_nothing_of_room_if_the_mix_was_not_counted(tmp_path):
    """These could be streaming stores, flat out."""
    limits = dict(zip(LIMIT_KEYS, (60e9, 22e9, 50e9), strict=True))
    for rate in (22e9, 40e9):
        item = moving(1, rate, 1, 60e9, peak_source="calibrated", **limits)
        for row in (item, *item["sockets"]):
            row.update({key: None for key in row if re.match("(read|write)_bytes", key)})
        advice = summary_of(tmp_path, [item])["verdict_advice"]
        assert not re.search("room|more traffic would", advice)


def advice_to_a_command(tmp_path, items):
    ending = items[-1] | {"type": "summary", "interval_seconds": len(items), "exit_status": 0}
    ending["command_cpu_seconds"] = 16 * len(items)
    ending["command_read_bytes"] = sum(item["read_bytes"] for item in items)
    return records("--replay", save(tmp_path / "r", [*items, ending]), "-q")[-1]["verdict_advice"]


@pytest.mark.parametrize("writes", [0.5, 0.95])
def test_streaming_stores_are_not_advised_since_they_may_be_in_use(tmp_path, writes):
    advice = advice_to_a_command(tmp_path, [moving(1, 80e9, writes, 100e9)])
    assert advice.startswith("move fewer bytes" if writes == 0.5 else "add --baseline")
    assert "non-temporal" not in advice


def test_a_phase_of_writes_that_fills_the_memory_is_not_judged_by_the_mix_of_the_run(tmp_path):
    limits = dict(zip(LIMIT_KEYS, (100e9, 60e9, 80e9), strict=True))
    limits |= {"knee_utilization": 0.55, "peak_source": "calibrated"}
    items = [moving(n, 50e9, 0, 100e9, **limits) for n in range(1, 9)]
    items += [moving(n, 60e9, 1, 100e9, **limits) for n in (9, 10)]
    assert advice_to_a_command(tmp_path, items).endswith("whether the traffic is there without it")


def test_a_late_knee_does_not_put_off_the_limit(tmp_path):
    limits = dict(zip(LIMIT_KEYS, (100e9,) * 3, strict=True)) | {"knee_utilization": 0.95}
    item = moving(1, 86e9, 0, 100e9, peak_source="calibrated", **limits)
    assert summary_of(tmp_path, [item])["verdict"] == "saturated"


@pytest.mark.parametrize(("writes", "rate"), [(0, 55.7e9), (1 / 2, 52.4e9), (1, 27.5e9)])
def test_a_calibration_with_only_a_peak_still_allows_for_writes_and_links(tmp_path, writes, rate):
    """The 9700X flat out, with what version 1.2 saved."""
    saved = {"version": 1, "cpu": "AuthenticAMD 26 68 -1 -1 ", "bytes_per_second": 55.7e9}
    root = trees.machine(tmp_path / "root", "zen5-ryzen", dies(1))
    trees.build(root, f"var/lib/imctop/calibration.json = {json.dumps(saved)}")
    socket = listing(root)["sockets"][0]
    limits = {key: socket[key] for key in [*LIMIT_KEYS, "peak_source"] if key in socket}
    assert limits["peak_source"] == "calibrated"
    for part, verdict in ((1, True), (0.5, False)):
        item = moving(1, part * rate, writes, 55.7e9, **limits)
        assert (summary_of(tmp_path, [item])["verdict"] == "saturated") == verdict


def test_saved_limits_reach_the_samples(counting, clock_tree):
    program.require_root()
    limits = dict(zip(LIMIT_KEYS, (400 * GB, 70 * GB, 300 * GB), strict=True))
    saved = {"version": 1, "cpu": " -1 -1 -1 -1 ", "bytes_per_second": 400 * GB} | limits
    trees.build(clock_tree, f"var/lib/imctop/calibration.json = {json.dumps(saved)}")
    summary = records(*counting, "-n", 2, "-d", 0.1, "-s")[-1]
    assert {key: summary["sockets"][0][key] for key in LIMIT_KEYS} == limits
    assert summary["verdict"] == "saturated"  # 64 of 70 GB/s of writes, at a third of the peak
