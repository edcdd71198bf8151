"""Each reason for failure has its own message, remedy and status."""

import re
import resource
import struct

import pytest
from support import program, trees
from support.program import listing, run

INTEL = "[cpuinfo]\nvendor_id = GenuineIntel\ncpu family = 6\nmodel = {}\n"
SKYLAKE, FUTURE = INTEL.format("0x5e"), INTEL.format("0xf0")
AMD = "[cpuinfo]\nvendor_id = AuthenticAMD\ncpu family = {}\nmodel = {}\n"
ZEN4 = AMD.format("0x19", "0x11")
FIRMWARE = "[sys/class/dmi/id]\nsys_vendor = {}\nproduct_name = {}"
V2 = "[cpuinfo]\nCPU implementer = 0x41\nCPU part = 0xd4f\n"
NONE = "has no such counters"


def system(kernel, name, version):
    release = f'NAME="x"\\nVERSION_ID="{version}"\\nID={name}'
    return f"\n[]\nproc/sys/kernel/osrelease = {kernel}\netc/os-release = {release}\n"


ABSENCES = [
    (SKYLAKE + "flags = fpu hypervisor", "virtual_machine", "ssh -n HOST"),
    (FIRMWARE.format("Amazon EC2", "c7g.large"), "virtual_machine", "bare-metal"),
    (FIRMWARE.format("Amazon EC2", ""), "virtual_machine", "bare-metal"),
    (FIRMWARE.format("Microsoft Corporation", "Virtual Machine"), "virtual_machine", "ssh"),
    (V2 + FIRMWARE.format("Amazon EC2", "r8g.metal-24xl"), "unsupported_cpu", "-a arm-cmn"),
    (V2 + FIRMWARE.format("Hetzner", "vServer"), "virtual_machine", "ssh"),
    (V2 + "[]\nsys/bus/acpi/devices/QEMU0002:00", "virtual_machine", "ssh"),
    (SKYLAKE + "[]\n.dockerenv =", "container", "docker run"),
    (SKYLAKE, "driver_not_loaded", "sudo modprobe intel_uncore"),
    (SKYLAKE + "[]\n.dockerenv =\n[pmu software]\ntype = 1", "driver_not_loaded", "on its host"),
    (ZEN4, "driver_not_loaded", "sudo modprobe amd_uncore\nIt never loads by itself"),
    (ZEN4 + system("6.8.0-31", "ubuntu", "24.04"), "driver_not_loaded", "linux-modules-extra-"),
    (SKYLAKE + "[pmu uncore_cbox_0]\ntype = 9", "no_imc_pmu", "sudo imctop --source mmio"),
    (FUTURE + "[pmu uncore_type_6_0]\ntype = 9", "cpu_newer_than_kernel", "a later series"),
    (FUTURE + "[]\nsys/module/intel_uncore", "cpu_newer_than_kernel", "newest kernel"),
    (AMD.format("0x1a", "0x44") + "[pmu amd_df]\ntype = 9", "cpu_newer_than_kernel", "Linux 6.7"),
    (FUTURE + "[pmu uncore_imc_0]\ntype = 9\ncpumask = 0", "unsupported_cpu", "--platform FILE"),
    (INTEL.format("0x25") + "[pmu uncore]\ntype = 9", "unsupported_cpu", NONE),  # Core i5 M 560
    (INTEL.format("0x7a"), "unsupported_cpu", NONE),  # Celeron J4125
    (
        AMD.format("0x15", "0x01") + "[pmu amd_nb]\ntype = 9",
        "unsupported_cpu",
        NONE,
    ),  # Opteron 6276
    ("", "unsupported_cpu", "imctop-capture"),
]


@pytest.mark.parametrize(("tree", "code", "remedy"), ABSENCES)
def test_no_counters(tmp_path, tree, code, remedy):
    machine = listing(trees.build(tmp_path, tree), status=3)
    assert (machine["problem_code"], machine["counters"]) == (code, [])
    assert remedy in machine["problem"]
    assert machine["problem"].endswith("imctop --demo")
    result = run("--sysroot", tmp_path, "--json", status=3)
    assert (result.stdout, result.stderr) == ("", f"imctop: {machine['problem']}\n")


LUNAR_LAKE, PANTHER_LAKE = INTEL.format("0xbd"), INTEL.format("0xcc")
NARROW_FABRIC = ZEN4 + "[pmu amd_df]\ninclude early-df\ninclude one-socket"


