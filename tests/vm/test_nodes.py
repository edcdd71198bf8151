"""--calibrate finds which channels serve each NUMA node, and --save makes that last."""

import pytest
from boots import after, median

CHANNELS = {
    "icelake-rdt": [["mc0", "mc1"], ["mc2", "mc3"]] * 2,
    "genoa": [[f"umc{n}" for n in range(first, first + 6)] for first in range(0, 24, 6)],
}


@after("nodes")
def test_before_there_are_no_nodes_and_a_way_to_get_them(boot):
    (sample,) = boot.records("nodes-before")
    assert "nodes" not in sample["sockets"][0]
    assert "--calibrate --save" in " ".join(sample["warnings"])


@after("doubtful")
def test_a_doubtful_calibration_is_not_saved(boot):
    assert "kept off some CPUs" in boot.refusal("nodes-confined", 1)
    assert "the machine was busy" in boot.refusal("nodes-busy", 1)
    assert "the counters disagree" in boot.refusal("nodes-unseen", 1)
    assert "node 1 did not hold its CPUs' buffers" in boot.refusal("nodes-full", 1)
    assert boot.text("nodes-unsaved") == ""


@after("nodes")
def test_it_agrees_and_finds_the_map_for_every_user(boot):
    (result,), (machine,) = boot.records("nodes-calibration"), boot.records("nodes-listing")
    assert result["verdict"] == "agrees"
    assert [node["channels"] for node in result["nodes"]] == CHANNELS[boot.board]
    assert [node["ratio"] for node in result["nodes"]] == pytest.approx([1] * 4, abs=0.01)
    assert [
        node["channels"] for socket in machine["sockets"] for node in socket["nodes"]
    ] == CHANNELS[boot.board]


@after("nodes")
def test_a_load_that_fills_one_node_is_shown_there_and_called_near_the_limit(boot):
    *samples, summary = boot.records("nodes-load")
    rate = boot.records("nodes-calibration")[0]["nodes"][2]["bytes_per_second"]
    nodes = [node for socket in summary["sockets"] for node in socket["nodes"]]
    assert [node["total_bytes"] for node in nodes] == pytest.approx([0, 0, 3 * rate, 0], rel=0.001)
    assert median(
        [item["sockets"][1]["nodes"][0] for item in samples], "utilization"
    ) == pytest.approx(1, abs=0.1)
    assert (summary["verdict"], nodes[2]["peak_source"]) == ("saturated", "calibrated")
    assert nodes[2]["near_limit_seconds"] > 1
