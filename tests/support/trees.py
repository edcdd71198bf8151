#!/usr/bin/env python3
"""Sysroot trees as single text files, which tests/README describes.

trees.py unpack FILE DIR    make a directory for --sysroot
trees.py pack DIR           print a directory, such as imctop-capture makes, as such a file
"""

import re
import sys
from pathlib import Path

MACHINES = Path(__file__).resolve().parents[1] / "machines"
PMUS = "sys/bus/event_source/devices"
PLACES = {"pmu": PMUS, "cpu": "sys/devices/system/cpu"}


def expand(text):
    """Braces, as in a shell: {a,b} and {0..3}."""
    group = re.search(r"\{([^{}]*)\}", text)
    if not group:
        return [text]
    choices = []
    for choice in group[1].split(","):
        span = re.fullmatch(r"(\d+)\.\.(\d+)", choice)
        choices += range(int(span[1]), int(span[2]) + 1) if span else [choice]
    before, after = text[: group.start()], text[group.end() :]
    return [word for choice in choices for word in expand(f"{before}{choice}{after}")]


def entries(text, section=""):
    """Each (section, key, value); the value is None for an empty directory."""
    for line in (line.strip() for line in text.splitlines()):
        if line.startswith("["):
            section = line.strip("[]")
        elif line.startswith("include "):
            yield from entries((MACHINES / "parts" / line.split()[1]).read_text(), section)
        elif line and not line.startswith("#"):
            key, equals, value = line.partition(" =")
            yield section, key, value.strip().replace("\\n", "\n") if equals else None


def build(root, text):
    root.mkdir(parents=True, exist_ok=True)
    for section, key, value in entries(text):
        place, _, name = section.partition(" ")
        if place == "cpuinfo":
            (root / "proc").mkdir(exist_ok=True)
            with (root / "proc/cpuinfo").open("a") as file:
                file.write(f"{key}\t: {int(value, 16) if value.startswith('0x') else value}\n")
        elif place != "expect":
            for path in expand(str(root / PLACES.get(place, place) / name / key)):
                folder = Path(path) if value is None else Path(path).parent
                folder.mkdir(parents=True, exist_ok=True)
                if value is not None:
                    Path(path).write_text(value)
    return root


def machine(root, name, changes=""):
    return build(root, (MACHINES / f"{name}.tree").read_text() + "\n[]\n" + changes)


def expected(text, key):
    return [value for section, name, value in entries(text) if (section, name) == ("expect", key)]


def pack(root):
    for path in sorted(root.rglob("*")):
        if path.is_file():
            yield f"{path.relative_to(root)} = " + path.read_text().strip().replace("\n", "\\n")
        elif not any(path.iterdir()):
            yield str(path.relative_to(root))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["unpack", source, target]:
            build(Path(target), Path(source).read_text())
        case ["pack", source]:
            print("\n".join(pack(Path(source))))
        case _:
            sys.exit(__doc__)
