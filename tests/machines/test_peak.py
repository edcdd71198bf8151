"""The peak from DIMM tables, and the capture script that must preserve it."""

import struct

import pytest
from support import program, trees
from support.program import capture, listing, run

UNTYPED, FLASH, DDR3, DDR4, PERSISTENT, DDR5, LPDDR5 = 0x02, 0x09, 0x18, 0x1A, 0x1F, 0x22, 0x23
SYSTEM_ARRAY, FLASH_ARRAY = 0x1000, 0x1001


def dimm(locator, speed=3200, kind=DDR4, width=64, array=SYSTEM_ARRAY, megabytes=16384, rated=9000):
    """SMBIOS type 17, rated faster than it is configured, and with ECC."""
    record = bytearray(0x28)
    struct.pack_into(
        "<BBHHHHHH", record, 0, 17, 0x28, 0x1100, array, 0, width + 8, width, megabytes
    )
    struct.pack_into("<BBBHHBB", record, 0x10, 1, 0, kind, 0, rated, 0, 2)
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


def empty(locator):
    return dimm(locator, megabytes=0)


def numbered(label, slots, used, **record):
    return [
        dimm(label.format(n), **record) if n in used else empty(label.format(n))
        for n in range(1, slots + 1)
    ]


#: The tree, the slots, the machine's peak in GB/s, and a part of what must be said to be assumed.
TABLES = {
    "two on each channel": (
        "alderlake",
        [dimm(f"Channel{c}-DIMM{s}") for c in "AB" for s in "01"],
        51.2,
        None,
    ),
    "two on one channel": (
        "alderlake",
        [dimm("DIMM_A1"), dimm("DIMM_A2"), empty("DIMM_B1")],
        25.6,
        None,
    ),
    "labels with no separators": (
        "alderlake",
        [dimm(f"Controller{n}ChannelADimm0") for n in "01"],
        51.2,
        None,
    ),
    "a lone DIMM": ("alderlake", numbered("Slot {}", 2, [2]), 25.6, None),
    "the slowest sets the pace": (
        "alderlake",
        [dimm("DIMM_A1"), dimm("DIMM_B1", 2400)],
        38.4,
        None,
    ),
    "half of DDR5's width": (
        "alderlake",
        [dimm(f"DIMM_{c}1", 4800, DDR5, 32) for c in "AB"],
        76.8,
        None,
    ),
    "a width of 8": ("alderlake", [dimm("DIMM_A1", width=8), dimm("DIMM_B1")], 51.2, None),
    "flash and persistent memory": (
        "alderlake",
        [
            dimm("DIMM_A1"),
            dimm("ROM", 33, array=FLASH_ARRAY),
            dimm("BIOS", 33, FLASH),
            dimm("DIMM_B1", 2666, PERSISTENT),
        ],
        25.6,
        None,
    ),
    "labels without channels": ("alderlake", numbered("DIMM {}", 4, [1, 2, 3, 4]), 51.2, "spread"),
    "all slots on one channel": (
        "alderlake",
        [dimm(f"Channel 0 Slot {n}") for n in "01"],
        51.2,
        "spread",
    ),
    "LPDDR that adds up": ("alderlake", [dimm("Board", 6400, LPDDR5, 16)] * 8, 102.4, None),
    "inflated LPDDR": ("alderlake", [dimm("Board", 6400, LPDDR5)] * 8, 102.4, "soldered"),
    "one record for all LPDDR": ("alderlake", [dimm("Board", 6400, LPDDR5, 16)], 102.4, "soldered"),
    "LPDDR of no known type": ("alderlake", [dimm("Board", 6400, UNTYPED, 16)], 102.4, "soldered"),
    "one speed is missing": (
        "alderlake",
        [dimm("DIMM_A1", 0), dimm("DIMM_B1")],
        51.2,
        "same speed",
    ),
    "no configured speed": ("alderlake", [dimm("DIMM_A1", 0, rated=2400)], 19.2, "it is rated"),
    "an impossible speed": ("alderlake", [dimm("DIMM_A1", 32768, rated=2400)], 19.2, "it is rated"),
    "rated above the CPU": (
        "sandybridge",
        [dimm("DIMM_A1", 2, DDR3, rated=1600)],
        10.664,
        "CPU is rated",
    ),
    "the clock for the speed": ("zen2-ryzen", [dimm("DIMM_A1", 1600, rated=2133)], 25.6, "half"),
    "no speed at all": ("alderlake", [dimm("DIMM_A1", 0, rated=0)], None, None),
    "a letter for each socket": (
        "skylake-sp",
        numbered("A{}", 12, range(9)) + numbered("B{}", 12, [1, 2]),
        8 * 25.6,
        "spread",
    ),
    "as many PMUs as channels": (
        "unknown-server",
        numbered("CPU1 Slot {}", 8, range(9)) + numbered("CPU2 Slot {}", 8, [1]),
        4 * 25.6,
        "spread",
    ),
    "one wide record for each socket": (
        "grace",
        [dimm(f"LP5x_{n}", 8532, LPDDR5, 480) for n in "01"],
        2 * 511.92,
        None,
    ),
}


