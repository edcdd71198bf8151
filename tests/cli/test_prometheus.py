"""--prometheus, with the real node_exporter, Prometheus, promtool and systemd."""

import contextlib
import datetime
import json
import re
import subprocess
import time

import pytest
from support import program
from support.program import BUILD, IMCTOP, SOURCE, run, running
from support.prometheus import scraping
from support.samples import GB, sample, save, with_nodes


def series(path):
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines() if line[0] != "#"]
    return {name: float(value) for name, value in lines}


def total(path, prefix):
    return sum(value for name, value in series(path).items() if name.startswith(prefix))


def test_the_textfile_adds_up_and_satisfies_promtool(tmp_path):
    program.require("promtool")
    path = tmp_path / "imctop.prom"
    recording = save(
        tmp_path / "r", [sample(1), sample(2, None, None), sample(3, platform='a"\\\nb')]
    )
    assert run("--replay", recording, "--prometheus", path).stdout == ""
    assert total(path, "imctop_bytes_total") == 24e9
    assert series(path)['imctop_bytes_total{socket="1",channel="ch0",direction="write"}'] == 2e9
    assert series(path)['imctop_uncounted_seconds_total{socket="0",channel="ch1"}'] == 1
    assert series(path)['imctop_peak_bytes_per_second{source="smbios"}'] == 100e9
    assert series(path)["imctop_last_sample_timestamp_seconds"] == 1772355603
    assert (series(path)["imctop_running"], path.stat().st_mode & 0o777) == (0, 0o644)
    assert sorted(item.name for item in tmp_path.iterdir()) == ["imctop.prom", "r"]
    check = subprocess.run(
        ["promtool", "check", "metrics"], input=path.read_bytes(), capture_output=True, check=False
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, b"")


def test_what_was_never_counted_has_no_series(tmp_path):
    run("--replay", save(tmp_path / "r", [sample(1, None, None)]), "--prometheus", tmp_path / "p")
    assert "imctop_bytes_total" not in (tmp_path / "p").read_text()


def test_the_file_is_always_whole_and_a_stop_withdraws_the_counters(counting, tmp_path):
    path = tmp_path / "imctop.prom"
    with running(*counting, "-d", "1ms", "--prometheus", path) as process:
        program.wait_for(lambda: path.exists() and total(path, "imctop_bytes_total"))
        totals = [total(path, "imctop_bytes_total") for _ in range(2000)]
        assert series(path)["imctop_running"] == 1
        process.terminate()
        assert process.wait() == 0
    assert totals == sorted(totals)
    assert 0 < totals[0] < totals[-1]
    assert series(path)["imctop_running"] == 0
    assert "imctop_bytes_total" not in path.read_text()


def test_only_a_regular_file_is_replaced(tmp_path):
    (tmp_path / "link").symlink_to("elsewhere")
    assert "not a regular file" in run("--demo", "--prometheus", tmp_path / "link", status=1).stderr
    assert (tmp_path / "link").is_symlink()


def fleet(count, began):
    """The sample that each of two hosts gives 20 times a second, so that every rate is 20 times its own."""
    now = f"{datetime.datetime.fromtimestamp(began + count / 20, datetime.timezone.utc):%FT%T.%fZ}"
    cgroup = {"name": "db.service", "path": "/db.service", "events": 1, "read_bytes": 3 * GB}
    users = {
        "process_event": "dram-accesses",
        "processes": [],
        "cgroups": [cgroup],
        "unattributed_bytes": 22 * GB,
    }
    return {
        "metal": with_nodes(count) | users | {"time": now},
        "guest": sample(count, time=now, source="cores"),
    }


