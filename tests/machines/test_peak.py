"""The peak from DIMM tables, and the capture script that must preserve it."""

import struct
import subprocess

import pytest
from support import trees
from support.program import SOURCE, listing, run

DDR4, PERSISTENT, DDR5, LPDDR5 = 0x1A, 0x1F, 0x22, 0x23
SYSTEM_ARRAY, FLASH_ARRAY = 0x1000, 0x1001


def dimm(locator, speed=3200, kind=DDR4, width=64, array=SYSTEM_ARRAY, megabytes=16384):
    """SMBIOS type 17, rated faster than it is configured, and with ECC."""
    record = bytearray(0x28)
    struct.pack_into(
        "<BBHHHHHH", record, 0, 17, 0x28, 0x1100, array, 0, width + 8, width, megabytes
    )
    struct.pack_into("<BBBHHBB", record, 0x10, 1, 0, kind, 0, 9000, 0, 2)
    struct.pack_into("<H", record, 0x20, speed)
    return bytes(record) + f"{locator}\0SERIAL-12345\0\0".encode()


def with_smbios(root, dimms):
    def array(handle, use):
        return struct.pack("<BBHBB", 16, 6, handle, 3, use) + b"\0\0"

    table = root / "sys/firmware/dmi/tables/DMI"
    table.parent.mkdir(parents=True)
    parts = [*dimms, array(SYSTEM_ARRAY, 3), array(FLASH_ARRAY, 5), b"\x7f\x04\0\0\0\0"]
    table.write_bytes(b"".join(parts))
    return root


def peaks(machine):
    return [level["peak_bytes_per_second"] for level in (machine, *machine["sockets"])]


CLIENTS = {
    "two on each channel": ([dimm(f"Channel{c}-DIMM{s}") for c in "AB" for s in "01"], 51.2e9),
    "an empty channel": ([dimm("ChannelA-DIMM0"), dimm("ChannelB-DIMM0", megabytes=0)], 25.6e9),
    "the slowest sets the pace": ([dimm("DIMM_A1"), dimm("DIMM_B1", 2400)], 38.4e9),
    "half of DDR5's width": ([dimm(f"DIMM_{c}1", 4800, DDR5, 32) for c in "AB"], 76.8e9),
    "inflated LPDDR": (
        [dimm(f"Controller{m}-Channel{c}", 6400, LPDDR5) for m in "01" for c in "ABCD"],
        102.4e9,
    ),
    "flash and persistent memory": (
        [dimm("DIMM_A1"), dimm("ROM", 33, array=FLASH_ARRAY), dimm("DIMM_B1", 2666, PERSISTENT)],
        25.6e9,
    ),
    "no configured speed": ([dimm("DIMM_A1", 0), dimm("DIMM_B1")], None),
    "labels without channels": ([dimm("DIMM 1"), dimm("DIMM 2")], None),
}


@pytest.mark.parametrize("case", CLIENTS)
def test_smbios_and_its_capture_give_the_same_peak(tmp_path, case):
    dimms, peak = CLIENTS[case]
    root = with_smbios(trees.machine(tmp_path / "root", "alderlake"), dimms)
    subprocess.run([SOURCE / "src/imctop-capture", tmp_path / "copy", root], check=True)
    original, copy = listing(root), listing(tmp_path / "copy")
    assert peaks(original) == peaks(copy) == [peak, peak]
    assert [original["peak_source"], copy["peak_source"]] == (
        ["smbios", "udev"] if peak else [None] * 2
    )
    assert original["counters"] == copy["counters"]


def test_each_socket_has_its_own_peak_and_the_users_outranks_the_machines(tmp_path):
    slots = [f"CPU1_DIMM_{c}1" for c in "ABCDEFGH"] + ["CPU2_DIMM_A1", "CPU2_DIMM_A2"]
    root = with_smbios(
        trees.machine(tmp_path, "sapphirerapids"), [dimm(s, 4800, DDR5) for s in slots]
    )
    assert peaks(listing(root)) == [345.6e9, 307.2e9, 38.4e9]
    machine = listing(root, "--peak", "100GiB/s")
    assert (peaks(machine)[0], machine["peak_source"]) == (100 * 2**30, "user")
    assert "345.6 GB/s (smbios)" in run("--list", "--sysroot", root).stdout


def test_edac_names_the_channels_where_the_labels_do_not(tmp_path):
    places = [
        "0_MC#0_Chan#0_DIMM#0",
        "0_MC#0_Chan#0_DIMM#1",
        "0_MC#1_Chan#0_DIMM#0",
        "1_MC#0_Chan#2_DIMM#0",
    ]
    edac = "".join(
        f"sys/devices/system/edac/mc/mc{n}/dimm0/dimm_label = CPU_SrcID#{place}\n"
        for n, place in enumerate(places)
    )
    root = with_smbios(
        trees.machine(tmp_path, "skylake-sp", edac), [dimm(f"DIMM {n}", 2666) for n in range(4)]
    )
    machine = listing(root)
    assert peaks(machine) == [3 * 21.328e9, 2 * 21.328e9, 21.328e9]
    assert {counter["kind"] for counter in machine["counters"]} == {"read", "write"}


def test_a_capture_holds_nothing_that_identifies_the_machine(tmp_path):
    secrets = """
        proc/sys/kernel/hostname = SERIAL-host
        run/udev/data/+dmi:id = E:MEMORY_DEVICE_0_SERIAL_NUMBER=SERIAL-1\\nE:MEMORY_DEVICE_0_LOCATOR=A1
        [cpuinfo]
        Serial = SERIAL-2
    """
    for name, dimms in (("udev", None), ("smbios", [dimm("A1")])):
        root = trees.machine(tmp_path / name, "skylake", secrets)
        copy = tmp_path / f"{name}-copy"
        source = with_smbios(root, dimms) if dimms else root
        subprocess.run([SOURCE / "src/imctop-capture", copy, source], check=True)
        packed = "\n".join(trees.pack(copy))
        assert "LOCATOR=A1" in packed
        assert "SERIAL" not in packed
        assert listing(trees.build(tmp_path / f"{name}-again", packed)) == listing(copy)


def test_a_capture_overwrites_nothing(tmp_path):
    result = subprocess.run(
        [SOURCE / "src/imctop-capture", tmp_path], capture_output=True, check=False
    )
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
