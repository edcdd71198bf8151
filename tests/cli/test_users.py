"""Who is using it, in bytes: commands, cgroups, --pid, --top, and their CSV and metrics."""

import concurrent.futures
import csv
import io
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import program, samples, trees
from support.program import WORKLOAD, parse, records, run, running, unwrapped


@pytest.fixture
def reading(counting, clock_tree, tmp_path):
    """A platform whose reads from DRAM are page faults."""
    platform = {"version": 1, "name": "test", "task_events": [{"pmu": "core", "terms": "config=2"}]}
    (tmp_path / "p").write_text(json.dumps(platform))
    trees.build(clock_tree, "[pmu core]\ntype = 1")
    return [*counting, "--platform", tmp_path / "p", "--task-period", 7]


def test_an_offline_cpu_in_a_core_pmus_list_is_skipped(reading, clock_tree):
    """Arm's driver keeps such CPUs in the file. No machine that runs this has CPU 8191 online."""
    online = Path("/sys/devices/system/cpu/online").read_text().strip()
    trees.build(clock_tree, f"[pmu core]\ncpus = {online},8191")
    summary = records(*reading, "-o-", "--", WORKLOAD, "pair", 10000)[-1]
    reads = {row["name"]: row["read_bytes"] for row in summary["processes"]}
    assert [reads["heavy"], reads["light"]] == pytest.approx([64 * 30000, 64 * 10000], rel=0.05)


def test_an_event_of_a_pmu_with_no_cpu_is_explained(counting, clock_tree):
    trees.build(clock_tree, "[pmu core]\ntype = 1\ncpus =")
    result = run(*counting, "--task-event", "core/config=2/", "-n", 1, "-d", "10ms")
    assert 'cannot rank processes: the PMU "core" has no online CPU' in result.stderr


@pytest.mark.no_leak_check
@pytest.mark.parametrize(
    ("module", "value"), [("kvm_intel", "Y"), ("kvm_amd", "Y"), ("kvm_amd", "N")]
)
@pytest.mark.parametrize("arguments", [["-P", "-n1"], ["--source", "cores", "-n1"], ["--", "true"]])
def test_guests_are_left_out_only_if_kvm_gives_them_the_counters(
    reading, clock_tree, tmp_path, module, value, arguments
):
    """With a mediated PMU, one event that includes guests keeps every guest from starting."""
    program.require("strace")
    trees.build(clock_tree, f"sys/module/{module}/parameters/enable_mediated_pmu = {value}")
    trace = ["strace", "-v", "-e", "trace=perf_event_open", "-o", tmp_path / "calls"]
    platform = reading[: reading.index("--task-period")]  # that option would imply -P
    words = program.command(*platform, "-j", "-o-", "-d", "10ms", *arguments)
    output = subprocess.run([*trace, *words], capture_output=True, text=True, check=False).stdout
    flags = re.findall(r"PAGE_FAULTS,.* exclude_guest=(\d)", (tmp_path / "calls").read_text())
    assert set(flags) == {"1" if value == "Y" else "0"}
    warnings = " ".join(parse(output)[-1].get("warnings", []))
    assert ("enable_mediated_pmu" in warnings) == (value == "Y")


def test_each_event_is_a_line_and_the_rest_is_unattributed(reading):
    *intervals, summary = records(*reading, "-d", "10ms", "-o-", "--", WORKLOAD, "pair", 10000)
    reads = {row["name"]: row["read_bytes"] for row in summary["processes"]}
    assert [reads["heavy"], reads["light"]] == pytest.approx([64 * 30000, 64 * 10000], rel=0.05)
    for record in (*intervals, summary):
        attributed = sum(row["read_bytes"] for row in record["processes"])
        assert attributed == sum(row["read_bytes"] for row in record["cgroups"])
        assert attributed + record["unattributed_bytes"] == record["total_bytes"]
    heavy = summary["processes"][0]
    assert heavy["read_bytes_per_second"] == pytest.approx(
        heavy["read_bytes"] / summary["interval_seconds"], rel=0.1
    )


