# shellcheck shell=bash
# Which limit a command reaches, on a board with ceilings; and the links between sockets.

# on_cpus NAME LAST_CPU OPTION...: measures a load on each CPU from 0 to that one.
on_cpus() {
	# shellcheck disable=SC2016 # for the inner shell
	imctop --json -o "$1" -- bash -c \
		'for ((cpu = 0; cpu <= $0; cpu++)); do taskset -c $cpu load "$@" & done; wait' "${@:2}"
}

# Each load takes 5 s or more at its ceiling, so that the slow start of a guest program is little.
scenario_limits() {
	on_cpus limit-uncalibrated 0 1e9 0
	imctop-emulated --calibrate --save --json --svg limit-picture >limit-calibration
	on_cpus limit-core 0 4e9 0
	on_cpus limit-die 1 3e9 0
	on_cpus limit-node 3 1.125e9 0
	on_cpus limit-socket 7 0.844e9 0
	on_cpus tenth-core 0 -b -t 3 0.12e9 0
	on_cpus tenth-die 1 -b -t 3 0.09e9 0
	on_cpus tenth-node 3 -b -t 3 0.0675e9 0
	on_cpus tenth-socket 7 -b -t 3 0.0506e9 0
	on_cpus tenth-asleep 0 -t 3 0.12e9 0
	on_cpus limit-remote 0 -n 2 2e9 0
	rm -r /var/lib/imctop
}

scenario_links() {
	imctop --detail --json -o links -- sh -c 'sleep 0.5; taskset -c 0 load -t 2 -n 1 8e9 2e9
		taskset -c 0 load 5e9 0; sleep 0.5' 2>/dev/null
}

# The second and the third are beside a sampler, which takes turns on the same registers.
scenario_own_remote() {
	local job='taskset -c 0 load -t 2 -n 1 6e9 0 & taskset -c 1 load -t 2 2e9 0; wait'
	imctop --json -o remote-alone -- sh -c "$job"
	imctop --json -P -o remote-sampled -- sh -c "$job"
	imctop --json -P >recorder &
	lines recorder 1
	imctop --json -o remote-beside -- sh -c "$job"
	kill $!
	wait $!
}
