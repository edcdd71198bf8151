# shellcheck shell=bash
# The cores' own counters, and energy.

scenario_prefetch() {
	local pair='stream -t 1 -p 0.9 3e9 0 & chase -t 1 1e9 0; wait'
	cp /run/bin/load /run/tools/stream
	cp /run/bin/load /run/tools/chase
	imctop --json -P -o prefetch-command -- sh -c "$pair"
	cp /run/tools/imctop /run/tools/capable
	setcap cap_perfmon=ep /run/tools/capable
	paranoid 2
	# Not through nobody(), or the signal would go to the shell that runs that function.
	setpriv --reuid=65534 --regid=65534 --clear-groups capable --json -P -s -d 0.3 >prefetch-capable &
	lines prefetch-capable 1
	sh -c "$pair"
	kill $!
	wait $!
}

scenario_lbr() {
	imctop --json -P -o lbr --stacks lbr-stacks -- calls 2>lbr.err
}

scenario_watts() {
	imctop --json -n 2 -s >watts
}

scenario_cloud() {
	attempt cloud imctop
}
