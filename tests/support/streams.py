"""Random recordings, for the tests that cut time in different ways."""

from support.samples import flow, loaded, mark


def with_readers(item, **readers):
    """Each named program runs on a socket, and reads so many bytes: name=(socket, bytes)."""
    whole = sum(size for _, size in readers.values())
    rows = [
        {"pid": 100 + ord(name[0]), "name": name, "cgroup": "/", "socket": socket}
        | {"events": size // 64, "share": size / whole}
        | {"read_bytes": size, "read_bytes_per_second": size}
        for name, (socket, size) in readers.items()
    ]
    rows.sort(key=lambda row: -row["events"])
    return item | {"process_event": "dram-accesses", "processes": rows}


def uncounted(item):
    for row in (item, *item["sockets"], *(socket["channels"][0] for socket in item["sockets"])):
        row |= flow(None, None) | ({"utilization": None} if "utilization" in row else {})
    return item


def random_stream(chance, count):
    """Two sockets whose loads hold for a while, with marks, gaps and uncounted samples."""
    items, second, shares = [], 0, [0.1, 0.1]
    calm = chance.choice([0.5, 0.9, 0.99])
    for _ in range(count):
        second += 1 if chance.random() < 0.98 else chance.choice([2, 30])
        if chance.random() < 0.3:
            levels = (0.05, 0.5) if chance.random() < calm else (0.6, 1)
            shares[chance.randrange(2)] = chance.uniform(*levels)
        item = loaded(second, *(share * chance.uniform(0.97, 1.03) for share in shares))
        if chance.random() < 0.03:
            items.append(uncounted(item))
            continue
        readers = {}
        for socket, names in zip(item["sockets"], ("abc", "xyz"), strict=True):
            weights = [chance.random() ** 3 for _ in names]
            for name, weight in zip(names, weights, strict=True):
                size = int(socket["read_bytes"] * weight / sum(weights)) + 64
                readers[name] = (socket["id"], size)
        items.append(with_readers(item, **readers))
        if chance.random() < 0.02:
            items.append(mark(second, chance.choice(["load", "solve"])))
    return items
