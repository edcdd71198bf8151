#include "task/processes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "model/locality.h"
#include "model/ranking.h"

/*
 * The remote event counts a part of only some of the reads, and perhaps only some of the time. So
 * it gives a share, which is applied to all of them. Each socket has its own, since a process with
 * all of its memory on one socket is local there and remote on the other.
 */

/*
 * With fewer than FEWEST_SAMPLES, a share is unknown. With fewer than ENOUGH_SAMPLES, earlier
 * intervals contribute to it.
 */
#define FEWEST_SAMPLES 4
#define ENOUGH_SAMPLES 32

/* A process gets a remote figure only if that is known for this share of its reads. */
#define LEAST_KNOWN_SHARE 0.9

struct evidence {
	double compared, remote; /* events */
	double samples;
};

struct socket_samples {
	int id;
	double reads;
	struct evidence fresh, kept;
};

static struct socket_samples *samples_on(struct task_samples *samples, int socket)
{
	for (size_t i = 0; i < samples->socket_count; i++)
		if (samples->sockets[i].id == socket)
			return &samples->sockets[i];
	APPEND(samples->sockets, samples->socket_count)->id = socket;
	return &samples->sockets[samples->socket_count - 1];
}

void task_samples_add(struct task_samples *samples, const struct ring_entry *entry)
{
	struct socket_samples *here = samples_on(samples, entry->socket);
	int64_t count = count_of(entry->count);

	if (entry->role >= TERM_CYCLES) {
		samples->cycles[entry->role - TERM_CYCLES] += !entry->is_on_other_cores;
		vote_add(&samples->running_socket, entry->socket, 1);
		samples->count++;
		return;
	}
	here->fresh.samples += entry->is_compared || entry->role == TERM_REMOTE;
	if (entry->role == TERM_REMOTE) {
		here->fresh.remote += (double)count;
		return;
	}
	if (entry->role == TERM_WRITE) {
		samples->writes = count_add(samples->writes, count);
	} else {
		samples->events = count_add(samples->events, count);
		here->reads += (double)count;
		here->fresh.compared += entry->is_compared ? (double)count : 0;
	}
	vote_add(&samples->socket, entry->socket, (double)count);
	samples->count++;
}

static double add_evidence(struct evidence *kept, const struct evidence *fresh,
			   double remote_weight)
{
	double keep = fmax(1 - fresh->samples / ENOUGH_SAMPLES, 0);

	if (!isnan(remote_weight))
		*kept = (struct evidence){ keep * kept->compared + fresh->compared,
					   keep * kept->remote + remote_weight * fresh->remote,
					   keep * kept->samples + fresh->samples };
	return kept->samples < FEWEST_SAMPLES ? NAN : fmin(kept->remote / kept->compared, 1);
}

static double take_remote_share(struct socket_samples *here, struct task_samples *pool,
				double remote_weight)
{
	double share = add_evidence(&here->kept, &here->fresh, remote_weight);

	if (isnan(share))
		share = add_evidence(&samples_on(pool, here->id)->kept, &here->fresh,
				     remote_weight);
	here->fresh = (struct evidence){ 0 };
	return share;
}

static int64_t whole(double events)
{
	return llround(fmin(events, 0x1p62));
}

static void take_remote(struct task_samples *samples, struct task_samples *pool,
			const struct sample_weights *weights, struct row *row)
{
	struct socket_bytes served = { 0 };
	double known = 0, remote = 0;

	for (struct socket_samples *here = samples->sockets;
	     here < samples->sockets + samples->socket_count; here++) {
		double far = here->reads * take_remote_share(here, pool, weights->remote_weight);

		if (isnan(far))
			continue;
		known += here->reads;
		remote += far;
		placement_add(&served, weights->plan->socket_count,
			      plan_find_socket(weights->plan, here->id), whole(here->reads - far),
			      whole(far));
	}
	if (known < LEAST_KNOWN_SHARE * (double)samples->events)
		return;
	row->user.remote_read_bytes =
		known > 0 ? whole(remote / known * (double)samples->events) : 0;
	row->user.served = served;
}