@pytest.mark.parametrize(
    ("tree", "needed", "package"),
    [
        (LUNAR_LAKE + system("6.1.0-31-amd64", "debian", "12"), "6.12", "backports"),
        (LUNAR_LAKE + system("6.8.0-31", "ubuntu", "24.04"), "6.12", "linux-generic-hwe-"),
        (PANTHER_LAKE + system("6.12.9", "debian", "13"), "6.17", "backports"),
        (NARROW_FABRIC + system("5.15.0-9", "ubuntu", "22.04"), "6.0", "linux-generic-hwe-"),
    ],
    ids=range(4),
)
def test_an_old_kernel_is_told_the_version_and_its_package(tmp_path, tree, needed, package):
    machine = listing(trees.build(tmp_path, tree), status=3)
    assert machine["problem_code"] == "cpu_newer_than_kernel"
    assert f"It needs Linux {needed} or later." in machine["problem"]
    assert "upgrade to a later release" in machine["problem"]
    assert package in machine["problem"]


ARM = "CPU implementer = {}\nCPU part = {}"


@pytest.mark.parametrize(
    ("cpuinfo", "name", "module"),
    [
        (ARM.format("0x61", "0x032"), "Apple M2", None),
        (ARM.format("0x41", "0xd0b"), "Arm Cortex-A76", None),
        (ARM.format("0x51", "0x001"), "Qualcomm part 0x001", None),
        ("cpu = POWER9, altivec supported", "POWER9", None),
        ("isa = rv64imafdc", "", None),
        ("CPU Family = Loongson-64bit", "", None),
        (ARM.format("0x41", "0xd40"), "Arm Neoverse V1", "arm-cmn"),
        (ARM.format("0xc0", "0xac3"), "Ampere AmpereOne", "ampere_cspmu"),
    ],
    ids=range(8),
)
def test_a_cpu_outside_x86_is_named_and_offered_only_its_own_driver(
    tmp_path, cpuinfo, name, module
):
    machine = listing(trees.build(tmp_path, f"[cpuinfo]\n{cpuinfo}"), status=3)
    assert machine["cpu"]["name"] == (name or None)
    text = run("--list", "--sysroot", tmp_path, status=3).stdout
    assert text.startswith(f"CPU         {name or '-'}\n")
    assert module in machine["problem"] if module else "modprobe" not in machine["problem"]
    assert "hisi" not in machine["problem"]


@pytest.mark.parametrize("cpu", [SKYLAKE + "flags = fpu hypervisor\n", V2], ids=["x86", "arm"])
def test_wsl_is_not_sent_to_a_host_that_runs_windows(tmp_path, cpu):
    tree = cpu + system("6.6.87.2-microsoft-standard-WSL2", "ubuntu", "24.04")
    machine = listing(trees.build(tmp_path, tree), status=3)
    assert machine["problem_code"] == "virtual_machine"
    assert "Windows" in machine["problem"]
    assert "ssh" not in machine["problem"]


def intel_device(root, device, capability=None):
    """Without a capability, the configuration space is as short as an ordinary user sees it."""
    folder = "sys/bus/pci/devices/0000:00:03.1"
    trees.build(root, f"[{folder}]\nvendor = 0x8086\ndevice = {device}\nclass = 0x088000")
    # An extended capability of another kind leads to this one, whose vendor's ID is 1.
    extended = struct.pack("<IIIII", 0x108 << 20 | 0x01, 0, capability or 0, 0x8086, 1)
    (root / folder / "config").write_bytes(bytes(256) + extended if capability else bytes(64))


@pytest.mark.parametrize(
    ("model", "device", "capability", "is_hidden"),
    [
        ("0x8f", "0x3251", None, True),
        ("0xad", "0x3251", None, True),
        ("0x8f", "0x09a7", 0x0B, True),
        ("0x8f", "0x09a7", None, False),
        ("0x8f", "0x3251", 0x23, False),
        ("0x6a", "0x3451", None, False),  # Ice Lake needs no table
    ],
)
def test_a_xeon_without_a_discovery_table_is_not_told_to_load_the_driver(
    tmp_path, model, device, capability, is_hidden
):
    intel_device(trees.build(tmp_path, INTEL.format(model)), device, capability)
    machine = listing(tmp_path, status=3)
    assert machine["problem_code"] == ("no_imc_pmu" if is_hidden else "driver_not_loaded")
    assert machine["problem"].startswith("the firmware hides") == is_hidden
    assert ("modprobe" in machine["problem"]) != is_hidden


@pytest.mark.parametrize(
    ("kernel", "cause"), [("6.12.9", "firmware hides"), ("5.10.0", "is newer")]
)
def test_a_built_in_driver_that_knows_the_xeon_and_finds_nothing(tmp_path, kernel, cause):
    tree = INTEL.format("0x8f") + system(kernel, "debian", "12") + "sys/module/intel_uncore"
    assert cause in listing(trees.build(tmp_path, tree), status=3)["problem"]


