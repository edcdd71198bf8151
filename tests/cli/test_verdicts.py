"""Which limit a verdict names and what it advises, each time beside a look-alike."""

import json
import re

import pytest
from support import program, trees
from support.program import records, run, unwrapped
from support.samples import GB, loaded, save
from support.streams import with_readers

CALIBRATED = {"core_bytes_per_second": 12 * GB, "die_bytes_per_second": 18 * GB}
UNSHOWN = "find the loops"


def command(tmp_path, shares, own, threads, remote=0, knee=None, **place):
    """Ten seconds in which each socket reads a share of its 50 GB/s, and the command `own` GB/s."""
    items = [loaded(n, *shares) for n in range(1, 11)]
    if knee:
        for row in (row for item in items for row in (item, *item["sockets"])):
            row |= {"knee_utilization": knee, "peak_source": "calibrated"}
    ending = items[-1] | {"type": "summary", "interval_seconds": 10, "exit_status": 0}
    ending |= {"command_cpu_seconds": 10 * threads, "command_place": place}
    if own:
        ending["command_read_bytes"] = round(10 * own * GB)
        ending["command_remote_read_bytes"] = round(10 * own * remote * GB)
    return records("--replay", save(tmp_path / "r", [*items, ending]), "-q")[-1]


#: The sockets' shares, the command's GB/s, its threads and its place; the limit and the advice.
CASES = {
    "one core": ((0.22, 0), 11, 1, CALIBRATED | {"die_share": 1}, "core", "more threads"),
    "two cores on two dies": (
        (0.22, 0.22),
        22,
        2,
        CALIBRATED | {"die_share": 0.5},
        "core",
        "more threads",
    ),
    "one core that fills its die too": (
        (0.3, 0),
        15,
        1,
        CALIBRATED | {"die_share": 1},
        "core",
        "on other dies",
    ),
    "a die": ((0.34, 0), 17, 4, CALIBRATED | {"die_share": 1}, "die", "over more dies"),
    "the same traffic from four dies": (
        (0.34, 0),
        17,
        4,
        CALIBRATED | {"die_share": 0.25, "most_die_share": 0.25},
        None,
        UNSHOWN,
    ),
    "the same while other work hides its die": (
        (0.34, 0),
        17,
        8,
        CALIBRATED | {"die_share": 0.25, "most_die_share": 1},
        None,
        UNSHOWN,
    ),
    "all four dies": (
        (0.66, 0.66),
        66,
        16,
        CALIBRATED | {"die_share": 0.25, "most_die_share": 0.25, "die_count": 4},
        "die",
        "over all dies already",
    ),
    "four dies of eight": (
        (0.66, 0.66),
        66,
        16,
        CALIBRATED | {"die_share": 0.25, "most_die_share": 0.25, "die_count": 8},
        "die",
        "over more dies",
    ),
    "both cores of two": (
        (0.22, 0.22),
        22,
        2,
        CALIBRATED | {"cpu_count": 2},
        "core",
        "no CPU left",
    ),
    "two cores of three": (
        (0.22, 0.22),
        22,
        2,
        CALIBRATED | {"cpu_count": 3},
        "core",
        "more threads",
    ),
    "a full socket, and no figure of its own": ((0.9, 0), None, 1, {}, "socket", "cores' counters"),
    "one core beside a full socket that it may have used": (
        (0.22, 0.9),
        11,
        1,
        CALIBRATED,
        "core",
        "without the other traffic",
    ),
    "the same from dies that cannot be told": ((0.34, 0), 17, 4, CALIBRATED, None, UNSHOWN),
    "a neighbour's traffic": ((0.3, 0), 1, 1, CALIBRATED | {"die_share": 1}, None, UNSHOWN),
    "a command that mostly waits": ((0.02, 0), 1, 0.08, CALIBRATED, None, "what else it waits"),
    "no figure of its own": ((0.22, 0), None, 1, CALIBRATED, None, "cores' counters"),
    "a die without a calibration": ((0.3, 0), 15, 8, {}, None, UNSHOWN),
    "a core without a calibration": ((0.2, 0), 10, 1, {}, None, UNSHOWN),
    "a trickle without a calibration": ((0.02, 0), 1, 1, {}, None, UNSHOWN),
    "one socket of two": (
        (0.9, 0),
        45,
        4,
        CALIBRATED | {"socket": 0},
        "socket",
        "over more sockets",
    ),
    "both sockets": ((0.9, 0.9), 90, 8, CALIBRATED, "socket", "fewer bytes"),
    "a socket that a neighbour fills": (
        (0.9, 0),
        1,
        1,
        {"socket": 0},
        "socket",
        "without the other traffic",
    ),
    "a socket that the command does not use": (
        (0.02, 0.9),
        1,
        1,
        {"socket": 0},
        None,
        UNSHOWN,
    ),
    "one core beside such a socket": (
        (0.22, 0.9),
        11,
        1,
        CALIBRATED | {"socket": 0},
        "core",
        "more threads",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_limit_of_a_command(tmp_path, case):
    shares, own, threads, place, limit, advice = CASES[case]
    summary = command(tmp_path, shares, own, threads, **place)
    assert summary["verdict_limit"] == limit
    assert re.search(advice, summary["verdict_advice"])


@pytest.mark.parametrize(("neighbour", "limit"), [(False, "die"), (True, None)])
def test_a_die_that_is_full_after_a_quiet_start(tmp_path, neighbour, limit):
    """17 GB/s for 6 s of 10. In the look-alike, half of that is another program's."""
    items = [loaded(n, 0.34 * (n > 4), 0) for n in range(1, 11)]
    ending = items[-1] | {"type": "summary", "interval_seconds": 10, "exit_status": 0}
    ending |= {"command_cpu_seconds": 28, "command_place": CALIBRATED | {"die_share": 1}}
    ending["command_read_bytes"] = (51 if neighbour else 102) * GB
    summary = records("--replay", save(tmp_path / "r", [*items, ending]), "-q")[-1]
    assert summary["verdict_limit"] == limit


@pytest.mark.parametrize(
    ("share", "threads", "limit", "advice"),
    [
        (0.62, 6, "core", "more threads than 6"),
        (0.62, 16, "socket", UNSHOWN),
        (0.95, 9, "socket", "will not help"),
    ],
)
def test_a_socket_past_its_knee_is_not_yet_full(tmp_path, share, threads, limit, advice):
    summary = command(tmp_path, (share, share), 100 * share, threads, knee=0.55, **CALIBRATED)
    assert (summary["verdict"], summary["verdict_limit"]) == ("saturated", limit)
    assert advice in summary["verdict_advice"]
    assert summary["bound"] == (None if advice == UNSHOWN else "bandwidth")


def test_interleaved_memory_that_is_full_is_not_to_be_bound_to_one_node(tmp_path):
    advice = command(tmp_path, (0.9, 0.9), 90, 16, 0.5)["verdict_advice"]
    assert ("fewer bytes" in advice, "--membind" in advice) == (True, False)


@pytest.mark.parametrize(("remote", "advice"), [(0.05, "--interleave"), (0.93, "--membind")])
def test_the_remedy_for_remote_memory_comes_first(tmp_path, remote, advice):
    summary = command(tmp_path, (0, 0.9), 45, 4, remote)
    assert ("93% of the run's reads were from remote" in summary["verdict_reason"]) == (
        remote > 0.5
    )
    assert advice in summary["verdict_advice"]


def host(tmp_path, share_at):
    def second(n):
        size = round(share_at(n) * 50 * GB)
        return with_readers(loaded(n, share_at(n), 0), backup=(0, size))

    return records("--replay", save(tmp_path / "r", map(second, range(1, 301))), "-q")[-1]


def test_a_socket_is_not_given_the_bursts_of_another(tmp_path):
    items = [loaded(n, 0.9 if n <= 3 else 0.1, 0.9 if n > 390 else 0.1) for n in range(1, 401)]
    text = unwrapped(run("--replay", save(tmp_path / "r", items), "-q").stdout)
    assert "Socket 1 averaged 12% of its peak, but was near its limit for 10 s in all" in text


def test_a_host_with_bursts_is_told_when_and_who(tmp_path):
    summary = host(tmp_path, lambda n: 0.9 if 120 < n <= 140 else 0.1)
    assert (summary["verdict"], summary["verdict_limit"]) == ("bursts", "socket")
    (episode,) = summary["episodes"]
    assert (episode["start_time"][11:19], episode["interval_seconds"]) == ("09:02:00", 20)
    assert episode["name"] == "backup"


@pytest.mark.parametrize(
    ("high", "seconds", "verdict"),
    [(0.9, 29, "bursts"), (0.9, 30, "saturated"), (0.69, 29, "light"), (0.5, 300, "busy")],
)
def test_a_host_gets_no_advice_about_code(tmp_path, high, seconds, verdict):
    summary = host(tmp_path, lambda n: high if n <= seconds else 0.1)
    assert summary["verdict"] == verdict
    assert not re.search("cache|stacks|types", summary["verdict_advice"])


@pytest.mark.parametrize(
    ("share", "word", "line"), [(0.45, "busy", "Busy"), (0.35, "light", "traffic is light")]
)
def test_the_dashboard_and_the_summary_agree_on_busy(tmp_path, terminal, share, word, line):
    path = save(tmp_path / "r", [loaded(1, share, 0.2)])
    assert records("--replay", path, "-q")[0]["verdict"] == word
    terminal.start("--replay", path)
    terminal.expect(line)


@pytest.mark.parametrize(
    ("knee", "near_from", "verdict"), [(0.6, 0.6, "saturated"), (None, 0.85, "busy")]
)
def test_near_the_limit_begins_at_a_saved_knee(
    counting, clock_tree, tmp_path, knee, near_from, verdict
):
    """The stand-in counters move two thirds of this peak."""
    peak = 1.5 * records(*counting, "-n", 1, "-d", 0.1)[0]["total_bytes_per_second"]
    program.require_root()
    saved = {"version": 1, "cpu": " -1 -1 -1 -1 ", "bytes_per_second": peak, "dies": []}
    saved |= {f"{kind}_limit_bytes_per_second": peak for kind in ("read", "write", "copy")}
    saved["knee_bytes_per_second"] = knee and knee * peak
    trees.build(clock_tree, f"var/lib/imctop/calibration.json = {json.dumps(saved)}")
    words = [*counting, "-n", 3, "-d", 0.1, "-s", "--prometheus", tmp_path / "m"]
    summary = records(*words)[-1]
    assert (summary["peak_source"], summary["verdict"]) == ("calibrated", verdict)
    assert (
        f'imctop_socket_near_limit_ratio{{socket="0"}} {near_from}\n'
        in (tmp_path / "m").read_text()
    )


def test_no_panel_of_rates_has_grafanas_default_threshold():
    """Without steps of its own, a bar gauge turns red at 80, which here would be bytes a second."""
    for panel in json.loads((program.SOURCE / "data/imctop-grafana.json").read_text())["panels"]:
        defaults = panel["fieldConfig"]["defaults"]
        if panel["type"] == "bargauge" and defaults["unit"] == "Bps":
            assert [step["value"] for step in defaults["thresholds"]["steps"]] == [None]


@pytest.mark.parametrize("option", ["-o", "--svg"])
def test_a_calibration_refuses_a_bad_path_before_its_work(tmp_path, option):
    for path in (tmp_path / "no/file", tmp_path):
        message = run("--calibrate", option, path, status=1).stderr
        assert (f"cannot write {path}" in message, "filling" in message) == (True, False)
