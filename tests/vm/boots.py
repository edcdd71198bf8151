"""What each boot does, and what its tests share."""

import statistics
import subprocess
from pathlib import Path

import pytest
from boards import BOARDS
from support import program

HERE = Path(__file__).resolve().parent
BURSTS = {"read": 40 * 2**30 + 12345664, "write": 36 * 2**30 + 640000}
STEADY = {"read": 10e9, "write": 4e9}
PEAKS = {
    "skylake": 34.128e9,
    "tigerlake": 51.2e9,
    "alderlake": 51.2e9,
    "skylake-sp": 213.28e9,
    "icelake-sp": 409.6e9,
    "coffeelake": 42.656e9,
    "icelake-rdt": 409.6e9,
    "sapphirerapids": 614.4e9,
    "graniterapids": 1228.8e9,
    "milan": 204.8e9,
    "vermeer": 51.2e9,
    "genoa": 921.6e9,
    "ryzen": 89.6e9,
    "strix-halo": None,
}

MANNERS = {
    "perf": [],
    "users": [],
    "mmio": ["--no-driver"],
    "systemd": ["--no-driver", "--systemd"],
    "ceilings": ["--nodes", "2", "--dies", "4", "--ceilings"],
    "nodes": ["--nodes", "2"],
    "three-nodes": ["--nodes", "3"],
}

#: A boot is slow, so each does many things. The name is the board, the kernel and the manner.
BOOTS = {
    "skylake-sp 6.12 perf": "perf capture detail sharing hotplug unnamed_dies",
    "skylake-sp 6.1 perf": "perf detail sharing hotplug",
    "skylake 6.12 perf": "perf fast tasks privileges lockdown",
    "skylake 6.1 perf": "perf fast tasks",
    "skylake 6.12 mmio": "mmio fast bad_mchbar lockdown",
    "icelake-sp 6.12 perf": "perf detail",
    "tigerlake 6.12 perf": "perf calibrate",
    "alderlake 6.12 perf": "perf",
    "tigerlake 6.12 mmio": "mmio",
    "alderlake 6.12 mmio": "mmio",
    "genoa 6.12 perf": "bursts amd hotplug stuck users gates",
    "genoa 6.12 users": "blame own_remote links namespaces top daemonset hierarchies",
    "sapphirerapids 6.12 users": "blame own_remote links",
    "genoa 6.12 ceilings": "limits",
    "genoa 6.1 perf": "amd hotplug",
    "coffeelake 6.12 perf": "perf watts lbr",
    "coffeelake 6.1 perf": "lbr",
    "icelake-rdt 6.12 perf": "perf watts prefetch offcore users series gates",
    "sapphirerapids 6.12 perf": "perf watts detail_beside_perf prefetch offcore no_discovery_table",
    "sapphirerapids 6.12 nodes": "published_nodes",
    "graniterapids 6.12 perf": "perf links",
    "graniterapids 6.1 perf": "bursts",
    "graniterapids 6.12 three-nodes": "published_nodes",
    "alderlake-hybrid 6.12 perf": "kinds one_kind small_cores_leave plain",
    "alderlake-large 6.12 perf": "kinds slow_sampling plain",
    "milan 6.12 perf": "amd prefetch",
    "milan 6.1 perf": "amd",
    "vermeer 6.12 perf": "bursts amd",
    "ryzen 6.12 perf": "bursts amd prefetch spike",
    "ryzen 6.1 perf": "bursts amd prefetch",
    "strix-halo 6.12 perf": "amd prefetch",
    "strix-halo 6.1 perf": "amd",
    "cloud-amd 6.12 perf": "still_cores estimate",
    "cloud-intel 6.1 perf": "estimate",
    "cloud-intel 6.12 perf": "estimate",
    "icelake-rdt 6.12 systemd": "units",
    "icelake-rdt 6.12 nodes": "doubtful nodes",
    "genoa 6.12 nodes": "nodes probe_nodes blame_nodes",
    "ryzen 6.12 systemd": "units",
    "cloud-amd 6.12 systemd": "units",
}

#: What "make check" boots unless told otherwise: one board of each kind, and only one kernel.
FEW_BOOTS = [
    "skylake 6.12 perf",
    "sapphirerapids 6.12 perf",
    "alderlake-hybrid 6.12 perf",
    "genoa 6.12 perf",
    "cloud-amd 6.12 perf",
    "ryzen 6.12 systemd",
]


class Boot:
    def __init__(self, name, folder):
        self.board, self.kernel, self.source = name.split()
        self.weights = BOARDS[self.board].weights
        self.sockets = BOARDS[self.board].sockets
        self.folder = folder
        words = [HERE / "imcvm", "--board", self.board, "--kernel", self.kernel, "--out", folder]
        words += ["--timeout", "900", "--read", "0", "--write", "0", *MANNERS[self.source]]
        words += ["--", "bash", HERE / "scenarios/run", program.BUILD, *BOOTS[name].split()]
        self.result = subprocess.run(words, capture_output=True, text=True, check=False)

    def text(self, name):
        return (self.folder / name).read_text()

    def records(self, name):
        return program.parse(self.text(name))

    def refusal(self, name, status):
        assert (int(self.text(f"{name}.status")), self.text(name)) == (status, "")
        return self.text(f"{name}.err")

    def socket_share(self, socket):
        each = len(self.weights) // self.sockets
        return sum(self.weights[each * socket : each * (socket + 1)]) / sum(self.weights)


def after(*scenarios, where=lambda _board, _kernel: True):
    """Runs a test on each boot that has any of these scenarios."""
    names = [
        name
        for name, listed in BOOTS.items()
        if set(scenarios) & set(listed.split()) and where(*name.split()[:2])
    ]
    return pytest.mark.parametrize("boot", names, indirect=True)


def median(samples, key):
    return statistics.median(sample[key] for sample in samples)


def assert_moved(boot, samples, truth, quality="exact"):
    """To within one cache line for each physical channel."""
    assert {sample["quality"] for sample in samples} == {quality}
    for direction, size in truth.items():
        # A total is of a read and a write share, each of which was rounded.
        key, slack = f"{direction}_bytes", 64 * len(boot.weights) * (1 + (direction == "total"))
        assert sum(sample[key] for sample in samples) == pytest.approx(size, abs=slack)
        for socket in range(boot.sockets):
            moved = sum(sample["sockets"][socket][key] for sample in samples)
            assert moved == pytest.approx(
                size * boot.socket_share(socket), abs=slack / boot.sockets
            )


def assert_steady(samples, tolerance=0.01):
    for direction, rate in STEADY.items():
        assert median(samples, f"{direction}_bytes_per_second") == pytest.approx(
            rate, rel=tolerance
        )
