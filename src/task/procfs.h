/* What /proc and the user database say about tasks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"

/* What imctop cannot see from inside a container, and the settings that would show it. */

#define OWN_PID_NAMESPACE                                                                      \
	"imctop has its own pid namespace, so it shows the processes outside only by cgroup. " \
	"To name them, start the container with --pid=host, or hostPID: true"
#define CGROUPS_UNTOLD                                                                     \
	"The kernel does not report the cgroups of tasks outside this container, so they " \
	"share one row. Start it with --pid=host, or hostPID: true."
#define CGROUPS_UNSEEN                                                                       \
	"The cgroups outside this container have only numbers. To name them, start it with " \
	"--cgroupns=host, or mount the host's /sys/fs/cgroup."

/* The kernel gives the machine's first namespaces fixed inode numbers. */
static inline bool namespace_is_own(const char *file, ino_t first)
{
	struct stat status;

	return stat(file, &status) == 0 && status.st_ino != first;
}

static inline bool has_own_pid_namespace(void)
{
	return namespace_is_own("/proc/self/ns/pid", 0xeffffffcU);
}

static inline bool has_own_cgroup_namespace(void)
{
	return namespace_is_own("/proc/self/ns/cgroup", 0xeffffffbU);
}

/* The machine's users, including those that only a directory service such as LDAP knows. */

/* The user's home directory below `root`, as temporary text; NULL for an unknown user. */
const char *accounts_home(const char *root, uint32_t uid);

/* The name of the process's effective user, or else its number; NULL if the process is gone. */
const char *accounts_user_of(struct id_map *cache, uint32_t pid);

/* What a process is running, for people. Other arguments may be secrets, and never appear. */

/*
 * The program's name, and for an interpreter its script's, as temporary text. `words` is the
 * contents of /proc/PID/cmdline, followed by a NUL. Returns NULL if no name can be found.
 */
const char *program_in(const char *words, size_t size);

/* The same for a running process. */
const char *program_of(uint32_t pid);

/* Sets of thread ids, as the kernel lists them. A zeroed set is empty. */

struct threads {
	uint32_t *ids; /* in order */
	size_t count;
};

/* Each adds to the set. A file that cannot be read adds nothing. */
void threads_add_file(struct threads *threads, const char *path);
void threads_add_cgroup(struct threads *threads, const char *path); /* and those below it */

/* These leave the set out of order, so that many processes need only one threads_sort(). */
void threads_add(struct threads *threads, uint32_t id);
void threads_add_process(struct threads *threads, uint32_t pid);
void threads_sort(struct threads *threads);

bool threads_have(const struct threads *threads, uint32_t id);

/* The tasks that --pid and --cgroup name. */

struct targets {
	struct words pids;
	struct words cgroups;
};

static inline bool targets_are_given(const struct targets *targets)
{
	return targets->pids.count > 0 || targets->cgroups.count > 0;
}

/* 0 if the text is no process id. */
uint32_t targets_parse_pid(const char *text);

/* The path with one leading slash and no trailing slash, as temporary text. */
const char *targets_parse_cgroup(const char *text);

/* Fails unless every process and cgroup exists. */
int targets_check(const struct targets *targets, struct diag *diag);

bool targets_has_pid(const struct targets *targets, uint64_t pid);

/* Whether the path is one of the cgroups, or lies below one. */
bool targets_has_cgroup(const struct targets *targets, const char *path);

/* The processes that are running now, and which of them descend from those that --pid names. */

struct tree_entry {
	uint32_t pid, parent;
	/* The pid of this process or its nearest ancestor that --pid names; or 0. */
	uint32_t chosen;
	char name[64];	    /* the kernel keeps 15 bytes, and more for its own threads */
	double cpu_seconds; /* with those of the children that it has reaped */
	bool is_exiting;    /* this is set some time before its ring entry says so */
};

struct process_tree {
	struct tree_entry *entries; /* in the order of their pids; the caller frees them */
	size_t count;
};

/* Fills in all but `chosen`. Returns false if there is no such process. */
bool process_describe(uint32_t pid, struct tree_entry *entry);

/* The CPU time that all its threads have used so far; NAN if there is no such process. */
double process_cpu_seconds(uint32_t pid);

/* `targets` may be NULL. */
struct process_tree process_tree_read(const struct targets *targets);
