"""imctop on a stock kernel's own driver, against traffic that is known to the byte."""

import json
import re
import subprocess

import pytest
from boots import BURSTS, PEAKS, after, assert_moved, assert_steady, median
from support import attribution, program

GROUPS = {"skylake": 1, "tigerlake": 2, "alderlake": 2, "skylake-sp": 12, "icelake-sp": 8}
GROUPS |= {"coffeelake": 1 + 1, "icelake-rdt": 8 + 2}  # and one a socket for energy


@after("perf", "mmio")
def test_bursts_across_the_wrap_add_up_and_agree_with_perf_stat(boot):
    samples = boot.records("beside-perf")
    assert_moved(boot, samples, BURSTS)
    rows = [json.loads(line) for line in boot.text("perf").splitlines() if line.startswith("{")]
    for direction in BURSTS:
        mebibytes = sum(float(row["counter-value"]) for row in rows if direction in row["event"])
        moved = sum(sample[f"{direction}_bytes"] for sample in samples)
        assert moved == pytest.approx(mebibytes * 2**20, abs=64 * len(boot.weights))


@after("perf", "mmio")
def test_steady_traffic_and_the_peak(boot):
    samples = boot.records("steady")
    assert_steady(samples)
    for sample in samples:
        assert (sample["source"], sample["synthetic"], sample["quality"]) == (
            boot.source,
            False,
            "exact",
        )
        assert (sample["peak_bytes_per_second"], sample["peak_source"]) == (
            PEAKS[boot.board],
            "smbios",
        )
        assert (
            sum(socket["peak_bytes_per_second"] for socket in sample["sockets"])
            == PEAKS[boot.board]
        )
    if boot.board == "skylake":
        assert samples[1]["requesters"] == pytest.approx(
            {"cores": 0.7, "graphics": 0.25, "io": 0.05}, abs=0.01
        )


@after("fast")
def test_60_gigabytes_a_second_lose_no_wrap(boot):
    (sample,) = boot.records("fast")
    assert (sample["read_bytes"], sample["quality"]) == (pytest.approx(600e9, rel=0.01), "exact")
    if boot.source == "mmio":
        assert sum(item["read_bytes"] for item in boot.records("fast-15")) == pytest.approx(
            900e9, rel=0.01
        )


@after("perf")
def test_a_commands_summary_has_its_bytes(boot):
    summary = boot.records("command")[-1]
    assert (summary["type"], summary["exit_status"]) == ("summary", 0)
    assert_moved(boot, [summary], {"read": 2**30, "write": 2**29})


@after("perf")
def test_one_read_for_each_group_and_a_clock_in_each(boot):
    trace = boot.text("trace")
    leaders = re.findall(r"^perf_event_open\(.*, -1, \d+, -1, \w+\) = (\d+)", trace, re.M)
    clocked = re.findall(
        r"^perf_event_open\(.*PERF_COUNT_SW_CPU_CLOCK.*, (\d+), \w+\) = \d+", trace, re.M
    )
    assert leaders == clocked
    assert len(leaders) == GROUPS[boot.board]
    last_sample = re.split(r"^write\(1, .*\n", trace, flags=re.M)[2]
    assert re.findall(r"^read\((\d+),", last_sample, re.M)[1:] == leaders
    assert len(last_sample.splitlines()) + 1 <= len(leaders) + 3


@after("perf")
def test_the_dashboard_shows_the_rates(boot):
    screen = boot.text("screen")
    shown = [
        float(re.search(rf"{name} +([\d.]+) GB/s", screen)[1])
        for name in ("Read", "Write", "Total")
    ]
    assert shown == pytest.approx([10, 4, 14], rel=0.03)
    assert "socket 0" in screen
    assert screen.count("empty") == boot.weights.count(0)
    assert "idle" not in screen


