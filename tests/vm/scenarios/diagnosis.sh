# shellcheck shell=bash
# What holds a command back. imctop-emulated is the one whose short probe the boards can see.

# diagnose NAME LOOP...: as root, and then for people as a user without privilege.
diagnose() {
	imctop-emulated --json -q -o "$1" -- loops "${@:2}" 2>/dev/null
	attempt "$1-nobody" nobody imctop-emulated -- loops "${@:2}"
}

scenario_diagnosis() {
	local all=(chase stream compute prefetched) peak
	paranoid 2
	diagnose phases "${all[@]}"
	# Socket 0 gets three quarters of the traffic, but half on Ice Lake. A guest has no peak.
	peak=$(imctop --list --json | sed -n 's/.*"peak_bytes_per_second":\([0-9]*\).*/\1/p')
	traffic rate $((${peak:-100000000000} * 142 / 100)) 1e5 >/dev/null
	taskset -pc 0 $$ >/dev/null
	diagnose beside "${all[@]}"
	taskset -pc "0-$(($(nproc --all) - 1))" $$ >/dev/null
	idle
	imctop-emulated --json -q -o functions --stacks /dev/null -- loops chase stream compute 2>/dev/null
	attempt for-a-script nobody imctop --json -- true
}

scenario_each_alone() {
	paranoid 2
	for loop in chase stream compute prefetched; do
		diagnose $loop $loop
	done
	nobody imctop-emulated --source cores --json -q -o - --stacks /dev/null -- \
		loops chase stream compute >functions-nobody 2>/dev/null
	nobody env HOME=/tmp taskset -c 0 imctop-emulated --calibrate --save --json >confined
	nobody env HOME=/tmp imctop --source cores --json -q -o - -- loops stream >after-confined 2>/dev/null
}
