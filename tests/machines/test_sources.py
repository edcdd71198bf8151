"""Which source is chosen where there is no controller, and which events it would count."""

import json

import pytest
from support import program, trees
from support.program import capture, listing, run

# No kernel has a PMU of this type, so a real one has no say in which events are planned.
X86 = """
[pmu cpu]
type = 4242
format/event = config:0-7,32-35
format/umask = config:8-15
format/offcore_rsp = config1:0-63
"""
ARM = "[pmu {}]\ntype = 4242\ncpus = 0\nformat/event = config:0-15\n"
GUEST = "flags = fpu hypervisor\n"


def cpu(vendor, family, model, more=""):
    return f"[cpuinfo]\nvendor_id = {vendor}\ncpu family = {family}\nmodel = {model}\n{more}"


def intel(model, more=""):
    return cpu("GenuineIntel", 6, model, more) + X86


def amd(family, model):
    return cpu("AuthenticAMD", family, model) + X86


def arm(part, pmu="armv8_pmuv3_0", implementer="0x41"):
    return f"[cpuinfo]\nCPU implementer = {implementer}\nCPU part = {part}\n" + ARM.format(pmu)


def events(machine):
    return " ".join(
        f"{item['kind'][0]}:{item['config'][2:]}"
        + f"/{item['config1'][2:]}" * (item["config1"] != "0x0")
        for item in machine["counters"]
    )


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (intel("0x9e"), "r:412e"),
        (intel("0xfe"), "r:412e"),
        (intel("0x55"), "r:1b7/3fbc0007f7"),
        (intel("0x6a"), "r:412e r:1b7/94002380 w:1b7/fbff80822"),
        (intel("0x8f"), "r:412e r:12a/94002380 w:12a/fbff80822"),
        (intel("0xad"), "r:12a/73c004477 w:12a/fbff80822"),
        (intel("0xaf"), "r:412e"),
        (amd("0x17", "0x31"), "r:4843 r:4859 r:485a r:ff72"),
        (amd("0x19", "0x01"), "r:4844 r:ff72"),
        (amd("0x19", "0x11"), "r:4844 r:1f72"),
        (amd("0x1a", "0x02"), "r:100004865"),
        (arm("0xd0c"), "r:37"),
        (arm("0xd4f"), "r:37"),
        (arm("0xd84"), "r:17"),
        (arm("0xd05", "armv8_cortex_a55"), "r:2a"),
        (arm("0xd08", "armv8_cortex_a72"), "r:17 w:18"),
        (arm("0xd0b", "armv8_cortex_a76"), "r:2a"),
        (arm("0xd46", "armv9_cortex_a510"), "r:a2"),
        (arm("0xd80", "armv9_cortex_a520"), "r:a2"),
        (arm("0xd80"), "r:a2"),
        (arm("0xd81"), "r:2a"),
        (arm("0xd49", implementer="0x6d"), "r:37"),
    ],
    ids=lambda value: value if value.startswith("r:") else "",
)
def test_the_events_of_each_kind_of_core(tmp_path, tree, expected):
    machine = listing(trees.build(tmp_path, tree), "--source", "cores")
    assert events(machine) == expected
    assert {item["bytes_per_count"] for item in machine["counters"]} == {64}
    assert "DMA" in machine["warnings"][0]
    assert ("writes" in machine["warnings"][0]) == ("w:" not in expected)


@pytest.mark.parametrize(
    "pmus", [("armv9_cortex_a720", "armv9_cortex_a520"), ("armv8_pmuv3_0", "armv8_pmuv3_1")]
)
def test_each_kind_of_arm_core_gets_its_own_event_in_a_capture_too(tmp_path, pmus):
    root = trees.build(
        tmp_path / "root",
        ARM.format(pmus[0]) + ARM.format(pmus[1]) + "type = 4243\ncpus = 40-41\n[]\nproc",
    )
    # As on a real machine, the later paragraphs lie beyond the file's first page.
    paragraph = "processor\t: {}\nFeatures\t: {}\nCPU implementer\t: 0x41\nCPU part\t: {}\n\n"
    (root / "proc/cpuinfo").write_text(
        "".join(paragraph.format(n, "fp " * 50, "0xd81" if n < 40 else "0xd80") for n in range(42))
    )
    capture(tmp_path / "copy", root)
    for tree in (root, tmp_path / "copy"):
        counters = listing(tree, "--source", "cores")["counters"]
        assert {item["pmu"]: item["config"] for item in counters} == {
            pmus[0]: "0x2a",
            pmus[1]: "0xa2",
        }


def hybrid(small_cpus):
    large, small = (X86.replace("pmu cpu", f"pmu cpu_{kind}") for kind in ("core", "atom"))
    return (
        cpu("GenuineIntel", 6, "0x97") + f"{large}cpus = 0{small}type = 4243\ncpus = {small_cpus}"
    )


@pytest.mark.parametrize(
    ("tree", "pmus", "is_warned"),
    [
        (hybrid("1"), {"cpu_core", "cpu_atom"}, True),
        (hybrid(""), {"cpu_core"}, False),
        (intel("0x97"), {"cpu"}, False),
        (intel("0xad"), {"cpu"}, False),
        (intel("0xaf"), {"cpu"}, True),
        (intel("0xbe"), {"cpu"}, True),
    ],
    ids=["hybrid", "i5-12400", "alderlake", "graniterapids", "sierraforest", "alderlake-n"],
)
def test_small_intel_cores_are_warned_of_where_there_are_any(tmp_path, tree, pmus, is_warned):
    machine = listing(trees.build(tmp_path, tree), "--source", "cores")
    assert {item["pmu"] for item in machine["counters"]} == pmus
    assert any("second-level cache" in text for text in machine["warnings"]) == is_warned