void task_samples_take(struct task_samples *samples, struct task_samples *pool,
		       const struct sample_weights *weights, struct row *row)
{
	row->user.events = samples->events;
	row->user.socket.choice = samples->events || samples->writes ?
					  samples->socket.choice :
					  samples->running_socket.choice;
	if (weights->stall_kind) {
		row->user.cycle_samples = samples->cycles[NO_STALLS];
		row->user.stall_samples = samples->cycles[weights->stall_kind];
	}
	if (weights->plan)
		row->flow.bytes[READ] = samples->events;
	if (weights->plan && !isnan(weights->write_weight))
		row->flow.bytes[WRITE] = whole((double)samples->writes * weights->write_weight);
	row->user.events = count_add(row->user.events, row->flow.bytes[WRITE]);
	if (weights->plan && weights->has_remote)
		take_remote(samples, pool, weights, row);
	for (size_t i = 0; i < samples->socket_count; i++)
		samples->sockets[i].reads = 0;
	*samples = (struct task_samples){ .sockets = samples->sockets,
					  .socket_count = samples->socket_count };
}

enum { USES_OF_A_LISTING = 16, ANCESTORS_TRIED = 8, SAMPLES_WORTH_A_ROW = 100, LONGEST_NAME = 15 };
enum { MOST_GENERATIONS = 64, INTERVALS_A_POOL_LASTS = 60 };

/* The kernel gives pid 0 to tasks outside our pid namespace. Their key is this plus a cgroup. */
#define OUTSIDE_KEYS (UINT64_C(1) << 63)

struct task {
	uint64_t key;
	uint32_t pid;
	uint32_t parent; /* 0 if it was forked before we began */
	char name[64];
	uint64_t cgroup; /* the cgroup id in its last sample */
	struct task_samples samples;
	char *command;
	const char *owner;  /* the cache of user names owns this text */
	double cpu_seconds; /* used so far, at the last reading; valid if `has_cpu_seconds` */
	bool has_cpu_seconds;
	bool has_looked_for_command;
	bool is_chosen;		/* it is the command or a --pid, or descends from one */
	bool has_lineage;	/* it is known whether it descends from one of those */
	bool is_named_by_pid;	/* --pid names it, and it has not ended */
	bool had_chosen_cgroup; /* one of its threads was in a --cgroup since its last row */
	bool exited;
	char *listed_cgroup;
	unsigned listing_uses;
};

/* See task_samples_take(). */
struct pool {
	uint64_t key; /* a hash of the cgroup's path */
	struct task_samples samples;
	int idle_intervals;
};

static struct task *task_for(struct processes *processes, uint32_t pid)
{
	struct task *task = id_map_get(&processes->by_pid, pid, sizeof *task);

	task->pid = pid;
	return task;
}

static struct task *sampled_task(struct processes *processes, const struct ring_entry *entry)
{
	/* A task that is exiting may already have given up its pid, and then reports -1. */
	uint32_t pid = entry->pid == UINT32_MAX ? 0 : entry->pid;
	struct task *task =
		pid ? task_for(processes, pid) :
		      id_map_get(&processes->by_pid, OUTSIDE_KEYS | entry->cgroup, sizeof *task);
	struct sysfs_file comm;

	task->exited |= !pid; /* so that it is forgotten once it is idle */
	if (*task->name)
		return task;
	if (!pid)
		TEXT_SET(task->name, processes->has_own_pids ? "(outside)" : "(idle or exiting)");
	else if (sysfs_read(&comm, "/proc/%u/comm", (unsigned)pid) == 0)
		TEXT_SET(task->name, comm.text);
	return task;
}

/* The CPU time since the last call, or NAN. A clock that went back is that of a reused pid. */
static double take_cpu_seconds(struct task *task)
{
	double now = process_cpu_seconds(task->pid);
	double used = task->has_cpu_seconds ? now - task->cpu_seconds : NAN;

	task->cpu_seconds = now;
	task->has_cpu_seconds = true;
	return used >= 0 ? to_thousandths(used) : NAN;
}

