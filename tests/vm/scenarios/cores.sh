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

# The cores of Intel's guests cannot see what is prefetched into the last cache.
scenario_estimate() {
	local prefetched=0.9 pair='load -t 1 3e9 0 & load -t 1 1e9 0; wait'
	grep -q GenuineIntel /proc/cpuinfo && prefetched=0
	imctop --json -o estimate -- load -t 1 -p $prefetched 4e9 1e9 2>estimate.err
	paranoid 2
	attempt estimate-denied nobody imctop
	# Siblings share a period, and a long one beats with the load's equal slices.
	nobody imctop --json -o - --task-period 10007 -d 0.2 -- taskset -c 0 sh -c "$pair" >estimate-own &
	lines estimate-own 1
	load 5e9 0
	wait $!
	nobody imctop --source cores --json -o - -d 0.01 -- \
		sh -c 'for _ in 1 2 3 4 5 6 7 8 9 10; do load 1e8 0 & load 1e8 0; done; wait' >estimate-brief
	imctop --json -s -d 0.3 >estimate-hotplug &
	lines estimate-hotplug 1
	echo 0 >/sys/devices/system/cpu/cpu1/online
	more estimate-hotplug 2
	echo 1 >/sys/devices/system/cpu/cpu1/online
	more estimate-hotplug 2
	taskset -c 1 load 2e9 0
	kill $!
	wait $!
}

scenario_offcore() {
	imctop --source cores --json -o offcore -- taskset -c 2 load -p 0.5 4e9 1e9
}
