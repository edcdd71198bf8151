"""Who is blamed for a socket that is near its limit, and the cost of finding out."""

import pytest
from boots import PEAKS, after
from support import program, samples


def by_name(rows):
    return {row["name"]: row for row in rows}


def settled(boot, name, tmp_path):
    """The summary of the last seconds, by when a load has caught up with its schedule."""
    path = samples.save(tmp_path / "r", boot.records(name)[-3:])
    return program.records("--replay", path, "-s")[-1]


def full_rate(boot):
    return 0.8 * PEAKS[boot.board] / 2


@after("blame")
def test_a_fast_load_runs_at_its_rate_and_its_bytes_are_right(boot):
    *intervals, summary = boot.records("blame-fast")
    steady = intervals[-4:-1]
    assert summary["interval_seconds"] < 10
    assert sum(item["read_bytes"] for item in steady) / 3 == pytest.approx(250e9, rel=0.1)
    assert summary["processes"][0]["read_bytes"] == pytest.approx(2000e9, rel=0.05)
    assert (summary["process_lost_samples"], summary["process_throttles"]) == (0, 0)
    assert summary["command_read_bytes"] == pytest.approx(2000e9, rel=0.01)


@after("blame")
def test_a_remote_reader_is_named_for_the_socket_that_serves_it(boot, tmp_path):
    summary = settled(boot, "blame-remote", tmp_path)
    far, near = (by_name(summary["processes"])[name] for name in ("far", "postgres"))
    assert far["remote_read_bytes"] > 0.9 * far["read_bytes"]
    assert near["remote_read_bytes"] < 0.1 * near["read_bytes"]
    assert (far["socket"], near["socket"]) == (0, 1)
    (episode,) = summary["episodes"]
    assert (episode["socket"], episode["name"]) == (1, "far")
    assert episode["share"] == pytest.approx(full_rate(boot) / (full_rate(boot) + 20e9), abs=0.12)


@after("blame")
def test_a_writer_is_named_where_the_cpu_can_tell_and_never_a_small_reader(boot, tmp_path):
    summary = settled(boot, "blame-writer", tmp_path)
    (episode,) = summary["episodes"]
    rows = by_name(summary["processes"])
    if boot.board == "genoa":
        assert (episode["name"], episode["cause"]) == (None, "writes")
        assert rows["postgres"]["write_bytes"] is None
    else:
        assert episode["name"] == "writer"
        assert rows["writer"]["write_bytes"] == pytest.approx(summary["write_bytes"], rel=0.05)
        assert rows["postgres"]["write_bytes"] == 0


@after("blame", where=lambda board, _kernel: board == "sapphirerapids")
def test_a_task_has_its_writes_and_its_remote_reads_although_those_take_turns(boot, tmp_path):
    (copier,) = settled(boot, "blame-copier", tmp_path)["processes"]
    assert copier["write_bytes"] / copier["read_bytes"] == pytest.approx(0.5, rel=0.25)
    assert copier["remote_read_bytes"] > 0.85 * copier["read_bytes"]


@after("blame")
def test_a_writer_in_a_control_group_is_named_by_that_group(boot, tmp_path):
    summary = settled(boot, "blame-group", tmp_path)
    (episode,) = summary["episodes"]
    assert (episode["cause"], episode["name"]) == ("group", "batch")
    (group,) = summary["groups"]
    assert group["total_bytes"] == pytest.approx(summary["write_bytes"], rel=0.05)
    # EPYC's local count lacks write-backs, which must not make them look remote.
    local = None if boot.board == "genoa" else pytest.approx(group["total_bytes"], rel=0.05)
    assert group["local_bytes"] == local


@after("blame")
def test_nobody_is_blamed_for_dma(boot, tmp_path):
    summary = settled(boot, "blame-dma", tmp_path)
    assert [row["name"] for row in summary["processes"]] == ["postgres"]
    assert [(row["name"], row["cause"]) for row in summary["episodes"]] == [(None, "unseen")]


@after("blame")
def test_a_group_that_owns_a_cpu_keeps_its_traffic(boot):
    summary = boot.records("blame-claimed")[-1]
    groups = by_name(summary["groups"])
    assert groups["by-cpu"]["total_bytes"] == pytest.approx(4e9, rel=0.01)
    assert groups["command"]["total_bytes"] is None
    assert "the group by-cpu counts the CPUs" in " ".join(summary["warnings"])


@after("blame")
def test_a_pid_takes_in_the_workers_that_are_running(boot):
    summary = boot.records("blame-workers")[-1]
    assert [row["name"] for row in summary["processes"]] == ["load", "load"]
    first, second = (row["read_bytes"] for row in summary["processes"])
    assert summary["groups"][0]["total_bytes"] == pytest.approx(first + second, rel=0.1)


@after("blame_nodes")
def test_where_the_cpu_cannot_tell_the_totals_still_point_to_the_remote_reader(boot, tmp_path):
    summary = settled(boot, "blame-nodes", tmp_path)
    assert {row["remote_read_bytes"] for row in summary["processes"]} == {None}
    assert {row["name"] for row in summary["episodes"]} == {"far"}
