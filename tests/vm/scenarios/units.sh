# shellcheck shell=bash
# shellcheck disable=SC2154 # "run" sets the two directories
# The systemd units, installed as "make install" would, under a real systemd.

metrics=/var/lib/prometheus/node-exporter
recordings=/var/log/imctop

install_units() {
	local unit
	install -D /run/tools/imctop /opt/imctop/imctop
	for unit in imctop imctop-recorder; do
		sed 's|/[^ =]*/imctop --delay|/opt/imctop/imctop --delay|' "$build/data/$unit.service" \
			>/etc/systemd/system/$unit.service
	done
	install -D -t /usr/lib/systemd/system-sleep "$scenarios/../../../data/system-sleep/imctop"
	systemctl daemon-reload
}

# load_until COMMAND...
load_until() {
	local n
	for n in $(seq 60); do
		load -t 0.5 1e9 0
		"$@" 2>/dev/null && return
	done
	echo "never, in $n tries: $*" >&2
}

scenario_units() {
	install_units
	systemctl start imctop-recorder
	load_until grep -q '"name":"load"' $recordings/imctop.jsonl
	logrotate -fs state "$scenarios/../../../data/logrotate/imctop"

	install -d -o nobody $metrics
	systemctl start imctop
	load_until grep -q '^imctop_cgroup.*job.service' $metrics/imctop.prom
	nobody cat $metrics/imctop.prom >units-metrics
	systemctl is-active imctop imctop-recorder >units-active

	systemctl start imctop-recorder
	load_until grep -q '^imctop_interval_seconds \(9\.\|10\)' $metrics/imctop.prom
	cp $metrics/imctop.prom units-recorder-metrics
	systemctl is-active imctop imctop-recorder >>units-active

	# The emulator never comes back from a real sleep, so this is the kernel's rehearsal.
	echo freezer >/sys/power/pm_test
	systemctl start systemd-suspend.service
	load_until systemctl is-active --quiet imctop-recorder
	systemctl is-active imctop imctop-recorder >>units-active
	systemctl stop imctop-recorder
	journalctl --sync
	journalctl -o cat >units-journal
	(cd /var && ls log/imctop lib/prometheus/node-exporter) >units-files
	nobody imctop --replay $recordings --json >units-recording
}