/* What /proc says of the task's cgroup, or last said. It is read again now and then. */
static const char *listed_cgroup(const struct processes *processes, struct task *task)
{
	bool is_due = task->listing_uses++ % USES_OF_A_LISTING == 0 ||
		      task->samples.count > SAMPLES_WORTH_A_ROW;
	const char *path = is_due && task->pid ? cgroup_of_process(task->pid) : NULL;
	struct tree_entry entry;

	/* Version 1 lists a task that is exiting in the root. */
	if (path &&
	    !(processes->has_hierarchies && !path[1] &&
	      (task->listed_cgroup || !process_describe(task->pid, &entry) || entry.is_exiting)))
		text_replace(&task->listed_cgroup, path);
	return task->listed_cgroup;
}

void processes_start(struct processes *processes, const struct targets *targets, pid_t command)
{
	struct process_tree tree = { 0 };

	processes->has_hierarchies = !cgroups_are_unified();
	processes->has_own_pids = has_own_pid_namespace();
	processes->has_own_cgroups = has_own_cgroup_namespace();
	processes->targets = command >= 0 || targets_are_given(targets) ? targets : NULL;
	if (command >= 0) {
		struct task *task = task_for(processes, (uint32_t)command);

		task->is_chosen = task->has_lineage = true;
		take_cpu_seconds(task);
		/* A short command can be gone from /proc before its first sample is read. */
		listed_cgroup(processes, task);
	} else {
		tree = process_tree_read(targets);
	}
	for (size_t i = 0; i < tree.count; i++) {
		const struct tree_entry *entry = &tree.entries[i];
		struct task *task = task_for(processes, entry->pid);

		TEXT_SET(task->name, entry->name);
		task->is_chosen = entry->chosen;
		task->has_lineage = true;
		task->is_named_by_pid = entry->chosen == entry->pid;
		take_cpu_seconds(task);
	}
	free(tree.entries);
}

static const char *ancestors_cgroup(struct processes *processes, struct task *task)
{
	for (int tries = 0; task->parent && tries < ANCESTORS_TRIED; tries++) {
		task = id_map_find(&processes->by_pid, task->parent);
		if (!task)
			break;
		if (listed_cgroup(processes, task))
			return task->listed_cgroup;
	}
	return NULL;
}

/*
 * Until some controller has been enabled in the unified hierarchy, the kernel gives every sample
 * the root cgroup; and before 5.7 it gives none.
 */
static const char *cgroup_of(struct processes *processes, struct task *task)
{
	const char *sampled = cgroups_domain(&processes->cgroups, task->cgroup), *listed;
	bool is_telling = strlen(sampled) > 1;

	if (is_telling && !processes->has_hierarchies)
		return sampled;
	listed = listed_cgroup(processes, task);
	if (is_telling)
		return listed && listed[1] ? listed : sampled;
	listed = text_or(listed, ancestors_cgroup(processes, task));
	processes->kernel_hides_cgroups |= listed && listed[1];
	if (listed || *sampled || !task->cgroup || !processes->has_own_cgroups)
		return text_or(listed, sampled);
	if (task->cgroup == ROOT_CGROUP_ID)
		return "/";
	record_warn(&processes->interval, CGROUPS_UNSEEN);
	return formatted("/(cgroup %" PRIu64 ")", task->cgroup);
}

/*
 * The process may be gone by now. Then use the kernel's name for it, unless that may be truncated.
 */
static void look_for_command(struct task *task)
{
	const char *program = task->pid ? program_of(task->pid) : NULL;

	if (program || (task->pid && !task->command && strlen(task->name) < LONGEST_NAME))
		text_replace(&task->command, program ? program : task->name);
	task->has_looked_for_command = true;
}

/* A server changes its user after it has started, so this is asked again for each row. */
static const char *look_for_owner(struct processes *processes, struct task *task)
{
	task->owner = text_or(accounts_user_of(&processes->user_names, task->pid), task->owner);
	return task->owner;
}

static bool chooses_cgroups(const struct processes *processes)
{
	return processes->targets && processes->targets->cgroups.count > 0;
}

