"""The right counters on each platform."""

import json
import shutil

import pytest
from support import expectations, trees
from support.expectations import rows
from support.program import SOURCE, listing, run

TREES = sorted(trees.MACHINES.glob("*.tree"))


@pytest.mark.parametrize("path", TREES, ids=lambda path: path.stem)
def test_counters(path, tmp_path):
    expectations.check(path.read_text(), tmp_path)


def test_every_platform_has_a_tree_and_a_row_in_the_manual():
    tested = {name for path in TREES for name in trees.expected(path.read_text(), "platform")}
    manual = (SOURCE / "man/imctop-hardware.7.in").read_text().replace("\\-", "-")
    for path in (SOURCE / "data/platforms").glob("*.json"):
        platform = json.loads(path.read_text())
        if "stalls" in platform:  # see test_stalls.py
            continue
        assert platform["name"] in tested or "families" not in platform  # see test_sources.py
        (row,) = [line for line in manual.splitlines() if line.startswith(platform["name"] + "\t")]
        # The last column is that of the first family, or of the cores' event if there is none.
        first = platform.get("families", platform.get("task_events"))[0]
        doubt = first.get("unconfirmed", platform.get("unconfirmed"))
        is_everywhere = isinstance(doubt, str) or bool(doubt and "models" not in doubt)
        assert row.endswith("checked") == is_everywhere, row
        assert row.endswith("*") == bool(doubt and not is_everywhere), row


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


@pytest.mark.parametrize("die", ["", "cpu{0..3}/topology/die_id = 0"], ids=["unnamed", "named"])
@pytest.mark.parametrize("cpus", ["0-1", "0,2-3"])
def test_further_cpus_of_one_die_are_not_counted_again(tmp_path, cpus, die):
    change = f"[pmu rockchip_ddr]\ncpumask = {cpus}\n[cpu]\ncpu{{1..3}}/topology/physical_package_id = -1"
    assert rows(listing(trees.machine(tmp_path, "rockchip", f"{change}\n{die}"))) == [
        "rockchip_ddr 0 0 read 0x1 1",
        "rockchip_ddr 0 0 write 0x2 1",
    ]


def test_a_pmu_without_a_cpumask_is_counted_on_one_online_cpu(tmp_path):
    root = trees.machine(tmp_path, "rockchip", "[cpu]\nonline = 2-7")
    (root / trees.PMUS / "rockchip_ddr/cpumask").unlink()
    assert [item["cpu"] for item in listing(root)["counters"]] == [2, 2]


def test_the_controllers_of_an_offline_socket_have_an_empty_cpumask(tmp_path):
    machine = listing(trees.machine(tmp_path, "zen4", "[pmu amd_umc_{2,3}]\ncpumask ="))
    assert {item["pmu"] for item in machine["counters"]} == {"amd_umc_0", "amd_umc_1"}
    assert "offline" in machine["warnings"][0]


@pytest.mark.parametrize(("name", "groups"), [("zen3-ryzen", [0, 0]), ("yitian", list(range(48)))])
def test_groups_are_as_large_as_the_driver_allows(tmp_path, name, groups):
    assert [item["group"] for item in listing(trees.machine(tmp_path, name))["counters"]] == groups


def test_ice_lake_has_eight_channels_a_socket_for_its_twelve_pmus(tmp_path):
    counters = listing(trees.machine(tmp_path, "icelake-sp"), "--detail")["counters"]
    channels = {item["channel"] for item in counters if item["socket"] == 0}
    assert channels == set(trees.expand("ch{0,1,3,4,6,7,9,10}"))


def test_hbm_that_cannot_be_counted_is_a_warning_and_spares_the_rest(tmp_path):
    machine = listing(trees.machine(tmp_path, "sapphirerapids", "[pmu uncore_hbm_3]\ntype = 9"))
    assert ["HBM is not counted" in warning for warning in machine["warnings"]] == [True]
    assert len(machine["counters"]) == 32


