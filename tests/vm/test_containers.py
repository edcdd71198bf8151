"""Guests, pods and cgroup layouts; and imctop in a container, as the DaemonSet runs it."""

import re

import pytest
from boots import after


def shares(rows):
    return {row["name"]: row["share"] for row in rows if row["share"] > 0.01}


def metrics(boot, name):
    lines = [line.rsplit(" ", 1) for line in boot.text(name).splitlines() if line[0] != "#"]
    return {series: float(value) for series, value in lines}


@after("top")
def test_two_keys_find_the_noisy_container_and_its_process(boot):
    share, rate = re.search(
        r"^> +(\d+)% +([\d.]+) .* shop/web-0/app$", boot.text("top-cgroups"), re.M
    ).groups()
    assert (int(share), float(rate)) == pytest.approx((75, 1.2), rel=0.3)
    opened = boot.text("top-opened")
    assert "Cgroup shop/web-0/app" in opened
    assert re.search(r"^> .* root +web$", opened, re.M)
    assert "db-0" not in opened


@after("namespaces")
def test_in_its_own_pid_namespace_each_pod_has_its_share_in_every_second(boot):
    for record in boot.records("own-pids")[1:]:
        expected = {"shop/web-0/app": 0.75, "shop/db-0/app": 0.25}
        assert shares(record["cgroups"]) == pytest.approx(expected, abs=0.04)
        assert [row["pid"] for row in record["processes"]] == [0, 0]
    assert "--pid=host" in boot.text("own-pids.err")


@after("namespaces")
def test_in_its_own_cgroup_namespace_too_it_tells_them_apart_and_says_what_is_lacking(boot):
    summary = boot.records("own-cgroups")[-1]
    assert list(shares(summary["cgroups"]).values()) == pytest.approx([0.75, 0.25], abs=0.04)
    assert "--cgroupns=host" in " ".join(summary["warnings"])


@after("namespaces")
@pytest.mark.parametrize(("file", "name"), [("guest-machi", "web01"), ("guest-plain", "plain")])
def test_a_guest_with_a_cgroup_for_each_thread_is_one_row(boot, file, name):
    for record in boot.records(file)[2:]:
        assert [row["name"] for row in record["processes"]] == ["qemu", "postgres"]
        assert shares(record["cgroups"]) == pytest.approx({name: 0.7, "/": 0.3}, abs=0.06)


@after("hierarchies")
@pytest.mark.parametrize("layout", ["legacy", "hybrid"])
def test_jobs_and_services_are_found_in_cgroup_version_1(boot, layout):
    expected = {"job_42": 0.75, "postgresql.service": 0.25}
    assert shares(boot.records(layout)[-1]["cgroups"]) == pytest.approx(expected, abs=0.05)
    for chosen, names in (("job", ["solver", "solver"]), ("service", ["postgres"])):
        assert [row["name"] for row in boot.records(f"{layout}-{chosen}")[-1]["processes"]] == names


@after("daemonset")
def test_the_daemonset_serves_each_pods_reads_the_peak_and_the_culprit(boot):
    first, second = metrics(boot, "pod-first"), metrics(boot, "pod-second")
    clock = "imctop_last_sample_timestamp_seconds"
    rates = {
        re.search(r'name="(.*?)"', series)[1]: (value - first[series])
        / (second[clock] - first[clock])
        for series, value in second.items()
        if series.startswith("imctop_cgroup_estimated_read_bytes_total")
    }
    # A load that was held up while the pod started runs 18% faster until it has caught up.
    assert rates == pytest.approx({"shop/web-0/app": 270e9, "shop/db-0/app": 90e9}, rel=0.22)
    assert second['imctop_peak_bytes_per_second{source="smbios"}'] == 921.6e9
    (culprit,) = [series for series in second if series.startswith("imctop_culprit_share")]
    assert 'name="shop/web-0/app"' in culprit
    assert second[culprit] == pytest.approx(0.75, abs=0.1)
    assert [series for series in second if 'synthetic="false"' in series]
    assert not [series for series in second if series.startswith("imctop_warning")]


@after("daemonset")
def test_without_its_one_capability_the_pod_says_which_is_lacking(boot):
    assert "PERFMON" in boot.refusal("pod-powerless", 4)