static void close_row(struct processes *processes, struct task *task)
{
	double cpu_seconds = take_cpu_seconds(task);
	struct pool *pool;
	struct row row;

	if (task->samples.count == 0)
		return;
	row = row_of(SCOPE_PROCESS, MACHINE);
	row.number = task->pid;
	row.name = task->name;
	row.user.command = task->command;
	row.user.cpu_seconds = cpu_seconds;
	row.user.owner = look_for_owner(processes, task);
	row.user.cgroup = cgroup_of(processes, task);
	pool = id_map_get(&processes->pools, hash_text(row.user.cgroup), sizeof *pool);
	pool->idle_intervals = 0;
	task_samples_take(&task->samples, &pool->samples, &processes->weights, &row);
	if (chooses_cgroups(processes) && processes->kernel_hides_cgroups && !task->listed_cgroup &&
	    task->pid)
		record_warn(&processes->interval,
			    "The kernel's samples have no cgroup here, so a very short process "
			    "is counted in its parent's cgroup.");
	if ((row.user.events > 0 || row.user.cycle_samples > 0 || row.user.stall_samples > 0) &&
	    (!processes->targets || task->is_chosen || task->had_chosen_cgroup ||
	     targets_has_cgroup(processes->targets, row.user.cgroup)))
		record_add_copy(&processes->interval, &row);
	task->had_chosen_cgroup = false;
}

/* A process that has moved gets a new row. One whose threads are in several cgroups does not. */
static void note_cgroup(struct processes *processes, struct task *task, uint64_t id)
{
	struct cgroups *cgroups = &processes->cgroups;

	if (id != task->cgroup && task->samples.count > SAMPLES_WORTH_A_ROW &&
	    !processes->has_hierarchies &&
	    !text_equals(cgroups_domain(cgroups, id), cgroups_domain(cgroups, task->cgroup)))
		close_row(processes, task);
	if (chooses_cgroups(processes) && (id != task->cgroup || task->samples.count == 0) &&
	    !text_equals(cgroups_path(cgroups, id), cgroups_domain(cgroups, id)))
		task->had_chosen_cgroup |=
			targets_has_cgroup(processes->targets, cgroups_path(cgroups, id));
	processes->has_sampled_cgroups |= id != ROOT_CGROUP_ID;
	task->cgroup = id;
}

/*
 * Looks up the ancestors in /proc if needed: the fork may have come before we began, or its entry
 * may have been lost.
 */
static bool is_chosen(struct processes *processes, uint32_t pid, int generations)
{
	struct task *task = task_for(processes, pid);
	struct tree_entry entry;

	if (!task->has_lineage && generations > 0 && process_describe(pid, &entry))
		task->is_chosen = is_chosen(processes, entry.parent, generations - 1);
	task->has_lineage = true;
	return task->is_chosen;
}

/* Without --cgroup, it is known at once who will get no row, which spares looking them up. */
static bool is_ignored(struct processes *processes, uint32_t pid)
{
	return processes->targets && !is_chosen(processes, pid, MOST_GENERATIONS) &&
	       !chooses_cgroups(processes);
}

static void add_sample(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = sampled_task(processes, entry);

	if (entry->cgroup)
		note_cgroup(processes, task, entry->cgroup);
	if (!task->has_looked_for_command) {
		look_for_command(task);
		task->listing_uses = 0;
		/* The process may have left /proc by the end of the interval. */
		cgroup_of(processes, task);
		look_for_owner(processes, task);
	}
	task_samples_add(&task->samples, entry);
}

static void task_clear(struct task *task)
{
	free(task->listed_cgroup);
	free(task->command);
	free(task->samples.sockets);
}

static void add_fork(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = task_for(processes, entry->pid);
	const struct task *parent = id_map_find(&processes->by_pid, entry->parent);
	struct task born = { .key = entry->pid,
			     .pid = entry->pid,
			     .parent = entry->parent,
			     .has_cpu_seconds = true };

	/* Another process may have had this pid earlier in this interval. */
	task->has_cpu_seconds = false;
	close_row(processes, task);
	if (parent) {
		TEXT_SET(born.name, parent->name);
		text_replace(&born.command, text_or(parent->command, ""));
		born.is_chosen = parent->is_chosen;
		born.has_lineage = parent->has_lineage;
	}
	task_clear(task);
	*task = born;
}

static void add_exit(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = task_for(processes, entry->pid);

	if (task->is_named_by_pid)
		name_list_add(
			&processes->ended,
			formatted("Process %u has ended. Only its children are still followed.",
				  (unsigned)task->pid));
	task->is_named_by_pid = false;
	task->exited = true;
}