def test_another_event_gives_no_bytes(counting):
    summary = records(*counting, "--task-event", "page-faults", "-o-", "--", WORKLOAD, "hot", 2000)[
        -1
    ]
    assert summary["unattributed_bytes"] is None
    assert {row["read_bytes"] for row in summary["processes"] + summary["cgroups"]} == {None}


def test_a_command_has_its_script_and_no_other_argument(reading, tmp_path):
    (tmp_path / "train.py").write_text("import time\nx = bytearray(10**7)\ntime.sleep(0.5)")
    words = [sys.executable, "-u", tmp_path / "train.py", "--token", "hunter2"]
    summary = records(*reading, "-o-", "--", *words)[-1]
    assert re.fullmatch(r"python[0-9.]* train\.py", summary["processes"][0]["command"])
    assert "hunter2" not in json.dumps(summary["processes"])


def test_a_user_whom_only_a_directory_service_knows_has_a_name(reading, tmp_path):
    """The module "extrausers" stands in for LDAP's, in a mount namespace of the test's own."""
    program.require_namespaces()
    if not Path("/var/lib/extrausers").exists():
        pytest.skip("libnss-extrausers is not installed")
    (tmp_path / "passwd").write_text("visitor:x:54321:54321::/:/bin/sh\n")
    (tmp_path / "nsswitch.conf").write_text("passwd: files extrausers\n")
    mounts = 'mount -B "$0" /var/lib/extrausers && mount -B "$0/nsswitch.conf" /etc/nsswitch.conf'
    job = ["setpriv", "--reuid", 54321, "sh", "-c", 'for n in $(seq 99999); do x="$x$n"; x=; done']
    words = program.command(*reading, "-jq", "-o-", "--", *job)
    words = ["unshare", "-m", "sh", "-c", f'{mounts} && exec "$@"', tmp_path, *words]
    (summary,) = parse(subprocess.check_output(words, text=True))
    assert summary["processes"][0]["user"] == ("54321" if program.is_static() else "visitor")


def test_a_pid_stands_for_the_process_and_its_later_children(reading):
    script = f"read go; {WORKLOAD} named inside; echo done"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        program.started(["sh", "-c", script], **pipes) as shell,
        running(*reading, "-js", "-d", 0.1, "-p", shell.pid) as process,
    ):
        process.stdout.readline()
        subprocess.run([WORKLOAD, "named", "outside"], check=True)
        shell.communicate("\n")
        process.terminate()
        names = {row["name"] for row in parse(process.stdout.read())[-1]["processes"]}
    assert "inside" in names
    assert "outside" not in names


def test_a_pid_has_the_children_that_exist_and_its_end_is_reported(reading):
    script = f"exec 3<&0; (read go <&3; {WORKLOAD} named worker) & echo up; exec sleep 100"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with program.started(["sh", "-c", script], **pipes) as server:
        server.stdout.readline()
        with running(*reading, "-js", "-d", 0.1, "-p", server.pid) as process:
            process.stdout.readline()
            server.kill()
            server.communicate("\n")
            process.terminate()
            summary = parse(process.stdout.read())[-1]
    assert "worker" in {row["name"] for row in summary["processes"]}
    assert f"Process {server.pid} has ended" in " ".join(summary["warnings"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-p", "1,2"], 2, "may be repeated"),
        (["-p", "0", "-p", "1"], 2, "one process id"),
        (["-p", 2**30], 1, "no such process"),
        (["--cgroup", "/no/such"], 1, "no such cgroup"),
        (["--cgroup", "/../cgroup"], 1, "no such cgroup"),
        (["-p1"] * 257, 2, "limit"),
        (["-p1", "--stacks", "/dev/null", "--", "true"], 125, "--stacks"),
    ],
)
def test_a_choice_that_cannot_be_obeyed_is_refused(counting, words, status, message):
    assert message in run(*counting, *words, status=status).stderr