@after("perf")
def test_the_list(boot):
    (machine,) = boot.records("list")
    assert (machine["problem"], machine["peak_bytes_per_second"]) == (None, PEAKS[boot.board])
    assert len(machine["dimms"]) == len(boot.weights) - boot.weights.count(0)
    assert "[8086:" in machine["controller"]


@after("detail")
def test_detail_leaves_the_bandwidth_exact(boot):
    summary = boot.records("detail")[-1]
    each = len(boot.weights) // boot.sockets
    assert [len(socket["channels"]) for socket in summary["sockets"]] == [each] * boot.sockets
    channels = [
        row for socket in summary["sockets"] for row in socket["channels"] if row["populated"]
    ]
    weights = [weight for weight in boot.weights if weight]
    latency = {"skylake-sp": 30e-9, "icelake-sp": 25e-9}[boot.board]
    assert [row["read_bytes_per_second"] for row in channels] == pytest.approx(
        [10e9 * weight / sum(weights) for weight in weights], rel=0.02
    )
    for level in (summary, *summary["sockets"]):
        assert level["read_latency_seconds"] == pytest.approx(latency, rel=0.05)
        assert level["page_hit_ratio"] == pytest.approx(0.7, abs=0.02)
    assert all("read_latency_seconds" in row for row in channels)
    assert_moved(boot, boot.records("detail-burst")[-1:], {"read": 2**30, "write": 2**30})
    assert "will not guess" in boot.refusal("mmio-unknown", 3)


@after("sharing")
def test_shared_counters_are_scaled_and_starved_ones_missing(boot):
    for copy in "123":
        scaled = [
            sample for sample in boot.records(f"shared-{copy}") if sample["quality"] == "scaled"
        ]
        assert len(scaled) >= 2
        assert_steady(scaled, 0.1)
    (sample,) = boot.records("starved")
    starved = sample["sockets"][0]["channels"][0]
    assert (sample["quality"], starved["quality"], starved["total_bytes"]) == (
        "partial",
        "missing",
        None,
    )
    assert boot.records("few-descriptors")[0]["quality"] == "exact"


@after("sharing")
def test_without_the_dimm_table_the_clock_gives_the_peak(boot):
    copies = [boot.records(f"clock-peak-{copy}") for copy in "12"]
    # Each PMU has one clock counter, which must not make the two take turns with the others.
    assert [samples[1]["quality"] for samples in copies] == ["exact", "exact"]
    peaks = [
        (samples[-1]["peak_bytes_per_second"], samples[-1]["peak_source"]) for samples in copies
    ]
    assert (PEAKS[boot.board], "clock") in peaks


@after("hotplug")
def test_a_socket_goes_offline_and_returns(boot):
    samples = boot.records("hotplug")[:-1]  # the last can be too short for a turn on the counters
    qualities = "".join(sample["quality"][0] for sample in samples)
    assert re.fullmatch(r"([es])\1*p{3,}\1{2,}", qualities)
    offline = [sample for sample in samples if sample["sockets"][1]["quality"] == "missing"]
    assert median(offline, "read_bytes_per_second") == pytest.approx(7.5e9, rel=0.03)
    assert {sample["sockets"][1]["total_bytes"] for sample in offline} == {None}
    assert_steady(samples[-3:], 0.03)
    assert "offline" in boot.text("born-offline.err")
    assert boot.records("born-offline")[0]["quality"] == "partial"


@after("unnamed_dies")
def test_a_die_that_the_topology_does_not_name_comes_back(boot):
    dies = zip(*(sample["sockets"][0]["channels"] for sample in boot.records("dies")), strict=True)
    stayed, left = ("".join(row["quality"][0] for row in die) for die in dies)
    assert set(stayed) == {"e"}
    assert re.fullmatch("e+p?m{2,}p?e{2,}", left)


