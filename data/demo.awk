# Prints the recording that --demo plays: an invented two-socket server on which a backup slows the
# database down. It then runs a job in three phases, the last on one socket, and has a spike. Nothing in it was measured.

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
	if (is_backup(second))
		return socket == 0 ? 0.04 : 0.78
	if (second < 42)
		return blend(0.03, 0.45, 12, 20, second)
	if (second < 64)
		return blend(0.45, socket == 0 ? 0.80 : 0.09, 42, 45, second)
	if (is_spike(second))
		return socket == 0 ? 0.62 : 0.86
	return blend(socket == 0 ? 0.80 : 0.09, 0.03, 64, 70, second)
}

function is_backup(second) {
	return second > 5 && second <= 12
}

function is_spike(second) {
	return second > 96 && second <= 100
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

# Adds to the lists of processes and cgroups, which must come with the busiest first.
function user(pid, name, owner, path, socket, reads, cpus, stalled, figures, unit, cycles) {
	cycles = int(cpus * 75)
	figures = sprintf("\"events\":%.0f,\"share\":%de-4,\"read_bytes\":%.0f,\"read_bytes_per_second\":%.0f", \
		reads / 64, reads / attributed * 1e4, reads, reads)
	figures = figures sprintf(",\"stall_share\":%de-3,\"cycle_samples\":%d,\"stall_samples\":%d", \
		int(cycles * stalled) / cycles * 1000 + 0.5, cycles, cycles * stalled)
	unit = path
	sub(/.*\//, "", unit)
	processes = processes (processes ? "," : "") sprintf("{\"pid\":%d,\"name\":\"%s\",\"command\":\"%s\"," \
		"\"user\":\"%s\",\"cpu_seconds\":%de-2,\"cgroup\":\"%s\",\"socket\":%d,%s}", \
		pid, name, name, owner, cpus * 100, path, socket, figures)
	cgroups = cgroups (cgroups ? "," : "") sprintf("{\"name\":\"%s\",\"path\":\"%s\",%s}", unit, path, figures)
}

function users(second, database, cache, most) {
	database = lines(1.3e9 * noise(0.1))
	cache = lines(0.5e9 * noise(0.1))
	most = lines(0.96 * machine_reads - database - cache)
	if (most < 2 * database)
		most = 0
	attributed = most + database + cache
	processes = cgroups = ""
	if (is_backup(second))
		user(3307, "backup", "root", "/system.slice/backup.service", 1, most, most / 9e9, 0.05)
	else if (most && is_spike(second))
		user(5230, "reindex", "search", "/system.slice/reindex.service", 1, most, most / 6e9, 0.3)
	else if (most)
		user(4101, "solver", "batch", "/batch.slice/job-7", 0, most, most / 5e9, 0.2)
	user(912, "database", "db", "/system.slice/database.service", 1, database, database / 0.4e9, \
		(load(1, second) > 0.7 ? 0.42 : 0.12) * noise(0.05))
	user(877, "cache", "cache", "/system.slice/cache.service", 0, cache, cache / 0.8e9, \
		(load(0, second) > 0.7 ? 0.38 : 0.15) * noise(0.05))
	return sprintf("\"unattributed_bytes\":%.0f,\"processes\":[%s],\"cgroups\":[%s]", \
		machine_reads + machine_writes - attributed, processes, cgroups)
}

function opening(type, second) {
	return sprintf("{\"version\":1,\"type\":\"%s\",\"time\":\"2026-01-01T12:%02d:%02d.000000Z\"," \
		"\"run_id\":\"demo\",\"elapsed_seconds\":%d,", type, second / 60, second % 60, second)
}

BEGIN {
	CHANNELS = 4
	CHANNEL_PEAK = 25.6e9
	PHASES[12] = "load"
	PHASES[20] = "solve"
	PHASES[42] = "gather"
	PHASES[70] = "idle"
	for (second = 1; second <= 120; second++) {
		machine_reads = machine_writes = machine_waiting = machine_watts = 0
		first = socket_record(0, second)
		other = socket_record(1, second)
		printf "%s\"interval_seconds\":1,", opening("sample", second)
		printf "\"host\":\"demo\",\"platform\":\"two-socket server\",\"source\":\"demo\",\"synthetic\":true,"
		printf "%s,", flow(machine_reads, machine_writes, machine_waiting / machine_reads)
		printf "%s,", limit(machine_reads + machine_writes, 2 * CHANNELS * CHANNEL_PEAK)
		printf "\"dram_watts\":%d,\"sockets\":[%s,%s],", machine_watts, first, other
		printf "\"process_event\":\"dram-accesses\",\"process_shares_estimated\":true,"
		printf "\"process_lost_samples\":0,\"process_throttles\":0,\"stall_kind\":\"last_cache\","
		printf "%s}\n", users(second)
		if (second in PHASES)
			printf "%s\"name\":\"%s\"}\n", opening("mark", second), PHASES[second]
	}
}
