#include "task/processes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "model/ranking.h"
#include "task/program.h"

enum { USES_OF_A_LISTING = 16, ANCESTORS_TRIED = 8, SAMPLES_WORTH_A_ROW = 100, LONGEST_NAME = 15 };

struct task {
	uint64_t pid;
	char name[64]; /* the kernel keeps 15 bytes */
	uint64_t cgroup;
	int64_t events; /* these three, since its last row */
	struct vote socket;
	uint64_t samples;
	char *command;
	bool has_looked_for_command;
	bool descends_from_chosen;
	bool exited;
	uint32_t parent; /* 0 if it was forked before we began */
	char *listed_cgroup;
	unsigned listing_uses;
};

static int64_t clamped(uint64_t count)
{
	return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

static struct task *task_for(struct processes *processes, uint32_t pid)
{
	return table_get(&processes->by_pid, pid, sizeof(struct task));
}

static void name_from_proc(struct task *task)
{
	struct sysfs_file comm;

	/* The kernel gives 0 for the idle task, and for any outside our pid namespace. */
	if (task->pid == 0)
		TEXT_SET(task->name, "(idle or outside)");
	else if (sysfs_read(&comm, "/proc/%u/comm", (unsigned)task->pid) == 0)
		TEXT_SET(task->name, comm.text);
}

void processes_scan(struct processes *processes)
{
	struct name_list entries;

	sysfs_list(&entries, "/proc");
	for (size_t i = 0; i < entries.count; i++) {
		uint64_t pid;

		if (parse_unsigned(entries.names[i], UINT32_MAX, &pid))
			name_from_proc(task_for(processes, (uint32_t)pid));
	}
	name_list_free(&entries);
}

/* What /proc says of the task's cgroup, or of its nearest ancestor's if the task is gone. */
static const char *listed_cgroup(struct processes *processes, struct task *task)
{
	for (int tries = 0; task && tries < ANCESTORS_TRIED; tries++) {
		if (task->listing_uses++ % USES_OF_A_LISTING == 0)
			cgroup_of_process((uint32_t)task->pid, &task->listed_cgroup);
		if (task->listed_cgroup)
			return task->listed_cgroup;
		task = task->parent ? table_find(&processes->by_pid, task->parent) : NULL;
	}
	return NULL;
}

/*
 * Until some controller has been enabled in the unified hierarchy, the kernel gives every sample
 * the root cgroup; and before 5.7 it gives none.
 */
static const char *cgroup_of(struct processes *processes, struct task *task)
{
	const char *sampled = cgroups_path(&processes->cgroups, task->cgroup);
	const char *listed = strlen(sampled) > 1 ? NULL : listed_cgroup(processes, task);

	processes->kernel_hides_cgroups |= listed && strlen(listed) > 1;
	return listed ? listed : sampled;
}

static bool is_chosen(const struct processes *processes, const struct task *task)
{
	return !processes->targets || task->descends_from_chosen ||
	       targets_has_pid(processes->targets, task->pid);
}

/* It may be gone by now. The kernel's name for it is then the program's, unless that was cut. */
static void look_for_command(struct task *task)
{
	const char *program = task->pid ? program_of((uint32_t)task->pid) : NULL;

	if (program || (task->pid && !task->command && strlen(task->name) < LONGEST_NAME))
		text_replace(&task->command, program ? program : task->name);
	task->has_looked_for_command = true;
}

static void close_row(struct processes *processes, struct task *task)
{
	struct row row;

	if (task->events == 0)
		return;
	row = row_of(SCOPE_PROCESS, MACHINE);
	row.number = (int64_t)task->pid;
	row.user.events = task->events;
	row.name = task->name;
	row.user.cgroup = cgroup_of(processes, task);
	if (processes->targets && processes->targets->cgroups.count > 0 &&
	    processes->kernel_hides_cgroups && !task->listed_cgroup && task->pid)
		record_warn(
			&processes->interval,
			"With no cgroup controller enabled, a very short process counts in its parent's cgroup.");
	row.user.command = task->command;
	row.user.socket.choice = task->socket.choice;
	if (is_chosen(processes, task) || targets_has_cgroup(processes->targets, row.user.cgroup))
		record_add_copy(&processes->interval, &row);
	task->socket = (struct vote){ 0 };
	task->events = 0;
	task->samples = 0;
}

static void add_sample(struct processes *processes, const struct ring_entry *entry)
{
	/* A task that is exiting may already have given up its pid, and then reports -1. */
	struct task *task = task_for(processes, entry->pid == UINT32_MAX ? 0 : entry->pid);

	if (!*task->name)
		name_from_proc(task);
	if (entry->cgroup && entry->cgroup != task->cgroup && task->samples > SAMPLES_WORTH_A_ROW)
		close_row(processes, task);
	if (entry->cgroup)
		task->cgroup = entry->cgroup;
	if (!task->has_looked_for_command) {
		look_for_command(task);
		task->listing_uses = 0;
		cgroup_of(processes, task); /* while /proc may still have it */
	}
	vote_add(&task->socket, entry->socket, (double)clamped(entry->count));
	task->samples++;
	task->events = count_add(task->events, clamped(entry->count));
}

static void add_fork(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = task_for(processes, entry->pid);
	const struct task *parent = table_find(&processes->by_pid, entry->parent);
	struct task born = { .pid = entry->pid, .parent = entry->parent };

	/* The pid may have been another's earlier in this interval. */
	close_row(processes, task);
	if (parent) {
		TEXT_SET(born.name, parent->name);
		text_replace(&born.command, text_or(parent->command, ""));
		born.descends_from_chosen = is_chosen(processes, parent);
	}
	free(task->listed_cgroup);
	free(task->command);
	*task = born;
}

static void add_name(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = task_for(processes, entry->pid);

	/* The moment between a fork and its exec is worth no row of its own; real work is. */
	if (entry->is_exec && task->samples > SAMPLES_WORTH_A_ROW)
		close_row(processes, task);
	TEXT_SET(task->name, entry->text);
	if (entry->is_exec) {
		text_replace(&task->command, "");
		task->has_looked_for_command = false;
	}
	if (entry->is_exec && task->events > 0)
		look_for_command(task);
}

void processes_add(struct processes *processes, const struct ring_entry *entry)
{
	struct attribution *interval = &processes->interval.attribution;

	switch (entry->type) {
	case ENTRY_SAMPLE:
		add_sample(processes, entry);
		break;
	case ENTRY_FORK:
		add_fork(processes, entry);
		break;
	case ENTRY_NAME:
		add_name(processes, entry);
		break;
	case ENTRY_EXIT:
		task_for(processes, entry->pid)->exited = true;
		break;
	case ENTRY_CGROUP:
		cgroups_add(&processes->cgroups, entry->cgroup, entry->text);
		break;
	case ENTRY_OVERFLOW:
	case ENTRY_LOST:
		interval->lost_samples = count_add(interval->lost_samples, clamped(entry->count));
		break;
	case ENTRY_THROTTLE:
		interval->throttles++;
		break;
	default:
		break;
	}
}

const char *processes_name(const struct processes *processes, uint32_t pid)
{
	const struct task *task = table_find(&processes->by_pid, pid);

	return task ? task->name : "";
}

/* A process is kept while it is sampled, which goes on for a while after its exit entry. */
static bool report(void *entry, void *processes)
{
	struct task *task = entry;
	bool keep = !task->exited || task->events > 0;

	close_row(processes, task);
	return keep;
}

static void task_free(void *task)
{
	free(((struct task *)task)->listed_cgroup);
	free(((struct task *)task)->command);
	free(task);
}

struct attribution processes_take(struct processes *processes, struct record *sample)
{
	struct record *interval = &processes->interval;
	struct attribution lost = interval->attribution;

	table_sweep(&processes->by_pid, report, processes, task_free);
	cgroups_end_interval(&processes->cgroups);
	ranking_finish(interval, 0, ROW_LIMIT);
	for (size_t i = 0; sample && i < interval->row_count; i++)
		record_add_copy(sample, &interval->rows[i]);
	for (size_t i = 0; sample && i < interval->warnings.count; i++)
		record_warn(sample, interval->warnings.names[i]);
	record_free(interval);
	return lost;
}

void processes_free(struct processes *processes)
{
	table_free(&processes->by_pid, task_free);
	cgroups_free(&processes->cgroups);
	record_free(&processes->interval);
}
