#include "task/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/resctrl.h"
#include "machine/resources.h"
#include "model/locality.h"
#include "model/ranking.h"

/* Monitor groups of our own in resctrl, for the COMMAND and for each --pid and --cgroup. */

/* A monitor group belongs to one control group, so a target has one in each where it has tasks. */
struct monitor {
	char *directory; /* as counter/resctrl.h names groups */
	/* A locked descriptor, which tells other copies of imctop that the group is in use. */
	int lock;
};

struct target {
	char *name;		  /* for the row: command, pid:PID or cgroup:PATH */
	struct threads processes; /* those that were running at the start, and still are */
	char *cgroup;		  /* or NULL */
	struct monitor *monitors;
	size_t monitor_count;
	char *problem; /* why some of its threads are not in its groups, or NULL */
};

struct groups {
	const char *root;
	const struct plan *plan;
	struct mbm_domains domains;
	size_t *sockets; /* for each domain, the index of its socket in the plan */
	bool ignores_clusters;
	bool local_is_incomplete;
	bool rest_is_other_socket; /* what is not local cannot be another node of the same socket */
	struct id_map memory;
	struct target *targets; /* there are none if we may not write to resctrl */
	size_t target_count;
	int mount;
	int64_t due_ns;
};

#define OUR_GROUPS "*/mon_groups/imctop-+([0-9])-+([0-9])"

enum { LOCK_ATTEMPTS = 100, LOCK_PAUSE_MS = 10 };

/*
 * The CPUs that other tools' groups own. Those groups count every task on those CPUs that is in no
 * group.
 */
struct claims {
	struct cpu_list cpus;
	const char *group; /* one of those groups, or NULL */
};