def test_a_list_of_cpus_that_is_malformed_is_not_taken_for_empty(tmp_path):
    root = trees.build(tmp_path, hybrid("0xff,"))
    assert "cpu_atom/cpus holds" in run("--sysroot", root, "--source", "cores", status=1).stderr


def test_an_offline_arm_cpu_makes_no_socket_of_its_own(tmp_path):
    topology = "cpus = 0-1\n[cpu]\nonline = 0\ncpu0/topology/physical_package_id = 36"
    machine = listing(trees.build(tmp_path, arm("0xd0c") + topology), "--source", "cores")
    assert [socket["id"] for socket in machine["sockets"]] == [36]


@pytest.mark.parametrize("model", ["0x55", "0x8f", "0xad"])
def test_without_off_core_events_the_architectural_one_is_left(tmp_path, model):
    tree = intel(model).replace("format/offcore_rsp = config1:0-63", "")
    machine = listing(trees.build(tmp_path, tree), "--source", "cores")
    assert events(machine) == "r:412e"
    assert "off-core" in machine["warnings"][1]


@pytest.mark.parametrize(
    "tree",
    [
        cpu("HygonGenuine", "0x18", "0x01") + X86,
        amd("0x17", "0x01"),
        arm("0x001", implementer="0x46"),
    ],
    ids=["hygon", "zen1", "a64fx"],
)
def test_another_makers_event_is_never_borrowed(tmp_path, tree):
    root = trees.build(tmp_path, tree)
    assert "no event" in run("--sysroot", root, "--source", "cores", status=3).stderr


def test_resctrl_comes_before_the_cores_and_a_named_source_is_insisted_on(tmp_path):
    root = trees.build(tmp_path, intel("0x8f", GUEST) + "include resctrl")
    machine = listing(root)
    assert (machine["source"], machine["problem"]) == ("resctrl", None)
    assert [item["socket"] for item in machine["counters"]] == [0, 1]
    assert sum("--source resctrl is used" in text for text in machine["warnings"]) == 1
    assert listing(root, "--source", "cores")["source"] == "cores"
    assert "imctop --source resctrl" in run("--sysroot", root, "--source", "perf", status=3).stderr


def test_a_driver_that_needs_loading_is_not_papered_over(tmp_path):
    root = trees.build(tmp_path, intel("0x8f") + "include resctrl")
    message = run("--sysroot", root, status=3).stderr
    assert "modprobe intel_uncore" in message
    assert "imctop --source resctrl" in message


@pytest.mark.parametrize(
    ("source", "tree", "advice"),
    [
        ("resctrl", "sys/fs/resctrl", "mount -t resctrl"),
        ("resctrl", "sys/fs/resctrl/tasks = 1", "counts no bandwidth"),
        ("resctrl", "", "has no resctrl"),
        ("cores", cpu("GenuineIntel", 6, "0x8f", GUEST), "hypervisor"),
    ],
)
def test_a_source_that_is_not_there_says_why(tmp_path, source, tree, advice):
    assert (
        advice in run("--sysroot", trees.build(tmp_path, tree), "--source", source, status=3).stderr
    )


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (intel("0x55"), "Skylake"),
        (intel("0x8f"), "does not monitor"),
        (
            arm("0xd01", implementer="0x48")
            + "[sys/fs/resctrl/mon_data]\nmon_MB_00/mbm_total_bytes = 9",
            "mon_MB",
        ),
    ],
    ids=["skylake-sp", "sapphirerapids", "kunpeng"],
)
def test_a_resctrl_without_usable_counters_gets_the_advice_for_its_cpu(tmp_path, tree, cause):
    root = trees.build(tmp_path, f"{tree}\n[]\nsys/fs/resctrl/tasks = 1")
    message = run("--sysroot", root, "--source", "resctrl", status=3).stderr
    assert cause in message
    assert ("rdt=mbmtotal" in message) == (cause == "Skylake")


def on_kernel(release):
    return f"\n[]\nproc/sys/kernel/osrelease = {release}\n"


FABRIC = "[pmu amd_df]\ninclude later-df\ninclude one-socket\n"


@pytest.mark.parametrize(
    ("tree", "remedies"),
    [
        (amd("0x19", "0x61") + FABRIC + on_kernel("6.1.0"), ["Linux 6.7"]),
        (amd("0x1a", "0x44") + FABRIC + on_kernel("6.6.0"), ["Linux 6.7"]),
        (intel("0x97") + on_kernel("5.10.0"), ["Linux 5.17", "sudo imctop --source mmio"]),
        (arm("0xd40"), ["sudo modprobe -a arm-cmn", "does not build it"]),
    ],
    ids=["ryzen-7000", "ryzen-9000", "alderlake", "graviton"],
)
def test_an_estimate_does_not_hide_how_to_count_the_controller(tmp_path, tree, remedies):
    root = trees.build(tmp_path, tree.replace("type = 4242", "type = 1"))
    # The software PMU has no such events, so cpu-clock stands in for them.
    program.require_perf()
    cores = {
        "version": 1,
        "name": "x",
        "task_events": [{"pmu": "@(cpu|armv8*)", "terms": "config=0"}],
    }
    (tmp_path / "cores").write_text(json.dumps(cores))
    machine = listing(root, "--platform", tmp_path / "cores")
    assert machine["source"] == "cores"
    assert not [item for item in machine["counters"] if item["pmu"] == "amd_df"]
    for remedy in remedies:
        assert remedy in machine["warnings"][-1]
    assert "\n" not in machine["warnings"][-1]