@pytest.mark.parametrize("case", TABLES)
def test_smbios_and_its_capture_give_the_same_peak(tmp_path, case):
    tree, dimms, peak, assumption = TABLES[case]
    root = with_smbios(trees.machine(tmp_path / "root", tree), dimms)
    capture(tmp_path / "copy", root)
    original, copy = listing(root), listing(tmp_path / "copy")
    assert peaks(original)[0] == (pytest.approx(peak * 1e9) if peak else None)
    assert peaks(original) == peaks(copy)
    assert [original["peak_source"], copy["peak_source"]] == (
        ["smbios", "udev"] if peak else [None] * 2
    )
    assert original["counters"] == copy["counters"]
    assert original.get("peak_assumed") == (bool(assumption) if peak else None)
    text = run("--list", "--sysroot", root).stdout
    assert ("Peak        ~" in text) == bool(assumption)
    assert not assumption or assumption in text.split("assumed: ")[1].splitlines()[0]


@pytest.mark.parametrize(
    ("name", "channels"),
    [("AMD Ryzen 7 2700X", 2), ("AMD Ryzen Threadripper 2950X", 4), ("AMD EPYC 7601", 8)],
)
def test_cpus_of_one_model_differ_in_their_channels(tmp_path, name, channels):
    root = trees.machine(tmp_path, "zen1", f"[cpuinfo]\nmodel name = {name}")
    assert peaks(listing(with_smbios(root, numbered("{}", 16, range(17)))))[0] == channels * 25.6e9


@pytest.mark.parametrize(
    ("used", "channels"),
    [([1, 2, 3, 13], [4, 3, 1]), ([1, 2, 3, 4], [4, None, None])],
    ids=["both", "one"],
)
def test_unlabelled_slots_belong_to_the_sockets_in_order(tmp_path, used, channels):
    machine = listing(
        with_smbios(trees.machine(tmp_path, "skylake-sp"), numbered("DIMM {}", 24, used))
    )
    assert peaks(machine) == [count and count * 25.6e9 for count in channels]


def test_why_there_is_no_table(tmp_path, public_path):
    def reason(root, **options):
        return run("--list", "--sysroot", root, **options).stdout.split("DIMMs ")[1].splitlines()[0]

    assert "there is no SMBIOS table" in reason(trees.machine(tmp_path, "skylake"))
    assert "lists none" in reason(with_smbios(tmp_path, []))
    program.require_root()
    root = with_smbios(trees.machine(public_path / "root", "skylake"), [dimm("A1")])
    (root / "sys/firmware/dmi/tables/DMI").chmod(0o400)
    assert "needs root" in reason(root, executable=public_path / "imctop", **program.NOBODY)


def test_each_socket_has_its_own_peak_and_the_users_outranks_the_machines(tmp_path):
    slots = [f"CPU1_DIMM_{c}1" for c in "ABCDEFGH"] + ["CPU2_DIMM_A1", "CPU2_DIMM_A2"]
    root = with_smbios(
        trees.machine(tmp_path, "sapphirerapids"), [dimm(s, 4800, DDR5) for s in slots]
    )
    assert peaks(listing(root)) == [345.6e9, 307.2e9, 38.4e9]
    machine = listing(root, "--peak", "100GiB/s")
    assert (peaks(machine)[0], machine["peak_source"]) == (100 * 2**30, "user")
    assert "345.6 GB/s, theoretical" in run("--list", "--sysroot", root).stdout


EDAC = [
    "0_MC#0_Chan#0_DIMM#0",
    "0_MC#0_Chan#0_DIMM#1",
    "0_MC#1_Chan#0_DIMM#0",
    "1_MC#0_Chan#2_DIMM#0",
]
FOREIGN_LABELS = ["CPU_SrcID#0_HBMC#4_Chan#1", "NODE 1 CPU1_DIMM_A1", "mc#0csrow#0channel#1"]


def with_edac(root, labels, dimms):
    files = [
        f"sys/devices/system/edac/mc/mc{n}/dimm0/dimm_label = {label}"
        for n, label in enumerate(labels)
    ]
    return listing(with_smbios(trees.machine(root, "skylake-sp", "\n".join(files)), dimms))


@pytest.mark.parametrize("others", [[], FOREIGN_LABELS], ids=["alone", "among others"])
def test_edac_names_the_channels_where_the_labels_do_not(tmp_path, others):
    labels = others + [f"CPU_SrcID#{place}" for place in EDAC]
    machine = with_edac(tmp_path, labels, numbered("DIMM {}", 4, range(5), speed=2666))
    assert peaks(machine) == [3 * 21.328e9, 2 * 21.328e9, 21.328e9]
    assert machine["peak_assumed"] is False
    assert {counter["kind"] for counter in machine["counters"]} == {"read", "write"}


def test_a_dimm_that_edac_lacks_is_given_a_channel_of_its_own(tmp_path):
    dimms = numbered("CPU0 Slot {}", 4, range(5)) + numbered("CPU1 Slot {}", 4, [1])
    machine = with_edac(tmp_path, [f"CPU_SrcID#{place}" for place in EDAC], dimms)
    assert peaks(machine) == [4 * 25.6e9, 3 * 25.6e9, 25.6e9]
    assert [socket["peak_assumed"] for socket in machine["sockets"]] == [True, False]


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
        capture(copy, source)
        packed = "\n".join(trees.pack(f"{copy}.tar.gz"))
        assert "LOCATOR=A1" in packed
        assert "SERIAL" not in packed
        assert listing(trees.build(tmp_path / f"{name}-again", packed)) == listing(copy)
