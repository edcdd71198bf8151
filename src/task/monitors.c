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
#include "task/threads.h"

#define OUR_NAMES "imctop-+([0-9])-+([0-9])"

enum { LOCK_ATTEMPTS = 100, LOCK_PAUSE_MS = 10 };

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

/* The lock on a group's directory ends with the copy that made it, however that ends. */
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
static const char *take_thread(struct target *target, size_t number, uint32_t thread)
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
		return "another --pid or --cgroup has them too, and a thread can be in only one group";
	if (*monitor)
		return formatted("they are in the monitor group %s", monitor);
	directory = formatted("%s%s/mon_groups/imctop-%d-%zu", *control == '/' ? "" : "/",
			      *control == '/' ? "" : control, getpid(), number);
	error = make_group(target, directory);
	if (error == ENOSPC || error == EBUSY)
		return "resctrl has no free monitoring id";
	error = error ? error : move_thread(thread, directory);
	return error && error != ESRCH ? strerror(error) : NULL;
}

/* Writing a thread to the control group that it is in changes nothing but its monitor. */
static void let_go(const struct monitor *monitor, const struct threads *members,
		   const struct threads *wanted)
{
	const char *directory = monitor->directory;
	int length = (int)(basename(directory) - directory) - (int)strlen("/mon_groups/");

	for (size_t i = 0; i < members->count; i++)
		if (!threads_have(wanted, members->ids[i]))
			move_thread(members->ids[i], formatted("%.*s", length, directory));
}

static struct threads threads_of(const struct target *target)
{
	struct threads threads = { 0 };

	if (target->cgroup)
		threads_add_cgroup(&threads, target->cgroup);
	else if (target->pid)
		threads_add_process(&threads, target->pid);
	return threads;
}

static void follow(struct target *target, size_t number)
{
	struct threads wanted = threads_of(target), members = { 0 };
	const char *problem = "";

	/* Once a process has ended, its pid may be given to another. */
	if (wanted.count == 0)
		target->pid = 0;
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
			problem = text_or(take_thread(target, number, wanted.ids[i]), problem);
	text_replace(&target->problem, problem);
	free(wanted.ids);
	free(members.ids);
}

static void release_leavers(const struct target *target)
{
	for (size_t i = 0; i < target->monitor_count && target->cgroup; i++) {
		struct threads members = { 0 }, wanted;

		/* In this order, so that a thread that is born meanwhile is not taken for a leaver.
		 */
		threads_add_file(&members,
				 formatted(RESCTRL "%s/tasks", target->monitors[i].directory));
		wanted = threads_of(target);
		let_go(&target->monitors[i], &members, &wanted);
		free(members.ids);
		free(wanted.ids);
	}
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
	if (monitors->count == 0 || !lock_mount(monitors, 1))
		return;
	for (size_t i = 0; i < monitors->count; i++)
		release_leavers(&monitors->targets[i]);
	for (size_t i = 0; i < monitors->count; i++)
		follow(&monitors->targets[i], i);
	flock(monitors->mount, LOCK_UN);
}

static void add_target(struct monitors *monitors, const char *name, uint32_t pid,
		       const char *cgroup)
{
	struct target *target;

	for (size_t i = 0; i < monitors->count; i++)
		if (strcmp(monitors->targets[i].name, name) == 0)
			return;
	target = APPEND(monitors->targets, monitors->count);
	text_replace(&target->name, name);
	text_replace(&target->problem, "another program has locked resctrl");
	target->cgroup = cgroup ? memory_require(strdup(cgroup)) : NULL;
	target->pid = pid;
}

void monitors_open(struct monitors *monitors, const char *root, const struct targets *chosen,
		   pid_t command)
{
	/* File capabilities are lent for counting, and for nothing else. */
	bool may_write =
		!*root && !getauxval(AT_SECURE) && access(RESCTRL "/mon_groups", W_OK) == 0;

	*monitors = (struct monitors){ .mount = may_write ? open_directory("") : -1 };
	if (monitors->mount < 0)
		return;
	if (lock_mount(monitors, LOCK_ATTEMPTS)) {
		remove_abandoned();
		flock(monitors->mount, LOCK_UN);
	}
	for (size_t i = 0; i < chosen->pids.count; i++)
		add_target(monitors, formatted("pid:%u", targets_parse_pid(chosen->pids.items[i])),
			   targets_parse_pid(chosen->pids.items[i]), NULL);
	for (size_t i = 0; i < chosen->cgroups.count; i++) {
		const char *path = targets_parse_cgroup(chosen->cgroups.items[i]);

		add_target(monitors, formatted("cgroup:%s", path), 0, path);
	}
	if (command && !targets_are_given(chosen))
		add_target(monitors, "command", (uint32_t)command, NULL);
	monitors_follow(monitors);
}

void monitors_close(struct monitors *monitors)
{
	for (size_t i = 0; i < monitors->count; i++) {
		struct target *target = &monitors->targets[i];

		while (target->monitor_count > 0)
			drop_group(target, 0);
		free(target->monitors);
		free(target->name);
		free(target->cgroup);
		free(target->problem);
	}
	free(monitors->targets);
	if (monitors->mount >= 0)
		close(monitors->mount);
}
