# shellcheck shell=bash
# Who is to blame: remote readers, writers and DMA, on a board with two sockets.

resctrl=/sys/fs/resctrl

# start NAME CPU READ WRITE [OPTION...]: a load of so many GB/s, which lasts until it is stopped.
start() {
	[ -e "/run/tools/$1" ] || cp /run/bin/load "/run/tools/$1"
	taskset -c "$2" "$1" -t 1000 "${@:5}" "$3e12" "$4e12" &
	loads+=($!)
}

stop_loads() {
	kill "${loads[@]}"
	wait "${loads[@]}" 2>/dev/null
	loads=()
}

# settled NAME [OPTION...]: a recording that ends with some seconds in which the period has settled.
settled() {
	imctop --json -P -n 8 "${@:2}" >"$1" 2>"$1.err"
}

scenario_blame() {
	local full=$(($(imctop --list --json | sed -E 's/.*"peak_bytes_per_second":([0-9]+).*/\1/') * 8 / 10 / 10 ** 9))
	traffic rate 0 0
	imctop --json -P -o blame-fast -- sh -c 'load -t 8 2000e9 0 & wait' 2>/dev/null

	start far 0 "$full" 0 -n 1
	start postgres 2 20 0
	settled blame-remote
	stop_loads

	start writer 0 0 "$full"
	start postgres 1 2.2 0
	settled blame-writer
	mountpoint -q $resctrl || mount -t resctrl resctrl $resctrl
	mkdir $resctrl/batch
	echo "${loads[0]}" >$resctrl/batch/tasks
	settled blame-group
	stop_loads
	rmdir $resctrl/batch

	start postgres 0 20 0
	traffic rate $((full * 4 / 3))e9 0
	imctop --json -P -n 3 >blame-dma
	traffic rate 0 0
	stop_loads

	# Another tool counts CPU 2, whoever runs there.
	mkdir $resctrl/mon_groups/by-cpu
	echo 2 >$resctrl/mon_groups/by-cpu/cpus_list
	imctop --json -P -o blame-claimed -- taskset -c 2 load 4e9 0 2>/dev/null
	rmdir $resctrl/mon_groups/by-cpu

	# A server whose workers are running already.
	sh -c 'taskset -c 0 load -t 100 300e9 0 & taskset -c 2 load -t 100 100e9 0 & wait' &
	local server=$!
	start bystander 1 2 0
	until [ "$(pgrep -cxP $server load)" = 2 ]; do sleep 0.1; done
	imctop --json -s -n 4 --pid $server >blame-workers
	pkill -P $server
	wait $server
	stop_loads
	umount $resctrl
}

# With two nodes in a socket, AMD's far memory may be in the same socket.
scenario_blame_nodes() {
	traffic rate 0 0
	start far 0 360 0 -n 3
	start postgres 2 10 0
	settled blame-nodes
	stop_loads
}
