#include "counter/cores.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "counter/backend.h"
#include "counter/core_event.h"
#include "counter/perf_event.h"
#include "counter/tally.h"
#include "machine/diagnosis.h"

/* The cores' events on every CPU, added up to one reading for each group of the plan. */

/*
 * The events are not grouped: a guest may have fewer counters than the sum has terms, and reading
 * an inherited group fails while children come and go.
 */

struct count {
	uint64_t value, enabled_ns, running_ns;
};

struct event {
	int fd;
	int cpu;
	size_t group, counter; /* in the plan */
	struct count last, delta;
};

struct core_counters {
	struct counters base;
	const struct plan *plan;
	pid_t command;
	struct sum *sums; /* for each group */
	/* For each group: the CPUs that are open, or are on another socket. */
	struct cpu_list *known;
	struct event *events;
	size_t event_count;
};

/* The CPUs on which the events of a group's core PMU can be opened now. */
static struct cpu_list core_counters_cpus(const struct plan *plan, const struct group_plan *group)
{
	struct cpu_list cpus;
	struct diag ignored;

	core_pmu_cpus(&(struct pmu){ plan->root, group->pmu }, &cpus, &ignored);
	cpu_list_keep_online("", &cpus);
	return cpus;
}

/* Returns 0 or -errno. */
static int open_cpu(struct core_counters *counters, size_t index, int cpu)
{
	const struct group_plan *group = &counters->plan->groups[index];

	for (size_t i = 0; i < group->counter_count; i++) {
		struct perf_event_attr attr = core_event_describe(counters->plan->root, group->type,
								  group->counters[i].config);
		int fd;

		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = attr.disabled = attr.enable_on_exec = attr.exclude_kernel =
			counters->command >= 0;
		attr.pinned = counters->plan->pins_command;
		fd = perf_event_open(&attr, counters->command, cpu, -1);
		if (fd < 0)
			return fd;
		*APPEND(counters->events, counters->event_count) =
			(struct event){ fd, cpu, index, .counter = i };
	}
	return 0;
}

static void close_events_from(struct core_counters *counters, size_t first)
{
	while (counters->event_count > first)
		close(counters->events[--counters->event_count].fd);
}

/* Opens those of the group's CPUs that are new. Returns the last error, as -errno. */
static int open_new_cpus(struct core_counters *counters, size_t index)
{
	const struct plan *plan = counters->plan;
	struct cpu_list cpus = core_counters_cpus(plan, &plan->groups[index]);
	int result = 0;

	FOR_EACH_CPU(cpu, &cpus) {
		size_t before = counters->event_count;
		int error = 0;

		if (cpu_list_has(&counters->known[index], cpu))
			continue;
		if (socket_of_cpu(plan->root, cpu) == plan->groups[index].socket) {
			error = open_cpu(counters, index, cpu);
			/*
			 * ENODEV means that the CPU is offline. Otherwise it has been running
			 * without being counted.
			 */
			counters->sums[index].any_uncounted |= error != -ENODEV;
		}
		if (error)
			close_events_from(counters, before);
		else
			cpu_list_add(&counters->known[index], cpu);
		result = error && error != -ENODEV ? error : result;
	}
	return result;
}

/* An event stops for good when its CPU goes offline. */
static bool read_event(const struct core_counters *counters, struct event *event)
{
	struct count now;

	if (read(event->fd, &now, sizeof now) != sizeof now)
		return false;
	event->delta = (struct count){ now.value - event->last.value,
				       now.enabled_ns - event->last.enabled_ns,
				       now.running_ns - event->last.running_ns };
	event->last = now;
	return counters->command >= 0 || event->delta.enabled_ns > 0;
}

static void forget_cpu(struct core_counters *counters, size_t group, int cpu)
{
	size_t kept = 0;

	for (size_t i = 0; i < counters->event_count; i++) {
		if (counters->events[i].group == group && counters->events[i].cpu == cpu)
			close(counters->events[i].fd);
		else
			counters->events[kept++] = counters->events[i];
	}
	counters->event_count = kept;
	cpu_list_remove(&counters->known[group], cpu);
}

/* A CPU's events are next to each other, in the order of their counters. */
static struct coverage read_events(struct core_counters *counters)
{
	struct coverage all = { 0 };

