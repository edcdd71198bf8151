#include "task/tasks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/cgroup.h"
#include "model/ranking.h"
#include "task/processes.h"
#include "task/sampler.h"
#include "task/stacks.h"
#include "task/symbols.h"

struct tasks {
	struct core_event event;
	struct sampler *sampler;
	struct processes processes;
	struct stacks *stacks; /* or NULL */
	bool ranking;
	struct profile profile;
};

static int find_event(struct core_event *event, const struct machine *machine, const char *name,
		      struct diag *diag)
{
	if (name)
		return core_event_named(event, machine, name, diag);
	if (core_event_of_traffic(event, machine, KIND_READ, diag))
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
	const struct sampler_request sampling = { machine->request.root, &tasks->event,
						  request->period, command, request->stacks };

	if (find_event(&tasks->event, machine, request->event, diag) == 0)
		tasks->sampler = sampler_open(&sampling, diag);
	if (!tasks->sampler) {
		diag_prefix(diag, "cannot rank processes: ");
		tasks_close(tasks);
		return NULL;
	}
	tasks->processes.targets = has_targets ? &request->chosen : NULL;
	tasks->ranking = request->ranking;
	if (request->stacks)
		tasks->stacks = stacks_new();
	if (command < 0)
		processes_scan(&tasks->processes);
	return tasks;
}

void tasks_close(struct tasks *tasks)
{
	if (!tasks)
		return;
	sampler_close(tasks->sampler);
	processes_free(&tasks->processes);
	stacks_free(tasks->stacks);
	free(tasks);
}

int tasks_fd(const struct tasks *tasks)
{
	return sampler_fd(tasks->sampler);
}

static void handle_entry(const struct ring_entry *entry, void *context)
{
	struct tasks *tasks = context;

	processes_add(&tasks->processes, entry);
	if (tasks->stacks)
		stacks_add(tasks->stacks, entry, processes_name(&tasks->processes, entry->pid));
}

void tasks_drain(struct tasks *tasks)
{
	sampler_drain(tasks->sampler, handle_entry, tasks);
}

void tasks_take(struct tasks *tasks, struct record *sample)
{
	struct attribution counts;
	double coverage;
	bool is_uneven;

	tasks_drain(tasks);
	coverage = sampler_check(tasks->sampler, handle_entry, tasks, &is_uneven);
	counts = processes_take(&tasks->processes, tasks->ranking ? sample : NULL);
	tasks->profile.lost_samples = count_add(tasks->profile.lost_samples, counts.lost_samples);
	tasks->profile.throttles += counts.throttles;
	if (!tasks->ranking)
		return;
	if (is_uneven)
		record_warn(
			sample,
			"Another tool holds some CPUs' counters, so processes there are ranked too low.");
	if (tasks->event.caveat)
		record_warn(sample, tasks->event.caveat);
	sample->lists |= SCOPE_BIT(SCOPE_PROCESS);
	sample->attribution =
		(struct attribution){ tasks->event.name, FLAG_TRUE, counts.lost_samples,
				      counts.throttles, UNKNOWN };
	if (tasks->event.counts_lines)
		sample_estimate_reads(sample, CACHE_LINE_BYTES / coverage);
	sample_add_cgroups(sample);
}

const struct profile *tasks_profile(struct tasks *tasks)
{
	stacks_resolve(tasks->stacks, &tasks->profile);
	tasks->profile.method = sampler_stack_method(tasks->sampler);
	tasks->profile.event = tasks->event.name;
	tasks->profile.has_symbols = symbols_available;
	return &tasks->profile;
}
