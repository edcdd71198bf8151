"""--prometheus, with the real node_exporter, Prometheus, promtool and systemd."""

import json
import re
import socket
import subprocess
import urllib.parse
import urllib.request

import pytest
from support import program
from support.program import BUILD, CLOCK_RATE, IMCTOP, SOURCE, run, running
from support.samples import sample, save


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


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def test_prometheus_computes_the_known_rate(counting, tmp_path):
    program.require("prometheus", "prometheus-node-exporter")
    exporter, server = free_address(), free_address()
    job = {
        "job_name": "node",
        "scrape_interval": "250ms",
        "static_configs": [{"targets": [exporter]}],
    }
    (tmp_path / "config").write_text(json.dumps({"scrape_configs": [job]}))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        address = f"http://{server}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        try:
            with direct.open(address, timeout=5) as reply:
                return [float(row["value"][1]) for row in json.load(reply)["data"]["result"]]
        except OSError:
            return []

    with (
        running(*counting, "-d", "10ms", "--prometheus", tmp_path / "imctop.prom"),
        program.started(
            [
                "prometheus-node-exporter",
                f"--web.listen-address={exporter}",
                "--collector.disable-defaults",
                "--collector.textfile",
                f"--collector.textfile.directory={tmp_path}",
            ]
        ),
        program.started(
            [
                "prometheus",
                f"--web.listen-address={server}",
                f"--config.file={tmp_path}/config",
                f"--storage.tsdb.path={tmp_path}/data",
            ]
        ),
    ):
        program.wait_for(lambda: query("imctop_bytes_total offset 4s"), 90)
        assert query("sum(rate(imctop_bytes_total[4s]))") == [
            pytest.approx(2 * CLOCK_RATE, rel=0.05)
        ]


def test_the_alert_rules():
    program.require("promtool")
    subprocess.run(["promtool", "test", "rules", SOURCE / "tests/cli/rules.yml"], check=True)


@pytest.mark.parametrize("name", ["imctop", "imctop-recorder"])
def test_the_systemd_unit(tmp_path, name):
    program.require("systemd-analyze")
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