@pytest.mark.parametrize(
    "tree", [FUTURE, SKYLAKE + "[]\nsys/kernel/security/lockdown = none [integrity]"]
)
def test_mmio_is_suggested_only_where_it_would_work(tmp_path, tree):
    assert "mmio" not in listing(trees.build(tmp_path, tree), status=3)["problem"]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("type", "twelve"),
        ("type", ""),
        ("cpumask", "0xff,"),
        ("format/umask", "config:15-8"),
        ("format/umask", "config:8"),
        ("events/cas_count_read", "event=0x04;umask=3"),
        ("events/cas_count_read", "\x1b[2J"),
        ("events/cas_count_read.scale", "6,1e-5"),
        ("events/cas_count_read.scale", "0"),
        ("events/cas_count_read.unit", "furlongs"),
    ],
)
def test_malformed_sysfs_names_the_file(tmp_path, file, content):
    root = trees.machine(tmp_path, "unknown-server", f"[pmu uncore_imc_2]\n{file} = {content}")
    result = run("--sysroot", root, "--json", status=1)
    assert result.stdout == ""
    assert f"uncore_imc_2/{file} holds" in result.stderr
    assert "\x1b" not in result.stderr
    assert listing(root, status=1)["problem_code"] == "malformed_sysfs"


@pytest.mark.parametrize(
    "file",
    [
        f"{trees.PMUS}/uncore_imc_0/events/cas_count_write",
        "sys/devices/system/cpu/cpu18/topology/physical_package_id",
    ],
)
def test_a_missing_file_is_an_error_and_not_a_smaller_total(tmp_path, file):
    (trees.machine(tmp_path, "unknown-server") / file).unlink()
    assert file in run("--sysroot", tmp_path, status=1).stderr


def as_nobody(public_path, changes):
    program.require_root()
    if program.paranoid_level() <= 0:
        pytest.skip("this kernel lets every user count")
    root = trees.build(public_path / "root", f"include software-clock\n[]\n{changes}")
    return root, {"executable": public_path / "imctop", **program.NOBODY}


@pytest.mark.parametrize(("level", "hint"), [(2, "cap_perfmon"), (3, "Debian"), (4, "Ubuntu")])
def test_the_paranoid_level_is_named_with_a_cure_that_works_there(public_path, level, hint):
    root, user = as_nobody(public_path, f"proc/sys/kernel/perf_event_paranoid = {level}")
    message = run("--sysroot", root, status=4, **user).stderr
    assert f"perf_event_paranoid is {level}" in message
    assert hint in message
    assert "sudo sysctl kernel.perf_event_paranoid=0" in message
    assert ("setcap cap_perfmon" in message.split("sysctl")[0]) == (level != 3)
    assert "imctop --demo" in message
    machine = listing(root, **user)
    assert (machine["problem_code"], len(machine["counters"])) == ("paranoid", 2)


@pytest.mark.no_leak_check
@pytest.mark.parametrize(
    ("sign", "error", "status", "advice"),
    [
        (".dockerenv", "EPERM", 4, "docker run --cap-add PERFMON "),
        ("run/.containerenv", "EPERM", 4, "seccomp profile.*--cap-add PERFMON,SYS_ADMIN"),
        ("run/.containerenv", "ENOSYS", 4, "seccomp profile.*--cap-add PERFMON,SYS_ADMIN"),
        ("run/other", "ENOSYS", 1, "cannot count uncore_imc on CPU 0: Function not implemented"),
    ],
)
def test_a_container_that_forbids_perf_is_named(clock_tree, sign, error, status, advice):
    program.require("strace")
    trees.build(clock_tree, f"{sign} =")
    words = ["-o", "/dev/null", "-e", f"inject=perf_event_open:error={error}", program.IMCTOP]
    result = run(*words, "--sysroot", clock_tree, executable="strace", status=status)
    assert re.search(advice, result.stderr, re.DOTALL)


def test_the_descriptor_limit_is_raised_or_named(clock_tree):
    trees.build(
        clock_tree,
        "[pmu uncore_imc_{0..19}]\ntype = 1\ncpumask = 0\nevents/cas_count_{read,write} = config=0",
    )
    (clock_tree / trees.PMUS / "uncore_imc").rename(clock_tree / "aside")

    def limits(hard):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))}

    arguments = ["--sysroot", clock_tree, "-n", 1, "-d", "10ms"]
    assert len(program.records(*arguments, **limits(200))[0]["sockets"][0]["channels"]) == 20
    message = run(*arguments, status=1, **limits(32)).stderr
    assert "EMFILE" in message
    assert "ermission" not in message
    assert listing(clock_tree, **limits(32))["problem_code"] == "descriptor_limit"
