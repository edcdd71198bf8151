#include "task/tasks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "task/processes.h"
#include "task/sampler.h"
#include "task/stacks.h"
#include "task/symbols.h"

struct tasks {
	struct task_event event;
	struct sampler *sampler;
	struct processes processes;
	struct stacks *stacks; /* or NULL */
	int64_t lost_samples;
	int64_t throttles;
};

struct tasks *tasks_open(const struct plan *plan, const struct tasks_request *request,
			 struct diag *diag)
{
	struct tasks *tasks = memory_zeroed(1, sizeof *tasks);
	const struct sampler_request sampling = { plan->root, &tasks->event, request->period,
						  request->command, request->stacks };

	if (task_event_resolve(&tasks->event, plan->root, plan->platform, request->event, diag) ==
	    0)
		tasks->sampler = sampler_open(&sampling, diag);
	if (!tasks->sampler) {
		tasks_close(tasks);
		return NULL;
	}
	if (request->stacks)
		tasks->stacks = stacks_new();
	if (request->command < 0)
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

void tasks_take(struct tasks *tasks, struct attribution *attribution)
{
	tasks_drain(tasks);
	sampler_check(tasks->sampler, handle_entry, tasks);
	processes_take(&tasks->processes, attribution);
	TEXT_SET(attribution->event, tasks->event.name);
	attribution->estimated = FLAG_TRUE;
	tasks->lost_samples = count_add(tasks->lost_samples, attribution->lost_samples);
	tasks->throttles += attribution->throttles;
}

void tasks_write_stacks(struct tasks *tasks, struct buffer *out, struct buffer *note)
{
	stacks_write(tasks->stacks, out);
	buffer_printf(note, "stacks were taken with %s and weighted by %s",
		      sampler_stack_method(tasks->sampler), tasks->event.name);
	if (tasks->lost_samples > 0 || tasks->throttles > 0)
		buffer_printf(note,
			      "; %" PRId64 " samples were lost, and sampling was throttled %" PRId64
			      " times",
			      tasks->lost_samples, tasks->throttles);
	if (!symbols_available)
		buffer_puts(note, "; this imctop was built without libdw, so frames have no names");
}
