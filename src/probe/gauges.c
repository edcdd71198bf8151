#include "probe/gauges.h"

#include "base/rounding.h"

/* The most by which two CPUs' quiet latencies may differ, if one is to stand in for the other. */
#define ALIKE_WITHIN 0.1

void probed_cpu_update(struct probed_cpu *cpu, double latency_seconds, double bytes_per_second)
{
	cpu->latest.latency_seconds = to_tenths_of_nanoseconds(latency_seconds);
	cpu->latest.bytes_per_second = round(bytes_per_second);
	if (cpu->is_calibrated)
		return;
	cpu->quiet.latency_seconds = fmin(cpu->quiet.latency_seconds, cpu->latest.latency_seconds);
	cpu->quiet.bytes_per_second =
		fmax(cpu->quiet.bytes_per_second, cpu->latest.bytes_per_second);
}

static bool lies_in(const struct probed_cpu *cpu, const struct row *row)
{
	return row->scope == SCOPE_MACHINE ||
	       (row->scope == SCOPE_SOCKET && row->number == cpu->socket) ||
	       (row->scope == SCOPE_NODE && row->number == cpu->node);
}

/*
 * A small core, or a virtual CPU that the host keeps on another socket, is always slower. If its
 * figures took turns with those of the node's first CPU, their mean would look like contention.
 */
static bool is_unlike_first(const struct probed_cpu *cpus, size_t i)
{
	return i > 0 && cpus[i].node == cpus[i - 1].node &&
	       fabs(cpus[i].quiet.latency_seconds / cpus[i - 1].quiet.latency_seconds - 1) >
		       ALIKE_WITHIN;
}

static const struct probed_cpu *slowest_in(const struct probed_cpu *cpus, size_t count,
					   const struct row *row)
{
	const struct probed_cpu *slowest = NULL;
	double highest = 0;

	for (size_t i = 0; i < count; i++) {
		double ratio = cpus[i].latest.latency_seconds / cpus[i].quiet.latency_seconds;

		if (lies_in(&cpus[i], row) && !is_unlike_first(cpus, i) && ratio > highest) {
			slowest = &cpus[i];
			highest = ratio;
		}
	}
	return slowest;
}

void probe_set_gauges(const struct probed_cpu *cpus, size_t count, struct record *sample)
{
	static const struct probed_cpu none = { .latest = { 0, NAN, NAN },
						.quiet = { 0, NAN, NAN } };

	for (size_t i = 0, rows = record_layout_size(sample); i < rows; i++) {
		struct row *row = &sample->rows[i];
		const struct probed_cpu *found = slowest_in(cpus, count, row),
					*cpu = found ? found : &none;

		row->gauges[GAUGE_PROBE_LATENCY] = cpu->latest.latency_seconds;
		row->gauges[GAUGE_PROBE_QUIET_LATENCY] = cpu->quiet.latency_seconds;
		row->gauges[GAUGE_PROBE_RATE] = cpu->latest.bytes_per_second;
		row->gauges[GAUGE_PROBE_QUIET_RATE] = cpu->quiet.bytes_per_second;
		if (i == MACHINE)
			sample->probe_calibrated = !found	      ? FLAG_UNKNOWN :
						   cpu->is_calibrated ? FLAG_TRUE :
									FLAG_FALSE;
	}
}
