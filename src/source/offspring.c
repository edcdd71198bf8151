#include "source/offspring.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sysfs.h"

/*
 * Field numbers from proc_pid_stat(5). The four times are the user and system time of the process,
 * and of its reaped children.
 */
enum { STATE_FIELD = 3, PARENT_FIELD = 4, FIRST_TIME_FIELD = 14, LAST_TIME_FIELD = 17 };

struct relative {
	pid_t pid, parent;
	double cpu_seconds;
};

struct family {
	struct relative *all;
	size_t count;
};

static void add_process(struct family *family, const char *pid)
{
	struct sysfs_file file;
	/* The name before the state may hold anything. */
	char *rest = isdigit(*pid) && sysfs_read(&file, "/proc/%s/stat", pid) == 0 ?
			     strrchr(file.text, ')') :
			     NULL;
	struct relative process = { .pid = (pid_t)strtol(pid, NULL, 10) };

	if (!rest)
		return;
	for (int field = STATE_FIELD - 1; rest && field <= LAST_TIME_FIELD; field++) {
		long long number = strtoll(strsep(&rest, " "), NULL, 10);

		if (field == PARENT_FIELD)
			process.parent = (pid_t)number;
		if (field >= FIRST_TIME_FIELD)
			process.cpu_seconds += (double)number / (double)sysconf(_SC_CLK_TCK);
	}
	*APPEND(family->all, family->count) = process;
}

/* Reading all of /proc is slow, so it is left out in the usual case that we have no child. */
static struct family list_processes(void)
{
	struct family family = { 0 };
	struct name_list entries = { 0 };
	siginfo_t ignored;

	if (waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0)
		sysfs_list(&entries, "/proc");
	for (size_t i = 0; i < entries.count; i++)
		add_process(&family, entries.names[i]);
	name_list_free(&entries);
	return family;
}

/* The index of `pid` among the strangers, or their count if it is not one. */
static size_t find_stranger(const struct offspring *offspring, pid_t pid)
{
	size_t i = 0;

	while (i < offspring->stranger_count && offspring->strangers[i] != pid)
		i++;
	return i;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void note_death(struct offspring *offspring, pid_t pid, const struct rusage *usage)
{
	double seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
	size_t place = find_stranger(offspring, pid);

	if (place == offspring->stranger_count) {
		offspring->reaped_cpu_seconds += seconds;
		return;
	}
	offspring->reaped_daemon_seconds += place >= offspring->outsider_count ? seconds : 0;
	offspring->strangers[place] = 0; /* since its pid may be used again */
}

void offspring_reap(struct offspring *offspring, pid_t spared)
{
	for (;;) {
		siginfo_t end = { 0 };
		struct rusage usage;

		if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid == 0 ||
		    end.si_pid == spared || wait4(end.si_pid, NULL, WNOHANG, &usage) <= 0)
			return;
		note_death(offspring, end.si_pid, &usage);
	}
}

/*
 * Each process is counted once, since a pid that is reused while /proc is read could make a cycle.
 */
static double seconds_with_descendants(const struct family *family, struct relative *process)
{
	double seconds = process->cpu_seconds;

	process->parent = -1;
	for (size_t i = 0; i < family->count; i++)
		if (family->all[i].parent == process->pid)
			seconds += seconds_with_descendants(family, &family->all[i]);
	return seconds;
}

/* With `disowns`, the children that are left become strangers first. */
static struct census take_census(struct offspring *offspring, bool disowns)
{
	struct census census = { 0 };
	struct family family;

	offspring_reap(offspring, 0);
	family = list_processes();
	for (size_t i = 0; i < family.count; i++) {
		struct relative *child = &family.all[i];
		size_t place = find_stranger(offspring, child->pid);

		if (child->parent != getpid())
			continue;
		if (disowns && place == offspring->stranger_count)
			*APPEND(offspring->strangers, offspring->stranger_count) = child->pid;
		if (place == offspring->stranger_count) {
			census.any_left = true;
			census.cpu_seconds += seconds_with_descendants(&family, child);
		} else if (offspring->has_begun && place >= offspring->outsider_count) {
			census.daemon_seconds += seconds_with_descendants(&family, child);
		}
	}
	free(family.all);
	census.cpu_seconds += offspring->reaped_cpu_seconds;
	census.daemon_seconds += offspring->reaped_daemon_seconds;
	return census;
}

void offspring_begin_run(struct offspring *offspring)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	offspring->daemon_seconds_before = take_census(offspring, true).daemon_seconds;
	offspring->reaped_cpu_seconds = 0;
	if (!offspring->has_begun)
		offspring->outsider_count = offspring->stranger_count;
	offspring->has_begun = true;
}

struct census offspring_census(struct offspring *offspring)
{
	struct census census = take_census(offspring, false);

	census.daemon_seconds -= offspring->daemon_seconds_before;
	return census;
}

void offspring_close(struct offspring *offspring)
{
	free(offspring->strangers);
}
