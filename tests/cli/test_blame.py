"""Who is named for a place that is near its limit, each time beside a look-alike."""

import pytest
from support import samples
from support.program import records, run, unwrapped
from support.samples import GB, flow, limit
from support.terminal import Terminal

POD = "/kubepods/pod1a2b3c4d-1111"


def task(name, socket, reads, served=None, writes=None, cgroup="/"):
    """In GB. `served` has the reads by socket, if the CPU can tell them."""
    row = {"name": name, "socket": socket, "cgroup": cgroup}
    row |= {"events": int((reads + (writes or 0)) * GB) // 64}
    row |= {"read_bytes": int(reads * GB), "read_bytes_per_second": int(reads * GB)}
    if writes is not None:
        row["write_bytes"] = int(writes * GB)
    if served:
        row["socket_read_bytes"] = [int(size * GB) for size in served]
        row["remote_read_bytes"] = int((reads - served[socket]) * GB)
    return row


def group(name, total, served=None):
    row = {"name": name, "total_bytes": total * GB, "total_bytes_per_second": total * GB}
    places = {"socket_bytes": [size * GB for size in served]} if served else {}
    return row | places | {"quality": "exact"}


def machine(sockets, tasks, groups=None):
    """Each socket moves (reads, writes) GB of its 100."""

    def level(reads, writes, count=1):
        moved = flow(int(reads * GB), int(writes * GB))
        return moved | limit(100 * GB * count, moved["total_bytes"])

    whole = level(*map(sum, zip(*sockets, strict=True)), len(sockets))
    events = sum(row["events"] for row in tasks)
    rows = [row | {"pid": 100 + n, "share": row["events"] / events} for n, row in enumerate(tasks)]
    return (
        samples.sample(1, process_event="dram-accesses", **whole)
        | {
            "sockets": [
                {"id": n, **level(*moved), "channels": []} for n, moved in enumerate(sockets)
            ]
        }
        | {"processes": sorted(rows, key=lambda row: -row["events"])}
        | {"unattributed_bytes": whole["total_bytes"] - sum(row["read_bytes"] for row in rows)}
        | ({"groups": groups} if groups else {})
    )


def ranks(name, count, reads, cgroup="/"):
    return [task(name.format(n), 0, reads / count, cgroup=cgroup.format(n)) for n in range(count)]


SLURM = "/system.slice/slurmstepd.scope/job_42/step_0/user/task_{}"
FAR = machine([(1, 0), (90, 0)], [task("far", 0, 84, (0, 84)), task("postgres", 1, 6, (0, 6))])
RANKS = machine([(90, 0)], [*ranks("solver", 64, 80), task("postgres", 0, 10)])

#: The sample; and the cause, the name, the cgroup's name and the share that must come of it.
CASES = {
    "a remote reader": (FAR, "program", "far", None, 84 / 90),
    "a remote reader, whose own socket is busy too": (
        machine([(60, 0), (90, 0)], [task("far", 0, 54, (0, 54)), task("near", 0, 60, (60, 0))]),
        *("program", "far", None, 0.6),
    ),
    "a remote reader on a CPU that cannot tell": (
        machine([(3, 0), (90, 0)], [task("far", 0, 84), task("postgres", 1, 6)]),
        *("program", "far", None, 81 / 90),
    ),
    "two tasks that read each other's socket, on such a CPU": (
        machine([(45, 0), (90, 0)], [task("far", 0, 90), task("other", 1, 45)]),
        *("program", "far", None, 0.5),
    ),
    "two local readers on such a CPU": (
        machine([(60, 0), (90, 0)], [task("first", 0, 60), task("second", 1, 90)]),
        *("program", "second", None, 1),
    ),
    "DMA beside a task that reads the other socket": (
        machine([(40, 0), (90, 0)], [task("postgres", 1, 40, (40, 0))]),
        *("unseen", None, None, None),
    ),
    "the same on a CPU that cannot tell": (
        machine([(40, 0), (90, 0)], [task("postgres", 1, 40)]),
        *("unseen", None, None, None),
    ),
    "remote reads that a third socket may have served": (
        machine([(0, 0), (90, 0), (60, 0), (0, 0)], [task("far", 0, 60, (0, 0, 0, 0))]),
        *("unseen", None, None, None),
    ),
    "remote reads that no third socket served": (
        machine([(0, 0), (90, 0), (0, 0), (0, 0)], [task("far", 0, 63, (0, 0, 0, 0))]),
        *("program", "far", None, 0.7),
    ),
    "a third of it": (machine([(90, 0)], [task("a", 0, 30)]), "program", "a", None, 1 / 3),
    "just under a third": (machine([(90, 0)], [task("a", 0, 29)]), "unseen", None, None, None),
    "all of the reads, beside writes": (
        machine([(2, 88)], [task("postgres", 0, 2)]),
        *("writes", None, None, None),
    ),
    "a writer": (
        machine([(2, 88), (0, 0)], [task("postgres", 0, 2, writes=0), task("w", 1, 0, writes=81)]),
        *("program", "w", None, 0.9),
    ),
    "a writer's group": (
        machine([(2, 88), (0, 0)], [task("postgres", 0, 2)], [group("batch", 81, (0, 0))]),
        *("group", "batch", None, 0.9),
    ),
    "a group on the other socket, beside DMA": (
        machine([(2, 88), (0, 60)], [task("postgres", 0, 2)], [group("batch", 60, (0, 60))]),
        *("writes", None, None, None),
    ),
    "a group that measures the task that was sampled": (
        machine([(90, 0)], [task("a", 0, 85)], [group("gold", 72)]),
        *("group", "gold", None, 0.8),
    ),
    "a group that is mostly one service": (
        machine([(90, 0)], [task("a", 0, 72, cgroup="/a.service")], [group("gold", 81)]),
        *("group", "gold", "a.service", 0.9),
    ),
    "our own group, of a reader and a larger writer": (
        machine([(36, 54)], [task("db", 0, 36, cgroup="/pods/db")], [group("cgroup:/pods", 90)]),
        *("group", "cgroup:/pods", "/pods", 1),
    ),
    "our own group, of one reader": (
        machine([(90, 0)], [task("db", 0, 81)], [group("pid:100", 90)]),
        *("program", "db", None, 0.9),
    ),
    "a smaller group of other tasks": (
        machine([(90, 0)], [task("a", 0, 54)], [group("gold", 36)]),
        *("program", "a", None, 0.6),
    ),
    "a monitor group that is most of its control group": (
        machine([(0, 90)], [], [group("gold", 90), group("gold/web", 72)]),
        *("group", "gold/web", None, 0.8),
    ),
    "the ranks of one program": (RANKS, "program", "solver", None, 80 / 90),
    "as many different programs": (
        machine([(90, 0)], [*ranks("tool{}", 64, 80), task("postgres", 0, 10)]),
        *("many_tasks", None, None, None),
    ),
    "the ranks of a job": (
        machine([(90, 0)], [*ranks("solver", 64, 80, SLURM), task("postgres", 0, 10)]),
        *("program", "solver", "job_42", 80 / 90),
    ),
    "different programs of one job": (
        machine([(90, 0)], [*ranks("tool{}", 64, 80, SLURM), task("postgres", 0, 10)]),
        *("cgroup", "job_42", "job_42", 80 / 90),
    ),
    "the containers of one pod": (
        machine([(90, 0)], ranks("tool{}", 4, 72, POD + "/{}" + "f" * 63)),
        *("cgroup", "pod 1a2b3c4d", "pod 1a2b3c4d", 0.8),
    ),
    "one program, mostly in one of two services": (
        machine(
            [(90, 0)],
            [task("java", 0, 63, cgroup="/a.service"), task("java", 0, 27, cgroup="/b.service")],
        ),
        *("program", "java", "a.service", 0.7),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_culprit(tmp_path, case):
    sample, *expected, share = CASES[case]
    path = samples.save(tmp_path / "r", [sample])
    episode = records("--replay", path, "-q")[-1]["episodes"][0]
    assert [episode["cause"], episode["name"], episode.get("cgroup_name")] == expected
    assert episode["share"] == (share and pytest.approx(share, abs=1e-5))


def test_a_pod_is_named_even_if_its_name_begins_with_its_programs(tmp_path):
    sample = machine([(90, 0)], [task("redis", 0, 90, cgroup="/redis-cache-2")])
    text = run("--replay", samples.save(tmp_path / "r", [sample]), "-q").stdout
    assert "redis in redis-cache-2" in unwrapped(text)


@pytest.mark.parametrize(
    ("neighbours", "name", "cause"), [(1, "hog", "program"), (16, None, "unplaced")]
)
def test_a_node_has_a_culprit_only_where_the_other_node_cannot_explain_it(
    tmp_path, neighbours, name, cause
):
    sample = machine([(22 + neighbours, 0)], [task("hog", 0, 22), task("other", 0, neighbours)])
    sample["sockets"][0]["nodes"] = [
        {"id": n} | flow(size * GB, 0) | limit(25 * GB, size * GB)
        for n, size in enumerate((22, neighbours))
    ]
    (episode,) = records("--replay", samples.save(tmp_path / "r", [sample]), "-q")[-1]["episodes"]
    assert (episode["node"], episode["name"], episode["cause"]) == (0, name, cause)


def test_shares_of_another_event_blame_nobody(tmp_path):
    path = samples.save(tmp_path / "r", [samples.loaded(1, 0.9) | samples.ranking("a")])
    (episode,) = records("--replay", path, "-q")[-1]["episodes"]
    assert (episode["cause"], episode["name"]) == (None, None)


def test_every_output_names_the_program_even_after_top_has_folded_its_ranks(tmp_path):
    path = samples.save(tmp_path / "r", [RANKS])
    folded = tmp_path / "folded"
    folded.write_text(run("--replay", path, "--top", 6, "--json").stdout)
    outputs = ["--svg", tmp_path / "p.svg", "--prometheus", tmp_path / "m"]
    assert "solver made 89%" in unwrapped(run("--replay", folded, "-q", *outputs).stdout)
    assert "solver made 89%" in run("--replay", folded, "-q", "--markdown").stdout.replace("\\", "")
    assert "solver made 89%" in (tmp_path / "p.svg").read_text()
    series = 'imctop_culprit_share{socket="0",cause="program",culprit="solver"} 0.888889'
    assert series in (tmp_path / "m").read_text().splitlines()


def test_the_metrics_have_no_culprit_away_from_the_limit(tmp_path):
    calm = machine([(50, 0), (9, 5)], [task("a", 0, 59, (50, 9), writes=5, cgroup="/a")])
    run("--replay", samples.save(tmp_path / "r", [calm]), "--prometheus", tmp_path / "m")
    text = (tmp_path / "m").read_text()
    assert "culprit" not in text
    for name, size in (("read", 59), ("remote_read", 9), ("write", 5)):
        assert (
            f'imctop_cgroup_estimated_{name}_bytes_total{{cgroup="/a",name="a"}} {size * GB}\n'
            in text
        )


def test_a_jobs_tasks_are_one_row(tmp_path):
    path = samples.save(tmp_path / "r", [CASES["the ranks of a job"][0]])
    job, _ = records("--replay", path, "--top", 6)[0]["cgroups"]
    assert (job["path"], job["read_bytes"]) == ("/system.slice/slurmstepd.scope/job_42", 80 * GB)


@pytest.mark.parametrize("case", ["a remote reader", "a remote reader on a CPU that cannot tell"])
def test_the_dashboard_blames_a_remote_reader_for_the_socket_that_serves_it(tmp_path, case):
    path = samples.save(tmp_path / "r", [CASES[case][0]])
    terminal = Terminal(tmp_path, 100, 30)
    try:
        terminal.start("--replay", path, "-P")
        terminal.expect("Socket 1 is near its limit", "far made")
    finally:
        terminal.close()


@pytest.mark.parametrize(
    ("groups", "told"),
    [
        ([group("command", 80)], "the command made"),
        ([group("pid:42", 80)], "process 42 and its children made"),
        ([group("cgroup:/db.slice", 80)], "cgroup /db.slice made"),
        ([group("batch", 80)], "resctrl group batch made"),
        (None, "most is writes, by tasks or DMA"),
    ],
)
def test_the_text_says_what_kind_of_group_wrote(tmp_path, groups, told):
    path = samples.save(tmp_path / "r", [machine([(2, 80)], [task("reader", 0, 2)], groups)])
    assert told in " ".join(run("--replay", path, "-q").stdout.split())
