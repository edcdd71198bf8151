"""The right counters on each platform."""

import json
import shutil

import pytest
from support import trees
from support.program import SOURCE, listing, run

TREES = sorted(trees.MACHINES.glob("*.tree"))


def rows(machine):
    def row(counter):
        assert counter["config1"] == counter["config2"] == "0x0"
        keys = ["pmu", "cpu", "socket", "kind", "config", "bytes_per_count"]
        return " ".join("-" if counter[key] is None else str(counter[key]) for key in keys)

    return sorted(map(row, machine["counters"]))


def expected_rows(text, key):
    return sorted({row for line in trees.expected(text, key) for row in trees.expand(line)})


@pytest.mark.parametrize("path", TREES, ids=lambda path: path.stem)
def test_counters(path, tmp_path):
    text = path.read_text()
    machine = listing(trees.build(tmp_path, text))
    assert [machine["platform"]] == trees.expected(text, "platform")
    assert rows(machine) == expected_rows(text, "counters")
    for warning, part in zip(machine["warnings"], trees.expected(text, "warning"), strict=True):
        assert part in warning
    if trees.expected(text, "detail"):
        assert rows(listing(tmp_path, "--detail")) == expected_rows(text, "detail")


def test_every_platform_has_a_tree_and_a_row_in_the_manual():
    tested = {name for path in TREES for name in trees.expected(path.read_text(), "platform")}
    manual = (SOURCE / "man/imctop.1.in").read_text().replace("\\-", "-")
    for path in (SOURCE / "data/platforms").glob("*.json"):
        platform = json.loads(path.read_text())
        assert platform["name"] in tested
        (row,) = [line for line in manual.splitlines() if line.startswith(platform["name"] + "\t")]
        assert ("unconfirmed" in row) == ("unconfirmed" in platform)


def test_pmus_come_in_numeric_order(tmp_path):
    counters = listing(trees.machine(tmp_path, "unknown-server"))["counters"]
    reads = [(item["socket"], item["channel"]) for item in counters if item["kind"] == "read"]
    assert reads == [(socket, f"ch{number}") for socket in (0, 1) for number in (0, 2, 10)]


def test_the_socket_comes_from_the_topology(tmp_path):
    change = "[cpu]\ncpu0/topology/physical_package_id = 3"
    counters = listing(trees.machine(tmp_path, "haswell-ep", change))["counters"]
    assert {(item["cpu"], item["socket"]) for item in counters} == {(0, 3), (18, 1)}


def test_dies_of_one_socket_get_channels_of_their_own(tmp_path):
    counters = listing(trees.machine(tmp_path, "zen1"))["counters"]
    assert [item["channel"] for item in counters] == trees.expand("die{0,1}.ch{0,1}")


def test_a_second_cpu_of_one_die_is_not_counted_again(tmp_path):
    change = "[pmu rockchip_ddr]\ncpumask = 0-1\n[cpu]\ncpu1/topology/physical_package_id = -1"
    assert len(listing(trees.machine(tmp_path, "rockchip", change))["counters"]) == 2


def test_eight_amd_channels_are_two_groups_of_four(tmp_path):
    counters = listing(trees.machine(tmp_path, "zen3"))["counters"]
    assert [item["group"] for item in counters] == [0] * 4 + [1] * 4 + [2] * 4 + [3] * 4


def test_detail_adds_nothing_where_bandwidth_needs_every_counter(tmp_path):
    root = trees.machine(tmp_path, "graniterapids")
    assert rows(listing(root, "--detail")) == rows(listing(root))


def test_counters_of_cycles_are_never_taken_for_bytes(tmp_path):
    root = trees.machine(tmp_path, "sapphirerapids")
    for pmu in (root / trees.PMUS).glob("uncore_imc_?"):
        shutil.rmtree(pmu)
    assert listing(root, status=3)["counters"] == []


def test_what_is_unconfirmed_says_so(tmp_path):
    root = trees.machine(tmp_path, "meteorlake")
    assert "upper bound" in listing(root)["unconfirmed"]
    assert "unconfirmed: " in run("--list", "--sysroot", root).stdout


@pytest.mark.parametrize(
    ("name", "faulty", "sound"),
    [
        ("skylake", "5.9.0 5.9.9-arch1", "5.9.10 6.1.0"),
        ("zen4", "6.8.0-31 6.12.9 6.12.33", "6.12.34 6.12.122 6.16.1"),
    ],
)
def test_kernels_that_count_wrongly_are_named(tmp_path, name, faulty, sound):
    for release in f"{faulty} {sound}".split():
        root = trees.machine(tmp_path / release, name, f"proc/sys/kernel/osrelease = {release}")
        assert len(listing(root)["warnings"]) == (release in faulty.split())


def test_dies_are_all_counted_although_the_topology_does_not_name_them(tmp_path):
    (trees.machine(tmp_path, "zen1") / "sys/devices/system/cpu/cpu8/topology/die_id").unlink()
    assert [item["channel"] for item in listing(tmp_path)["counters"]] == trees.expand(
        "die{0,1}.ch{0,1}"
    )


@pytest.mark.parametrize(("entry", "count"), [("cpu18", 1), ("memory40", 0)])
def test_a_node_whose_cpus_are_offline_is_warned_of(tmp_path, entry, count):
    nodes = f"[sys/devices/system/node]\nhas_cpu = 0\nhas_memory = 0-1\nnode1/{entry}"
    assert len(listing(trees.machine(tmp_path, "skylake", nodes))["warnings"]) == count


def test_libpci_names_the_controller(tmp_path):
    device = (
        "[sys/bus/pci/devices/0000:00:00.0]\nvendor = 0x8086\ndevice = 0x191f\nclass = 0x060000"
    )
    assert listing(trees.machine(tmp_path / "a", "skylake", device))["controller"].endswith(
        "[8086:191f]"
    )
    assert listing(trees.machine(tmp_path / "b", "skylake"))["controller"] is None


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted((SOURCE / "data/platforms").glob("*.json"))
        if '"cpus"' in path.read_text()
    ],
    ids=lambda path: path.stem,
)
def test_every_model_that_a_platform_names_is_recognised(path, tmp_path):
    platform = json.loads(path.read_text())
    for cpus in platform.get("cpus", []):
        for model in "-".join(cpus.get("models", ["0x44"])).split("-"):
            cpuinfo = f"[cpuinfo]\nvendor_id = {cpus['vendor']}\ncpu family = {cpus['family']}\nmodel = {model}"
            root = trees.build(tmp_path / f"{cpus['family']}-{model}", cpuinfo)
            assert listing(root, status=3)["platform"] == platform["name"]