	for (size_t i = 0; i < counters->event_count;) {
		struct event *event = &counters->events[i];

		if (read_event(counters, event)) {
			coverage_add(&all, event->delta.enabled_ns, event->delta.running_ns,
				     counters->plan->groups[event->group].counter_count);
			i++;
		} else {
			i -= event->counter;
			forget_cpu(counters, event->group, event->cpu);
		}
	}
	return all;
}

static bool has_events(const struct core_counters *counters, size_t group)
{
	for (size_t i = 0; i < counters->event_count; i++)
		if (counters->events[i].group == group)
			return true;
	return false;
}

/*
 * A kind of core whose CPUs are all offline causes no traffic. Its group counts as idle and not as
 * missing, provided that another kind of core was counted on its socket.
 */
static void count_offline_groups_as_idle(struct core_counters *counters)
{
	const struct plan *plan = counters->plan;

	for (size_t g = 0; g < plan->group_count; g++) {
		if (has_events(counters, g))
			continue;
		for (size_t other = 0; other < plan->group_count; other++)
			if (plan->groups[other].socket == plan->groups[g].socket)
				counters->sums[g].any_counted |= counters->sums[other].any_counted;
	}
}

static void core_counters_read(struct counters *base, struct reading *readings)
{
	struct core_counters *counters = (struct core_counters *)base;
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	struct coverage all = read_events(counters);

	for (size_t i = 0; i < counters->event_count; i++) {
		const struct event *event = &counters->events[i];
		struct sum *sum = &counters->sums[event->group];
		double share = counters->command >= 0 ? coverage_share(&all, true) :
							(double)event->delta.running_ns /
								(double)event->delta.enabled_ns;

		sum->any_counted |= share > 0;
		sum->any_uncounted |=
			share == 0 ||
			(counters->command >= 0 &&
			 coverage_is_starved(&all,
					     counters->plan->groups[event->group].counter_count));
		if (share > 0)
			sum->reading.counts[event->counter] +=
				(uint64_t)fmin((double)event->delta.value / share, 0x1p62);
	}
	count_offline_groups_as_idle(counters);
	for (size_t g = 0; g < counters->plan->group_count; g++)
		readings[g] = sum_finish(&counters->sums[g], began_ns);
	for (size_t g = 0; g < counters->plan->group_count && counters->command < 0; g++)
		open_new_cpus(counters, g);
}

static void core_counters_close(struct counters *base)
{
	struct core_counters *counters = (struct core_counters *)base;

	close_events_from(counters, 0);
	free(counters->events);
	free(counters->sums);
	free(counters->known);
	free(counters);
}

/* Counts `command` and its children, or with -1 the whole machine. Returns NULL on failure. */
static struct counters *core_counters_open(const struct plan *plan, pid_t command,
					   struct diag *diag)
{
	struct core_counters *counters = memory_zeroed(1, sizeof *counters);

	*counters = (struct core_counters){
		{ core_counters_read, core_counters_close, NULL },
		plan,
		command,
		.sums = memory_zeroed(plan->group_count, sizeof *counters->sums),
		.known = memory_zeroed(plan->group_count, sizeof *counters->known),
	};
	for (size_t g = 0; g < plan->group_count; g++) {
		int error = open_new_cpus(counters, g);

		if (error) {
			diagnose_perf_error(plan->root, plan->groups[g].pmu, -error, diag);
			core_counters_close(&counters->base);
			return NULL;
		}
	}
	return &counters->base;
}

/* The back end that estimates the traffic from the cores' own events. */

static void add_counters(struct group_plan *group, size_t channel, const struct core_event *event,
			 enum counter_kind kind)
{
	for (const struct core_event_part *part = event->parts;
	     part < event->parts + event->part_count; part++)
		for (size_t i = 0; i < part->term_count && strcmp(part->pmu, group->pmu) == 0; i++)
			group->counters[group->counter_count++] =
				(struct counter_plan){ kind, part->terms[i].config,
						       .per_count = CACHE_LINE_BYTES,
						       .channel = channel };
}

