# shellcheck shell=bash
# Intel's controllers, and what every board has.
# shellcheck disable=SC2154 # run sets GIB

beside_perf() {
	local events
	case $(echo /sys/bus/event_source/devices/uncore_imc*) in
	*/uncore_imc) events=uncore_imc/data_reads/,uncore_imc/data_writes/ ;;
	*free_running_3*) events=uncore_imc_free_running/read/,uncore_imc_free_running/write/ ;;
	*free_running*) events=uncore_imc_free_running/data_read/,uncore_imc_free_running/data_write/ ;;
	*) events=uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ ;;
	esac
	# perf starts first: opening its events stops all others on the PMU for a moment.
	export -f bursts lines more
	source=$source GIB=$GIB perf stat -a -j -o perf -e $events -- bash -c 'bursts beside-perf'
}

scenario_perf() {
	beside_perf
	imctop --json -o command -- traffic burst 1073741824 536870912
	imctop --list --json >list
	traffic rate 10e9 4e9
	imctop --json -n 3 >steady
	strace -o trace imctop --json -n 3 -d 0.2 >/dev/null
	tmux new-session -d -x 120 -y 40 imctop
	until tmux capture-pane -p | grep -q 'moved in [12]'; do sleep 0.3; done
	tmux send-keys Space
	until tmux capture-pane -p | grep -q PAUSED; do sleep 0.2; done
	tmux capture-pane -p >screen
	tmux kill-server
}

scenario_mmio() {
	attempt no-driver imctop
	source=mmio
	bursts alone
	insmod /run/intel-uncore.ko && beside_perf && rmmod intel_uncore
	traffic rate 10e9 4e9
	imctop --source mmio --json -n 3 >steady
	strace -o trace imctop --source mmio -n 1 -d 1ms >/dev/null
	attempt mmio-as-user nobody imctop --source mmio
}

scenario_fast() {
	traffic rate 60e9 0
	imctop --source "$source" --json -n 1 -d 10 >fast &
	[ "$source" = mmio ] && imctop --source mmio --json -n 15 >fast-15
	wait
	traffic rate 10e9 4e9
}

scenario_bad_mchbar() {
	local config=/sys/bus/pci/devices/0000:00:00.0/config
	printf '\0' | dd of=$config bs=1 seek=72 conv=notrunc status=none
	attempt mchbar-disabled strace -o mchbar-disabled.trace imctop --source mmio
	printf '\377\377\377\377' | dd of=$config bs=4 seek=18 conv=notrunc status=none
	attempt mchbar-ones strace -o mchbar-ones.trace imctop --source mmio
}

# Last in its boot, since it cannot be undone.
scenario_lockdown() {
	lsmod | grep -q intel_uncore || insmod /run/intel-uncore.ko
	echo integrity >/sys/kernel/security/lockdown
	attempt lockdown-mmio strace -o lockdown-mmio.trace imctop --source mmio
	attempt lockdown-perf strace -o lockdown-perf.trace imctop --json -n 1 -d 0.5
}

scenario_detail() {
	imctop --detail --json -n 2 -s >detail
	traffic rate 0 0
	imctop --detail --json -o detail-burst -- traffic burst "$GIB" "$GIB"
	traffic rate 10e9 4e9
	attempt mmio-unknown imctop --source mmio
}

scenario_sharing() {
	for copy in 1 2 3; do imctop --json -n 4 -d 0.7 >shared-$copy & done
	wait
	(ulimit -Sn 32 && imctop --json -n 1 -d 0.2 >few-descriptors)
	local pinned=uncore_imc_0/cas_count_read/D
	perf stat -a -o /dev/null -e $pinned,$pinned,$pinned,$pinned -- imctop --json -n 1 -o starved
	paranoid 0
	for copy in 1 2; do nobody imctop --json -n 3 -d 0.7 >clock-peak-$copy & done
	wait
}