@after("mmio")
def test_mmio_needs_no_driver_and_only_reads(boot):
    assert_moved(boot, boot.records("alone"), BURSTS)
    assert re.search("modprobe.*--source mmio", boot.refusal("no-driver", 3), re.S)
    assert "sudo imctop --source mmio" in boot.refusal("mmio-as-user", 4)
    trace = boot.text("trace")
    assert '"/dev/mem", O_RDONLY' in trace
    assert "PROT_READ, MAP_SHARED" in trace
    assert not re.search(r'"/(dev|sys)/[^"]*", O_(RDWR|WRONLY)|ioperm|iopl', trace)


@after("bad_mchbar")
def test_a_bad_mchbar_is_never_mapped(boot):
    for name in ("mchbar-disabled", "mchbar-ones"):
        assert "MCHBAR" in boot.refusal(name, 3)
        assert "MAP_SHARED" not in boot.text(f"{name}.trace").split("/dev/mem")[1]


@after("lockdown")
def test_lockdown_stops_mmio_and_not_perf(boot):
    assert "lockdown" in boot.refusal("lockdown-mmio", 4)
    assert_steady(boot.records("lockdown-perf"), 0.05)
    assert '"/dev/mem"' not in boot.text("lockdown-mmio.trace") + boot.text("lockdown-perf.trace")


@after("tasks")
def test_attribution(boot):
    attribution.assert_three_to_one(boot.records("pair")[-1])
    attribution.assert_all_brief_ones(boot.records("brief")[-1])
    attribution.assert_hot_function_leads(boot.text("stacks"))
    assert attribution.events_by_name(boot.records("cycled")[-1])["returned"] > 1900
    assert boot.records("cgroup-listed")[-1]["processes"][0]["cgroup"] == "/job"
    assert boot.records("cgroup-sampled")[-1]["processes"][0]["cgroup"] == "/inner"


@after("privileges")
def test_the_least_privilege_at_each_paranoid_level(boot):
    for name, highest in {"imctop": 0, "perfmon": 2, "sys_admin": 3}.items():
        for level in range(4):
            if level <= highest:
                assert boot.records(f"{name}-at-{level}")[0]["quality"] == "exact"
            else:
                assert f"paranoid is {level}" in boot.refusal(f"{name}-at-{level}", 4)
    (machine,) = boot.records("list-as-user")
    assert (machine["problem_code"], len(machine["counters"])) == ("paranoid", 5)


@after("privileges")
def test_capabilities_are_not_lent_out(boot):
    for option in ("platform", "sysroot", "task-event", "mmio", "stacks"):
        assert "file capabilities" in boot.refusal(
            f"lend-{option}", 125 if option == "stacks" else 4
        )
    assert boot.text("command-capabilities").split()[1::2] == ["0" * 16] * 3
    assert "setuid" in boot.refusal("setuid", 4)


@after("calibrate")
def test_calibration_finds_that_real_accesses_are_not_counted(boot):
    assert boot.records("calibration")[0]["verdict"] == "disagrees"
    assert 0 < boot.records("calibration-small")[0]["buffer_bytes"] <= 100 * 2**20


@after("calibrate")
def test_calibration_agrees_with_a_load_that_the_controller_sees(boot):
    (result,) = boot.records("calibration-seen")
    assert result["verdict"] == "agrees"
    assert (result["read_ratio"], result["write_ratio"]) == pytest.approx((1, 1), abs=0.03)


@after("hotplug", where=lambda board, _: board == "skylake-sp")
def test_a_socket_that_was_offline_at_the_start_shows_in_the_metrics(boot):
    (sample,) = boot.records("born-offline")
    series = 'imctop_uncounted_seconds_total{socket="unknown",channel="unknown"}'
    assert f"{series} {sample['interval_seconds']}" in boot.text("born-offline.prom")


@after("capture")
def test_a_capture_lists_as_the_machine_did(boot, tmp_path):
    subprocess.run(["tar", "-C", tmp_path, "-xf", boot.folder / "tree.tar"], check=True)
    (original,), copy = boot.records("list"), program.listing(tmp_path / "tree")
    for key in ("platform", "counters", "dimms", "peak_bytes_per_second"):
        assert copy[key] == original[key]
