#include "counter/command_reads.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "counter/core_event.h"
#include "counter/coverage.h"
#include "counter/perf_event.h"
#include "machine/permission.h"

/* Part of a command's CPU time goes into its exec and its exit, outside of its events. */
#define LEAST_FOLLOWED_SHARE 0.5
#define UNFOLLOWED_SECONDS 0.1

struct command_event {
	int fd;
	size_t terms; /* that are added up on its kind of core */
};

static int open_part(struct command_reads *reads, const struct core_event_part *part, pid_t command)
{
	for (size_t i = 0; i < part->term_count; i++) {
		struct perf_event_attr attr =
			perf_event_describe(part->type, part->terms[i].config);
		int fd;

		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = attr.disabled = attr.enable_on_exec = 1;
		fd = perf_event_open(&attr, command, -1, -1);
		if (fd < 0)
			return fd;
		*APPEND(reads->events, reads->count) =
			(struct command_event){ fd, part->term_count };
	}
	return 0;
}

int command_reads_open(struct command_reads *reads, const struct machine *machine, pid_t command,
		       struct diag *diag)
{
	struct core_event event;

	if (core_event_of_traffic(&event, machine, KIND_READ, diag))
		return -1;
	if (event.part_count == 0)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", core_event_explain_absence(machine));
	for (size_t i = 0; i < event.part_count; i++) {
		int error = open_part(reads, &event.parts[i], command);

		if (error) {
			command_reads_close(reads);
			diagnose_perf_error(machine->request.root, event.parts[i].pmu, -error,
					    diag);
			return -1;
		}
	}
	return 0;
}

void command_reads_close(struct command_reads *reads)
{
	while (reads->count > 0)
		close(reads->events[--reads->count].fd);
	free(reads->events);
	reads->events = NULL;
}

double command_reads_bytes(const struct command_reads *reads, double cpu_seconds)
{
	struct coverage coverage = { 0 };
	double lines = 0;
	size_t terms = 0;

	for (size_t i = 0; i < reads->count; i++) {
		struct {
			uint64_t value, enabled_ns, running_ns;
		} count;

		if (read(reads->events[i].fd, &count, sizeof count) != sizeof count)
			return NAN;
		coverage_add(&coverage, count.enabled_ns, count.running_ns, reads->events[i].terms);
		terms = MAX(terms, reads->events[i].terms);
		lines += (double)count.value;
	}
	/*
	 * No real program reads nothing, but a hypervisor can offer events that never count. And
	 * the kernel takes the events from a process that runs a setuid program.
	 */
	if (lines == 0 || coverage_is_starved(&coverage, terms) ||
	    coverage.least_enabled_ns / 1e9 <
		    LEAST_FOLLOWED_SHARE * cpu_seconds - UNFOLLOWED_SECONDS)
		return NAN;
	return CACHE_LINE_BYTES * round(lines / coverage_share(&coverage, true));
}
