#include "probe/gauges.h"

#include "base/rounding.h"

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

static void keep_worse(struct probe_figures *into, const struct probe_figures *other)
{
	into->latency_seconds = fmax(into->latency_seconds, other->latency_seconds);
	into->bytes_per_second = fmin(into->bytes_per_second, other->bytes_per_second);
}

/*
 * A node has the worst figures of its CPUs, and the worst of their quiet ones. A load that only one
 * of them can see then shows, while a CPU that is always slower, such as a small core, does not
 * look like contention. Moves `next` past the node's CPUs.
 */
static struct probed_cpu worst_of_node(const struct probed_cpu **next, const struct probed_cpu *end)
{
	struct probed_cpu node = **next;

	for (; *next < end && (*next)->node == node.node; ++*next) {
		keep_worse(&node.latest, &(*next)->latest);
		keep_worse(&node.quiet, &(*next)->quiet);
		node.is_calibrated &= (*next)->is_calibrated;
	}
	return node;
}

/* The result's figures are unknown if the row has no node that was measured. */
static struct probed_cpu slowest_node_in(const struct probed_cpu *cpus, size_t count,
					 const struct row *row)
{
	struct probed_cpu slowest = { .latest = { 0, NAN, NAN }, .quiet = { 0, NAN, NAN } };
	double highest = 0;

	for (const struct probed_cpu *next = cpus; next < cpus + count;) {
		struct probed_cpu node = worst_of_node(&next, cpus + count);
		double ratio = node.latest.latency_seconds / node.quiet.latency_seconds;

		if (lies_in(&node, row) && ratio > highest) {
			slowest = node;
			highest = ratio;
		}
	}
	return slowest;
}

void probe_set_gauges(const struct probed_cpu *cpus, size_t count, struct record *sample)
{
	for (size_t i = 0, rows = record_layout_size(sample); i < rows; i++) {
		struct row *row = &sample->rows[i];
		struct probed_cpu node = slowest_node_in(cpus, count, row);

		row->gauges[GAUGE_PROBE_LATENCY] = node.latest.latency_seconds;
		row->gauges[GAUGE_PROBE_QUIET_LATENCY] = node.quiet.latency_seconds;
		row->gauges[GAUGE_PROBE_RATE] = node.latest.bytes_per_second;
		row->gauges[GAUGE_PROBE_QUIET_RATE] = node.quiet.bytes_per_second;
		if (i == MACHINE && !isnan(node.latest.latency_seconds))
			sample->probe_calibrated = node.is_calibrated ? FLAG_TRUE : FLAG_FALSE;
	}
}
