/* Counting the cores' events. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For how much of the time the events of the cores were on a counter, over all CPUs. */

/* Zero-initialize this struct. */
struct coverage {
	double running_ns;
	double enabled_ns;
	double least_enabled_ns;
	/* If some CPUs lack a command's event: how long the command ran on those that have it. */
	bool has_run_time;
	double run_time_ns;
};

/*
 * Adds one event's times since it was last read. `terms` is the number of events that are added up
 * on its CPU.
 */
static inline void coverage_add(struct coverage *coverage, uint64_t enabled_ns, uint64_t running_ns,
				size_t terms)
{
	if (coverage->enabled_ns == 0 || (double)enabled_ns < coverage->least_enabled_ns)
		coverage->least_enabled_ns = (double)enabled_ns;
	coverage->enabled_ns += (double)enabled_ns / (double)terms;
	coverage->running_ns += (double)running_ns / (double)terms;
}

/*
 * The share of the time, from 0 to 1, in which the events were counting. A command's event for one
 * CPU is enabled whenever the command runs on any CPU. Those events are read one after another, so
 * a small shortfall is ignored for a command.
 */
static inline double coverage_share(const struct coverage *coverage, bool of_command)
{
	const double slack_ns = 2e6;
	double command_ns =
		coverage->has_run_time ? coverage->run_time_ns : coverage->least_enabled_ns;
	double wanted_ns = of_command ? command_ns : coverage->enabled_ns;

	if (coverage->running_ns >= (of_command ? 0.9 * wanted_ns - slack_ns : wanted_ns))
		return 1;
	return coverage->running_ns / wanted_ns;
}

/*
 * True if a command's events ran less than our own multiplexing of `terms` events on two counters
 * explains. Another tool then holds the counters of some CPU, and scaling cannot tell what was
 * missed there.
 */
static inline bool coverage_is_starved(const struct coverage *coverage, size_t terms)
{
	return coverage_share(coverage, true) < (terms > 2 ? 1.8 / (double)terms : 1);
}