/* A group for each kind of core on each socket. */
static void plan_groups(struct plan *plan, const struct core_event *reads,
			const struct core_event *writes)
{
	for (const struct core_event_part *part = reads->parts;
	     part < reads->parts + reads->part_count; part++) {
		for (int socket = -1;
		     (socket = socket_after(plan->root, &part->cpus, socket)) < INT_MAX;) {
			struct group_plan *group = plan_add_estimate(plan, socket, part->pmu);

			group->type = part->type;
			add_counters(group, plan_find_socket(plan, socket), reads, KIND_READ);
			add_counters(group, plan_find_socket(plan, socket), writes, KIND_WRITE);
		}
	}
}

static int cores_plan(struct machine *machine, struct diag *diag)
{
	const struct platform *cores = machine_find_cores(machine);
	struct core_event reads, writes;

	if (core_event_of_traffic(&reads, machine, KIND_READ, diag) ||
	    core_event_of_traffic(&writes, machine, KIND_WRITE, diag))
		return -1;
	if (reads.part_count == 0)
		return FAIL(
			diag, PROBLEM_NO_ESTIMATE, "%s.\n%s", core_event_explain_absence(machine),
			!cores ?
				"Describe one as imctop-platform(5) shows, under task_events." :
			machine->cpu.under_hypervisor ?
				"A virtual machine has a core PMU only if its hypervisor or "
				"instance type offers one." :
				"The kernel does not know these cores, or the firmware hides their counters.");
	if (!reads.counts_lines && !machine->request.is_calibrating)
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", machine_core_refutation(machine));
	machine_begin_plan(machine, machine->plan.platform ? machine->plan.platform : cores);
	machine->plan.unconfirmed.text = reads.unconfirmed;
	plan_groups(&machine->plan, &reads, &writes);
	plan_warn(&machine->plan,
		  formatted("Estimated from the cores' events, which miss %sDMA, graphics and %s.",
			    writes.part_count ? "" : "writes, ",
			    machine->cpu.under_hypervisor ? "other guests" : "some prefetches"));
	if (reads.is_reduced)
		plan_warn(&machine->plan,
			  "The kernel refuses the off-core events, so prefetches into the "
			  "last-level cache are missed.");
	if (reads.caveat)
		plan_warn(&machine->plan, reads.caveat);
	if (reads.misses_guests)
		plan_warn(&machine->plan, CORE_EVENT_MISSES_GUESTS);
	machine_finish_plan(machine);
	return 0;
}

/* Returns 0 or -errno. */
static int try_event(const struct plan *plan, bool own_only)
{
	const struct group_plan *group = plan->groups;
	struct perf_event_attr attr =
		core_event_describe(plan->root, group->type, group->counters[0].config);
	struct cpu_list cpus = core_counters_cpus(plan, group);
	int fd;

	attr.disabled = 1;
	attr.exclude_kernel = own_only;
	fd = perf_event_open(&attr, own_only ? 0 : -1, cpu_list_next(&cpus, -1), -1);
	if (fd >= 0)
		close(fd);
	return fd < 0 ? fd : 0;
}

/* Sets `target` to what the kernel lets us count: -1 for all tasks, or else the COMMAND's pid. */
static int find_target(const struct machine *machine, pid_t *target, struct diag *diag)
{
	const struct plan *plan = &machine->plan;
	int error = try_event(plan, false);
	bool may_count_own = error == -EACCES && try_event(plan, true) == 0;

	*target = may_count_own ? machine->request.command : -1;
	if (!error || *target > 0)
		return 0;
	diagnose_perf_error(plan->root, plan->groups->pmu, -error, diag);
	if (may_count_own)
		diag_append(diag, "\nOr estimate one command, which needs no privilege:\n"
				  "    imctop --source cores -- COMMAND");
	return -1;
}

static int cores_check(struct machine *machine, struct diag *diag)
{
	pid_t target;

	return find_target(machine, &target, diag);
}

static struct counters *cores_open(struct machine *machine, struct diag *diag)
{
	pid_t target;

	if (find_target(machine, &target, diag))
		return NULL;
	machine->plan.is_of_command = target > 0;
	machine->plan.pins_command = target > 0 && core_stalls_are_known(machine);
	if (target > 0)
		plan_warn(
			&machine->plan,
			"Without privilege, only the command and its children are counted, and not "
			"the kernel's work for them.");
	return core_counters_open(&machine->plan, target, diag);
}

const struct backend cores_backend = { "cores", cores_plan, cores_check, cores_open,
				       .estimates = true };
