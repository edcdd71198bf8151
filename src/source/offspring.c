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

/* As proc_pid_stat(5) numbers them. The four times are the process's own, and its dead children's.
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

void offspring_open(struct offspring *offspring)
{
	struct family family = list_processes();

	*offspring = (struct offspring){ 0 };
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (size_t i = 0; i < family.count; i++)
		if (family.all[i].parent == getpid())
			*APPEND(offspring->strangers, offspring->stranger_count) =
				family.all[i].pid;
	free(family.all);
}

void offspring_close(struct offspring *offspring)
{
	free(offspring->strangers);
	*offspring = (struct offspring){ 0 };
}

static bool is_stranger(const struct offspring *offspring, pid_t pid)
{
	for (size_t i = 0; i < offspring->stranger_count; i++)
		if (offspring->strangers[i] == pid)
			return true;
	return false;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void offspring_reap(struct offspring *offspring, pid_t spared)
{
	for (;;) {
		siginfo_t end = { 0 };
		struct rusage usage;

		if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid == 0 ||
		    end.si_pid == spared || wait4(end.si_pid, NULL, WNOHANG, &usage) <= 0)
			return;
		if (!is_stranger(offspring, end.si_pid))
			offspring->reaped_cpu_seconds +=
				seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
	}
}

/* Each is counted once, since a pid that is reused while /proc is read could make a cycle. */
static void count_children(const struct offspring *offspring, const struct family *family,
			   pid_t parent, struct census *census)
{
	for (size_t i = 0; i < family->count; i++) {
		struct relative *process = &family->all[i];

		if (process->parent != parent || is_stranger(offspring, process->pid))
			continue;
		process->parent = -1;
		census->any_left = true;
		census->cpu_seconds += process->cpu_seconds;
		count_children(offspring, family, process->pid, census);
	}
}

struct census offspring_census(struct offspring *offspring)
{
	struct census census = { 0 };
	struct family family;

	offspring_reap(offspring, 0);
	census.cpu_seconds = offspring->reaped_cpu_seconds;
	family = list_processes();
	count_children(offspring, &family, getpid(), &census);
	free(family.all);
	return census;
}
