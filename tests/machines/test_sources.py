"""Which source is chosen where there is no controller, and which events it would count."""

import pytest
from support import trees
from support.program import listing, run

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
        (arm("0xd84"), "r:37"),
        (arm("0xd08", "armv8_cortex_a72"), "r:17 w:18"),
        (arm("0xd0b", "armv8_cortex_a76"), "r:2a"),
    ],
    ids=lambda value: value if value.startswith("r:") else "",
)
def test_the_events_of_each_kind_of_core(tmp_path, tree, expected):
    machine = listing(trees.build(tmp_path, tree), "--source", "cores")
    assert events(machine) == expected
    assert {item["bytes_per_count"] for item in machine["counters"]} == {64}
    assert "DMA" in machine["warnings"][0]
    assert ("writes" in machine["warnings"][0]) == ("w:" not in expected)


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
