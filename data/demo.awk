# Prints the recording that --demo plays: an invented two-socket server that goes through idle,
# a ramp, saturation and a NUMA imbalance. Nothing in it was measured.

# The same on every awk, unlike rand().
function noise(amount) {
	seed = (seed * 75 + 74) % 65537
	return 1 + amount * (seed / 32768 - 1)
}

function blend(from, to, start, end, second) {
	return second <= start ? from : second >= end ? to : from + (to - from) * (second - start) / (end - start)
}

# The share of its peak that a socket moves.
function load(socket, second) {
	if (second < 42)
		return blend(0.03, 0.82, 4, 22, second)
	if (second < 64)
		return blend(0.82, socket == 0 ? 0.80 : 0.09, 42, 45, second)
	return blend(socket == 0 ? 0.80 : 0.09, 0.03, 64, 70, second)
}

function flow(reads, writes, latency) {
	return sprintf("\"read_bytes\":%.0f,\"write_bytes\":%.0f,\"total_bytes\":%.0f," \
		"\"read_bytes_per_second\":%.0f,\"write_bytes_per_second\":%.0f," \
		"\"total_bytes_per_second\":%.0f,\"quality\":\"exact\",\"read_latency_seconds\":%de-10", \
		reads, writes, reads + writes, reads, writes, reads + writes, latency * 10)
}

function limit(total, peak) {
	return sprintf("\"peak_bytes_per_second\":%.0f,\"peak_source\":\"smbios\",\"utilization\":%de-4", \
		peak, total / peak * 1e4)
}

function lines(bytes) {
	return int(bytes / 64) * 64
}

# Returns a socket's JSON, and adds to the machine's sums.
function socket_record(socket, second, share, channel, reads, writes, all_reads, all_writes, latency, watts, text) {
	share = load(socket, second) * noise(0.04)
	latency = 18 + 14 * share / (1.02 - share)
	for (channel = 0; channel < CHANNELS; channel++) {
		reads = lines(CHANNEL_PEAK * share * 0.7 * noise(0.02))
		writes = lines(CHANNEL_PEAK * share * 0.3 * noise(0.04))
		all_reads += reads
		all_writes += writes
		text = text (channel ? "," : "") \
			sprintf("{\"id\":\"ch%d\",\"pmu\":null,\"populated\":true,%s}", channel, flow(reads, writes, latency))
	}
	watts = int(9 + 26 * share)
	machine_reads += all_reads
	machine_writes += all_writes
	machine_waiting += latency * all_reads
	machine_watts += watts
	return sprintf("{\"id\":%d,%s,%s,\"dram_watts\":%d,\"channels\":[", socket, \
		flow(all_reads, all_writes, latency), limit(all_reads + all_writes, CHANNELS * CHANNEL_PEAK), watts) text "]}"
}

function process(pid, name, cgroup, events, all) {
	return sprintf("{\"pid\":%d,\"name\":\"%s\",\"cgroup\":\"%s\",\"events\":%.0f,\"share\":%de-4}", \
		pid, name, cgroup, events, events / all * 1e4)
}

function processes(events, database, cache, solver, first) {
	database = int(3.1e7 * noise(0.1))
	cache = int(1.2e7 * noise(0.1))
	solver = int((events - 7e7) / 2)
	if (solver < database)
		solver = 0
	events = 2 * solver + database + cache
	if (solver)
		first = process(4101, "solver", "/batch.slice/job-7", solver, events) "," \
			process(4102, "solver", "/batch.slice/job-7", solver, events) ","
	return first process(912, "database", "/system.slice/database.service", database, events) "," \
		process(877, "cache", "/system.slice/cache.service", cache, events)
}

BEGIN {
	CHANNELS = 4
	CHANNEL_PEAK = 25.6e9
	for (second = 1; second <= 75; second++) {
		machine_reads = machine_writes = machine_waiting = machine_watts = 0
		first = socket_record(0, second)
		other = socket_record(1, second)
		printf "{\"version\":1,\"type\":\"sample\",\"time\":\"2026-01-01T12:%02d:%02d.000000Z\",", second / 60, second % 60
		printf "\"interval_seconds\":1,\"run_id\":\"demo\",\"elapsed_seconds\":%d,", second
		printf "\"host\":\"demo\",\"platform\":\"two-socket server\",\"source\":\"demo\",\"synthetic\":true,"
		printf "%s,", flow(machine_reads, machine_writes, machine_waiting / machine_reads)
		printf "%s,", limit(machine_reads + machine_writes, 2 * CHANNELS * CHANNEL_PEAK)
		printf "\"dram_watts\":%d,\"sockets\":[%s,%s],", machine_watts, first, other
		printf "\"process_event\":\"dram-accesses\",\"process_shares_estimated\":true,"
		printf "\"process_lost_samples\":0,\"process_throttles\":0,"
		printf "\"processes\":[%s]}\n", processes(machine_reads / 64)
	}
}