@pytest.mark.parametrize("model", ["0xd5", "0xe5"])
def test_panther_lakes_other_models(tmp_path, model):
    root = trees.machine(tmp_path, "pantherlake", f"[cpuinfo]\nmodel = {model}")
    assert listing(root)["platform"] == "pantherlake"


def test_eight_amd_channels_are_two_groups_of_four(tmp_path):
    counters = listing(trees.machine(tmp_path, "zen3"))["counters"]
    assert [item["group"] for item in counters] == [0] * 4 + [1] * 4 + [2] * 4 + [3] * 4


def test_detail_adds_nothing_where_bandwidth_needs_every_counter(tmp_path):
    root = trees.machine(tmp_path, "graniterapids")
    counters = listing(root, "--detail")["counters"]
    # CAS_COUNT_SCH0 and _SCH1 are events 5 and 6; umask 0xcf is reads, and 0xf0 writes.
    assert {(item["kind"], item["config"]) for item in counters} == {
        ("read", "0xcf05"),
        ("read", "0xcf06"),
        ("write", "0xf005"),
        ("write", "0xf006"),
    }


def test_counters_of_cycles_are_never_taken_for_bytes(tmp_path):
    root = trees.machine(tmp_path, "sapphirerapids")
    for pmu in (root / trees.PMUS).glob("uncore_imc_?"):
        shutil.rmtree(pmu)
    assert listing(root, status=3)["counters"] == []


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("imx8mm", "[pmu imx8_ddr0]\nidentifier = i.MX8DXL"),
        ("imx95", "[pmu imx9_ddr0]\nidentifier = imx94"),
        ("vera", "[cpuinfo]\nCPU implementer = 0x41\nCPU part = 0xd83"),  # Jetson Thor
    ],
)
def test_another_chip_with_a_pmu_of_the_same_name_is_not_guessed_at(tmp_path, name, change):
    machine = listing(trees.machine(tmp_path, name, change), status=3)
    assert (machine["problem_code"], machine["counters"]) == ("unsupported_cpu", [])


def test_ampereone_without_its_controllers_driver_has_the_mesh(tmp_path):
    for pmu in (trees.machine(tmp_path, "ampereone") / trees.PMUS).glob("ampere_*"):
        shutil.rmtree(pmu)
    assert listing(tmp_path)["platform"] == "arm-cmn"


def nodes(*cpus):
    lines = [f"node{n}/cpulist = {cpu}" for n, cpu in enumerate(cpus)]
    lines += ["[cpu]", "cpu{0..3}/topology/physical_package_id = 0"]
    return "\n[sys/devices/system/node]\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "change", "doubt"),
    [
        ("meteorlake", "", "some move 32"),
        ("arrowlake-free-running", "", None),  # measured with DDR5, which is all that it takes
        ("ampereone", "", "64 bytes"),
        ("zen4-ryzen", "", None),
        ("zen4-ryzen", "[cpuinfo]\nmodel = 0x74", "LPDDR5"),
        ("zen4", nodes(0, 1, 2, 3, 18), None),
        ("zen4", "[cpuinfo]\nmodel = 0xa0" + nodes(0, 18), None),
        ("zen4", "[cpuinfo]\nmodel = 0xa0" + nodes(0, 1, 2, 3, 18), "twice the traffic"),
        ("zen5", "[cpuinfo]\nmodel = 0x11" + nodes(0, 1, 2, 3, 18), "twice the traffic"),
        ("zen6-fabric", "", "those of Zen 5"),
    ],
    ids=range(10),
)
def test_what_is_unconfirmed_says_so(tmp_path, name, change, doubt):
    said = listing(trees.machine(tmp_path, name, change))["unconfirmed"]
    assert doubt in said if doubt else said is None
    assert ("unconfirmed: " in run("--list", "--sysroot", tmp_path).stdout) == bool(doubt)


def test_four_dies_that_all_claim_the_first_id_are_all_counted(tmp_path):
    """As on Zen 1 before Linux 5.10.4."""
    change = "[pmu amd_df]\ncpumask = 0,8,16,24\n[cpu]\n"
    change += "cpu{0,8,16,24}/topology/{physical_package_id,die_id} = 0"
    counters = listing(trees.machine(tmp_path, "zen1", change))["counters"]
    assert [item["channel"] for item in counters] == trees.expand("die{0..3}.ch{0,1}")


