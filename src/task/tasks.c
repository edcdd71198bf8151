#include "task/tasks.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "counter/command_reads.h"
#include "model/cgroup.h"
#include "model/ranking.h"
#include "task/containers.h"
#include "task/processes.h"
#include "task/sampler.h"
#include "task/stacks.h"
#include "task/symbols.h"

/* Drain often, because a process's command line can be read only while it is running. */
#define DRAIN_EVERY_NS (100 * NS_PER_MS)

/*
 * Primes. A function's share needs a few hundred samples a second. A process's gets up to a
 * hundred, so that the cycles and the stalls together leave most of the budget to the bytes.
 */
enum { FUNCTIONS_CYCLES_PERIOD = 7000003, PROCESSES_CYCLES_PERIOD = 40000003 };

struct tasks {
	const struct machine *machine;
	const struct tasks_request *request;
	struct core_event event;
	unsigned stall_kinds; /* those that the event has */
	struct cycles cycles; /* of the chosen tasks so far */
	struct sampler sampler;
	struct processes processes;
	struct containers containers;
	struct stacks *stacks; /* or NULL */
	int64_t due_ns;
	bool is_of_command;
	bool samples_uncounted_socket;
	bool lacks_cpus; /* at the last drain, an online CPU could not be sampled */
	/* Bytes so far, from the rows whose remote share is known. */
	double placed_reads, remote_reads;
	struct profile profile;
};

static int find_event(struct core_event *event, const struct machine *machine,
		      const struct tasks_request *request, struct diag *diag)
{
	if (request->event)
		return core_event_named(event, machine, request->event, diag);
	if (request->ranking ? core_event_of_tasks(event, machine, diag) :
			       core_event_of_traffic(event, machine, KIND_READ, diag))
		return -1;
	if (event->part_count > 0)
		return 0;
	return FAIL(diag, PROBLEM_UNSUPPORTED_CPU,
		    "%s.\nAnother event will do, such as: --task-event page-faults",
		    core_event_explain_absence(machine));
}

struct tasks *tasks_open(const struct machine *machine, const struct tasks_request *request,
			 struct diag *diag)
{
	struct tasks *tasks = memory_zeroed(1, sizeof *tasks);
	bool has_targets = targets_are_given(&request->chosen);
	pid_t command = machine->request.command && !has_targets ? machine->request.command : -1;
	uint64_t cycles_period =
		request->stacks ? FUNCTIONS_CYCLES_PERIOD : PROCESSES_CYCLES_PERIOD;
	int result = find_event(&tasks->event, machine, request, diag);

	tasks->profile.fewest_cycles = FEWEST_CYCLE_SAMPLES * (double)cycles_period;
	if (result == 0) {
		if (tasks->event.counts_lines)
			tasks->stall_kinds = command_reads_room_for_stalls(machine, &tasks->event);
		core_event_add_stalls(&tasks->event, machine, tasks->stall_kinds);
		result = sampler_open(&tasks->sampler,
				      &(struct sampler_request){
					      machine->request.root, &tasks->event, request->period,
					      command, request->stacks, cycles_period },
				      diag);
	}
	if (result) {
		diag_prefix(diag, "cannot rank processes: ");
		free(tasks);
		return NULL;
	}
	tasks->processes.weights =
		(struct sample_weights){ tasks->event.counts_lines ? &machine->plan : NULL, 1,
					 core_event_has(&tasks->event, TERM_WRITE) ? 1 : NAN,
					 core_event_has(&tasks->event, TERM_REMOTE), NO_STALLS };
	tasks->containers.root = machine->request.root;
	tasks->machine = machine;
	tasks->request = request;
	tasks->is_of_command = command >= 0;
	if (request->stacks)
		tasks->stacks = stacks_new();
	processes_start(&tasks->processes, &request->chosen, command);
	if (tasks->sampler.pid >= 0)
		tasks->processes.targets = NULL;
	return tasks;
}

void tasks_close(struct tasks *tasks)
{
	if (!tasks)
		return;
	sampler_close(&tasks->sampler);
	processes_free(&tasks->processes);
	containers_free(&tasks->containers);
	stacks_free(tasks->stacks);
	free(tasks);
}

const char *tasks_notice(const struct tasks *tasks)
{
	const struct targets *targets = tasks->processes.targets;

	return tasks->processes.has_own_pids && !tasks->is_of_command &&
			       (!targets || targets->cgroups.count > 0) ?
		       OWN_PID_NAMESPACE :
		       NULL;
}

static void handle_entry(const struct ring_entry *entry, void *context)
{
	struct tasks *tasks = context;

	if (processes_add(&tasks->processes, entry) && entry->role >= TERM_CYCLES)
		tasks->cycles.of[entry->role - TERM_CYCLES] += (double)entry->count;
	if (tasks->stacks && (entry->role == TERM_MAIN || entry->role >= TERM_CYCLES))
		stacks_add(tasks->stacks, entry, processes_name(&tasks->processes, entry->pid));
}

