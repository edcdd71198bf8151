"""Each reason for failure has its own message, remedy and status."""

import resource

import pytest
from support import program, trees
from support.program import listing, run

INTEL = "[cpuinfo]\nvendor_id = GenuineIntel\ncpu family = 6\nmodel = {}\n"
SKYLAKE, FUTURE = INTEL.format("0x5e"), INTEL.format("0xf0")
ZEN4 = "[cpuinfo]\nvendor_id = AuthenticAMD\ncpu family = 25\nmodel = 17\n"

ABSENCES = [
    (SKYLAKE + "flags = fpu hypervisor", "virtual_machine", "ssh -n HOST"),
    (SKYLAKE + "[]\n.dockerenv =", "container", "docker run"),
    (SKYLAKE, "driver_not_loaded", "sudo modprobe intel_uncore"),
    (SKYLAKE + "[]\n.dockerenv =\n[pmu software]\ntype = 1", "driver_not_loaded", "on its host"),
    (ZEN4, "driver_not_loaded", "sudo modprobe amd_uncore"),
    (SKYLAKE + "[pmu uncore_cbox_0]\ntype = 9", "no_imc_pmu", "sudo imctop --source mmio"),
    (FUTURE + "[pmu uncore_type_6_0]\ntype = 9", "cpu_newer_than_kernel", "full-upgrade"),
    (FUTURE + "[]\nsys/module/intel_uncore", "cpu_newer_than_kernel", "full-upgrade"),
    (ZEN4 + "[pmu amd_df]\ntype = 9", "cpu_newer_than_kernel", "amd_umc"),
    (FUTURE + "[pmu uncore_imc_0]\ntype = 9\ncpumask = 0", "unsupported_cpu", "--platform FILE"),
    ("", "unsupported_cpu", "imctop-capture"),
]


@pytest.mark.parametrize(("tree", "code", "remedy"), ABSENCES)
def test_no_counters(tmp_path, tree, code, remedy):
    machine = listing(trees.build(tmp_path, tree), status=3)
    assert (machine["problem_code"], machine["counters"]) == (code, [])
    assert remedy in machine["problem"]
    result = run("--sysroot", tmp_path, "--json", status=3)
    assert (result.stdout, result.stderr) == ("", f"imctop: {machine['problem']}\n")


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
    assert ("setcap" in message) == (level == 2)
    machine = listing(root, **user)
    assert (machine["problem_code"], len(machine["counters"])) == ("paranoid", 2)


@pytest.mark.native
def test_a_container_that_forbids_perf_is_named(clock_tree):
    program.require("strace")
    (clock_tree / ".dockerenv").touch()
    words = ["-o", "/dev/null", "-e", "inject=perf_event_open:error=EPERM", program.IMCTOP]
    result = run(*words, "--sysroot", clock_tree, executable="strace", status=4)
    assert "docker run --cap-add PERFMON" in result.stderr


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
