# shellcheck shell=bash
# A calibration that is saved, on a board with two NUMA nodes in each socket.

scenario_doubtful() {
	local hog
	attempt nodes-confined taskset -c 0,1 imctop-emulated --calibrate --save -o /dev/null
	sh -c 'while :; do :; done' &
	hog=$!
	attempt nodes-busy imctop-emulated --calibrate --save -o /dev/null
	kill $hog
	wait $hog
	attempt nodes-unseen imctop --calibrate --save -o /dev/null
	mkdir /run/ballast && mount -t tmpfs -o size=90% ballast /run/ballast
	taskset -c 1 fallocate -l "$(awk '/MemTotal/ { print $4 "K" }' /sys/devices/system/node/node1/meminfo)" /run/ballast/all
	attempt nodes-full imctop-emulated --calibrate --save -o /dev/null
	umount /run/ballast
	ls /var/lib/imctop >nodes-unsaved 2>/dev/null
}

scenario_nodes() {
	local rate
	imctop --json -n 1 -d 0.1 >nodes-before 2>/dev/null
	imctop-emulated --calibrate --save --json >nodes-calibration
	rate=$(grep -o '"id":2,"socket":1,"bytes_per_second":[0-9]*' nodes-calibration | sed 's/.*://')
	imctop --json -d 0.25 -o nodes-load -- taskset -c 2 load -t 3 $((3 * rate)) 0
	nobody imctop --list --json >nodes-listing 2>/dev/null
	rm -r /var/lib/imctop
}
