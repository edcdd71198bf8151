"""Which stall events each model has. The codes are those of the vendors' event tables."""

import json

import pytest
from support.program import SOURCE

FILES = [json.loads(path.read_text()) for path in (SOURCE / "data/platforms").glob("stalls-*")]


def has(cpus, family, model):
    ranges = cpus.get("models", cpus.get("parts", ["0x0-0xff"]))
    ends = [[int(end, 16) for end in text.split("-")] for text in ranges]
    own = int(str(cpus.get("family", cpus.get("implementer"))), 0)
    return own == family and any(pair[0] <= model <= pair[-1] for pair in ends)


@pytest.mark.parametrize(
    ("family", "model", "events"),
    [
        (6, 0x4F, []),  # Broadwell
        (6, 0x55, ["event=0xa3,umask=0x06,cmask=6"]),
        (6, 0x6A, ["event=0xa3,umask=0x06,cmask=6"]),
        (6, 0x8F, ["event=0x47,umask=0x09,cmask=9", "event=0x34,umask=0x04"]),
        (6, 0xAA, ["event=0x47,umask=0x09,cmask=9", "event=0x34,umask=0x78"]),
        (6, 0xAF, ["event=0x34,umask=0x78"]),
        (6, 0xC6, ["event=0x46,umask=0x08", "event=0x34,umask=0x78"]),
        (6, 0xCC, ["event=0x46,umask=0x08", "event=0x34,umask=0x38"]),
        (6, 0xDD, []),  # Clearwater Forest, whose masks differ
        (0x19, 0x01, []),  # Zen 3
        (0x19, 0x50, []),
        (0x19, 0x11, ["event=0xd6,umask=0xa2"]),
        (0x1A, 0x44, ["event=0xd6,umask=0xa2"]),
        (0x41, 0xD0C, []),  # Neoverse N1
        (0x41, 0xD4F, ["event=0x4005"]),
    ],
)
def test_a_model_has_its_own_events_or_none(family, model, events):
    found = [
        stalls.get("last_cache") or stalls.get("core_cache") or stalls["any_load"]
        for file in FILES
        if any(has(cpus, family, model) for cpus in file["cpus"])
        for stalls in file["stalls"]
    ]
    assert found == events