static void add_name(struct processes *processes, const struct ring_entry *entry)
{
	struct task *task = task_for(processes, entry->pid);

	/* The moment between a fork and its exec is worth no row of its own; real work is. */
	if (entry->is_exec && task->samples.count > SAMPLES_WORTH_A_ROW)
		close_row(processes, task);
	TEXT_SET(task->name, entry->text);
	if (entry->is_exec) {
		text_replace(&task->command, "");
		task->has_looked_for_command = false;
	}
	if (entry->is_exec && task->samples.count > 0)
		look_for_command(task);
}

bool processes_add(struct processes *processes, const struct ring_entry *entry)
{
	struct attribution *interval = &processes->interval.attribution;

	switch (entry->type) {
	case ENTRY_SAMPLE:
		/* An idle CPU can spin, and those cycles are nobody's. */
		if (is_ignored(processes, entry->pid) ||
		    (entry->role >= TERM_CYCLES && !entry->pid))
			return false;
		add_sample(processes, entry);
		break;
	case ENTRY_FORK:
		add_fork(processes, entry);
		break;
	case ENTRY_NAME:
		add_name(processes, entry);
		break;
	case ENTRY_EXIT:
		add_exit(processes, entry);
		break;
	case ENTRY_CGROUP:
		cgroups_add(&processes->cgroups, entry->cgroup, entry->text);
		break;
	case ENTRY_OVERFLOW:
	case ENTRY_LOST:
		interval->lost_samples = count_add(interval->lost_samples, count_of(entry->count));
		break;
	case ENTRY_THROTTLE:
		interval->throttles++;
		break;
	default:
		break;
	}
	return true;
}

const char *processes_name(const struct processes *processes, uint32_t pid)
{
	const struct task *task = id_map_find(&processes->by_pid, pid);

	return task ? task->name : "";
}

/*
 * A process is kept while it is sampled, which goes on for a while after its exit entry. That entry
 * only means that its first thread has exited, so a chosen process is kept until it is also gone
 * from /proc.
 */
static bool report_task(void *entry, void *processes)
{
	struct task *task = entry;
	bool keep = !task->exited || task->samples.count > 0 ||
		    (task->is_chosen && sysfs_exists("/proc/%u", (unsigned)task->pid));

	close_row(processes, task);
	return keep;
}

static void task_free(void *task)
{
	task_clear(task);
	free(task);
}

static bool is_in_use(void *pool, void *unused)
{
	(void)unused;
	return ((struct pool *)pool)->idle_intervals++ < INTERVALS_A_POOL_LASTS;
}

static void pool_free(void *pool)
{
	free(((struct pool *)pool)->samples.sockets);
	free(pool);
}

static void warn_if_outside_is_one_row(struct processes *processes)
{
	const struct record *interval = &processes->interval;

	if (processes->has_own_pids && !processes->has_sampled_cgroups && interval->row_count > 0 &&
	    interval->rows->number == 0)
		record_warn(&processes->interval, CGROUPS_UNTOLD);
}

struct attribution processes_take(struct processes *processes, struct record *sample)
{
	struct record *interval = &processes->interval;
	struct attribution lost = interval->attribution;

	id_map_sweep(&processes->by_pid, report_task, processes, task_free);
	id_map_sweep(&processes->pools, is_in_use, NULL, pool_free);
	cgroups_end_interval(&processes->cgroups);
	ranking_finish(interval, 0, ROW_LIMIT);
	warn_if_outside_is_one_row(processes);
	for (size_t i = 0; i < processes->ended.count; i++)
		record_warn(interval, processes->ended.names[i]);
	for (size_t i = 0; sample && i < interval->row_count; i++)
		record_add_copy(sample, &interval->rows[i]);
	for (size_t i = 0; sample && i < interval->warnings.count; i++)
		record_warn(sample, interval->warnings.names[i]);
	record_free(interval);
	return lost;
}

void processes_free(struct processes *processes)
{
	id_map_free(&processes->by_pid, task_free);
	id_map_free(&processes->pools, pool_free);
	id_map_free(&processes->user_names, free);
	cgroups_free(&processes->cgroups);
	name_list_free(&processes->ended);
	record_free(&processes->interval);
}