def test_two_meshes_of_one_socket_stay_there(tmp_path):
    root = trees.machine(tmp_path, "altra", "[cpu]\ncpu{80,81}/topology/physical_package_id = 36")
    assert {item["socket"] for item in listing(root)["counters"]} == {36}


def test_a_mesh_whose_cpus_are_offline_keeps_its_socket_and_gets_no_warning_of_that(tmp_path):
    change = "[pmu arm_cmn_1]\ncpumask = 0\n[cpu]\nonline = 0\n"
    change += "[sys/devices/system/node]\nhas_cpu = 0\nhas_memory = 0-1\nnode1/cpu96"
    shutil.rmtree(
        trees.machine(tmp_path, "graviton4", change) / trees.PLACES["cpu"] / "cpu96/topology"
    )
    machine = listing(tmp_path)
    assert [item["socket"] for item in machine["counters"]] == [0, 0, 1, 1]
    assert "offline" not in " ".join(machine["warnings"])


@pytest.mark.parametrize(
    ("name", "faulty", "sound"),
    [
        ("skylake", "5.9.0 5.9.9-arch1", "5.9.10 6.1.0"),
        ("imx8mp", "5.15.71 6.1.22", "6.6.3 6.12.9"),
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


@pytest.mark.parametrize(("entry", "part"), [("cpu18", "offline"), ("memory40", "CXL")])
def test_a_node_with_no_online_cpu_is_warned_of(tmp_path, entry, part):
    nodes = f"[sys/devices/system/node]\nhas_cpu = 0\nhas_memory = 0-1\nnode1/{entry}"
    (warning,) = listing(trees.machine(tmp_path, "skylake", nodes))["warnings"]
    assert part in warning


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
    for cpus in platform.get("cpus", []) if "families" in platform else []:
        for model in "-".join(cpus.get("models", cpus.get("parts", ["0x44"]))).split("-"):
            if "implementer" in cpus:
                cpuinfo = f"CPU implementer = {cpus['implementer']}\nCPU part = {model}"
            else:
                cpuinfo = (
                    f"vendor_id = {cpus['vendor']}\ncpu family = {cpus['family']}\nmodel = {model}"
                )
            root = trees.build(tmp_path / f"{cpus.get('family')}-{model}", f"[cpuinfo]\n{cpuinfo}")
            assert listing(root, status=3)["platform"] == platform["name"]


UPI = "[pmu uncore_upi_{0,1}]\ninclude xeon-format\ninclude two-sockets"
FABRIC = """[pmu amd_df]
format/event = config:0-7,32-37
format/umask = config:8-15,24-27
type = 13
include two-sockets"""


@pytest.mark.parametrize(
    ("tree", "pmus", "configs", "size"),
    [
        ("skylake-sp", UPI, ["0xf02"] * 2, 64 / 9),
        ("icelake-sp", UPI, ["0xf02"] * 2, 64 / 9),
        ("sapphirerapids", UPI, [], None),
        (
            "zen5",
            FABRIC,
            [f"{e >> 8:#x}0f003e{e & 0xFF:02x}" for e in range(0xD5F, 0xEA0, 0x40)],
            64,
        ),
    ],
    ids=["skylake-sp", "icelake-sp", "sapphirerapids", "zen5"],
)
def test_the_links_of_a_socket(tmp_path, tree, pmus, configs, size):
    text = (trees.MACHINES / f"{tree}.tree").read_text().split("[expect]")[0]
    root = trees.build(tmp_path, f"{text}\n{pmus}")
    assert "link" not in {counter["kind"] for counter in listing(root)["counters"]}
    links = [
        row
        for row in listing(root, "--detail")["counters"]
        if (row["kind"], row["socket"]) == ("link", 1)
    ]
    assert [row["config"] for row in links] == configs
    assert [row["bytes_per_count"] for row in links] == [pytest.approx(size)] * len(configs)