/* Whether this CPU's socket is missing from the totals, as one is that was offline at the start. */
static bool is_left_out(const struct plan *plan, int cpu)
{
	return plan->partial &&
	       plan_find_socket(plan, socket_of_cpu(plan->root, cpu)) == plan->socket_count;
}

/* The event is looked up again, since a new CPU may be the first of its kind. */
static void add_new_cpus(struct tasks *tasks)
{
	struct cpu_list cpus = sampler_new_cpus(&tasks->sampler);
	struct core_event event;
	struct diag ignored;

	tasks->lacks_cpus = false;
	if (cpu_list_is_empty(&cpus) ||
	    find_event(&event, tasks->machine, tasks->request, &ignored))
		return;
	core_event_add_stalls(&event, tasks->machine, tasks->stall_kinds);
	tasks->event = event;
	FOR_EACH_CPU(cpu, &cpus) {
		tasks->lacks_cpus |= !sampler_add_cpu(&tasks->sampler, cpu);
		tasks->samples_uncounted_socket |= is_left_out(&tasks->machine->plan, cpu);
	}
}

static void drain(struct tasks *tasks)
{
	add_new_cpus(tasks);
	sampler_drain(&tasks->sampler, handle_entry, tasks);
}

void tasks_follow(struct tasks *tasks, int64_t interval_ns, const struct waits *last,
		  struct waits *next)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC), turn_ns;

	if (waits_found(last, tasks->sampler.epoll) || now >= tasks->due_ns) {
		drain(tasks);
		turn_ns = sampler_take_turns(&tasks->sampler, interval_ns);
		tasks->due_ns = MIN(now + DRAIN_EVERY_NS, turn_ns);
	}
	waits_end_by(next, tasks->due_ns);
	waits_add(next, tasks->sampler.epoll, POLLIN);
}

void tasks_take(struct tasks *tasks, struct record *sample)
{
	struct sample_weights *weights = &tasks->processes.weights;
	struct sampler_coverage coverage;
	struct attribution counts;

	drain(tasks);
	coverage = sampler_check(&tasks->sampler, handle_entry, tasks);
	weights->remote_weight = coverage.remote_weight;
	weights->write_weight =
		core_event_has(&tasks->event, TERM_WRITE) ? coverage.write_weight : NAN;
	weights->stall_kind = cycles_best_kind(&tasks->cycles);
	counts = processes_take(&tasks->processes, tasks->request->ranking ? sample : NULL);
	tasks->profile.lost_samples = count_add(tasks->profile.lost_samples, counts.lost_samples);
	tasks->profile.throttles += counts.throttles;
	if (!tasks->request->ranking || !sample)
		return;
	if (coverage.is_uneven)
		record_warn(
			sample,
			"Another tool holds some CPUs' counters, so processes there are ranked too low.");
	if (tasks->lacks_cpus)
		record_warn(
			sample,
			"A CPU that came online cannot be sampled, so processes there are ranked too low.");
	if (tasks->event.caveat)
		record_warn(sample, tasks->event.caveat);
	if (tasks->event.misses_guests)
		record_warn(sample, CORE_EVENT_MISSES_GUESTS);
	sample->lists |= SCOPE_BIT(SCOPE_PROCESS);
	sample->summary.stall_kind = weights->stall_kind;
	sample->attribution =
		(struct attribution){ tasks->event.name, FLAG_TRUE, counts.lost_samples,
				      counts.throttles, UNKNOWN };
	/* The processes' bytes are scaled down to fit the total, which must have all their sockets.
	 */
	if (tasks->event.counts_lines)
		sample_estimate_bytes(sample, tasks->samples_uncounted_socket ?
						      NAN :
						      CACHE_LINE_BYTES / coverage.share);
	sample_add_cgroups(sample);
	containers_name(&tasks->containers, sample);
	record_add_up_remote_reads(sample, &tasks->placed_reads, &tasks->remote_reads);
}

const struct core_event *tasks_event(const struct tasks *tasks, bool *is_inherited)
{
	*is_inherited = tasks->sampler.pid >= 0;
	return &tasks->event;
}

double tasks_cycles_of_command(const struct tasks *tasks, struct cycles *cycles)
{
	if (!tasks->is_of_command || !tasks->stall_kinds)
		return 0;
	*cycles = tasks->cycles;
	return tasks->profile.fewest_cycles;
}

double tasks_remote_share_of_command(const struct tasks *tasks)
{
	return tasks->is_of_command && tasks->placed_reads > 0 ?
		       tasks->remote_reads / tasks->placed_reads :
		       NAN;
}

const struct profile *tasks_profile(struct tasks *tasks)
{
	stacks_resolve(tasks->stacks, &tasks->profile);
	tasks->profile.method = tasks->sampler.stack_method;
	tasks->profile.event = tasks->event.name;
	tasks->profile.has_symbols = symbols_available;
	return &tasks->profile;
}
