#include "counter/command_reads.h"

#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>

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
 * If `command` is 0, the events count imctop itself, and start at once. They are then one group,
 * which fits whole or not at all. A command's stalls are in a group with its cycles, so that both
 * cover the same time. Leaving the kernel out needs less privilege.
 */
static int open_part(struct command_reads *reads, const char *root,
		     const struct core_event_part *part, pid_t command, bool with_kernel)
{
	int leader = -1;

	for (const struct core_term *term = part->terms; term < part->terms + part->term_count;
	     term++) {
		struct perf_event_attr attr = core_event_describe(root, part->type, term->config);
		int fd;

		if (reads->skipped >> term->role & 1)
			continue;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = attr.enable_on_exec = command > 0;
		attr.disabled = command > 0 || leader < 0;
		attr.exclude_kernel = !with_kernel;
		attr.pinned = reads->is_pinned && (command ? term->role == TERM_MAIN : leader < 0);
		fd = perf_event_open(&attr, command, -1, leader);
		if (fd < 0)
			return fd;
		if (leader < 0 && (command == 0 || term->role == TERM_CYCLES))
			leader = fd;
		*APPEND(reads->events, reads->count) =
			(struct command_event){ fd, *term,
						core_event_count_terms(part, term->role) };
	}
	/* If the leader ran before its group was complete, that time would pass for a fit. */
	if (command == 0)
		ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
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
 * that is recording, some may find no free counter. The kernel would then multiplex all of the
 * command's events, but --fail-above needs the reads counted in full.
 */
static bool all_fit(const char *root, const struct core_event *event)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	struct command_reads trial = { 0 };
	bool fits = command_reads_open_own(&trial, root, event) == 0 && read_roles(&trial, roles);

	command_reads_close(&trial);
	for (enum term_role role = 0; role < TERM_ROLES; role++)
		fits &= roles[role].coverage.running_ns >=
			FITTING_SHARE * roles[role].coverage.least_enabled_ns;
	return fits;
}

/* Only in a guest is an event known to open and never count, so only there is a second tried. */
static unsigned fitting_stalls(const struct machine *machine, const struct core_event *event)
{
	unsigned kinds = 0;

	for (enum stall_kind kind = STALL_LAST_CACHE;
	     kind < STALL_KINDS && (!kinds || machine->cpu.under_hypervisor); kind++) {
		struct core_event wider = *event;

		if (core_event_add_stalls(&wider, machine, kinds | 1U << kind) &&
		    all_fit(machine->request.root, &wider))
			kinds |= 1U << kind;
	}
	return kinds;
}

/* The events that count a COMMAND's bytes. Counters that see only the COMMAND have writes too. */
static int find_bytes(struct core_event *event, const struct machine *machine, struct diag *diag)
{
	return machine->plan.is_of_command ? core_event_of_tasks(event, machine, diag) :
					     core_event_of_traffic(event, machine, KIND_READ, diag);
}

unsigned command_reads_room_for_stalls(const struct machine *machine,
				       const struct core_event *sampled)
{
	struct command_reads held = { .is_pinned = core_stalls_are_known(machine) };
	struct core_event bytes;
	struct diag ignored;
	unsigned kinds;

	if (machine->request.command && find_bytes(&bytes, machine, &ignored) == 0)
		command_reads_open_own(&held, machine->request.root, &bytes);
	kinds = fitting_stalls(machine, sampled);
	command_reads_close(&held);
	return kinds;
}

/* Adds whatever else fits, beside the sampler's events. */
static void widen(struct core_event *event, const struct machine *machine,
		  const struct core_event *sampled, bool is_inherited)
{
	struct command_reads held = { .is_pinned = true };
	struct core_event wider;
	struct diag ignored;

	if (sampled && is_inherited)
		command_reads_open_own(&held, machine->request.root, sampled);
	if (!(sampled && core_event_has(sampled, TERM_REMOTE)) &&
	    core_event_of_command(&wider, machine, &ignored) == 0 &&
	    core_event_has(&wider, TERM_REMOTE) && all_fit(machine->request.root, &wider))
		*event = wider;
	if (!(is_inherited && sampled && core_event_has(sampled, TERM_CYCLES)))
		core_event_add_stalls(event, machine, fitting_stalls(machine, event));
	command_reads_close(&held);
}

