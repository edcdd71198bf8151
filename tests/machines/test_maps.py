"""The map from channels to NUMA nodes, and saved calibrations."""

import json
import os
import shutil
import subprocess

import pytest
from support import program, trees
from support.program import NOBODY, SOURCE, listing

SAVED = SOURCE / "tests/recordings/calibration-version-1.json"
SYSTEMS = "var/lib/imctop/calibration.json"


def nodes(machine):
    return {
        node["id"]: " ".join(node["channels"])
        for socket in machine["sockets"]
        for node in socket.get("nodes", [])
    }


@pytest.mark.parametrize(
    ("tree", "part", "first_socket"),
    [
        ("graniterapids", "three", ["ch2 ch3 ch8 ch9", "ch0 ch1 ch6 ch7", "ch4 ch5 ch10 ch11"]),
        ("graniterapids", "two", ["ch2 ch3 ch6 ch7 ch10 ch11", "ch0 ch1 ch4 ch5 ch8 ch9"]),
        ("sapphirerapids", "two", ["ch0 ch1 ch4 ch5", "ch2 ch3 ch6 ch7"]),
    ],
)
def test_the_published_maps(tmp_path, tree, part, first_socket):
    machine = listing(trees.machine(tmp_path, tree, f"include {part}-nodes-a-socket"))
    assert (nodes(machine), machine["warnings"]) == (dict(enumerate(first_socket * 2)), [])


@pytest.mark.parametrize(
    ("tree", "more"),
    [
        ("icelake-sp", "include two-nodes-a-socket"),
        ("sierraforest-generic", "include two-nodes-a-socket"),
        ("sapphirerapids", "include three-nodes-a-socket"),
    ],
)
def test_without_a_map_it_says_how_to_get_one(tmp_path, tree, more):
    machine = listing(trees.machine(tmp_path, tree, more))
    assert nodes(machine) == {}
    assert "--calibrate --save" in " ".join(machine["warnings"])


@pytest.mark.parametrize(
    "change",
    [
        "node1/cpulist = 0-5",
        "node{2,5}/cpulist =\nnode2/cpu12\nhas_cpu = 0-1,3-4\nhas_memory = 0-5",
    ],
)
def test_fake_or_offline_nodes_get_no_wrong_map(tmp_path, change):
    more = f"include three-nodes-a-socket\n[sys/devices/system/node]\n{change}"
    assert nodes(listing(trees.machine(tmp_path, "graniterapids", more))) == {}


def test_cxl_gets_a_warning(tmp_path):
    (warning,) = listing(trees.machine(tmp_path, "xeon-max", "sys/bus/cxl/devices/mem0"))[
        "warnings"
    ]
    assert "CXL memory is not counted" in warning


def calibrated(root, path=SYSTEMS, **changes):
    trees.machine(
        root, "icelake-sp", "include two-nodes-a-socket\n[proc]\nmeminfo = MemTotal: 1000000 kB"
    )
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(json.dumps(json.loads(SAVED.read_text()) | changes))
    return root


def peak(machine):
    return machine["peak_source"], machine["peak_bytes_per_second"]


def test_version_1_gives_the_peaks_and_the_map(tmp_path):
    shutil.copy(SAVED, calibrated(tmp_path) / SYSTEMS)
    machine = listing(tmp_path)
    assert [peak(row) for row in (machine, *machine["sockets"])] == [
        ("calibrated", rate) for rate in (310e9, 160e9, 150e9)
    ]
    assert (nodes(machine), machine["warnings"]) == (
        {0: "mc0 mc1", 1: "mc2 mc3", 2: "mc2 mc3", 3: "mc0 mc1"},
        [],
    )
    text = program.run("--list", "--sysroot", tmp_path).stdout
    assert "socket 1: 150.0 GB/s\n" in text
    assert "node 2: mc2 mc3 of socket 1, up to 78.00 GB/s\n" in text
    assert peak(listing(tmp_path, "--peak", "9GB/s")) == ("user", 9e9)
    assert "--calibrate --detail --save" in listing(tmp_path, "--detail")["warnings"][0]


def test_what_release_1_2_saved_gives_the_peaks_and_the_map(tmp_path):
    path = SOURCE / "tests/recordings/1.2/calibration.json"
    saved = json.loads(path.read_text())
    board = "[cpuinfo]\nmodel name = An emulated processor\n[proc]\nmeminfo = MemTotal: 4020692 kB"
    shutil.copy(path, trees.build(calibrated(tmp_path), board) / SYSTEMS)
    machine = listing(tmp_path)
    assert [peak(row) for row in (machine, *machine["sockets"])] == [
        ("calibrated", row["bytes_per_second"]) for row in (saved, *saved["sockets"])
    ]
    assert (nodes(machine), machine["warnings"]) == (
        dict(enumerate(["mc0 mc1", "mc2 mc3"] * 2)),
        [],
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"cpu": "another"}, "the CPU has changed"),
        ({"numa_nodes": 2}, "the number of NUMA nodes has changed"),
        ({"memory_bytes": 2 * 10**9}, "the amount of memory has changed"),
        ({"version": 2}, "is newer than"),
        ({"bytes_per_second": 0}, "bytes_per_second"),
        ({"channels": [{"id": "mc0"}]}, "channels[0]"),
    ],
)
def test_one_that_does_not_hold_is_a_warning(tmp_path, changes, reason):
    machine = listing(calibrated(tmp_path, **changes))
    assert (peak(machine), nodes(machine)) == ((None, None), {})
    assert reason in machine["warnings"][0]


@pytest.mark.parametrize("node", [2, 9])
def test_a_map_to_a_node_that_the_socket_lacks_is_not_used(tmp_path, node):
    first, *rest = json.loads(SAVED.read_text())["channels"]
    machine = listing(calibrated(tmp_path, channels=[first | {"node": node}, *rest]))
    assert nodes(machine) == {}
    assert "--calibrate --save" in machine["warnings"][0]


@pytest.mark.parametrize("damage", ["", "{", "\0" * 99, None])
def test_a_damaged_one_is_a_warning(tmp_path, damage):
    path = calibrated(tmp_path) / SYSTEMS
    path.unlink()
    os.mkfifo(path) if damage is None else path.write_text(damage)
    assert "calibration is not used" in listing(tmp_path)["warnings"][0]


def test_a_users_own_comes_before_the_systems_and_root_has_none(public_path):
    program.require_root()
    root = calibrated(
        calibrated(public_path / "root"), "state/imctop/calibration.json", bytes_per_second=1e9
    )

    def seen_by(state, **who):
        words = [public_path / "imctop", "--list", "--json", "--sysroot", root]
        return json.loads(subprocess.check_output(words, env={"XDG_STATE_HOME": state}, **who))[
            "peak_bytes_per_second"
        ]

    assert [seen_by("/state", **NOBODY), seen_by("/other", **NOBODY), seen_by("/state")] == [
        1e9,
        310e9,
        310e9,
    ]


def test_a_users_own_without_a_map_borrows_the_systems(public_path):
    program.require_root()
    root = calibrated(public_path / "root")
    calibrated(root, "state/imctop/calibration.json", bytes_per_second=1e9, channels=None)
    words = [public_path / "imctop", "--list", "--json", "--sysroot", root]
    machine = json.loads(subprocess.check_output(words, env={"XDG_STATE_HOME": "/state"}, **NOBODY))
    assert peak(machine) == ("calibrated", 1e9)
    assert nodes(machine) == {0: "mc0 mc1", 1: "mc2 mc3", 2: "mc2 mc3", 3: "mc0 mc1"}
