/* The back end that estimates the traffic from the cores' own events. */
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "counter/core_counters.h"
#include "counter/core_event.h"
#include "counter/perf_event.h"
#include "machine/permission.h"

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

/* The lowest socket above `after` that has one of these CPUs, or INT_MAX. */
static int next_socket(const char *root, const struct cpu_list *cpus, int after)
{
	int next = INT_MAX;

	FOR_EACH_CPU(cpu, cpus) {
		int socket = socket_of_cpu(root, cpu);

		next = socket > after && socket < next ? socket : next;
	}
	return next;
}

/* A group for each kind of core on each socket. */
static void plan_groups(struct plan *plan, const struct core_event *reads,
			const struct core_event *writes)
{
	for (const struct core_event_part *part = reads->parts;
	     part < reads->parts + reads->part_count; part++) {
		for (int socket = -1;
		     (socket = next_socket(plan->root, &part->cpus, socket)) < INT_MAX;) {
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
			    machine->cpu.under_hypervisor ? "other guests" : "some prefetches"),
		  false);
	if (reads.is_reduced)
		plan_warn(&machine->plan,
			  "The kernel refuses the off-core events, so prefetches into the "
			  "last-level cache are missed.",
			  false);
	if (reads.caveat)
		plan_warn(&machine->plan, reads.caveat, false);
	if (reads.misses_guests)
		plan_warn(&machine->plan, CORE_EVENT_MISSES_GUESTS, false);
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
	if (target > 0)
		plan_warn(
			&machine->plan,
			"Without privilege, only the command and its children are counted, and not "
			"the kernel's work for them.",
			false);
	return core_counters_open(&machine->plan, target, diag);
}

const struct backend cores_backend = { "cores", cores_plan, cores_check, cores_open,
				       .estimates = true };
