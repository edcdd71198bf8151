#include "counter/command_reads.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "counter/cores.h"
#include "counter/perf_event.h"
#include "machine/diagnosis.h"

/* Part of a command's CPU time goes into its exec and its exit, outside of its events. */
#define LEAST_FOLLOWED_SHARE 0.5
#define UNFOLLOWED_SECONDS 0.1

#define LEAST_REMOTE_COVERAGE 0.2
#define FITTING_SHARE 0.9

struct command_event {
	int fd;
	struct core_term term;
	size_t terms; /* how many terms of this role are added up on this kind of core */
};

/* What the events of one role have counted. */
struct role_count {
	struct coverage coverage;
	size_t terms;
	double lines, compared_lines;
};

/*
 * If `command` is 0, the events count imctop itself and start at once. They then leave out the
 * kernel, which needs less privilege.
 */
static int open_part(struct command_reads *reads, const char *root,
		     const struct core_event_part *part, pid_t command)
{
	for (const struct core_term *term = part->terms; term < part->terms + part->term_count;
	     term++) {
		struct perf_event_attr attr = core_event_describe(root, part->type, term->config);
		int fd;

		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = attr.disabled = attr.enable_on_exec = command > 0;
		attr.exclude_kernel = command == 0;
		fd = perf_event_open(&attr, command, -1, -1);
		if (fd < 0)
			return fd;
		*APPEND(reads->events, reads->count) =
			(struct command_event){ fd, *term,
						core_event_count_terms(part, term->role) };
	}
	return 0;
}

static bool read_roles(const struct command_reads *reads, struct role_count roles[TERM_ROLES])
{
	for (const struct command_event *event = reads->events;
	     event && event < reads->events + reads->count; event++) {
		struct role_count *role = &roles[event->term.role];
		struct {
			uint64_t value, enabled_ns, running_ns;
		} count;

		if (read(event->fd, &count, sizeof count) != sizeof count)
			return false;
		coverage_add(&role->coverage, count.enabled_ns, count.running_ns, event->terms);
		role->terms = MAX(role->terms, event->terms);
		role->lines += (double)count.value;
		role->compared_lines += event->term.has_remote_part ? (double)count.value : 0;
	}
	return true;
}

/*
 * True if all terms fit on the counters at once. If another tool is counting, such as an imctop
 * that is recording, the remote event may find no free counter. The kernel would then multiplex all
 * of the command's events, but --fail-above needs the reads counted in full.
 */
static bool all_fit(const char *root, const struct core_event *event)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	struct command_reads trial = { 0 };
	bool fits = open_part(&trial, root, event->parts, 0) == 0 && read_roles(&trial, roles);

	command_reads_close(&trial);
	for (enum term_role role = 0; role < TERM_ROLES; role++)
		fits &= roles[role].coverage.running_ns >=
			FITTING_SHARE * roles[role].coverage.enabled_ns;
	return fits;
}

int command_reads_open(struct command_reads *reads, struct machine *machine, pid_t command,
		       bool with_remote, struct diag *diag)
{
	struct core_event event;

	if (core_event_of_command(&event, machine, diag))
		return -1;
	if (core_event_has(&event, TERM_REMOTE) &&
	    !(with_remote && all_fit(machine->request.root, &event)) &&
	    core_event_of_traffic(&event, machine, KIND_READ, diag))
		return -1;
	if (event.part_count == 0)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", core_event_explain_absence(machine));
	if (!event.counts_lines)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", machine_core_refutation(machine));
	for (size_t i = 0; i < event.part_count; i++) {
		int error = open_part(reads, machine->request.root, &event.parts[i], command);

		if (error) {
			command_reads_close(reads);
			diagnose_perf_error(machine->request.root, event.parts[i].pmu, -error,
					    diag);
			return -1;
		}
	}
	if (event.misses_guests)
		plan_warn(&machine->plan, CORE_EVENT_MISSES_GUESTS, false);
	return 0;
}

int command_reads_open_own(struct command_reads *reads, const char *root,
			   const struct core_event *event)
{
	for (size_t i = 0; i < event->part_count; i++) {
		if (open_part(reads, root, &event->parts[i], 0)) {
			command_reads_close(reads);
			return -1;
		}
	}
	return 0;
}

struct flow command_reads_take(struct command_reads *reads)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	const struct role_count *now = &roles[TERM_MAIN];
	struct flow flow = unknown_flow;
	double running_ns;

	if (!read_roles(reads, roles))
		return flow;
	running_ns = now->coverage.running_ns - reads->taken.running_ns;
	/* Events that had to take turns with another tool's are no evidence. */
	if (running_ns >
	    FITTING_SHARE * (now->coverage.least_enabled_ns - reads->taken.enabled_ns)) {
		flow.bytes[TOTAL] = llround(CACHE_LINE_BYTES * (now->lines - reads->taken.lines));
		flow.rate[TOTAL] = (double)flow.bytes[TOTAL] / running_ns * 1e9;
		flow.bytes[READ] = flow.bytes[TOTAL];
		flow.rate[READ] = flow.rate[TOTAL];
		flow.quality = QUALITY_ESTIMATED;
	}
	reads->taken.lines = now->lines;
	reads->taken.running_ns = now->coverage.running_ns;
	reads->taken.enabled_ns = now->coverage.least_enabled_ns;
	return flow;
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
	struct role_count roles[TERM_ROLES] = { 0 };
	const struct role_count *own = &roles[TERM_MAIN];

	/*
	 * A count of zero is not believed: every program reads something, but a hypervisor can
	 * offer events that never count. The kernel also removes the events from a process that
	 * runs a setuid program.
	 */
	if (!read_roles(reads, roles) || own->lines == 0 ||
	    coverage_is_starved(&own->coverage, own->terms + roles[TERM_REMOTE].terms) ||
	    own->coverage.least_enabled_ns / 1e9 <
		    LEAST_FOLLOWED_SHARE * cpu_seconds - UNFOLLOWED_SECONDS)
		return NAN;
	return CACHE_LINE_BYTES * round(own->lines / coverage_share(&own->coverage, true));
}

double command_reads_remote_share(const struct command_reads *reads)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	const struct role_count *remote = &roles[TERM_REMOTE];
	double coverage;

	if (!read_roles(reads, roles) || remote->terms == 0 || roles[TERM_MAIN].compared_lines == 0)
		return NAN;
	coverage = coverage_share(&remote->coverage, true) /
		   coverage_share(&roles[TERM_MAIN].coverage, true);
	return coverage < LEAST_REMOTE_COVERAGE ?
		       NAN :
		       fmin(remote->lines / coverage / roles[TERM_MAIN].compared_lines, 1);
}
