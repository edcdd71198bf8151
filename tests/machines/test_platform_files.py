"""--platform, and the manual's worked example."""

import copy
import json
import re

import pytest
from support import program, trees
from support.program import CLOCK_RATE, SOURCE, listing, records, run, unwrapped

VERSION_1 = SOURCE / "tests/recordings/platform-version-1.json"
SIMPLE = {
    "version": 1,
    "name": "simple",
    "families": [
        {"pmus": ["ddr#"], "events": [{"kind": "total", "terms": "event=0", "bytes_per_count": 8}]}
    ],
}


@pytest.fixture
def root(tmp_path):
    """A controller that imctop does not know. Every one of its events is cpu-clock."""
    files = "type = 1\ncpumask = 0\nformat/event = config:0-7\nevents/{rd,wr}_beats = event=0"
    return trees.build(tmp_path / "root", f"[pmu {{acme_ddrc0,acme_ddrc1,ddr0}}]\n{files}")


def test_the_manuals_example_measures_an_unknown_pmu(root, tmp_path):
    program.require_perf()
    manual = (SOURCE / "man/imctop-platform.5.in").read_text()
    (tmp_path / "acme.json").write_text(re.search(r"^\{\n.*?^\}$", manual, re.M | re.S)[0])
    (sample,) = records("--sysroot", root, "--platform", tmp_path / "acme.json", "-n", 1, "-d", 0.2)
    assert sample["platform"] == "acme"
    assert [channel["id"] for channel in sample["sockets"][0]["channels"]] == ["ddr0", "ddr1"]
    assert sample["read_bytes_per_second"] == pytest.approx(2 * CLOCK_RATE * 32 / 64, rel=0.05)


def test_a_version_1_file_with_every_key_opens(root):
    trees.build(root, "[cpuinfo]\nvendor_id = Acme\ncpu family = 7\nmodel = 0x21")
    machine = listing(root, "--platform", VERSION_1, "--detail")
    assert (machine["platform"], machine["warnings"]) == ("every-key", ["A caveat."])
    assert [(item["kind"], item["channel"]) for item in machine["counters"]] == [
        (kind, "c0.a") for kind in ("read", "write", "clock", "occupancy", "inserts")
    ]


@pytest.mark.parametrize(
    "save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n") + "\r\n"]
)
def test_a_file_as_editors_save_it(root, tmp_path, save):
    (tmp_path / "file").write_bytes(save(json.dumps(SIMPLE, indent=1)).encode())
    assert listing(root, "--platform", tmp_path / "file")["counters"][0]["bytes_per_count"] == 8


def test_the_users_file_goes_before_the_built_in_ones(root, tmp_path):
    (tmp_path / "file").write_text(json.dumps(SIMPLE))
    assert (
        listing(trees.machine(root, "skylake"), "--platform", tmp_path / "file")["platform"]
        == "simple"
    )


def test_a_file_that_does_not_fit_is_not_passed_over_in_silence(tmp_path):
    (tmp_path / "file").write_text(json.dumps(SIMPLE))
    arguments = ["--list", "--platform", tmp_path / "file", "--sysroot"]
    fallback = run(*arguments, trees.machine(tmp_path / "a", "skylake"))
    nothing = run(*arguments, trees.build(tmp_path / "b", ""), status=3)
    assert 'is not used: "pmus": nothing in' in unwrapped(fallback.stdout)
    assert f"{tmp_path}/file does not fit" in nothing.stderr


EVENT = ("families", 0, "events", 0)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 2, "version: is newer"),
        (("name",), None, "name: is missing"),
        (("nmae",), "x", "nmae: unknown key"),
        (("families",), [], "families: must not be empty"),
        (("families", 0, "pmus"), "ddr#", "families[0].pmus: must be an array"),
        (("families", 0, "width"), 65, "families[0].width: must be a whole number from 1 to 64"),
        ((*EVENT, "kind"), "reads", "families[0].events[0].kind: must be one of read, write"),
        ((*EVENT, "kind"), "read", "families[0].events: each channel needs"),
        ((*EVENT, "bytes_per_count"), 0, "families[0].events[0].bytes_per_count: must be from"),
        (
            (*EVENT, "bytes_per_count"),
            "64",
            "families[0].events[0].bytes_per_count: must be a number",
        ),
        ((*EVENT, "terms"), None, 'families[0].events[0]: needs "alias" or "terms"'),
        ((*EVENT, "terms"), "umask=1", '"terms": "umask=1"'),
        (("cpus",), [{"vendor": "x", "family": 6, "models": ["5e"]}], "cpus[0].models[0]: must be"),
        ((*EVENT, "subtract"), True, 'families[0].events[0]: "subtract" needs an earlier event'),
        (("families", 0, "spare_channel"), True, 'families[0]: "spare_channel" needs'),
        (("kernel",), "six", "kernel: must be a series of Linux"),
        (("mmio",), {"width": 32}, 'mmio: needs "cpus"'),
        (("name",), "", "name: must be 1 to"),
        (("pci_ids",), "8086", "pci_ids: must be a vendor and its devices"),
        ((*EVENT, "alias"), "../type", 'families[0].events[0]: "alias" must be one name'),
        (
            EVENT[:-1],
            [{"kind": "clock", "terms": "event=1"}, *SIMPLE["families"][0]["events"]],
            "families[0].events[1]: events that count bytes must come first",
        ),
    ],
)
def test_a_mistake_is_reported_with_the_file_and_the_key(root, tmp_path, path, value, message):
    platform = place = copy.deepcopy(SIMPLE)
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    (tmp_path / "file").write_text(json.dumps(platform))
    result = run("--list", "--sysroot", root, "--platform", tmp_path / "file", status=1)
    assert f"{tmp_path}/file: {message}" in result.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"address_bits": "4-38"}, "must start at bit 12"),
        ({"width": 48}, "must be 32 or 64"),
        ({"stride": None}, 'several controllers need a "stride"'),
        ({"registers": [{"kind": "total", "offset": 4}]}, "must be aligned"),
        (
            {"registers": [{"kind": "io", "offset": 0}, {"kind": "total", "offset": 8}]},
            "registers that count bytes must come first",
        ),
    ],
)
def test_registers_that_could_not_be_read_are_refused(root, tmp_path, change, message):
    platform = json.loads((SOURCE / "data/platforms/tigerlake.json").read_text())
    platform["mmio"] |= change
    (tmp_path / "file").write_text(json.dumps(platform))
    result = run("--list", "--sysroot", root, "--platform", tmp_path / "file", status=1)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: not JSON"),
        ('{\n"a": 1\n"b"', "line 3: not JSON"),
        ("{} {}", "after the end"),
        ("[]", "must be an object"),
        (" " * 300000, "larger than 256 KiB"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_description(tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    assert message in run("--platform", tmp_path / "file", status=1).stderr


def test_a_mistyped_alias_or_a_repeated_event_is_named(root, tmp_path):
    event = {"kind": "total", "alias": "rd_beets", "bytes_per_count": 8}
    for events, status, message in (
        ([event], 3, 'ddr0 has no event "rd_beets"'),
        ([event] * 2, 1, "events[1]: repeats"),
    ):
        (tmp_path / "file").write_text(
            json.dumps(SIMPLE | {"families": [{"pmus": ["ddr#"], "events": events}]})
        )
        assert (
            message in run("--sysroot", root, "--platform", tmp_path / "file", status=status).stderr
        )