def users(second, reads):
    """A sample in which process N, alone in cgroup /cN, reads so many bytes."""
    rows = [
        {"events": size // 64, "read_bytes": size, "read_bytes_per_second": size}
        for size in reads.values()
    ]
    return samples.sample(
        second,
        process_event="dram-accesses",
        unattributed_bytes=12 * 10**9 - sum(reads.values()),
        processes=[
            row | {"pid": n, "name": f"p{n}", "cgroup": f"/c{n}", "socket": 1}
            for n, row in zip(reads, rows, strict=True)
        ],
        cgroups=[
            row | {"path": f"/c{n}", "name": f"c{n}"} for n, row in zip(reads, rows, strict=True)
        ],
    )


def test_top_folds_the_rest_and_its_summary_still_finds_the_leader(tmp_path):
    """Process 9 leads no sample, but the whole."""
    path = samples.save(tmp_path / "r", [users(n, {n: 640, 9: 448, 8: 64}) for n in (1, 2, 3)])
    first, *_, summary = records("--replay", path, "--top", 1, "-s")
    assert [(row["pid"], row["read_bytes"]) for row in first["processes"]] == [
        (1, 640),
        (None, 512),
    ]
    assert [(row["path"], row["read_bytes"]) for row in first["cgroups"]] == [
        ("/c1", 640),
        (None, 512),
    ]
    assert [
        (row["pid"], row["read_bytes"], row["read_bytes_per_second"], row["socket"])
        for row in summary["processes"]
    ] == [(9, 1344, 448, 1), (None, 2112, pytest.approx(704), None)]


def test_csv_has_a_line_for_each_and_calls_it_estimated(tmp_path):
    path = samples.save(tmp_path / "r", [users(1, {7: 640})])
    rows = list(csv.DictReader(io.StringIO(run("--replay", path, "--csv").stdout)))
    keys = [
        "scope",
        "pid",
        "name",
        "cgroup",
        "socket",
        "read_bytes",
        "total_bytes",
        "quality",
        "host",
    ]
    assert [[row[key] for key in keys] for row in rows[-2:]] == [
        ["process", "7", "p7", "/c7", "1", "640", "", "estimated", "example"],
        ["cgroup", "", "c7", "/c7", "", "640", "", "estimated", "example"],
    ]
    assert rows[0]["unattributed_bytes"] == str(12 * 10**9 - 640)


def test_an_old_recording_gets_cgroups_when_asked(tmp_path):
    path = samples.save(tmp_path / "r", [samples.sample(1, **samples.ranking("a", "b", "c"))])
    (sample,) = records("--replay", path, "-P")
    assert [(row["path"], row["events"], row["read_bytes"]) for row in sample["cgroups"]] == [
        ("/g1", 4, None),
        ("/g0", 2, None),
    ]
    assert ",process," in run("--replay", path, "-P", "--csv").stdout


def test_the_metrics_have_few_series_and_a_late_leader_gets_one(tmp_path):
    crowd = dict.fromkeys(range(1, 301), 64)
    path = samples.save(tmp_path / "r", [users(1, crowd), users(2, {999: 6400} | crowd)])
    run("--replay", path, "--prometheus", tmp_path / "m")
    series = dict(
        re.findall(
            r'^imctop_cgroup_estimated_read_bytes_total{cgroup="(.*?)".* (\d+)',
            (tmp_path / "m").read_text(),
            re.M,
        )
    )
    assert len(series) == 101
    assert (series["/c999"], series["/c100"], series["(others)"]) == ("6400", "128", str(64 * 401))


def test_a_thread_is_refused_with_the_pid_of_its_process(counting):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        thread = pool.submit(threading.get_native_id).result()
        errors = run(*counting, "--pid", thread, "-n", 1, status=1).stderr
    assert f"that is a thread. Give its process: --pid {os.getpid()}" in errors


def test_the_text_says_how_many_samples_were_lost(tmp_path):
    item = samples.sample(1, process_lost_samples=7, process_throttles=2, **samples.ranking("a"))
    text = run("--replay", samples.save(tmp_path / "r", [item]), "-q").stdout
    assert "7 samples lost, throttled 2 times" in unwrapped(text)
