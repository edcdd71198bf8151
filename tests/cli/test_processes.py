"""-P and --stacks, by page faults whose number is known."""

import json
import os
import pwd
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import program, trees
from support.attribution import (
    assert_all_brief_ones,
    assert_hot_function_leads,
    assert_three_to_one,
)
from support.program import WORKLOAD, parse, records, run, running
from support.samples import GB, sample, save

FAULTS = ["--task-event", "page-faults"]


def summary_of(counting, *arguments):
    return parse(run(*counting, "-P", "--json", *FAULTS, *arguments).stderr)[-1]


def machine_wide(counting, action, *arguments):
    with running(*counting, "-Pjs", "-d", 0.2, *FAULTS, *arguments) as process:
        process.stdout.readline()
        action(process)
        process.terminate()
        return parse(process.stdout.read())[-1]


@pytest.mark.parametrize("period", [[], ["--task-period", 1]])
def test_siblings_on_one_cpu_keep_their_own_counts(counting, period):
    summary = summary_of(counting, *period, "--", WORKLOAD, "pair", 10000)
    assert_three_to_one(summary)
    assert {row["name"] for row in summary["processes"]} <= {"heavy", "light", "workload"}
    assert (summary["process_event"], summary["process_shares_estimated"]) == ("page-faults", True)


def test_short_lives_are_counted_under_their_own_names(counting):
    assert_all_brief_ones(summary_of(counting, "--task-period", 1, "--", WORKLOAD, "brief", 500))


def own_cgroups():
    paths = {line.split(":", 2)[2] for line in Path("/proc/self/cgroup").read_text().split()}
    return paths - {"/"} or paths


def test_processes_have_their_cgroups(counting):
    summary = summary_of(counting, "--", WORKLOAD, "named", "x")
    assert summary["processes"][0]["cgroup"] in own_cgroups()


def test_a_command_that_is_gone_before_it_is_looked_at_has_its_cgroup(counting):
    script = f"kill -STOP $PPID; {WORKLOAD} named x; (sleep 0.2; kill -CONT $PPID) & exit"
    rows = summary_of(counting, "--", "sh", "-c", script)["processes"]
    assert rows[0]["name"] == "x"
    assert rows[0]["cgroup"] in own_cgroups()


def test_descriptors_do_not_grow_with_tasks(counting):
    def look(process):
        before = len(os.listdir(f"/proc/{process.pid}/fd"))
        with program.started([WORKLOAD, "crowd", 100], stdin=subprocess.PIPE):
            program.wait_for(lambda: "crowd" in process.stdout.readline())
            assert len(os.listdir(f"/proc/{process.pid}/fd")) < before + 5

    machine_wide(counting, look)


def test_samples_lost_at_the_very_end_are_reported(counting):
    script = f"kill -STOP $PPID; {WORKLOAD} pair 20000; kill -CONT $PPID"
    summary = summary_of(counting, "--task-period", 1, "--", "sh", "-c", script)
    seen = sum(row["events"] for row in summary["processes"])
    assert summary["process_lost_samples"] > 40000
    assert seen + summary["process_lost_samples"] == pytest.approx(80000, rel=0.05)


def test_work_before_an_exec_keeps_its_name(counting):
    script = "x=$(head -c 5000000 /dev/zero | tr '\\0' a); exec true"
    summary = summary_of(counting, "--task-period", 1, "--", "bash", "-c", script)
    assert summary["processes"][0]["name"] == "bash"


