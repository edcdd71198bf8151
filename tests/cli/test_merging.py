"""Cutting time differently changes no answer: merging, files and --top may cost only detail."""

import random
from xml.etree import ElementTree

import pytest
from support import program
from support.program import records, run
from support.samples import GB, loaded, save
from support.streams import random_stream, with_readers

GAUGES = ["read_latency_seconds", "page_hit_ratio", "dram_watts", "probe_latency_seconds"]


def answers(summary):
    """What must not change, and the rates, which may differ by their rounding."""
    kept = ["total_bytes", "quality", "max_bytes_per_second", "near_limit_seconds"]
    judged = [*kept, "interval_seconds", "verdict", "verdict_reason", "verdict_advice"]
    exact = {key: summary[key] for key in [*judged, "samples", "max_time", "max_socket"]}
    exact["episodes"] = [episode | {"share": None} for episode in summary["episodes"]]
    exact["sockets"] = [[socket[key] for key in kept] for socket in summary["sockets"]]
    exact["phases"] = [[phase[key] for key in [*judged, "name"]] for phase in summary["phases"]]
    rates = [row["total_bytes_per_second"] for row in (summary, *summary["sockets"])]
    gauges = [summary.get(key, 0) for key in GAUGES]
    return exact, pytest.approx([*rates, *gauges, summary["p95_bytes_per_second"]], rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", range(40))
def test_any_way_of_cutting_a_stream_gives_the_same_summary(tmp_path, seed):
    chance = random.Random(seed)
    items = random_stream(chance, chance.randrange(20, 300))
    for item in (item for item in items if item.get("total_bytes")):
        item |= {key: chance.uniform(0.1, 1) for key in GAUGES if chance.random() < 0.5}
    (original,) = records("--replay", save(tmp_path / "whole", items), "-q")
    totals = [item["total_bytes"] for item in items if item.get("total_bytes") is not None]
    assert (original["total_bytes"], original["max_bytes_per_second"]) == (sum(totals), max(totals))
    ninety_fifth = sorted(totals)[-(-95 * len(totals) // 100) - 1]
    assert original["p95_bytes_per_second"] == pytest.approx(ninety_fifth, rel=0.005)
    cuts = [0, *sorted(chance.sample(range(1, len(items)), 2)), len(items)]
    for start, end in zip(cuts, cuts[1:], strict=False):
        part = save(tmp_path / f"from-{start}", items[start:end])
        if any(item["type"] == "sample" for item in items[start:end]):
            how = chance.choice([["-d", 2], ["-d", 7], ["-d", 10, "--top", 1], ["--top", 1]])
            run("--replay", part, "-b", *how, "--record", tmp_path / "once")
        else:
            with (tmp_path / "once").open("a") as file:
                file.write(part.read_text())
    run(
        "--replay", tmp_path / "once", "-d", chance.choice([15, 60]), "--record", tmp_path / "twice"
    )
    for name in ("once", "twice"):
        (summary,) = records("--replay", tmp_path / name, "-q")
        assert answers(summary)[0] == answers(original)[0], name
        assert answers(summary)[1].expected == answers(original)[1], name
        for now, then in zip(summary["episodes"], original["episodes"], strict=True):
            assert now["share"] == pytest.approx(then["share"], abs=2e-6), name


def test_a_latency_that_is_known_in_few_samples_keeps_its_weight(tmp_path):
    """Once 20 ns in ten samples, and then 200 ns in all ten: 2020 / 11, and not (20 + 200) / 2."""
    latencies = [20e-9, *[None] * 9, *[200e-9] * 10]
    items = [loaded(n, 0.2, 0.2) | {GAUGES[0]: value} for n, value in enumerate(latencies, 1)]
    run("--replay", save(tmp_path / "whole", items), "-d", 10, "--record", tmp_path / "merged")
    (summary,) = records("--replay", tmp_path / "merged", "-q")
    assert summary[GAUGES[0]] * 1e9 == pytest.approx(2020 / 11)
    run("--replay", tmp_path / "merged", "--fail-above", f"{GAUGES[0]}=150ns", status=5)


def test_a_summary_of_5000_pods_with_long_paths_can_be_replayed(tmp_path):
    items = []
    for second in range(1, 6):
        item = with_readers(loaded(second, 0.2, 0.2), **{f"p{n}": (0, 6400) for n in range(1000)})
        for n, process in enumerate(item["processes"], 1000 * second):
            process |= {"pid": n, "cgroup": f"/kubepods/{('long' * 60 + '/') * 8}{n}"}
        item.pop("cgroups", None)
        items.append(item)
    text = run("--replay", save(tmp_path / "pods", items), "-q", "-j").stdout
    assert len(text) > 8 << 20
    (summary,) = records("--replay", "-", input=text)
    assert sum(process["read_bytes"] for process in summary["processes"]) == 5000 * 6400


@pytest.fixture
def bursts(tmp_path):
    """For 12 s of each minute socket 0 is at 92%. Over the whole minute, steady reads more."""

    def second(n):
        in_burst = n % 60 in range(20, 32)
        sizes = {"burst": (0, 36 * GB * in_burst + 64), "steady": (0, 10 * GB)}
        return with_readers(loaded(n, 0.92 if in_burst else 0.2, 0.1), **sizes)

    return save(tmp_path / "bursts", [second(n) for n in range(1, 301)])


@pytest.mark.parametrize("how", [["-d", "1m"], ["-d", "1m", "--top", 1]])
def test_the_text_and_the_picture_give_one_verdict_and_one_culprit(bursts, tmp_path, how):
    """Of the burst's 36 GB/s, the other socket may have served 5; that leaves 31 of 46."""
    text = run("--replay", bursts, *how, "--svg", tmp_path / "s", "-q").stdout
    picture = " ".join(ElementTree.parse(tmp_path / "s").getroot().itertext())
    for shown in map(program.unwrapped, (text, picture)):
        assert "saturated. Socket 0 ran at 92% of its peak for 60 s" in shown
        assert shown.count("for 12 s socket 0 at up to 92% of its peak: burst made 67%") == 5
        assert "steady made" not in shown


def test_a_gate_on_the_percentile_still_fails_after_merging(bursts, tmp_path):
    run("--replay", bursts, "-d", "1m", "--record", tmp_path / "merged")
    (summary,) = records("--replay", tmp_path / "merged", "-q")
    assert summary["p95_bytes_per_second"] == pytest.approx(51 * GB, rel=0.005)
    gate = ["--replay", tmp_path / "merged", "--fail-above"]
    run(*gate, "p95_bytes_per_second=40GB/s", status=5)
    run(*gate, "p95_bytes_per_second=52GB/s")


def test_merging_keeps_the_socket_of_a_process_that_moves(tmp_path):
    """It has 18 of its 50 seconds on socket 0, although most of each of the first three tens."""
    sockets = [int(n >= 30 or n % 5 > 2) for n in range(50)]
    items = [with_readers(loaded(n, 0.1, 0.1), hog=(s, GB)) for n, s in enumerate(sockets, 1)]
    run("--replay", save(tmp_path / "r", items), "-d", 10, "--record", tmp_path / "merged")
    assert records("--replay", tmp_path / "merged", "-q")[0]["processes"][0]["socket"] == 1


def test_a_sample_that_an_older_release_merged_keeps_its_time_near_the_limit(tmp_path):
    item = loaded(10, 0.4, 0.1) | {"interval_seconds": 10, "near_limit_seconds": 4}
    item["max_bytes_per_second"] = 49 * GB
    item["sockets"][0] |= {"near_limit_seconds": 4, "max_bytes_per_second": 44 * GB}
    (summary,) = records("--replay", save(tmp_path / "r", [item]), "-q")
    (episode,) = summary["episodes"]
    assert (episode["interval_seconds"], episode["utilization"], episode["socket"]) == (4, 0.88, 0)


def test_another_peak_does_not_keep_the_episodes_of_the_recorded_one(tmp_path):
    items = [loaded(n, 0.9 if n == 3 else 0.1) for n in range(1, 11)]
    run("--replay", save(tmp_path / "r", items), "-d", 10, "--record", tmp_path / "merged")
    assert len(records("--replay", tmp_path / "merged", "-q")[0]["episodes"]) == 1
    (summary,) = records("--replay", tmp_path / "merged", "-q", "--peak", "500GB/s")
    assert (summary["episodes"], summary["verdict"]) == ([], "light")
    assert "merged using a different peak" in summary["warnings"][0]


def test_a_long_live_interval_is_merged_from_reads_of_at_most_a_second(counting):
    first, second, summary = records(*counting, "-d", 1.5, "-n", 2, "-s")
    for sample in (first, second):
        assert sample["samples"] == 2
        assert sample["read_bytes_per_second"] == pytest.approx(program.CLOCK_RATE, rel=0.01)
    assert first["interval_seconds"] >= 1.5
    assert first["interval_seconds"] + second["interval_seconds"] >= 3
    assert (summary["samples"], summary["total_bytes"]) == (
        4,
        first["total_bytes"] + second["total_bytes"],
    )
    assert "samples" not in records(*counting, "-d", 1, "-n", 1)[0]


def test_folding_the_processes_does_not_shift_the_blame(tmp_path):
    item = with_readers(loaded(1, 0.9), postgres=(0, 9 * GB), solver=(0, 4 * GB))
    postgres, rank = item["processes"]
    ranks = [rank | {"pid": 1000 + n, "share": 4 / 45} for n in range(9)]
    item["processes"] = [postgres | {"share": 9 / 45}, *ranks]
    run("--replay", save(tmp_path / "r", [item]), "-b", "--top", 1, "--record", tmp_path / "top")
    (episode,) = records("--replay", tmp_path / "top", "-q")[0]["episodes"]
    assert (episode["name"], episode["share"]) == ("solver", 0.8)


@pytest.fixture
def services(tmp_path):
    """The solver fills the socket. Beside it, web reads 4 GB/s and webmail 1 GB/s."""
    item = with_readers(loaded(1, 0.9), solver=(0, 40 * GB), web=(0, 4 * GB), mail=(0, GB))
    for row, path in zip(item["processes"], ("/job", "/web/worker", "/webmail"), strict=True):
        row["cgroup"] = path
    return save(tmp_path / "r", [item | {"unattributed_bytes": 0}])


@pytest.mark.parametrize("choice", [["--cgroup", "/web"], ["--pid", 100 + ord("w")]])
def test_a_replay_keeps_only_the_chosen_tasks_and_does_not_blame_them(services, choice):
    for record in records("--replay", services, *choice, "-s"):
        assert [(row["name"], row["read_bytes"]) for row in record["processes"]] == [
            ("web", 4 * GB)
        ]
        assert [(row["path"], row["read_bytes"]) for row in record["cgroups"]] == [
            ("/web/worker", 4 * GB)
        ]
        assert (record["total_bytes"], record["unattributed_bytes"]) == (45 * GB, 41 * GB)
        assert [episode["name"] for episode in record["episodes"]] == ["solver"]
        assert "warnings" not in record


def test_a_choice_that_was_folded_or_never_there_is_not_shown_as_idle(services, tmp_path):
    assert "has such a process" in run("--replay", services, "--pid", 1).stderr
    assert run("--replay", services, "--cgroup", "/web").stderr == ""
    run("--replay", services, "-b", "--top", 1, "--record", tmp_path / "top")
    (summary,) = records("--replay", tmp_path / "top", "--cgroup", "/web", "-q")
    assert "lists only the busiest" in summary["warnings"][0]