int command_reads_open(struct command_reads *reads, struct machine *machine, pid_t command,
		       const struct core_event *sampled, bool is_inherited, struct diag *diag)
{
	static const struct core_event_part clock = { .type = PERF_TYPE_SOFTWARE,
						      .terms = { { { { PERF_COUNT_SW_TASK_CLOCK } },
								   .role = TERM_TIME } },
						      .term_count = 1 };
	const char *root = machine->request.root;
	bool has_bytes = machine->plan.is_of_command;
	struct core_event event;

	reads->skipped = has_bytes ? 1U << TERM_MAIN | 1U << TERM_WRITE : 0;
	open_part(reads, root, &clock, command, false);
	if (find_bytes(&event, machine, diag))
		return -1;
	if (event.part_count == 0)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", core_event_explain_absence(machine));
	if (!event.counts_lines)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", machine_core_refutation(machine));
	widen(&event, machine, sampled, is_inherited);
	/*
	 * A whole CPU's events, such as a recorder's stalls, come before a task's unless those are
	 * pinned. Pinning is a last resort, since each switch to the task then stops and starts the
	 * controller's events on that CPU, and Amlogic's driver loses its count in that.
	 */
	reads->is_pinned |= core_stalls_are_known(machine) && !all_fit(root, &event);
	for (size_t i = 0, before = reads->count; i < event.part_count; i++) {
		int error = open_part(reads, root, &event.parts[i], command, !has_bytes);

		if (error) {
			while (reads->count > before)
				close(reads->events[--reads->count].fd);
			diagnose_perf_error(root, event.parts[i].pmu, -error, diag);
			return -1;
		}
	}
	if (event.misses_guests && !has_bytes)
		plan_warn(&machine->plan, CORE_EVENT_MISSES_GUESTS);
	return 0;
}

int command_reads_open_own(struct command_reads *reads, const char *root,
			   const struct core_event *event)
{
	reads->skipped = event->takes_turns ? 1U << TERM_REMOTE : 0;
	for (size_t i = 0; i < event->part_count; i++) {
		if (open_part(reads, root, &event->parts[i], 0, false)) {
			command_reads_close(reads);
			return -1;
		}
	}
	return 0;
}

bool command_reads_has_stalls(const struct command_reads *reads)
{
	return reads->count > 0 && reads->events[reads->count - 1].term.role > TERM_CYCLES;
}

struct own_counts command_reads_counts(const struct command_reads *reads)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	bool is_read = read_roles(reads, roles);
	struct own_counts counts = { roles[TERM_TIME].terms ? roles[TERM_TIME].lines / 1e9 : NAN,
				     .lines = roles[TERM_MAIN].lines };

	for (enum stall_kind kind = 0; kind < STALL_KINDS; kind++)
		counts.cycles.of[kind] = roles[TERM_CYCLES + kind].lines;
	return is_read ? counts : (struct own_counts){ NAN, NAN, { { NAN } } };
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

bool counts_follow(double counted_seconds, double cpu_seconds)
{
	return counted_seconds >= LEAST_FOLLOWED_SHARE * cpu_seconds - UNFOLLOWED_SECONDS;
}

double command_reads_bytes(const struct command_reads *reads, double cpu_seconds)
{
	struct role_count roles[TERM_ROLES] = { 0 };
	const struct role_count *own = &roles[TERM_MAIN];

	/*
	 * A count of zero is not believed: every program reads something, but a hypervisor can
	 * offer events that never count. The kernel also removes the events from a process that
	 * runs a setuid program, and stops a pinned one that finds no counter.
	 */
	if (!read_roles(reads, roles) || own->lines == 0 ||
	    coverage_is_starved(&own->coverage, own->terms + roles[TERM_REMOTE].terms) ||
	    own->coverage.least_enabled_ns < FITTING_SHARE * roles[TERM_TIME].coverage.enabled_ns ||
	    !counts_follow(own->coverage.least_enabled_ns / 1e9, cpu_seconds))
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
