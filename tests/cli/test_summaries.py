"""A summary covers only what may be added, and no bytes are lost on the way to it."""

import csv
import random
import re

import pytest
from support.program import assert_contains, parse, records, run
from support.samples import GB, ranking, sample, save, stream


def summaries(items, *more):
    written = records("--replay", "-", "-s", *more, input=stream(items))
    return [item for item in written if item["type"] == "summary"]


def ending(last, samples, status):
    return last | {
        "type": "summary",
        "samples": samples,
        "interval_seconds": samples,
        "exit_status": status,
    }


def counters(path):
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines()]
    return sum(int(value) for name, value in lines if name.startswith("imctop_bytes_total"))


UNLIKE = {
    "host": {"host": "other"},
    "sockets": {"sockets": 1},
    "channels": {"channels": 3},
    "synthetic": {"synthetic": True},
    "task event": ranking("a") | {"process_event": "page-faults"},
    "overlap": {"interval_seconds": 7.5},
}


@pytest.mark.parametrize("difference", UNLIKE)
def test_what_is_unlike_starts_another_summary(difference):
    first = [sample(1, **ranking("a")), sample(2)]
    found = summaries([*first, sample(9, run_id="next", **UNLIKE[difference])])
    assert [item["samples"] for item in found] == [2, 1]


def test_a_restarted_recorder_and_a_step_of_the_clock_give_one_summary():
    stepped = sample(-3600, elapsed_seconds=3)
    restarted = sample(60, run_id="next", elapsed_seconds=1)
    ended = ending(stepped, 3, None)
    assert [
        item["samples"] for item in summaries([sample(1), sample(2), stepped, ended, restarted])
    ] == [4]


def test_a_file_joined_to_itself_is_not_counted_double():
    assert [item["total_bytes"] for item in summaries([sample(1), sample(2)] * 2)] == [24 * GB] * 2


def test_the_demo_is_never_called_measured_nor_added_to_what_was():
    text = run("--demo", "-j", "-n", 3).stdout + stream([sample(1)])
    shown = run("--replay", "-", "-s", input=text).stdout
    assert re.findall(r"(\w+) DRAM traffic over (\d+) s", shown) == [
        ("Synthetic", "3"),
        ("Measured", "1"),
    ]


def test_summaries_that_came_without_their_samples_are_all_kept():
    alone = [ending(sample(n, run_id=f"run{n}"), 1, n) for n in (1, 2)]
    assert_contains(summaries(alone), alone)


def test_a_steady_process_leads_amid_churn():
    def rows(pids, events):
        return [{"pid": pid, "name": f"p{pid}", "events": events} for pid in pids]

    items = [
        sample(1 + n, processes=rows(range(10 + 2050 * n, 2060 + 2050 * n), 50)) for n in (0, 1)
    ]
    for n in range(3, 200):
        items.append(
            sample(n, processes=rows([7], 40) + rows(range(10000 * n, 10000 * n + 150), 50))
        )
    leader = summaries(items)[0]["processes"][0]
    assert (leader["pid"], leader["events"]) == (7, 197 * 40)


def test_another_peak_redoes_or_forgets_what_depended_on_the_old_one():
    recorded = records("--replay", "-", "-s", input=stream([sample(1, sockets=1)]))
    assert recorded[-1]["near_limit_seconds"] == 0
    again = run("--replay", "-", "-j", "--peak", "6GB/s", input=stream(recorded)).stdout
    summary = parse(again)[-1]
    assert (summary["utilization"], summary["sockets"][0]["utilization"]) == (1, 1)
    assert summary["near_limit_seconds"] is None
    assert summaries(recorded, "--peak", "6GB/s")[0]["near_limit_seconds"] == 1


def test_traffic_that_no_channel_could_count_shows_in_the_metrics(tmp_path):
    path = save(tmp_path / "r", [sample(n, quality="partial") for n in (1, 2)])
    run("--replay", path, "--prometheus", tmp_path / "p")
    assert (
        'uncounted_seconds_total{socket="unknown",channel="unknown"} 2\n'
        in (tmp_path / "p").read_text()
    )


def joined_runs(generator):
    """Returns the records, and the bytes that each of their summaries must have."""
    items, expected, second, kind, may_join = [], [], 0, None, False
    for number in range(generator.randint(1, 8)):
        last_kind, overlaps = kind, generator.random() < 0.15
        if not kind or generator.random() < 0.3:
            kind = {
                "host": generator.choice("ab"),
                "sockets": generator.randint(1, 2),
                "synthetic": generator.random() < 0.5,
            }
        is_command, length = generator.random() < 0.3, generator.randint(1, 5)
        second += -1 if overlaps else generator.randint(0, 100)
        if is_command or overlaps or kind != last_kind or not may_join:
            expected.append(0)
        for elapsed in range(1, length + 1):
            second += 1
            read, write = (generator.randrange(10 * GB) for _ in range(2))
            if elapsed > 1 and generator.random() < 0.1:
                read = write = None
            else:
                expected[-1] += (read + write) * 2 * kind["sockets"]
            items.append(
                sample(second, read, write, run_id=f"run{number}", elapsed_seconds=elapsed, **kind)
                | ({"during_command": True} if is_command else {})
            )
        if is_command or generator.random() < 0.3:
            items.append(ending(items[-1], length, 0 if is_command else None))
        may_join = not is_command
    return items, expected


@pytest.mark.parametrize("seed", range(40))
def test_bytes_are_conserved_from_samples_to_summaries_csv_and_metrics(tmp_path, seed):
    items, expected = joined_runs(random.Random(seed))
    path = save(tmp_path / "r", items)
    assert [item["total_bytes"] for item in summaries(items)] == expected
    text = run("--replay", path, "-s", "--csv", "--prometheus", tmp_path / "p").stdout
    table = list(csv.DictReader(text.splitlines()))

    def column(kind, scope):
        return [
            int(row["total_bytes"] or 0)
            for row in table
            if (row["type"], row["scope"]) == (kind, scope)
        ]

    assert column("summary", "machine") == expected
    assert sum(column("sample", "channel")) == sum(column("summary", "channel")) == sum(expected)
    assert counters(tmp_path / "p") == expected[-1]
    shown = run("--replay", path, "-s", "--prometheus", tmp_path / "q").stdout
    assert shown.count("DRAM traffic over") == len(expected)
    run("--replay", path, "--prometheus", tmp_path / "q")
    assert counters(tmp_path / "q") == expected[-1]
