# shellcheck shell=bash
# The check of unconfirmed counters, on a board with AMD's controllers.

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
	attempt check-unflushed imctop --platform check-high.json --json -n 1 -d 0.5
	checked check-full "$(family 64 64)" --peak 3.1GB/s
	idle
}

# The first node's six controllers appear twice, as if they counted each line twice.
scenario_check_one_node() {
	local root=/run/doubled pmus=sys/bus/event_source/devices
	mkdir -p $root/$pmus
	ln -s /proc $root/proc
	ln -s /sys/devices $root/sys/devices
	for n in {0..29}; do ln -s "/$pmus/amd_umc_$((n % 24))" "$root/$pmus/amd_umc_$n"; done
	traffic rate 2e9 1e9
	checked check-one-node "$(family 64 64)" --sysroot $root
	idle
}
