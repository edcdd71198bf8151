# shellcheck shell=bash
# Who is using it: processes, cgroups and resctrl, on a board with two sockets.

resctrl=/sys/fs/resctrl
cgroups=/sys/fs/cgroup

groups_now() {
	find $resctrl -path '*/mon_groups/*' -prune | sort
}

# waiter NAME CPU LOAD...: starts a process that becomes a load once the file "go" is there.
waiter() {
	cp /run/bin/load "/run/tools/$1"
	# shellcheck disable=SC2016 # the inner shell expands it
	taskset -c "$2" sh -c 'until [ -e go ]; do sleep 0.1; done; exec "$@"' - "$1" "${@:3}" &
}

watch_until_done() {
	imctop --json -s -d 0.3 "${@:2}" >"$1" 2>"$1.err" &
	watcher=$!
	lines "$1" 1
}

let_them_go() {
	touch go
	wait "${@:2}"
	more "$1" 1
	kill "$watcher"
	wait "$watcher"
	rm go
}

scenario_users() {
	local first second
	mount -t resctrl resctrl $resctrl
	mountpoint -q $cgroups || mount -t cgroup2 none $cgroups
	mkdir $resctrl/mon_groups/theirs -p $cgroups/system.slice/db.service
	groups_now >groups-before
	traffic rate 2e9 1e9

	waiter near 0 -t 1.5 3e9 1e9
	first=$!
	waiter far 2 -t 1.5 -n 0 1e9 0
	second=$!
	watch_until_done users --pid $first --cgroup /system.slice
	echo $second >$cgroups/system.slice/db.service/cgroup.procs
	sleep 1
	let_them_go users $first $second

	imctop --json -P -o users-command -- sh -c 'load 2e9 1e9 & load 1e9 0; wait'
	nobody imctop --source resctrl --json -o - -- taskset -c 2 load 3e9 1e9 >users-resctrl

	waiter taken 0 1e9 0
	first=$!
	echo $first >$resctrl/mon_groups/theirs/tasks
	watch_until_done users-taken --pid $first
	let_them_go users-taken $first

	leave_and_kill
	exhaust
	cp /run/tools/imctop /run/tools/overriding
	setcap cap_sys_admin,cap_dac_override=ep /run/tools/overriding
	nobody overriding -P -- ls $resctrl/mon_groups >groups-capable 2>/dev/null
	groups_now >groups-after
	traffic rate 0 0
}

# A task in a control group joins a cgroup and leaves it; then the watcher is killed.
leave_and_kill() {
	local task
	mkdir $resctrl/gold
	sleep 100 &
	task=$!
	echo $task >$resctrl/gold/tasks
	watch_until_done users-left --cgroup /system.slice
	for cgroup in system.slice/db.service .; do
		echo $task >$cgroups/$cgroup/cgroup.procs
		sleep 1
		cat /proc/$task/cpu_resctrl_groups >>membership
	done
	imctop -P -n 1 -d 0.01 >/dev/null
	groups_now >groups-alive
	kill -KILL $watcher $task
	wait $watcher $task
	imctop -P -n 1 -d 0.01 >/dev/null
	groups_now >groups-cleared
	rmdir $resctrl/gold
}

exhaust() {
	local n=0
	while mkdir $resctrl/mon_groups/filler$n 2>/dev/null; do n=$((n + 1)); done
	imctop --json -P -o users-exhausted -- load 1e9 0 2>/dev/null
	rmdir $resctrl/mon_groups/filler*
}
