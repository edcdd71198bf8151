# shellcheck shell=bash disable=SC2154 # "run" and blame.sh set the variables
# Guests, pods and the cgroup layouts, and imctop inside a container. It uses blame.sh and probe.sh.

# Most loads are small, or on a busy host their samples' interrupts would hold them up.
cgroups=/sys/fs/cgroup

# within CGROUP: moves the last load there.
within() {
	mkdir -p "$1"
	echo "${loads[-1]}" >"$1/cgroup.procs"
}

# start_pods WEB DB: two pods on one CPU, which read so many GB/s.
start_pods() {
	local id rates=([3]=$1 [1]=$2)
	mkdir -p /var/log/containers
	for pod in 3:web 1:db; do
		id=$(printf "${pod%:*}%.0s" {1..64})
		ln -sf /nowhere "/var/log/containers/${pod#*:}-0_shop_app-$id.log"
		start "${pod#*:}" 0 "${rates[${pod%:*}]}" 0 -u
		within "$cgroups/kubepods/pod0000000${pod%:*}-1111/$id"
	done
}

scenario_namespaces() {
	traffic rate 0 0
	echo +pids >$cgroups/cgroup.subtree_control
	start_pods 1.2 0.4
	unshare --pid --fork --mount-proc imctop --json -s -P -n 5 >own-pids 2>own-pids.err
	mkdir $cgroups/inside
	# shellcheck disable=SC2016 # the inner shell expands it
	sh -c 'echo $$ >/sys/fs/cgroup/inside/cgroup.procs
		exec unshare --pid --fork --mount-proc --cgroup sh -c "umount /sys/fs/cgroup
		mount -t cgroup2 none /sys/fs/cgroup; exec imctop --json -s -P -n 5"' >own-cgroups 2>own-cgroups.err
	stop_loads
	threaded_guest
}

# What a user does to find a noisy container on a small terminal, with default options.
scenario_top() {
	traffic rate 0 0
	start_pods 1.2 0.4
	tmux new-session -d -x 80 -y 24 imctop
	screen_with Total >/dev/null
	tmux send-keys c
	screen_with 'Over \([5-9]\|[1-9][0-9]\)' >top-cgroups
	tmux send-keys Enter
	screen_with 'Its processes' >top-opened
	tmux kill-server
	stop_loads
}

# Each thread has a cgroup, as libvirt makes them. The second layout has no name to go by.
threaded_guest() {
	local top thread number
	for top in 'machine.slice/machine-qemu\x2d1\x2dweb01.scope' plain; do
		start qemu 0 0.7 0 -j 4
		within "$cgroups/$top"
		number=0
		until [ "$(find "/proc/${loads[0]}/task" -mindepth 1 -maxdepth 1 | wc -l)" = 5 ]; do sleep 0.1; done
		for thread in "/proc/${loads[0]}"/task/*; do
			mkdir "$cgroups/$top/vcpu$((++number))"
			echo threaded >"$cgroups/$top/vcpu$number/cgroup.type"
			basename "$thread" >"$cgroups/$top/vcpu$number/cgroup.threads"
		done
		start postgres 1 0.3 0
		imctop --json -P -n 4 >"guest-${top:0:5}"
		stop_loads
	done
}

# The pod's two containers share a network namespace that has only the loopback.
run_pod() {
	ip link set lo up 2>/dev/null || busybox ifconfig lo up
	runc run --no-pivot --bundle /run/pod/imctop imctop </dev/null >pod.out 2>pod.err &
	runc run --no-pivot --bundle /run/pod/node-exporter exporter </dev/null >/dev/null 2>exporter.err &
	for _ in {1..60}; do
		sleep 1
		busybox wget -qO pod-first http://127.0.0.1:9100/metrics && grep -q culprit pod-first && break
	done 2>/dev/null
	sleep 3
	busybox wget -qO pod-first http://127.0.0.1:9100/metrics
	sleep 4
	busybox wget -qO pod-second http://127.0.0.1:9100/metrics
	runc kill imctop TERM
	runc kill exporter TERM
	wait
}

scenario_daemonset() {
	traffic rate 1e9 0
	start_pods 270 90
	PATH=$PATH:$build/tools/usr/bin /usr/bin/python3 -B "$scenarios/../pod.py" \
		"$scenarios/../../../data/imctop-daemonset.yaml" /run/pod
	paranoid 2
	unshare --net bash -c "$(declare -f run_pod); run_pod"
	stop_loads
	sed -i 's/"CAP_PERFMON"//g' /run/pod/imctop/config.json
	attempt pod-powerless runc run --no-pivot --bundle /run/pod/imctop powerless </dev/null
	paranoid 3
	traffic rate 0 0
}

# Version 1 with no perf_event hierarchy; then a hybrid, which has the unified one beside it.
scenario_hierarchies() {
	local layout
	umount $cgroups
	mount -t tmpfs none $cgroups
	mkdir $cgroups/{freezer,systemd,unified}
	mount -t cgroup -o freezer none $cgroups/freezer
	mount -t cgroup -o none,name=systemd none $cgroups/systemd
	for layout in legacy hybrid; do
		[ $layout = hybrid ] && mount -t cgroup2 none $cgroups/unified
		for task in 0 1; do
			start solver $task 0.3 0
			within $cgroups/systemd/system.slice/slurmd.service
			within $cgroups/freezer/slurm/uid_7/job_42/step_$task
		done
		start postgres 2 0.2 0
		within $cgroups/systemd/system.slice/postgresql.service
		imctop --json -s -P -n 3 >$layout
		imctop --json -s -n 2 --cgroup /slurm/uid_7/job_42 >$layout-job
		imctop --json -s -n 2 --cgroup /system.slice/postgresql.service >$layout-service
		stop_loads
	done
	umount -R $cgroups
	mount -t cgroup2 none $cgroups
}