#: For each panel, its lines by their legends, in GB or shares for each sample.
GRAFANA_SHOWS = {
    "metal": [
        {"metal socket 1": 0.46, "metal socket 0": 0.04},
        {"metal socket 1": 23, "metal socket 0": 2},
        {"read": 25, "write": 0, "HBM": 300, "peak": 100 / 20},
        {
            "socket 0": 0.04,
            "socket 1": 0.46,
            "node 0": 0.04,
            "node 1": 0.04,
            "node 2": 0.88,
            "node 3": 0.04,
        },
        {"db.service": 3, "unattributed": 22},
        {"uncounted": 0},
    ],
    "guest": {"read, estimated": 8, "write, estimated": 4, "peak": 100 / 20},
}


def legend(template, labels):
    """As in Grafana's legends of time series, a label that the series lacks is left out."""
    return re.sub(r"{{(\w+)}}", lambda name: labels.get(name[1], ""), template).strip()


def lines_of(panel, instance, query):
    """A busy machine makes the feed uneven, so each rate is divided by that of the samples' clock."""
    clock = f'imctop_last_sample_timestamp_seconds{{instance="{instance}"}}'
    ((_, moment),) = program.wait_for(lambda: query(f"timestamp({clock})"))
    ((_, pace),) = query(f"rate({clock}[5s])", time=moment)
    scale = 20 * (GB if panel["fieldConfig"]["defaults"]["unit"] == "Bps" else 1)
    return {
        legend(target["legendFormat"], labels): value
        / (scale if target["legendFormat"] == "peak" else scale * pace)
        for target in panel["targets"]
        for labels, value in query(
            target["expr"].replace("$instance", instance).replace("$__rate_interval", "5s"),
            time=moment,
        )
    }


def test_every_query_of_the_grafana_dashboard(tmp_path):
    board = json.loads((SOURCE / "data/imctop-grafana.json").read_text())
    folders, began, count = [tmp_path / "metal", tmp_path / "guest"], time.time(), 0
    with contextlib.ExitStack() as stack:
        feeds = {}
        for folder in folders:
            folder.mkdir()
            feeds[folder.name] = stack.enter_context(
                running(
                    "--replay", "-", "--prometheus", folder / "imctop.prom", stdin=subprocess.PIPE
                )
            ).stdin
        query = stack.enter_context(scraping(tmp_path, *folders))

        def has_history():
            nonlocal count
            while count < (time.time() - began) * 20:
                count += 1
                for name, item in fleet(count, began).items():
                    print(json.dumps(item), file=feeds[name], flush=True)
            return len(query("imctop_info offset 6s")) == 2

        program.wait_for(has_history, 90)
        shown = [lines_of(panel, "metal", query) for panel in board["panels"]]
        estimated = lines_of(board["panels"][2], "guest", query)
        metric, label = re.fullmatch(
            r"label_values\((\w+), (\w+)\)", board["templating"]["list"][1]["query"]
        ).groups()
        assert {labels[label] for labels, _ in query(metric)} == {"metal", "guest"}
    assert shown == [pytest.approx(lines, rel=0.001) for lines in GRAFANA_SHOWS["metal"]]
    assert estimated == pytest.approx(GRAFANA_SHOWS["guest"], rel=0.001)


def test_the_alert_rules():
    program.require("promtool")
    subprocess.run(["promtool", "test", "rules", SOURCE / "tests/cli/rules.yml"], check=True)


@pytest.mark.parametrize("name", ["imctop", "imctop-recorder"])
def test_the_systemd_unit(tmp_path, name):
    program.require("systemd-analyze")
    if int(subprocess.check_output(["systemd-analyze", "--version"]).split()[1]) < 249:
        pytest.skip("this systemd ignores the newest of the restrictions, with a warning")
    unit = tmp_path / f"{name}.service"
    unit.write_text(
        re.sub(r"ExecStart=\S+", f"ExecStart={IMCTOP}", (BUILD / "data" / unit.name).read_text())
    )
    result = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", unit], capture_output=True, check=False
    )
    assert (result.returncode, result.stderr) == (0, b"")
    for key in ("Wants", "After"):
        assert (
            f"\n{key}=modprobe@amd_uncore.service modprobe@intel_uncore.service\n"
            in unit.read_text()
        )
