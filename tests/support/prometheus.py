"""A real Prometheus that scrapes textfiles through real node_exporters, on loopback."""

import contextlib
import json
import socket
import urllib.parse
import urllib.request

from support import program

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextlib.contextmanager
def scraping(work, *folders):
    """Each folder is an instance of its own name. Gives a function that returns a query's rows."""
    program.require("prometheus", "prometheus-node-exporter")
    server, exporters = free_address(), {folder: free_address() for folder in folders}
    targets = [
        {"targets": [address], "labels": {"instance": folder.name}}
        for folder, address in exporters.items()
    ]
    job = {"job_name": "node", "scrape_interval": "250ms", "static_configs": targets}
    (work / "config").write_text(json.dumps({"scrape_configs": [job]}))

    def query(expression, **more):
        terms = urllib.parse.urlencode({"query": expression, **more})
        address = f"http://{server}/api/v1/query?{terms}"
        try:
            with DIRECT.open(address, timeout=5) as reply:
                return [
                    (row["metric"], float(row["value"][1]))
                    for row in json.load(reply)["data"]["result"]
                ]
        except OSError:
            return []

    with contextlib.ExitStack() as stack:
        for folder, address in exporters.items():
            words = [
                "prometheus-node-exporter",
                f"--web.listen-address={address}",
                "--collector.disable-defaults",
                "--collector.textfile",
                f"--collector.textfile.directory={folder}",
            ]
            stack.enter_context(program.started(words))
        words = [
            "prometheus",
            f"--web.listen-address={server}",
            f"--config.file={work}/config",
            f"--storage.tsdb.path={work}/data",
        ]
        stack.enter_context(program.started(words))
        yield query
