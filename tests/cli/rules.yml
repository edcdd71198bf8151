# For promtool. Each socket could move 100 B/s; "+4800" a minute is 80 B/s.
rule_files: [../../data/imctop.rules.yml]

tests:
  # One socket is saturated, and then the machine by the user's lower peak.
  - interval: 1m
    input_series:
      - { series: 'imctop_bytes_total{instance="a",socket="0",channel="ch0",direction="read"}', values: 0+4800x30 }
      - { series: 'imctop_bytes_total{instance="a",socket="1",channel="ch0",direction="read"}', values: 0+600x30 }
      - { series: 'imctop_peak_bytes_per_second{instance="a",source="smbios"}', values: 200x15 stale }
      - { series: 'imctop_near_limit_ratio{instance="a"}', values: 0.7x15 0.85x14 }
      - { series: 'imctop_peak_bytes_per_second{instance="a",source="user"}', values: _x16 100x14 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="0",source="smbios"}', values: 100x30 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="0"}', values: 0.7x30 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="1",source="smbios"}', values: 100x30 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="1"}', values: 0.7x30 }
      - { series: 'imctop_running{instance="a"}', values: 1x30 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x30 }
    alert_rule_test:
      - { eval_time: 14m, alertname: MemoryBandwidthNearLimit }
      - { eval_time: 14m, alertname: ImctopStopped }
      - eval_time: 14m
        alertname: MemorySocketNearLimit
        exp_alerts:
          - exp_labels: { instance: a, socket: "0", severity: warning }
            exp_annotations: { summary: Socket 0 of a is at 80% of its peak DRAM bandwidth }
      - eval_time: 29m
        alertname: MemoryBandwidthNearLimit
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: a is at 90% of its peak DRAM bandwidth }

  # Socket 0 beats its derived peak, so socket 1 and the machine are not near theirs.
  - interval: 1m
    input_series:
      - { series: 'imctop_bytes_total{instance="a",socket="0",channel="ch0",direction="read"}', values: 0+7200x20 }
      - { series: 'imctop_bytes_total{instance="a",socket="1",channel="ch0",direction="read"}', values: 0+4800x20 }
      - { series: 'imctop_peak_bytes_per_second{instance="a",source="smbios"}', values: 200x20 }
      - { series: 'imctop_near_limit_ratio{instance="a"}', values: 0.7x20 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="0",source="smbios"}', values: 100x20 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="0"}', values: 0.7x20 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="1",source="smbios"}', values: 100x20 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="1"}', values: 0.7x20 }
      - { series: 'imctop_running{instance="a"}', values: 1x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: MemoryBandwidthNearLimit }
      - { eval_time: 15m, alertname: MemorySocketNearLimit }
      - eval_time: 15m
        alertname: ImctopPeakWrong
        exp_alerts:
          - exp_labels: { instance: a, severity: info }
            exp_annotations: { summary: "a moves 120% of its derived peak, so that is wrong: give imctop a --peak" }

  # A calibrated peak is near from 85%, on a socket and on a node, and is never wrong.
  - interval: 1m
    input_series:
      - { series: 'imctop_bytes_total{instance="a",socket="0",channel="ch0",direction="read"}', values: 0+7200x20 }
      - { series: 'imctop_bytes_total{instance="a",socket="1",channel="ch0",direction="read"}', values: 0+4800x20 }
      - { series: 'imctop_node_bytes_total{instance="a",socket="1",node="2",direction="read"}', values: 0+2700x20 }
      - { series: 'imctop_node_bytes_total{instance="a",socket="1",node="3",direction="read"}', values: 0+2400x20 }
      - { series: 'imctop_peak_bytes_per_second{instance="a",source="calibrated"}', values: 250x20 }
      - { series: 'imctop_near_limit_ratio{instance="a"}', values: 0.85x20 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="0",source="calibrated"}', values: 100x20 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="0"}', values: 0.85x20 }
      - { series: 'imctop_socket_peak_bytes_per_second{instance="a",socket="1",source="calibrated"}', values: 100x20 }
      - { series: 'imctop_socket_near_limit_ratio{instance="a",socket="1"}', values: 0.85x20 }
      - { series: 'imctop_node_peak_bytes_per_second{instance="a",socket="1",node="2",source="calibrated"}', values: 50x20 }
      - { series: 'imctop_node_near_limit_ratio{instance="a",socket="1",node="2"}', values: 0.85x20 }
      - { series: 'imctop_node_peak_bytes_per_second{instance="a",socket="1",node="3",source="calibrated"}', values: 50x20 }
      - { series: 'imctop_node_near_limit_ratio{instance="a",socket="1",node="3"}', values: 0.85x20 }
      - { series: 'imctop_running{instance="a"}', values: 1x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: MemoryBandwidthNearLimit }
      - { eval_time: 15m, alertname: ImctopPeakWrong }
      - eval_time: 15m
        alertname: MemorySocketNearLimit
        exp_alerts:
          - exp_labels: { instance: a, socket: "0", severity: warning }
            exp_annotations: { summary: Socket 0 of a is at 120% of its peak DRAM bandwidth }
      - eval_time: 15m
        alertname: MemoryNodeNearLimit
        exp_alerts:
          - exp_labels: { instance: a, socket: "1", node: "2", severity: warning }
            exp_annotations: { summary: NUMA node 2 of a is at 90% of its peak DRAM bandwidth }

  # A killed imctop leaves its file behind, and does not look idle.
  - interval: 1m
    input_series:
      - { series: 'imctop_bytes_total{instance="a",socket="0",channel="ch0",direction="read"}', values: 0+600x5 3000x20 }
      - { series: 'imctop_running{instance="a"}', values: 1x25 }
      - { series: 'up{instance="a"}', values: 1x25 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x5 300x20 }
    promql_expr_test:
      - expr: instance:imctop_bytes:rate2m
        eval_time: 4m
        exp_samples: [{ labels: 'instance:imctop_bytes:rate2m{instance="a"}', value: 10 }]
      - { expr: "instance:imctop_bytes:rate2m", eval_time: 15m }
    alert_rule_test:
      - eval_time: 15m
        alertname: ImctopStopped
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: "imctop has stopped on a, so its DRAM bandwidth is unknown" }

  # A channel goes uncounted.
  - interval: 1m
    input_series:
      - { series: 'imctop_uncounted_seconds_total{instance="a",socket="1",channel="ch0"}', values: 0+60x20 }
      - { series: 'imctop_uncounted_seconds_total{instance="b",socket="1",channel="ch0"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: ImctopTrafficUncounted
        exp_alerts:
          - exp_labels: { instance: a, severity: info }
            exp_annotations: { summary: "DRAM bandwidth on a is only a lower bound: some counters are not counting" }

  # A cgroup that is the culprit most of the time is named, and one of a brief burst is not.
  - interval: 1m
    input_series:
      - { series: 'imctop_culprit_share{instance="a",socket="0",cause="cgroup",culprit="shop/web/app",cgroup="/pod1",name="shop/web/app"}', values: 0.8x12 stale }
      - { series: 'imctop_culprit_share{instance="a",socket="1",cause="program",culprit="java",cgroup="/pod1",name="shop/web/app"}', values: _x13 0.8x7 }
      - { series: 'imctop_culprit_share{instance="b",socket="0",cause="cgroup",culprit="cron",cgroup="/cron",name="cron"}', values: _x12 0.9x2 stale }
      - { series: 'imctop_culprit_share{instance="c",socket="0",cause="cgroup",culprit="old",cgroup="/old",name="old"}', values: 0.9x20 }
      - { series: 'imctop_running{instance="a"}', values: 1x20 }
      - { series: 'imctop_running{instance="b"}', values: 1x20 }
      - { series: 'imctop_running{instance="c"}', values: 0x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="b"}', values: 0+60x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="c"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 19m
        alertname: MemoryBandwidthCulprit
        exp_alerts:
          - exp_labels: { instance: a, cgroup: /pod1, name: shop/web/app, severity: warning }
            exp_annotations:
              summary: shop/web/app is filling the DRAM bandwidth of a
              description: The memory is near its limit, and a third or more of that traffic is from the cgroup /pod1.

  # With node=HOST on every series, the culprit is named, wherever the NUMA node's label went.
  - interval: 1m
    input_series:
      - { series: 'imctop_culprit_share{instance="a",node="host-a",socket="0",cgroup="/p",name="web"}', values: 0.8x20 }
      - { series: 'imctop_culprit_share{instance="b",node="1",socket="0",cgroup="/p",name="web"}', values: 0.8x20 }
      - { series: 'imctop_culprit_share{instance="c",node="host-c",exported_node="1",socket="0",cgroup="/p",name="web"}', values: 0.8x20 }
      - { series: 'imctop_node_bytes_total{instance="c",node="host-c",exported_node="1",socket="0",direction="read"}', values: 0+2700x20 }
      - { series: 'imctop_node_peak_bytes_per_second{instance="c",node="host-c",exported_node="1",socket="0",source="calibrated"}', values: 50x20 }
      - { series: 'imctop_node_near_limit_ratio{instance="c",node="host-c",exported_node="1",socket="0"}', values: 0.85x20 }
      - { series: 'imctop_running{instance="a",node="host-a"}', values: 1x20 }
      - { series: 'imctop_running{instance="b",node="host-b"}', values: 1x20 }
      - { series: 'imctop_running{instance="c",node="host-c"}', values: 1x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="a",node="host-a"}', values: 0+60x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="b",node="host-b"}', values: 0+60x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="c",node="host-c"}', values: 0+60x20 }
    alert_rule_test:
      - eval_time: 19m
        alertname: MemoryBandwidthCulprit
        exp_alerts:
          - exp_labels: { instance: a, node: host-a, cgroup: /p, name: web, severity: warning }
            exp_annotations:
              summary: web is filling the DRAM bandwidth of host-a
              description: &from-p The memory is near its limit, and a third or more of that traffic is from the cgroup /p.
          - exp_labels: { instance: b, node: host-b, cgroup: /p, name: web, severity: warning }
            exp_annotations: { summary: web is filling the DRAM bandwidth of host-b, description: *from-p }
          - exp_labels: { instance: c, node: host-c, cgroup: /p, name: web, severity: warning }
            exp_annotations: { summary: web is filling the DRAM bandwidth of host-c, description: *from-p }
      - eval_time: 19m
        alertname: MemoryNodeNearLimit
        exp_alerts:
          - exp_labels: { instance: c, node: host-c, exported_node: "1", socket: "0", severity: warning }
            exp_annotations: { summary: NUMA node 1 of c is at 90% of its peak DRAM bandwidth }

  # Pods that a rolling update replaced have not stopped, but one that no longer answers has.
  - interval: 1m
    input_series:
      # Its successor has another address.
      - { series: 'imctop_running{instance="a",pod="old"}', values: 1x5 stale }
      - { series: 'up{instance="a",pod="old"}', values: 1x5 stale }
      # Its successor has the same one.
      - { series: 'imctop_running{instance="b",pod="old"}', values: 1x5 stale }
      - { series: 'up{instance="b",pod="old"}', values: 1x5 stale }
      - { series: 'imctop_running{instance="b",pod="new"}', values: _x7 1x20 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="b",pod="new"}', values: _x7 420+60x20 }
      - { series: 'up{instance="b",pod="new"}', values: _x7 1x20 }
      # It is still a target.
      - { series: 'imctop_running{instance="c",node="host-c"}', values: 1x5 stale }
      - { series: 'up{instance="c",node="host-c"}', values: 1x5 0x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: ImctopStopped
        exp_alerts:
          - exp_labels: { instance: c, node: host-c, severity: warning }
            exp_annotations: { summary: "imctop has stopped on host-c, so its DRAM bandwidth is unknown" }

  # Contention alerts if it is likely for most of the time, and imctop is still running.
  - interval: 1m
    input_series:
      - { series: 'imctop_probe_contention{instance="likely"}', values: 0x5 2x7 0 2x12 }
      - { series: 'imctop_probe_contention{instance="possible"}', values: 1x26 }
      - { series: 'imctop_probe_contention{instance="brief"}', values: 0x17 2 2 2 0x5 }
      - { series: 'imctop_probe_contention{instance="stale"}', values: 2x26 }
      - { series: 'imctop_running{instance="likely"}', values: 1x26 }
      - { series: 'imctop_running{instance="possible"}', values: 1x26 }
      - { series: 'imctop_running{instance="brief"}', values: 1x26 }
      - { series: 'imctop_running{instance="stale"}', values: 1x26 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="likely"}', values: 0+60x26 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="possible"}', values: 0+60x26 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="brief"}', values: 0+60x26 }
      - { series: 'imctop_last_sample_timestamp_seconds{instance="stale"}', values: 0x26 }
    alert_rule_test:
      - eval_time: 25m
        alertname: MemoryContention
        exp_alerts:
          - exp_labels: { instance: likely, severity: warning }
            exp_annotations:
              summary: The memory of likely is slower than when it is quiet, so something is probably contending for it
