"""A family that cannot count gives way to the next."""

import json

import pytest
from support import program, trees
from support.program import CLOCK_RATE, listing, records, run

SOFTWARE, NO_SUCH_TYPE = 1, 4000000
EVENTS = [{"kind": "total", "terms": "config=0", "bytes_per_count": 64}]
PLATFORM = {
    "version": 1,
    "name": "two",
    "families": [{"pmus": [name], "events": EVENTS} for name in ("first", "second")],
}


def machine(tmp_path, first, second):
    program.require_perf()
    (tmp_path / "file").write_text(json.dumps(PLATFORM))
    pmus = f"first/type = {first}\nsecond/type = {second}\n{{first,second}}/cpumask = 0"
    return (
        trees.build(tmp_path / "root", f"[{trees.PMUS}]\n{pmus}"),
        "--platform",
        tmp_path / "file",
    )


@pytest.mark.parametrize(("first", "used"), [(SOFTWARE, "first"), (NO_SUCH_TYPE, "second")])
def test_the_first_family_that_opens_is_used_and_listed(tmp_path, first, used):
    arguments = machine(tmp_path, first, SOFTWARE)
    (sample,) = records("--sysroot", *arguments, "-n", 1, "-d", 0.2)
    assert [row["pmu"] for row in sample["sockets"][0]["channels"]] == [used]
    assert sample["total_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.05)
    assert sample.get("warnings", []) == ["first cannot count here, so second is used instead."] * (
        used == "second"
    )
    assert [row["pmu"] for row in listing(*arguments)["counters"]] == [used]


def test_if_none_opens_the_error_is_that_of_the_first(tmp_path):
    arguments = machine(tmp_path, NO_SUCH_TYPE, NO_SUCH_TYPE)
    assert "cannot count first on CPU 0" in run("--sysroot", *arguments, status=1).stderr


def test_a_mesh_that_cannot_count_its_retries_too_is_counted_without_them(tmp_path):
    program.require_perf()
    events = "events/hnf_mc_reqs = config=0\nevents/hnf_mc_retries = config=9999"
    root = trees.build(tmp_path, f"[pmu arm_cmn_0]\ntype = {SOFTWARE}\ncpumask = 0\n{events}")
    machine = listing(root)
    assert [row["bytes_per_count"] for row in machine["counters"]] == [64]
    assert ["retried requests are not subtracted" in text for text in machine["warnings"]] == [True]
