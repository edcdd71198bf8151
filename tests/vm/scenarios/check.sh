# shellcheck shell=bash
# The check of unconfirmed counters, on a board with two of AMD's controllers and two nodes.

# family READ_BYTES WRITE_BYTES: the controllers, with so many bytes for a count.
family() {
	echo '{"pmus": ["amd_umc_#"], "events": [
		{"kind": "read", "terms": "event=0x0a,rdwrmask=1", "bytes_per_count": '"$1"'},
		{"kind": "write", "terms": "event=0x0a,rdwrmask=2", "bytes_per_count": '"$2"'}]}'
}

# checked NAME FAMILIES OPTION...: one sample by an unconfirmed description of these families.
checked() {
	echo '{"version": 1, "name": "new", "unconfirmed": "the scale", "families": ['"$2"']}' >"$1.json"
	attempt "$1" imctop-emulated --platform "$1.json" --source perf --json -n 1 -d 0.5 "${@:3}"
}

scenario_check() {
	traffic rate 2e9 1e9
	checked check-right "$(family 64 64)"
	checked check-half "$(family 32 32)"
	checked check-high "$(family 172.8 172.8)"
	checked check-half-writes "$(family 64 32)"
	checked check-next "$(family 172.8 172.8), $(family 64 64)"
	checked check-seems-full "$(family 172.8 172.8)" --peak 8GB/s
	attempt check-unflushed imctop --platform check-high.json --json -n 1 -d 0.5
	checked check-full "$(family 64 64)" --peak 3.1GB/s
	attempt check-confined taskset -c 0 imctop-emulated --platform check-right.json --json -n 1 -d 0.1
	check_one_node
	check_in_cgroup
	tmux new-session -d -x 100 -y 30 'imctop-emulated --platform check-right.json'
	screen_with Total >check-screen
	tmux kill-server
	idle
	imctop-emulated --platform check-right.json --calibrate --save -o /dev/null
	for name in right high; do
		attempt vouched-$name imctop --platform check-$name.json --json -n 1 -d 0.1
	done
	rm -r /var/lib/imctop
}

# The first node's controller appears twice, as if it counted each line twice.
check_one_node() {
	local root=/run/doubled pmus=sys/bus/event_source/devices
	mkdir -p $root/$pmus
	ln -s /proc $root/proc
	ln -s /sys/devices $root/sys/devices
	for n in 0 1 2; do ln -s "/$pmus/amd_umc_$((n % 2))" "$root/$pmus/amd_umc_$n"; done
	checked check-one-node "$(family 64 64)" --sysroot $root
}

check_in_cgroup() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/tight
	echo 48M >/sys/fs/cgroup/tight/memory.max
	(echo $BASHPID >/sys/fs/cgroup/tight/cgroup.procs && checked check-tight "$(family 64 64)")
}

# With the built-in description, which is unconfirmed on this board.
scenario_own_check() {
	traffic rate 2e9 1e9
	for name in perf cores; do
		imctop-emulated --source $name --json -n 1 -d 0.2 >own-check-$name
	done
	idle
}

scenario_old_ryzen() {
	imctop --json -o old-ryzen -- load -t 1 3e9 1e9
}

# All that a Ryzen with one die can write, and half of that.
scenario_streaming_stores() {
	for rate in 27.6 13.8; do
		traffic rate 1e8 ${rate}e9
		imctop --json -q -n 2 -d 0.5 >writes-$rate
	done
	idle
}