def test_the_platforms_event_is_used_on_both_kinds_of_core(counting, clock_tree, tmp_path):
    """Each core PMU is the software one, whose event 2 is the page fault."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    trees.build(
        clock_tree,
        f"[pmu big]\ntype = 1\ncpus = {cpus[0]}\n[pmu little]\ntype = 1\ncpus = {cpus[1]}",
    )
    total = {"kind": "total", "alias": "data_reads", "bytes_per_count": 64}
    platform = {
        "version": 1,
        "name": "hybrid",
        "families": [{"pmus": ["uncore_imc"], "events": [total]}],
        "task_events": [{"pmu": pmu, "terms": "config=2"} for pmu in ("big", "little", "absent")],
    }
    (tmp_path / "p").write_text(json.dumps(platform))
    script = "".join(f"taskset -c {cpu} {WORKLOAD} named on{cpu};" for cpu in cpus[:2])
    summary = parse(
        run(*counting, "--platform", tmp_path / "p", "-Pj", "--", "sh", "-c", script).stderr
    )[-1]
    assert summary["process_event"] == "dram-accesses"
    assert {row["name"] for row in summary["processes"][:2]} == {f"on{cpu}" for cpu in cpus[:2]}


@pytest.mark.parametrize(
    ("event", "reason"), [([], "no core PMU"), (["--task-event", "nonsense"], "nonsense")]
)
def test_without_an_event_it_says_why_and_goes_on(counting, event, reason):
    result = run(*counting, "-Pj", *event, "-n", 1, "-d", 0.05)
    (sample,) = parse(result.stdout)
    assert reason in result.stderr
    assert sample["quality"] == "exact"
    assert "processes" not in sample


def test_hostile_names_stay_text(counting, tmp_path):
    name = b'=a;"\x1b[2J\xff\n\xc2\x9b'
    arguments = [*counting, "-bP", *FAULTS, "--stacks", tmp_path / "s", "--record", tmp_path / "r"]
    text = run(*arguments, "--", WORKLOAD, "named", os.fsdecode(name)).stderr
    assert '=a;"?[2J\ufffd??' in text
    assert parse((tmp_path / "r").read_text())[-1]["processes"][0]["name"] == name.decode(
        errors="replace"
    )
    assert (tmp_path / "s").read_text().startswith('_a_"?[2J\ufffd??;')


def test_the_hot_function_leads_the_stacks(counting, tmp_path):
    result = run(*counting, *FAULTS, "--stacks", tmp_path / "s", "--", WORKLOAD, "hot", 20000)
    if "without libdw" in result.stderr:
        pytest.skip("built without libdw")
    assert "taken with frame pointers" in result.stderr
    assert_hot_function_leads((tmp_path / "s").read_text())


def with_stacks(counting, tmp_path, *arguments):
    result = run(*counting, *FAULTS, "--stacks", tmp_path / "s", *arguments)
    if "without libdw" in result.stderr:
        pytest.skip("built without libdw")
    return result


def test_the_summary_lists_the_functions_by_their_readable_names(counting, tmp_path):
    outputs = ["--record", tmp_path / "r", "--svg", tmp_path / "p"]
    text = with_stacks(counting, tmp_path, *outputs, "--", WORKLOAD, "mangled", 10000).stderr
    summary = parse((tmp_path / "r").read_text())[-1]
    shares = {"solver::Grid::relax": 3 / 6, "old::scan": 2 / 6, "new::scan": 1 / 6}
    found = {row["name"]: row["share"] for row in summary["functions"][:3]}
    if "HAVE_LIBIBERTY" not in (program.BUILD / "Makefile").read_text():
        assert [name[:2] for name in found] == ["_Z", "_Z", "_R"]
        return
    assert (list(found), found) == (list(shares), pytest.approx(shares, abs=0.02))
    assert summary["function_event"] == "page-faults"
    assert summary["function_samples"] == pytest.approx(60000 / 19, rel=0.05)
    replayed = [run("--replay", tmp_path / "r", form).stdout for form in ("-q", "--markdown")]
    for output in (text, *replayed, (tmp_path / "p").read_text(), (tmp_path / "s").read_text()):
        assert all(name in re.sub(r"\\|&#8203;", "", output) for name in shares)
        assert "_ZN" not in output
    assert re.search(r"solver::Grid::relax +(49|50|51)%\n", text)


def test_a_warm_up_is_no_part_of_the_functions(counting, tmp_path):
    script = f"test -e ran && exec {WORKLOAD} hot 20000; touch ran; exec {WORKLOAD} mangled 20000"
    job = ["--", "sh", "-c", f"cd {tmp_path}; {script}"]
    with_stacks(counting, tmp_path, "--warmup", 1, "--record", tmp_path / "r", *job)
    functions = parse((tmp_path / "r").read_text())[-1]["functions"]
    assert functions[0] == {
        "name": "hot_function",
        "share": pytest.approx(10 / 11, abs=0.02),
        "time_share": None,
        "stall_share": None,
    }
    assert "relax" not in (tmp_path / "s").read_text()


def test_a_process_has_its_user_and_its_own_cpu_time(counting):
    """Both fault, so both have a row; but one sleeps while the other spins."""
    spin = "import mmap\nwhile True: mmap.mmap(-1, 1 << 20).write(bytes(1 << 20))"

    def cpu_seconds(pid):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9

    with (
        program.started([sys.executable, "-c", spin]) as busy,
        program.started([WORKLOAD, "crowd", 1], stdin=subprocess.PIPE),
    ):
        before = cpu_seconds(busy.pid)
        items = program.records(*counting, "-P", *FAULTS, "--task-period", 3, "-n", 4)
        used = cpu_seconds(busy.pid) - before
    rows = [row for item in items[1:] for row in item["processes"]]
    spun = [row["cpu_seconds"] for row in rows if row["pid"] == busy.pid]
    slept = [row["cpu_seconds"] for row in rows if row["name"] == "crowd"]
    assert 0.4 * used < sum(spun) < used
    assert max(seconds for seconds in slept if seconds is not None) < 0.05
    assert {row["user"] for row in rows if row["pid"] == busy.pid} == {
        pwd.getpwuid(os.geteuid()).pw_name
    }


@pytest.mark.no_leak_check
def test_the_lbr_is_asked_for_first(counting, tmp_path):
    program.require("strace")
    words = [
        "-o",
        tmp_path / "t",
        "-v",
        "-e",
        "perf_event_open",
        program.IMCTOP,
        *counting,
        *FAULTS,
    ]
    run(*words, "--stacks", tmp_path / "s", "--", "true", executable="strace")
    calls = [line for line in (tmp_path / "t").read_text().splitlines() if "inherit=1" in line]
    asked = [
        ("BRANCH_CALL_STACK" in call, "BRANCH_NO_FLAGS|PERF_SAMPLE_BRANCH_NO_CYCLES" in call)
        for call in calls
    ]
    assert list(dict.fromkeys(asked)) == [(True, True), (True, False), (False, False)]


def test_every_kind_of_core_is_sampled(tmp_path):
    """Each PMU is the software one, and each event cpu-clock, since no term reaches `config`."""
    program.require_perf()
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    cores = """
        [pmu uncore_imc_free_running_{0,1}]
        type = 1
        events/data_{read,write} = config=0
        [pmu cpu_{core,lowpower}]
        type = 1
        cpus = 0
        format/{event,umask} = config2:0-7
        [pmu cpu_lowpower]
        cpus = 1
    """
    root = trees.machine(tmp_path, "arrowlake-free-running", cores)
    command = ["taskset", "-c", 1, WORKLOAD, "hot", 20000]
    summary = program.records("--sysroot", root, "-P", "-o", "-", "--", *command)[-1]
    assert (summary["process_event"], summary["processes"][0]["name"]) == (
        "dram-accesses",
        "workload",
    )


def test_a_pid_that_another_script_gets_after_a_reboot_has_another_row(tmp_path):
    def reading(second, script, size):
        row = {"pid": 4242, "name": "python3", "command": f"python3 {script}", "cgroup": "/"}
        row |= {"events": size // 64, "share": 1, "read_bytes": size, "read_bytes_per_second": size}
        return sample(second, run_id=script, process_event="dram-accesses", processes=[row])

    items = [reading(1, "train.py", 8 * GB), reading(100, "backup.py", GB)]
    (summary,) = records("--replay", save(tmp_path / "r", items), "-q")
    assert [(row["command"], row["read_bytes"]) for row in summary["processes"]] == [
        ("python3 train.py", 8 * GB),
        ("python3 backup.py", GB),
    ]
