"""When it happened, who caused it and who suffered, each beside its look-alikes."""

import random
import re

import pytest
from support.program import records, run, unwrapped
from support.samples import GB, loaded, mark, save
from support.terminal import Terminal

CYCLES = 1000  # samples in each second, as from a dozen busy CPUs


def process(name, gigabytes, stalled=0.0, socket=0, cycles=CYCLES, pid=0, cgroup=None):
    size = int(gigabytes * GB)
    return (
        {"pid": pid or sum(name.encode()), "name": name, "socket": socket}
        | {"cgroup": cgroup or f"/{name}.service", "events": size // 64}
        | {"read_bytes": size, "read_bytes_per_second": size}
        | {"cycle_samples": cycles, "stall_samples": round(cycles * stalled)}
        | {"stall_share": stalled if cycles >= 30 else None}
    )


def second(n, *rows, dma=(0, 0)):
    """Each of two sockets can move 50 GB/s, and serves the processes that run on it."""
    shares = [
        (dma[socket] * GB + sum(row["read_bytes"] for row in rows if row["socket"] == socket))
        / 50e9
        for socket in (0, 1)
    ]
    return loaded(n, *shares) | {
        "process_event": "dram-accesses",
        "stall_kind": "last_cache",
        "processes": sorted(rows, key=lambda row: -row["events"]),
    }


def night(others, start=21, end=40, length=50):
    """A backup fills socket 0 from `start` to `end`. `others` gives the rest, by the second."""
    return [
        second(n, *others(n, start <= n <= end), *[process("backup", 40)] * (start <= n <= end))
        for n in range(1, length + 1)
    ]


def redis(_, full):
    return [process("redis", 1, 0.5 if full else 0.1)]


def episodes(tmp_path, items, *more):
    return records("--replay", save(tmp_path / "r", items), "-q", *more)[-1]["episodes"]


def victims(tmp_path, items):
    (episode,) = episodes(tmp_path, items)
    return [victim["name"] for victim in episode["victims"]]


def told(tmp_path, items):
    return [
        (e["name"], e["socket"], e["interval_seconds"], [v["name"] for v in e["victims"]])
        for e in episodes(tmp_path, items)
    ]


def test_a_service_whose_stalls_rise_is_named_with_its_slowdown(tmp_path):
    """(1 - 0.1) / (1 - 0.5) is 1.8, of which "at least" leaves out a little for sampling error."""
    ((victim,),) = (episode["victims"] for episode in episodes(tmp_path, night(redis)))
    assert (victim["name"], victim["cgroup"]) == ("redis", "/redis.service")
    assert (victim["earlier_stall_share"], victim["stall_share"]) == (0.1, 0.5)
    assert 1.75 < victim["slowdown"] <= 1.8


def test_the_second_in_which_an_episode_begins_is_no_part_of_the_earlier_share(tmp_path):
    (episode,) = episodes(tmp_path, night(lambda n, full: redis(n, full or n == 20)))
    assert episode["victims"][0]["earlier_stall_share"] == 0.1


LOOK_ALIKES = {
    "it always stalls": lambda n, full: [process("a", 1, 0.6)],
    "it is on another socket": lambda n, full: [process("a", 1, 0.5 if full else 0.1, socket=1)],
    "it has no earlier figure": lambda n, full: [process("a", 1, 0.5)] * (n > 20),
    "its earlier figure is from too few samples": lambda n, full: [
        process("a", 1, 0.5 if full else 0, cycles=CYCLES if full else 1)
    ],
    "it ran for only one calm second": lambda n, full: (
        [process("a", 1, 0.5 if full else 0.1)] * (n == 5 or full)
    ),
    "it moved over from another socket": lambda n, full: [
        process("a", 1, 0.5 if full else 0.1, socket=int(not full))
    ],
    "it helped to fill the memory": lambda n, full: [
        process("a", 8 if full else 0.1, 0.5 if full else 0.1)
    ],
    "it rose by too little to matter": lambda n, full: [process("a", 1, 0.15 if full else 0.1)],
    "its few samples may be chance": lambda n, full: [
        process("a", 1, float(n % 3 == 0 if full else n % 10 == 0) / 2, cycles=2)
    ],
    "a program that always stalls joined its cgroup": lambda n, full: [
        process("a", 1, 0.1, cgroup="/user"),
        *[process("b", 1, 0.9, cgroup="/user")] * full,
    ],
    "the same program always stalls in another cgroup": lambda n, full: [
        process("a", 1, 0.1, cgroup="/one"),
        *[process("a", 1, 0.9, cgroup="/two", pid=5)] * full,
    ],
}


@pytest.mark.parametrize("case", LOOK_ALIKES)
def test_a_look_alike_is_no_victim(tmp_path, case):
    items = night(lambda n, full: LOOK_ALIKES[case](n, full) + redis(n, full))
    assert victims(tmp_path, items) == ["redis"]


def test_the_culprit_is_no_victim_even_if_its_traffic_did_not_rise(tmp_path):
    items = [
        second(n, process("solver", 30, 0.5 if n > 20 else 0.1), dma=(15 * (n > 20), 0))
        for n in range(1, 41)
    ]
    (episode,) = episodes(tmp_path, items)
    assert (episode["name"], episode["victims"]) == ("solver", [])


def test_a_program_that_changed_by_itself_a_minute_earlier_is_no_victim(tmp_path):
    items = night(lambda n, _: [process("a", 1, 0.5 if n > 240 else 0.1)], 301, 320, 320)
    assert victims(tmp_path, items) == []


def test_a_socket_that_another_culprit_fills_gives_this_one_no_victim(tmp_path):
    def others(_, full):
        return [process("a", 1, 0.5 if full else 0.1, socket=1), process("b", 37 * full, socket=1)]

    assert told(tmp_path, night(others)) == [("backup", 0, 20, []), ("b", 1, 20, ["a"])]


def test_a_hog_that_is_slow_to_reach_the_limit_has_its_victims(tmp_path):
    def scene(n, hurt_from):
        hog = [process("backup", 33 if n <= 80 else 40)] * (n > hurt_from)
        return second(n, *redis(n, n > hurt_from), *hog)

    assert victims(tmp_path, [scene(n, 72) for n in range(1, 101)]) == ["redis"]
    # After a minute, 50% may just be what it does now.
    assert victims(tmp_path, [scene(n, 10) for n in range(1, 101)]) == []


def test_a_new_culprits_victims_count_from_its_first_second(tmp_path):
    items = [
        second(n, *redis(n, 80 < n < 110), *[process("a" if n <= 80 else "b", 40)] * (n > 20))
        for n in range(1, 121)
    ]
    assert told(tmp_path, items) == [("a", 0, 60, []), ("b", 0, 40, ["redis"])]


def test_shares_of_two_kinds_are_not_compared(tmp_path):
    items = night(redis)
    assert (
        victims(tmp_path, items[:20] + [i | {"stall_kind": "core_cache"} for i in items[20:]]) == []
    )


def test_sampling_error_alone_names_nobody_among_500_programs(tmp_path):
    chance = random.Random(1)

    def drawn(mean):
        return sum(chance.random() < mean / 50 for _ in range(50))

    def others(*_):
        return [
            process(f"p{n}", 0.001, pid=1000 + n, cycles=drawn(6)) | {"stall_samples": drawn(2)}
            for n in range(500)
        ]

    assert victims(tmp_path, night(others, 11, 20, 20)) == []


def test_a_share_that_always_swings_names_nobody_among_200_programs(tmp_path):
    chance = random.Random(1)

    def others(*_):
        return [process(f"p{n}", 0.001, chance.random(), pid=1000 + n) for n in range(200)]

    assert victims(tmp_path, night(others, 31, 33, 33)) == []


def test_the_three_most_slowed_are_named_and_workers_count_as_one(tmp_path):
    def others(_, full):
        workers = [process("w", 0.01, 0.75 if full else 0, cycles=4, pid=n) for n in range(1, 99)]
        return workers + [process(f"p{n}", 0.1, n / 10 if full else 0.1) for n in (3, 6, 4, 5)]

    assert victims(tmp_path, night(others)) == ["w", "p6", "p5"]


def test_an_episode_does_not_inherit_the_victims_of_the_one_before(tmp_path):
    items = night(redis, length=60) + night(lambda n, _: redis(n, False), 61, 70, 70)[60:]
    assert [len(episode["victims"]) for episode in episodes(tmp_path, items)] == [1, 0]


def test_a_mark_that_cuts_a_sample_short_loses_no_victim(tmp_path):
    items = night(redis, length=40)
    brief = second(39.001, process("backup", 40)) | {"interval_seconds": 0.001}
    items[39:] = [brief, mark(39.001, "x"), second(40.001, *redis(40, True), process("backup", 40))]
    assert victims(tmp_path, items) == ["redis"]


@pytest.fixture
def recorded(tmp_path):
    """By the recorder's options. Six busier services push redis out of every sample's list."""

    def others(n, full):
        return redis(n, full) + [process(f"busy{i}", 1.2, 0.3) for i in range(6)]

    whole = save(tmp_path / "whole", night(others, 24, 45, 60))
    options = ["--delay", 10, "--top", 4, "--no-channels"]
    run("--replay", whole, *options, "--record", tmp_path / "kept")
    return tmp_path / "kept"


@pytest.mark.parametrize("more", [[], ["--from", "+30s"], ["--cgroup", "/busy1.service"]])
def test_a_victim_survives_top_merging_and_a_window(recorded, tmp_path, more):
    (summary,) = records("--replay", recorded, "-q", *more)
    assert "redis" not in [row["name"] for row in summary["processes"]]
    (whole,) = records("--replay", tmp_path / "whole", "-q")
    assert summary["episodes"][0]["victims"] == whole["episodes"][0]["victims"] != []


def test_every_report_leads_with_when_who_and_whom(recorded, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    text = run("--replay", recorded, "-q", "--svg", tmp_path / "p.svg").stdout
    markdown = re.sub(r"[|\\]", "", run("--replay", recorded, "--markdown").stdout)
    picture = re.sub("<[^>]*>", " ", (tmp_path / "p.svg").read_text())
    for report in map(unwrapped, (text, markdown, picture)):
        assert (
            "09:00:23 for 22 s socket 0 at up to 96% of its peak: backup made 83% of the traffic "
            "there; redis ran at least 1.7 times slower meanwhile"
        ) in report.partition("Verdict")[0]


def test_the_metrics_and_csv_have_the_stalls_and_the_victim(tmp_path):
    path = save(tmp_path / "r", night(redis, length=40))
    table = run("--replay", path, "-q", "--csv", "--prometheus", tmp_path / "m").stdout
    labels = 'cgroup="/redis.service",name="redis.service"'
    metrics = (tmp_path / "m").read_text()
    assert f'imctop_cgroup_stall_share{{{labels},kind="last_cache"}} 0.5\n' in metrics
    assert f'imctop_victim_slowdown{{socket="0",victim="redis",{labels}}} 1.7' in metrics
    assert re.search(r",victim,.*,redis,.*,1\.7\d,", table)


def test_a_share_needs_30_samples_which_add_up_over_time(tmp_path):
    items = [second(n, process("a", 1, 0.25, cycles=8)) for n in range(1, 5)]
    merged = records("--replay", save(tmp_path / "r", items), "-d", 3, "-s")
    assert [item["processes"][0]["stall_share"] for item in merged] == [None, None, 0.25]


def in_turn(*turns):
    """Each turn is its seconds, and the GB/s of the programs that fill socket 0 meanwhile."""
    loads = [load for seconds, load in turns for _ in range(seconds)]
    return [
        second(
            n,
            *(process(name, size) for name, size in load.items() if name != "dma"),
            dma=(load.get("dma", 0), 0),
        )
        for n, load in enumerate(loads, 1)
    ]


REINDEX, BACKUP, DMA = {"reindex": 28, "dma": 12}, {"backup": 40}, {"dma": 40}
WITH_GZIP = {"reindex": 17, "gzip": 20, "dma": 12}

#: The turns; and the culprit and the length of each episode, the worst first.
CHANGES = {
    "a visitor": ([(1800, REINDEX), (10, WITH_GZIP), (1790, REINDEX)], [("reindex", 3600)]),
    "a visitor at each end": ([(9, WITH_GZIP), (99, REINDEX), (9, WITH_GZIP)], [("reindex", 117)]),
    "frequent visitors": ([(15, REINDEX), (2, BACKUP)] * 20, [("reindex", 340)]),
    "a change that lasts": ([(90, REINDEX), (40, BACKUP)], [("reindex", 90), ("backup", 40)]),
    "a change and back": (
        [(90, REINDEX), (40, BACKUP), (60, REINDEX)],
        [("reindex", 90), ("reindex", 60), ("backup", 40)],
    ),
    "a change to nobody": ([(40, BACKUP), (90, DMA)], [(None, 90), ("backup", 40)]),
    "a short culprit amid DMA": ([(20, DMA), (10, BACKUP), (20, DMA)], [(None, 50)]),
    "four that take turns": ([(1, {name: 40}) for name in "abcd"] * 400, [(None, 1600)]),
}


@pytest.mark.parametrize("case", CHANGES)
def test_the_culprit_is_that_of_the_whole_episode(tmp_path, case):
    turns, expected = CHANGES[case]
    whole = save(tmp_path / "whole", in_turn(*turns))
    run("--replay", whole, "-d", 10, "--top", 1, "--record", tmp_path / "merged")
    for path in (whole, tmp_path / "merged"):
        found = records("--replay", path, "-q")[0]["episodes"]
        assert [(episode["name"], episode["interval_seconds"]) for episode in found] == expected


def test_the_share_is_of_the_whole_episode_and_the_maximum_stays(tmp_path):
    (episode,) = episodes(tmp_path, in_turn(*CHANGES["a visitor"][0]))
    assert episode["share"] == pytest.approx(3590 * 28 / (3590 * 40 + 10 * 49), abs=1e-6)
    assert episode["utilization"] == 0.98


def test_a_visitor_on_another_socket_does_not_move_the_episode_there(tmp_path):
    items = [
        second(n, process("reindex", 40), process("gzip", 48 * (n == 50), socket=1))
        for n in range(1, 100)
    ]
    assert told(tmp_path, items) == [("reindex", 0, 99, []), ("gzip", 1, 1, [])]
    assert episodes(tmp_path, items)[0]["utilization"] == 0.8


def both_sockets(names, hurt):
    """From the 21st second, the two sockets take turns at being the fuller one."""
    return [
        second(
            n,
            process("redis", 0.1, 0.5 if hurt and n > 20 else 0.1, socket=1),
            *[process(names[s], 41 - s + 2 * ((n + s) % 2), socket=s, pid=s + 1) for s in (0, 1)]
            * (n > 20),
        )
        for n in range(1, 121)
    ]


@pytest.mark.parametrize(
    ("names", "hurt", "later"),
    [
        (("backup", "reindex"), True, [("reindex", 1, 100, ["redis"])]),
        (("backup", "reindex"), False, [("reindex", 1, 100, [])]),
        (("backup", "backup"), True, [("backup", 1, 100, ["redis"])]),
        (("backup", "backup"), False, []),
    ],
)
def test_two_full_sockets_have_an_episode_each_unless_one_says_nothing_new(
    tmp_path, names, hurt, later
):
    items = both_sockets(names, hurt)
    merged = records("--replay", save(tmp_path / "whole", items), "-d", 7, "--top", 1)
    for stream in (items, merged):
        assert told(tmp_path, stream) == [("backup", 0, 100, []), *later]


def test_the_milder_of_two_full_sockets_has_its_victims_shown(terminal, tmp_path):
    path = save(tmp_path / "r", both_sockets(("backup", "reindex"), hurt=True)[:40])
    run("--replay", path, "--prometheus", tmp_path / "p")
    metrics = (tmp_path / "p").read_text()
    assert re.findall(r'^imctop_victim_slowdown\{socket="(.)",victim="(\w+)"', metrics, re.M) == [
        ("1", "redis")
    ]
    assert len(re.findall("^imctop_culprit_share", metrics, re.M)) == 1
    terminal.start("--replay", path, "-P")
    terminal.expect("Total")
    terminal.press("End")
    terminal.expect("On socket 1, redis ran at least 1.7 times slower")


def test_the_episodes_of_a_recording_that_kept_only_the_fullest_socket_stay_whole(tmp_path):
    items = [
        second(n, *[process("backup", 40 + (n // 30 + s) % 2, socket=s, pid=s + 1) for s in (0, 1)])
        for n in range(1, 121)
    ]
    merged = records("--replay", save(tmp_path / "whole", items), "-d", 10)
    for item in merged:
        item["episodes"] = [max(item["episodes"], key=lambda piece: piece["total_bytes"])]
        del item["episodes"][0]["per_socket"]
    assert [seconds for _, _, seconds, _ in told(tmp_path, merged)] == [120]


def test_the_traffic_of_another_socket_has_no_weight_in_a_share(tmp_path):
    items = [second(n, process("backup", 40)) for n in range(1, 26)] + [
        second(n, process("gzip", 40), process("web", 33, socket=1)) for n in range(26, 41)
    ]
    (episode,) = episodes(tmp_path, items)
    assert (episode["name"], episode["share"]) == ("backup", 25 / 40)


def test_a_list_says_when_its_rows_may_lack_some_time(tmp_path):
    whole = save(tmp_path / "whole", night(redis))
    folded = save(tmp_path / "folded", records("--replay", whole, "--top", 1))
    note = "lacks any time for which it was folded"
    assert [note in run("--replay", path, "-q").stdout for path in (whole, folded)] == [False, True]


@pytest.mark.parametrize("seed", range(10))
def test_cutting_time_differently_changes_no_episode_or_victim(tmp_path, seed):
    chance = random.Random(seed)
    items = night(redis, start=10, end=150, length=152)
    while len(items) < 750:
        hog, stalled = chance.choice(["a", "b", "c", None]), chance.choice([0.1, 0.5])
        far = chance.choice(["a", "d", None])
        for _ in range(chance.choice([1, 2, 9, 29, 31, 70])):
            load = [process(hog, chance.uniform(38, 48))] if hog else []
            load += [process(far, chance.uniform(34, 48), socket=1, pid=1)] if far else []
            items.append(second(len(items) + 1, *load, process("db", 1, stalled if hog else 0.1)))
    found = [episodes(tmp_path, items)]
    for source, target, delay in (("r", "once", chance.choice([2, 7, 10])), ("once", "twice", 240)):
        run("--replay", tmp_path / source, "-d", delay, "--top", 1, "--record", tmp_path / target)
        found.append(records("--replay", tmp_path / target, "-q")[0]["episodes"])
    assert len(found[0]) >= 3 and any(episode["victims"] for episode in found[0])
    rough = [e | {"share": pytest.approx(e["share"], abs=2e-6)} for e in found[0]]
    assert found[1] == rough and found[2] == rough


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path, 80, 24)
    yield terminal
    terminal.close()


@pytest.mark.parametrize(("reads", "dma", "share"), [(30, 15, "67%"), (9, 36, "20%")])
def test_the_headline_the_list_and_the_summary_agree_on_a_share(
    terminal, tmp_path, reads, dma, share
):
    """The program has all of the sampled reads, whatever its share of the traffic is."""
    path = save(tmp_path / "r", [second(1, process("hog", reads), dma=(dma, 0))])
    headline = f"hog made {share} of the traffic there" if reads > dma else "nobody stands out"
    terminal.start("--replay", path, "-P")
    screen = terminal.expect(headline, "share of the machine's traffic")
    assert re.search(rf"> +{share} .* hog ", screen)
    summary = unwrapped(run("--replay", path, "-q").stdout)
    assert headline in summary
    assert re.search(rf"of all traffic .* hog \d+ {share}", summary)


def test_the_graph_shows_the_limit_and_when_a_socket_was_near_it(terminal, tmp_path):
    terminal.start("--replay", save(tmp_path / "r", night(redis)), "-P", before="NO_COLOR=1")
    terminal.expect("Total")
    terminal.press("End")
    lines = terminal.expect("09:00:50").splitlines()
    assert f"   near{' ' * (72 - 30)}{'!' * 20}" in lines
    assert any("····" in line and re.match(r" *(limit|100)[│┤]", line) for line in lines)


def test_the_list_can_be_sorted_by_stalls(terminal, tmp_path):
    rows = [process("stream", 9, 0.02), process("chase", 1, 0.7), process("rare", 2, 1, cycles=3)]
    terminal.start("--replay", save(tmp_path / "r", [second(1, *rows)]), "-P")
    terminal.expect("stalled")
    terminal.press(">", ">")
    assert re.search("70% .*chase.*2.0% .*stream.* - .*rare", terminal.expect("↓stalled"), re.S)


def test_the_demo_opens_with_the_processes_and_has_a_victim_in_ten_seconds(terminal):
    (summary,) = records("--demo", "--to", "+10s", "-q")
    (episode,) = summary["episodes"]
    assert (episode["name"], episode["victims"][0]["name"]) == ("backup", "database")
    terminal.start("--demo")
    terminal.expect("Processes", "Socket 1 is near its limit: backup", "database ran at least 1.4")
