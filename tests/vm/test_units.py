"""The systemd units, the sleep hook and the logrotate file, under a real systemd."""

import re

from boots import after


def is_estimate(boot):
    return boot.board.startswith("cloud")


@after("units")
def test_both_write_the_metrics_with_cgroups(boot):
    name = "imctop_estimated_bytes_total" if is_estimate(boot) else "imctop_bytes_total"
    for file in ("units-metrics", "units-recorder-metrics"):
        assert re.search(rf"^{name}{{.* [1-9]", boot.text(file), re.M)
        assert re.search(r'read_bytes_total{.*name="job.service"} [1-9]', boot.text(file))


@after("units")
def test_anybody_replays_the_rotated_recordings_in_order(boot):
    samples = boot.records("units-recording")
    assert boot.text("units-files").split() == [
        "lib/prometheus/node-exporter:",
        "log/imctop:",
        "imctop.jsonl",
        "imctop.jsonl.1.gz",
    ]
    assert [item["time"] for item in samples] == sorted(item["time"] for item in samples)
    assert len({item["run_id"] for item in samples}) >= 2
    assert samples[0]["quality"] == ("estimated" if is_estimate(boot) else "exact")
    assert {"command": "load", "cgroup": "/system.slice/job.service"} in [
        {key: row[key] for key in ("command", "cgroup")}
        for item in samples
        for row in item["processes"]
    ]


@after("units")
def test_one_runs_at_a_time_and_none_during_a_sleep(boot):
    assert boot.text("units-active").split() == ["active", "inactive", *["inactive", "active"] * 2]
    before, afterwards = boot.text("units-journal").split("Entering sleep state")
    assert re.findall(r"^(Started|Stopped) imctop", before, re.M)[-1] == "Stopped"
    assert re.search("returned from sleep.*Started imctop-recorder", afterwards, re.S)
