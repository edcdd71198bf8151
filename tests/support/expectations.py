"""Holding imctop to the [expect] section of a tree."""

import pytest

from support import trees
from support.program import listing


def rows(machine):
    def row(counter):
        assert counter["config2"] == "0x0"
        if counter["config1"] != "0x0":
            counter = counter | {"config": f"{counter['config']}/{counter['config1']}"}
        keys = ["pmu", "cpu", "socket", "kind", "config", "bytes_per_count"]
        return " ".join("-" if counter[key] is None else str(counter[key]) for key in keys)

    return sorted(map(row, machine["counters"]))


def expected_rows(text, key):
    return sorted({row for line in trees.expected(text, key) for row in trees.expand(line)})


def check(text, folder):
    machine = listing(trees.build(folder, text))
    assert [machine["platform"]] == trees.expected(text, "platform")
    assert rows(machine) == expected_rows(text, "counters")
    for peak in trees.expected(text, "peak"):
        assert machine["peak_bytes_per_second"] == pytest.approx(float(peak))
    for warning, part in zip(machine["warnings"], trees.expected(text, "warning"), strict=True):
        assert part in warning
    if trees.expected(text, "detail"):
        assert rows(listing(folder, "--detail")) == expected_rows(text, "detail")
