# Runs imctop on every node, with node_exporter beside it to serve the metrics on port 9100.
# Build the image from the Containerfile, put its name below, and apply this in a namespace whose
# Pod Security level is "privileged", which host paths need. See CONTAINERS in imctop-hardware(7).
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: imctop
  labels:
    app.kubernetes.io/name: imctop
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: imctop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: imctop
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      # Pods are told apart by their cgroups. hostPID: true would name their programs too, but it
      # lets a container with PERFMON read the environment of every process.
      hostPID: false
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: imctop
          image: imctop:latest
          args: ["--processes", "--prometheus", "/metrics/imctop.prom"]
          securityContext:
            runAsUser: 0 # only root may read the DIMM table, which gives the peak
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Where kernel.perf_event_paranoid is 3, as on Debian, lower it to 2 or add SYS_ADMIN.
              # Under CRI-O, add SYS_ADMIN if the default seccomp profile refuses PERFMON alone.
              # Beside another sampling profiler, add IPC_LOCK for the sample buffers.
              add: [PERFMON]
          resources:
            requests: { cpu: 20m, memory: 64Mi }
          volumeMounts:
            - { name: dimms, mountPath: /run/imctop/dmi, readOnly: true }
            - { name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true, recursiveReadOnly: IfPossible }
            - { name: container-names, mountPath: /var/log/containers, readOnly: true }
            - { name: metrics, mountPath: /metrics }
        - name: node-exporter
          image: prom/node-exporter:v1.9.1
          args:
            - --collector.disable-defaults
            - --collector.textfile
            - --collector.textfile.directory=/metrics
            - --web.disable-exporter-metrics
          ports:
            - { name: metrics, containerPort: 9100 }
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: { cpu: 10m, memory: 32Mi }
          volumeMounts:
            - { name: metrics, mountPath: /metrics, readOnly: true }
      volumes:
        # On machines without SMBIOS, leave this out and give imctop a --peak.
        - name: dimms
          hostPath: { path: /sys/firmware/dmi/tables, type: Directory }
        - name: cgroups
          hostPath: { path: /sys/fs/cgroup, type: Directory }
        # It holds only links, whose names are all that imctop reads. The logs stay out of reach.
        - name: container-names
          hostPath: { path: /var/log/containers, type: Directory }
        - name: metrics
          emptyDir: { medium: Memory, sizeLimit: 16Mi }