scenario_hotplug() {
	imctop --json -d 0.7 >hotplug &
	lines hotplug 2
	for cpu in 2 3; do echo 0 >/sys/devices/system/cpu/cpu$cpu/online; done
	more hotplug 3
	imctop --json -n 1 -d 0.7 --prometheus born-offline.prom >born-offline 2>born-offline.err
	for cpu in 3 2; do echo 1 >/sys/devices/system/cpu/cpu$cpu/online; done
	more hotplug 5
	kill $!
	wait $!
}

# Two dies of one socket that have no die_id, with cpu-clock for their counters.
scenario_unnamed_dies() {
	local pmu=/run/dies/sys/bus/event_source/devices/uncore_imc cpu=/run/dies/sys/devices/system/cpu/cpu
	mkdir -p $pmu/events ${cpu}{1,3}/topology
	echo 1 >$pmu/type
	echo 1,3 >$pmu/cpumask
	echo config=0 | tee $pmu/events/data_{reads,writes} >/dev/null
	echo 0 | tee ${cpu}{1,3}/topology/physical_package_id >/dev/null
	imctop --sysroot /run/dies --json -d 0.3 >dies &
	lines dies 1
	echo 0 >/sys/devices/system/cpu/cpu3/online
	more dies 3
	echo 1 >/sys/devices/system/cpu/cpu3/online
	more dies 4
	kill $!
	wait $!
}

scenario_tasks() {
	local rank=(imctop --json -P --task-event page-faults)
	"${rank[@]}" -o pair -- workload pair 10000
	"${rank[@]}" --task-period 1 -o brief -- workload brief 500
	"${rank[@]}" --stacks stacks -o /dev/null -- workload hot 20000
	"${rank[@]}" -s -d 0.3 >cycled &
	lines cycled 1
	for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done
	more cycled 3
	taskset -c 1 workload named returned
	kill $!
	wait $!
	# At first the kernel's samples all name the root cgroup, and only /proc knows better.
	mkdir /sys/fs/cgroup/{job,inner}
	# shellcheck disable=SC2016 # for the inner shell
	local enter='echo $$ >/sys/fs/cgroup/$0/cgroup.procs; exec workload named x'
	"${rank[@]}" -o cgroup-listed -- sh -c "$enter" job
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	"${rank[@]}" -o cgroup-sampled -- sh -c "sh -c '$enter' inner; true"
}

scenario_privileges() {
	local once=(--json -n 1 -d 10ms)
	for capability in perfmon sys_admin; do
		cp /run/tools/imctop /run/tools/$capability
		setcap cap_$capability=ep /run/tools/$capability
	done
	for level in 3 2 1 0; do
		paranoid $level
		for program in imctop perfmon sys_admin; do
			attempt $program-at-$level nobody $program "${once[@]}"
		done
	done
	paranoid 2
	attempt list-as-user nobody imctop --list --json
	attempt lend-platform nobody perfmon --platform /dev/null
	attempt lend-sysroot nobody perfmon --sysroot /
	attempt lend-task-event nobody perfmon --task-event page-faults
	attempt lend-mmio nobody perfmon --source mmio
	attempt lend-stacks nobody perfmon --stacks /tmp/stacks -- true
	attempt command-capabilities nobody sys_admin -- grep '^Cap[PEA]' /proc/self/status
	cp /run/tools/imctop /run/tools/setuid
	chmod u+s /run/tools/setuid
	attempt setuid nobody setuid "${once[@]}"
}

scenario_calibrate() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/small/inner
	echo 400M >/sys/fs/cgroup/small/memory.max
	imctop --calibrate --json >calibration
	imctop-emulated --calibrate --json >calibration-seen
	sh -c 'echo $$ >/sys/fs/cgroup/small/inner/cgroup.procs; exec imctop --calibrate --json' >calibration-small
}

scenario_capture() {
	"$(dirname "$0")/../../../src/imctop-capture" /run/tree && tar -C /run -cf tree.tar tree
}
