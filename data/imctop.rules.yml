# Prometheus rules for the metrics of imctop --prometheus. They assume an interval under a minute.
#
# Prometheus's Helm chart adds the label node=HOST to every series. The NUMA node in imctop's label
# of that name then either stays there, or with honor_labels: false moves to exported_node.
groups:
  - name: imctop
    rules:
      # The file of a stopped imctop still has counters, and their rate would read as idle.
      - record: instance:imctop_fresh:bool
        expr: imctop_running == 1 and time() - imctop_last_sample_timestamp_seconds < 120

      - record: instance_socket:imctop_bytes:rate2m
        expr: >
          sum without (channel, direction) (rate(imctop_bytes_total[2m]))
          and ignoring (socket) instance:imctop_fresh:bool

      - record: instance_node:imctop_bytes:rate2m
        expr: >
          sum without (direction) (rate(imctop_node_bytes_total[2m]))
          and ignoring (socket, node, exported_node) instance:imctop_fresh:bool

      - record: instance:imctop_bytes:rate2m
        expr: sum without (socket) (instance_socket:imctop_bytes:rate2m)

      - record: instance:imctop_utilization:derived
        expr: instance:imctop_bytes:rate2m / ignoring (source) imctop_peak_bytes_per_second{source!~"user|calibrated"}

      - record: instance_socket:imctop_utilization:derived
        expr: >
          instance_socket:imctop_bytes:rate2m
          / ignoring (source) imctop_socket_peak_bytes_per_second{source!~"user|calibrated"}

      # The derived peaks all come from one table, so if one is beaten none can be trusted.
      - record: instance:imctop_peak_wrong:ratio
        expr: >
          max without (socket) (instance_socket:imctop_utilization:derived) > 1.1
          or instance:imctop_utilization:derived > 1.1

      # imctop publishes the threshold that its dashboard and its summaries use. It follows the
      # mix of reads and writes, so it is averaged over the same time as the rate.
      - alert: MemoryBandwidthNearLimit
        expr: >
          instance:imctop_utilization:derived >= avg_over_time(imctop_near_limit_ratio[2m]) unless instance:imctop_peak_wrong:ratio
          or
          instance:imctop_bytes:rate2m / ignoring (source) imctop_peak_bytes_per_second{source=~"user|calibrated"}
          >= avg_over_time(imctop_near_limit_ratio[2m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.node $labels.instance }} is at {{ $value | humanizePercentage }} of its peak DRAM bandwidth"

      - alert: MemorySocketNearLimit
        expr: >
          instance_socket:imctop_utilization:derived >= avg_over_time(imctop_socket_near_limit_ratio[2m])
          unless ignoring (socket) instance:imctop_peak_wrong:ratio
          or
          instance_socket:imctop_bytes:rate2m
          / ignoring (source) imctop_socket_peak_bytes_per_second{source="calibrated"} >= avg_over_time(imctop_socket_near_limit_ratio[2m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Socket {{ $labels.socket }} of {{ or $labels.node $labels.instance }} is at {{ $value | humanizePercentage }} of its peak DRAM bandwidth"

      - alert: MemoryNodeNearLimit
        expr: >
          instance_node:imctop_bytes:rate2m
          / ignoring (source) imctop_node_peak_bytes_per_second{source!~"user|calibrated"} >= avg_over_time(imctop_node_near_limit_ratio[2m])
          unless ignoring (socket, node, exported_node) instance:imctop_peak_wrong:ratio
          or
          instance_node:imctop_bytes:rate2m
          / ignoring (source) imctop_node_peak_bytes_per_second{source=~"user|calibrated"} >= avg_over_time(imctop_node_near_limit_ratio[2m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "NUMA node {{ or $labels.exported_node $labels.node }} of {{ $labels.instance }} is at {{ $value | humanizePercentage }} of its peak DRAM bandwidth"

      # imctop names a culprit only while the memory is near its limit. This is the share of the
      # last 10 minutes in which that was one cgroup, whichever of its programs was the busiest.
      - record: instance_cgroup:imctop_culprit:ratio10m
        expr: >
          sum without (cause, culprit, socket, node, exported_node) (count_over_time(imctop_culprit_share{cgroup!=""}[10m]))
          / ignoring (cgroup, name, node) group_left (node) count_over_time(imctop_running[10m])
          and ignoring (cgroup, name) instance:imctop_fresh:bool

      - alert: MemoryBandwidthCulprit
        expr: instance_cgroup:imctop_culprit:ratio10m > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} is filling the DRAM bandwidth of {{ or $labels.node $labels.instance }}"
          description: "The memory is near its limit, and a third or more of that traffic is from the cgroup {{ $labels.cgroup }}."

      # The level 2 means that the latency rose. A busy sibling thread is enough to give the level 1.
      - alert: MemoryContention
        expr: quantile_over_time(0.5, imctop_probe_contention[10m]) == 2 and instance:imctop_fresh:bool
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The memory of {{ or $labels.node $labels.instance }} is slower than when it is quiet, so something is probably contending for it"

      - alert: ImctopPeakWrong
        expr: instance:imctop_peak_wrong:ratio
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ or $labels.node $labels.instance }} moves {{ $value | humanizePercentage }} of its derived peak, so that is wrong: give imctop a --peak"

      - alert: ImctopTrafficUncounted
        expr: max without (socket, channel) (rate(imctop_uncounted_seconds_total[5m])) > 0.1
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "DRAM bandwidth on {{ or $labels.node $labels.instance }} is only a lower bound: some counters are not counting"

      # A pod that was replaced is no longer a target, and so has no "up". If its successor has the
      # same address, their other labels can still differ.
      - alert: ImctopStopped
        expr: >
          max_over_time(imctop_running[1h]) and on (job, instance) up
          unless on (job, instance) instance:imctop_fresh:bool
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "imctop has stopped on {{ or $labels.node $labels.instance }}, so its DRAM bandwidth is unknown"