static int open_directory(const char *group)
{
	return open(formatted(RESCTRL "%s", group), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Returns 0 or an errno. */
static int move_thread(uint32_t thread, const char *group)
{
	int fd = open(formatted(RESCTRL "%s/tasks", group), O_WRONLY | O_CLOEXEC);
	int error = fd < 0 || dprintf(fd, "%u\n", thread) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

/* Every group but the root, which only holds the tasks that are in no other. */
static struct name_list list_groups(const char *root)
{
	struct name_list controls = mbm_control_groups(root), groups = { 0 };

	for (size_t i = 0; i < controls.count; i++) {
		if (*controls.names[i])
			name_list_add(&groups, controls.names[i]);
		mbm_add_monitor_groups(root, controls.names[i], &groups);
	}
	name_list_free(&controls);
	return groups;
}

static struct claims find_claims(void)
{
	struct name_list groups = list_groups("");
	struct claims claims = { 0 };

	for (size_t i = 0; i < groups.count; i++) {
		struct cpu_list cpus;

		cpu_list_read(formatted(RESCTRL "%s/cpus_list", groups.names[i]), &cpus);
		FOR_EACH_CPU(cpu, &cpus) {
			cpu_list_add(&claims.cpus, cpu);
			claims.group = formatted("%s", mbm_group_name(groups.names[i]));
		}
	}
	name_list_free(&groups);
	return claims;
}

static bool is_claimed(const struct claims *claims, uint32_t thread)
{
	return claims->group && affinity_may_run_on((pid_t)thread, &claims->cpus);
}

/*
 * Removes our groups that nobody has locked. A lock is released whenever the imctop that holds it
 * exits, even if it is killed.
 */
static void remove_abandoned(void)
{
	struct name_list groups = list_groups("");

	for (size_t i = 0; i < groups.count; i++) {
		int fd = fnmatch(OUR_GROUPS, groups.names[i], FNM_EXTMATCH) ?
				 -1 :
				 open_directory(groups.names[i]);

		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			rmdir(formatted(RESCTRL "%s", groups.names[i]));
		if (fd >= 0)
			close(fd);
	}
	name_list_free(&groups);
}

/* Returns 0 or an errno. */
static int make_group(struct target *target, const char *directory)
{
	struct monitor *monitor;

	for (size_t i = 0; i < target->monitor_count; i++)
		if (strcmp(target->monitors[i].directory, directory) == 0)
			return 0;
	if (mkdir(formatted(RESCTRL "%s", directory), 0755) < 0)
		return errno;
	monitor = APPEND(target->monitors, target->monitor_count);
	*monitor = (struct monitor){ memory_require(strdup(directory)), open_directory(directory) };
	flock(monitor->lock, LOCK_EX | LOCK_NB);
	return 0;
}

static void drop_group(struct target *target, size_t index)
{
	struct monitor *monitor = &target->monitors[index];

	rmdir(formatted(RESCTRL "%s", monitor->directory));
	close(monitor->lock);
	free(monitor->directory);
	*monitor = target->monitors[--target->monitor_count];
}

/* The group goes under the thread's own control group, so its allocation stays as it is. */
static const char *take_thread(struct target *target, size_t number, const struct claims *claims,
			       uint32_t thread)
{
	struct sysfs_file file; /* "res:CONTROL", where the root is "/", and "mon:MONITOR" */
	const char *directory, *control = file.text + strlen("res:");
	char *monitor;
	int error = sysfs_read(&file, "/proc/%u/cpu_resctrl_groups", thread);

	if (error == -ESRCH || (error && !sysfs_exists("/proc/%u", thread)))
		return NULL;
	monitor = strstr(file.text, "\nmon:");
	if (!monitor)
		return "the kernel does not say which groups they are in";
	*monitor = '\0';
	monitor += strlen("\nmon:");
	if (text_starts_with(monitor, formatted("imctop-%d-", getpid())))
		return "another --pid or --cgroup includes them, "
		       "and a thread can be in only one group";
	if (*monitor)
		return formatted("they are in the monitor group %s", monitor);
	if (*control == '/' && is_claimed(claims, thread))
		return formatted("the group %s counts the CPUs that they may run on",
				 claims->group);
	directory = formatted("%s%s/mon_groups/imctop-%d-%zu", *control == '/' ? "" : "/",
			      *control == '/' ? "" : control, getpid(), number);
	error = make_group(target, directory);
	if (error == ENOSPC || error == EBUSY)
		return "resctrl has no free monitoring id";
	error = error ? error : move_thread(thread, directory);
	return error && error != ESRCH ? strerror(error) : NULL;
}

/* Writing a thread to the control group that it is in changes nothing but its monitor. */
static void let_go(const struct monitor *monitor, uint32_t thread)
{
	const char *directory = monitor->directory;
	int length = (int)(basename(directory) - directory) - (int)strlen("/mon_groups/");

	move_thread(thread, formatted("%.*s", length, directory));
}

/* Once a process has ended, its pid may be given to another, so it is forgotten. */
static struct threads threads_of(struct target *target)
{
	struct threads threads = { 0 };
	size_t alive = 0;

	if (target->cgroup)
		threads_add_cgroup(&threads, target->cgroup);
	for (size_t i = 0; i < target->processes.count; i++) {
		size_t before = threads.count;

		threads_add_process(&threads, target->processes.ids[i]);
		if (threads.count > before)
			target->processes.ids[alive++] = target->processes.ids[i];
	}
	target->processes.count = alive;
	threads_sort(&threads);
	return threads;
}

static void follow(struct target *target, size_t number, const struct claims *claims)
{
	struct threads wanted = threads_of(target), members = { 0 };
	const char *problem = "";

	for (size_t i = target->monitor_count; i-- > 0;) {
		const char *tasks = formatted(RESCTRL "%s/tasks", target->monitors[i].directory);

		/* Container runtimes remove groups that they do not know. */
		if (sysfs_exists("%s", tasks))
			threads_add_file(&members, tasks);
		else
			drop_group(target, i);
	}
	for (size_t i = 0; i < wanted.count; i++)
		if (!threads_have(&members, wanted.ids[i]))
			problem = text_or(take_thread(target, number, claims, wanted.ids[i]),
					  problem);
	text_replace(&target->problem, problem);
	free(wanted.ids);
	free(members.ids);
}

/* Lets go of the threads that have left the cgroup, or whose CPUs another group has taken. */
static void release(struct target *target, const struct monitor *monitor,
		    const struct claims *claims)
{
	bool is_below_root = text_starts_with(monitor->directory, "/mon_groups/");
	struct threads members = { 0 }, wanted;

	if (!target->cgroup && !claims->group)
		return;
	/* Read the members first, so that a thread created meanwhile does not seem to have left. */
	threads_add_file(&members, formatted(RESCTRL "%s/tasks", monitor->directory));
	wanted = threads_of(target);
	for (size_t i = 0; i < members.count; i++)
		if ((target->cgroup && !threads_have(&wanted, members.ids[i])) ||
		    (is_below_root && is_claimed(claims, members.ids[i])))
			let_go(monitor, members.ids[i]);
	free(members.ids);
	free(wanted.ids);
}

/* Tools that change resctrl agree to lock its mount. */
static bool lock_mount(const struct groups *groups, int attempts)
{
	const struct timespec pause = clock_timespec(LOCK_PAUSE_MS * NS_PER_MS);

	while (flock(groups->mount, LOCK_EX | LOCK_NB) < 0) {
		if (--attempts == 0)
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
}

/* Moves new threads into the groups, and moves out those that have left their cgroup. */
static void monitors_follow(struct groups *groups)
{
	struct claims claims;

	if (groups->target_count == 0 || !lock_mount(groups, 1))
		return;
	claims = find_claims();
	for (struct target *target = groups->targets;
	     target < groups->targets + groups->target_count; target++)
		for (size_t i = 0; i < target->monitor_count; i++)
			release(target, &target->monitors[i], &claims);
	for (size_t i = 0; i < groups->target_count; i++)
		follow(&groups->targets[i], i, &claims);
	flock(groups->mount, LOCK_UN);
}

static struct target *target_named(struct groups *groups, const char *name)
{
	struct target *target;

	for (size_t i = 0; i < groups->target_count; i++)
		if (strcmp(groups->targets[i].name, name) == 0)
			return &groups->targets[i];
	target = APPEND(groups->targets, groups->target_count);
	text_replace(&target->name, name);
	text_replace(&target->problem, "another program has locked resctrl");
	return target;
}

/* Children that are born later inherit their parent's group. */
static void add_pids(struct groups *groups, const struct targets *chosen)
{
	struct process_tree tree = process_tree_read(chosen);

	for (size_t i = 0; i < tree.count; i++)
		if (tree.entries[i].chosen)
			threads_add(&target_named(groups,
						  formatted(PID_GROUP "%u", tree.entries[i].chosen))
					     ->processes,
				    tree.entries[i].pid);
	free(tree.entries);
}

/*
 * Also removes the groups left by copies of imctop that were killed. `command` is as in a
 * machine_request.
 */
static void monitors_open(struct groups *groups, const struct targets *chosen, pid_t command)
{
	/* File capabilities are granted only for counting, so do not use them to change resctrl. */
	bool may_write =
		!*groups->root && !getauxval(AT_SECURE) && access(RESCTRL "/mon_groups", W_OK) == 0;

	groups->mount = may_write ? open_directory("") : -1;
	if (groups->mount < 0)
		return;
	if (lock_mount(groups, LOCK_ATTEMPTS)) {
		remove_abandoned();
		flock(groups->mount, LOCK_UN);
	}
	if (chosen->pids.count > 0)
		add_pids(groups, chosen);
	for (size_t i = 0; i < chosen->cgroups.count; i++) {
		const char *path = targets_parse_cgroup(chosen->cgroups.items[i]);
		struct target *target = target_named(groups, formatted(CGROUP_GROUP "%s", path));

		if (!target->cgroup)
			target->cgroup = memory_require(strdup(path));
	}
	if (command && !targets_are_given(chosen))
		threads_add(&target_named(groups, COMMAND_GROUP)->processes, (uint32_t)command);
	monitors_follow(groups);
}

#define SAMPLING_NOISE_BYTES 100000000
#define LEAP_OVER_PEAK 2
#define FOLLOW_EVERY_NS (400 * NS_PER_MS)

/* One group's figures so far. */
struct group_count {
	int64_t bytes[MBM_EVENTS];
	struct socket_bytes served;
	bool has_gap;
	bool has_leapt;
};

static const struct group_count no_count = { .bytes = { UNKNOWN, UNKNOWN } };

struct groups *groups_open(const struct machine *machine, const struct targets *targets)
{
	struct mbm_domains domains = mbm_find_domains(machine->request.root);
	struct groups *groups;

	if (domains.count == 0)
		return NULL;
	groups = memory_zeroed(1, sizeof *groups);
	groups->root = machine->request.root;
	groups->plan = &machine->plan;
	groups->domains = domains;
	groups->sockets = memory_zeroed(domains.count, sizeof *groups->sockets);
	for (size_t d = 0; d < domains.count; d++)
		groups->sockets[d] =
			plan_find_socket(groups->plan, mbm_socket_of(machine, domains.ids[d]));
	groups->ignores_clusters = mbm_ignores_clusters(machine);
	groups->local_is_incomplete = mbm_local_is_incomplete(groups->root);
	groups->rest_is_other_socket =
		!groups->local_is_incomplete && machine_has_one_node_per_socket(machine);
	monitors_open(groups, targets, machine->request.command);
	groups_take(groups, NULL);
	return groups;
}

void groups_close(struct groups *groups)
{
	if (!groups)
		return;
	for (size_t i = 0; i < groups->target_count; i++) {
		struct target *target = &groups->targets[i];

		while (target->monitor_count > 0)
			drop_group(target, 0);
		free(target->monitors);
		free(target->processes.ids);
		free(target->name);
		free(target->cgroup);
		free(target->problem);
	}
	free(groups->targets);
	if (groups->mount >= 0)
		close(groups->mount);
	id_map_free(&groups->memory, free);
	free(groups->sockets);
	free(groups->domains.ids);
	free(groups);
}

int64_t groups_follow(struct groups *groups)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now >= groups->due_ns) {
		groups->due_ns = now + FOLLOW_EVERY_NS;
		monitors_follow(groups);
	}
	return groups->due_ns;
}

/* If the group is new, its counters are taken to have started at `initial`. */
static void count_group(struct groups *groups, const char *directory, int64_t initial,
			struct group_count *tally)
{
	struct mbm_counter *counters =
		mbm_recall(&groups->memory, directory, groups->domains.count, initial);
	struct name_list monitors = { 0 };

	mbm_add_monitor_groups(groups->root, directory, &monitors);
	for (size_t d = 0; d < groups->domains.count; d++) {
		unsigned domain = groups->domains.ids[d];
		bool is_incomplete = mbm_lacks_monitor_group(groups->root, &monitors, domain);
		int64_t bytes[MBM_EVENTS], local;

		for (enum mbm_event event = 0; event < MBM_EVENTS; event++) {
			bytes[event] = mbm_advance(groups->root, directory, domain, event,
						   is_incomplete, counters++);
			tally->has_leapt |= bytes[event] == MBM_CAME_BACK;
			tally->bytes[event] =
				count_add(tally->bytes[event], MAX(bytes[event], UNKNOWN));
		}
		tally->has_gap |= bytes[MBM_TOTAL] == UNKNOWN || is_incomplete;
		local = MIN(bytes[MBM_LOCAL], bytes[MBM_TOTAL]);
		if (local >= 0)
			placement_add(&tally->served, groups->plan->socket_count,
				      groups->sockets[d], local,
				      groups->rest_is_other_socket ? bytes[MBM_TOTAL] - local : 0);
	}
	name_list_free(&monitors);
}

static bool is_impossible(const struct groups *groups, const struct record *sample, int64_t bytes)
{
	const struct row *machine = &sample->rows[MACHINE];
	double ceiling = MBM_CEILING * (double)MAX(groups->plan->socket_count, 1);

	/* The peak may be too low, so use the controllers' rate if that is higher. */
	if (!isnan(machine->limit.peak))
		ceiling = LEAP_OVER_PEAK * fmax(machine->limit.peak, machine->flow.rate[TOTAL]);
	return (double)bytes > ceiling * fmax(sample->interval_seconds, 1);
}

static void add_row(const struct groups *groups, struct record *sample, const char *name,
		    struct group_count tally)
{
	struct row row = row_of(SCOPE_GROUP, MACHINE);
	int64_t total = tally.bytes[MBM_TOTAL];

	row.name = name;
	if (tally.has_leapt || is_impossible(groups, sample, MAX(total, tally.bytes[MBM_LOCAL]))) {
		row.flow.quality = QUALITY_IMPLAUSIBLE;
	} else if (total > 0 || (total == 0 && !tally.has_gap)) {
		/* The zeros of idle caches must not stand in for one that went uncounted. */
		row.flow.bytes[TOTAL] = total;
		row.flow.rate[TOTAL] = round((double)total / sample->interval_seconds);
		row.flow.quality = tally.has_gap	    ? QUALITY_PARTIAL :
				   groups->ignores_clusters ? QUALITY_ESTIMATED :
							      QUALITY_EXACT;
		row.user.local_bytes =
			groups->local_is_incomplete ? UNKNOWN : tally.bytes[MBM_LOCAL];
		row.user.served = tally.served;
	}
	if (groups->ignores_clusters)
		record_warn(sample, MBM_CLUSTERS);
	record_add_copy(sample, &row);
}

/*
 * True if sampling saw far more traffic than resctrl did. A job can end before its threads are
 * moved into our group.
 */
static bool misses_members(const struct target *target, const struct record *sample,
			   int64_t measured)
{
	const struct targets only = { .cgroups = { { target->cgroup }, 1 } };
	int64_t sampled = 0;

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		if (targets_has_cgroup(&only, process->user.cgroup))
			sampled = count_add(sampled, process->flow.bytes[READ]);
	return sampled / 2 > measured + SAMPLING_NOISE_BYTES;
}

static void add_own(struct groups *groups, const struct target *target, struct name_list *others,
		    struct record *sample)
{
	struct group_count tally = no_count;

	tally.has_gap = target->problem;
	for (size_t i = 0; i < target->monitor_count; i++) {
		count_group(groups, target->monitors[i].directory, 0, &tally);
		name_list_remove(others, target->monitors[i].directory);
	}
	tally.has_gap |= target->cgroup &&
			 misses_members(target, sample, MIN(tally.bytes[MBM_TOTAL], INT64_MAX / 2));
	if (target->problem)
		record_warn(sample, formatted("resctrl does not measure all threads of %s: %s.",
					      target->name, printable(target->problem)));
	add_row(groups, sample, target->name, tally);
}

static void add_rows(struct groups *groups, struct record *sample)
{
	struct name_list others = list_groups(groups->root);
	size_t first = sample->row_count;

	for (size_t i = 0; i < groups->target_count; i++)
		add_own(groups, &groups->targets[i], &others, sample);
	for (size_t i = 0; i < others.count; i++) {
		struct group_count tally = no_count;

		count_group(groups, others.names[i], UNKNOWN, &tally);
		add_row(groups, sample, mbm_group_name(others.names[i]), tally);
	}
	name_list_free(&others);
	mbm_forget_unseen(&groups->memory);
	sample->lists |= SCOPE_BIT(SCOPE_GROUP);
	ranking_finish(sample, first, ROW_LIMIT);
}

void groups_take(struct groups *groups, struct record *sample)
{
	struct record unwanted;

	record_init(&unwanted, RECORD_SAMPLE);
	add_rows(groups, sample ? sample : &unwanted);
	record_free(&unwanted);
}
