#!/usr/bin/env python3
"""Sysroot trees as single text files, which tests/README describes.

trees.py adopt ARCHIVE NAME    make tests/machines/NAME.tree from an archive of imctop-capture
trees.py unpack FILE DIR       make a directory for --sysroot
"""

import re
import sys
import tarfile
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


EXPECTATIONS = """
[expect]
# Take these from the hardware's documentation and the driver's source, and never from imctop.
# platform = NAME
# counters = PMU CPU SOCKET KIND CONFIG BYTES
# peak = BYTES_PER_SECOND
# warning = a part of each warning, if any is right
"""
#: A capture comes from a stranger, and none of its paths may lead out of the tree.
PLAIN_PATH = re.compile(r"\.dockerenv|(sys|proc|run|etc|var)(/\.?[\w+][\w+:@,.-]*)*", re.ASCII)


def pack(archive):
    """The lines of a tree file. The archive is only read, and never extracted."""
    with tarfile.open(archive) as members:
        by_path = {member.name.partition("/")[2]: member for member in members}
        parents = {path.rpartition("/")[0] for path in by_path}
        for path, member in sorted(by_path.items()):
            if path in parents or path.split("/")[0] in ("imctop", "README"):
                continue
            line = path
            if member.isfile():
                text = members.extractfile(member).read().decode()
                line += " = " + text.strip().replace("\n", "\\n")
            is_plain = PLAIN_PATH.fullmatch(path) and line.expandtabs().isprintable()
            if not is_plain or not (member.isfile() or member.isdir()):
                raise ValueError(f"imctop-capture writes no such file: {member.name!r}")
            yield line


def adopt(archive, path):
    text = "\n".join(["# From a capture.", *pack(archive), EXPECTATIONS])
    with path.open("x") as file:
        file.write(text)


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["unpack", source, target]:
                build(Path(target), Path(source).read_text())
            case ["adopt", source, name]:
                adopt(source, MACHINES / f"{name}.tree")
                print(f"Fill in [expect] in {MACHINES / name}.tree, and run:")
                print(f"    pytest tests/machines -k 'test_counters and {name}'")
            case _:
                sys.exit(__doc__)
    except (OSError, ValueError, tarfile.TarError) as problem:
        sys.exit(f"trees.py: {problem}")
