#include "task/tasks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "task/processes.h"
#include "task/sampler.h"
#include "task/stacks.h"
#include "task/symbols.h"

struct tasks {
	struct task_event event;
	struct sampler *sampler;
	struct processes processes;
	struct stacks *stacks; /* or NULL */
	bool ranking;
	struct profile profile;
};

struct tasks *tasks_open(const struct plan *plan, const struct tasks_request *request,
			 pid_t command, struct diag *diag)
{
	struct tasks *tasks = memory_zeroed(1, sizeof *tasks);
	const struct sampler_request sampling = { plan->root, &tasks->event, request->period,
						  command, request->stacks };

	if (task_event_resolve(&tasks->event, plan->root, plan->platform, request->event, diag) ==
	    0)
		tasks->sampler = sampler_open(&sampling, diag);
	if (!tasks->sampler) {
		tasks_close(tasks);
		return NULL;
	}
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

	tasks_drain(tasks);
	sampler_check(tasks->sampler, handle_entry, tasks);
	counts = processes_take(&tasks->processes, tasks->ranking ? sample : NULL);
	tasks->profile.lost_samples = count_add(tasks->profile.lost_samples, counts.lost_samples);
	tasks->profile.throttles += counts.throttles;
	if (tasks->ranking)
		sample->attribution = (struct attribution){ tasks->event.name, FLAG_TRUE,
							    counts.lost_samples, counts.throttles };
}

const struct profile *tasks_profile(struct tasks *tasks)
{
	stacks_resolve(tasks->stacks, &tasks->profile);
	tasks->profile.method = sampler_stack_method(tasks->sampler);
	tasks->profile.event = tasks->event.name;
	tasks->profile.has_symbols = symbols_available;
	return &tasks->profile;
}
