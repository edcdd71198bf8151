#include "task/monitors.h"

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

#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/mbm.h"
#include "machine/affinity.h"
#include "model/ranking.h"
#include "task/tree.h"

#define OUR_NAMES "imctop-+([0-9])-+([0-9])"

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

static struct claims find_claims(void)
{
	struct name_list groups = mbm_control_groups("");
	struct claims claims = { 0 };

	for (size_t i = 0, controls = groups.count; i < controls; i++)
		mbm_add_monitor_groups("", groups.names[i], &groups);
	for (size_t i = 0; i < groups.count; i++) {
		struct sysfs_file file;
		struct cpu_list cpus;

		if (!*groups.names[i] ||
		    sysfs_read(&file, RESCTRL "%s/cpus_list", groups.names[i]) ||
		    !cpu_list_parse(file.text, &cpus))
			continue;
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
	struct name_list controls = mbm_control_groups(""), groups = { 0 };

	for (size_t i = 0; i < controls.count; i++)
		mbm_add_monitor_groups("", controls.names[i], &groups);
	for (size_t i = 0; i < groups.count; i++) {
		int fd = fnmatch(OUR_NAMES, basename(groups.names[i]), FNM_EXTMATCH) ?
				 -1 :
				 open_directory(groups.names[i]);

		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			rmdir(formatted(RESCTRL "%s", groups.names[i]));
		if (fd >= 0)
			close(fd);
	}
	name_list_free(&controls);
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
static bool lock_mount(const struct monitors *monitors, int attempts)
{
	const struct timespec pause = clock_timespec(LOCK_PAUSE_MS * NS_PER_MS);

	while (flock(monitors->mount, LOCK_EX | LOCK_NB) < 0) {
		if (--attempts == 0)
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
}

void monitors_follow(struct monitors *monitors)
{
	struct claims claims;

	if (monitors->count == 0 || !lock_mount(monitors, 1))
		return;
	claims = find_claims();
	for (struct target *target = monitors->targets;
	     target < monitors->targets + monitors->count; target++)
		for (size_t i = 0; i < target->monitor_count; i++)
			release(target, &target->monitors[i], &claims);
	for (size_t i = 0; i < monitors->count; i++)
		follow(&monitors->targets[i], i, &claims);
	flock(monitors->mount, LOCK_UN);
}

static struct target *target_named(struct monitors *monitors, const char *name)
{
	struct target *target;

	for (size_t i = 0; i < monitors->count; i++)
		if (strcmp(monitors->targets[i].name, name) == 0)
			return &monitors->targets[i];
	target = APPEND(monitors->targets, monitors->count);
	text_replace(&target->name, name);
	text_replace(&target->problem, "another program has locked resctrl");
	return target;
}

static void add_process(struct target *target, uint32_t pid)
{
	*APPEND(target->processes.ids, target->processes.count) = pid;
}

/* Children that are born later inherit their parent's group. */
static void add_pids(struct monitors *monitors, const struct targets *chosen)
{
	struct process_tree tree = process_tree_read(chosen);

	for (size_t i = 0; i < tree.count; i++)
		if (tree.entries[i].chosen)
			add_process(target_named(monitors,
						 formatted(PID_GROUP "%u", tree.entries[i].chosen)),
				    tree.entries[i].pid);
	free(tree.entries);
}

void monitors_open(struct monitors *monitors, const char *root, const struct targets *chosen,
		   pid_t command)
{
	/* File capabilities are granted only for counting, so do not use them to change resctrl. */
	bool may_write =
		!*root && !getauxval(AT_SECURE) && access(RESCTRL "/mon_groups", W_OK) == 0;

	*monitors = (struct monitors){ .mount = may_write ? open_directory("") : -1 };
	if (monitors->mount < 0)
		return;
	if (lock_mount(monitors, LOCK_ATTEMPTS)) {
		remove_abandoned();
		flock(monitors->mount, LOCK_UN);
	}
	if (chosen->pids.count > 0)
		add_pids(monitors, chosen);
	for (size_t i = 0; i < chosen->cgroups.count; i++) {
		const char *path = targets_parse_cgroup(chosen->cgroups.items[i]);
		struct target *target = target_named(monitors, formatted(CGROUP_GROUP "%s", path));

		if (!target->cgroup)
			target->cgroup = memory_require(strdup(path));
	}
	if (command && !targets_are_given(chosen))
		add_process(target_named(monitors, COMMAND_GROUP), (uint32_t)command);
	monitors_follow(monitors);
}

void monitors_close(struct monitors *monitors)
{
	for (size_t i = 0; i < monitors->count; i++) {
		struct target *target = &monitors->targets[i];

		while (target->monitor_count > 0)
			drop_group(target, 0);
		free(target->monitors);
		free(target->processes.ids);
		free(target->name);
		free(target->cgroup);
		free(target->problem);
	}
	free(monitors->targets);
	if (monitors->mount >= 0)
		close(monitors->mount);
}
