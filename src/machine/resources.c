#include "machine/resources.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/sysfs.h"
#include "base/text.h"

enum { STACK_BYTES = 256 * 1024 };

static struct cpu_list list_of_one(int member)
{
	struct cpu_list list = { 0 };

	cpu_list_add(&list, member);
	return list;
}

int affinity_allowed_cpus(struct cpu_list *cpus, struct diag *diag)
{
	if (sched_getaffinity(0, sizeof *cpus, (cpu_set_t *)cpus) < 0)
		return FAIL_ERRNO(diag, errno, "cannot tell which CPUs are allowed");
	return 0;
}

bool affinity_may_run_on(pid_t thread, const struct cpu_list *cpus)
{
	struct cpu_list allowed;

	return sched_getaffinity(thread, sizeof allowed, (cpu_set_t *)&allowed) == 0 &&
	       cpu_list_first_of_both(cpus, &allowed) >= 0;
}

int affinity_start_thread(pthread_t *thread, int cpu, void *(*run)(void *), void *argument,
			  struct diag *diag)
{
	struct cpu_list only = list_of_one(cpu);
	pthread_attr_t attributes;
	sigset_t all, before;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	error = pthread_attr_setaffinity_np(&attributes, sizeof only, (cpu_set_t *)&only);
	/* The thread inherits this mask. A signal that it took would never reach the loop. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!error)
		error = pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return error ? FAIL_ERRNO(diag, error, "cannot start a thread on CPU %d", cpu) : 0;
}

bool affinity_pin(int cpu)
{
	struct cpu_list only = list_of_one(cpu);

	return sched_setaffinity(0, sizeof only, (cpu_set_t *)&only) == 0;
}

void affinity_allow(const struct cpu_list *cpus)
{
	sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus);
}

int affinity_node_of(const void *address, int fallback)
{
	syscall(SYS_get_mempolicy, &fallback, NULL, 0UL, address,
		(unsigned long)(MPOL_F_NODE | MPOL_F_ADDR));
	return fallback;
}

void affinity_bind(void *mapping, size_t size, int node)
{
	struct cpu_list nodes = list_of_one(node);

	/* The kernel reads one bit less than it is told. */
	syscall(SYS_mbind, mapping, size, (unsigned long)MPOL_BIND, &nodes, (unsigned long)node + 2,
		0UL);
}

#define LEAST_BUFFER_BYTES (INT64_C(256) << 20)

enum { TIMES_THE_CACHES = 16, SHARE_OF_AVAILABLE = 4, MOST_CACHES = 8 };

/* A shared cache is counted for the first of our CPUs that it serves. */
static int64_t own_cache_bytes(const char *directory, int cpu, const struct cpu_list *ours)
{
	struct sysfs_file file;
	struct cpu_list sharers;

	if (sysfs_read(&file, "%s/level", directory) || strcmp(file.text, "1") == 0 ||
	    !cpu_list_read(formatted("%s/shared_cpu_list", directory), &sharers) ||
	    cpu_list_first_of_both(&sharers, ours) != cpu)
		return 0;
	sysfs_read(&file, "%s/size", directory);
	return strtoll(file.text, NULL, 10) * 1024; /* always in K */
}

int64_t budget_cache_bytes(const char *root, const struct cpu_list *cpus)
{
	int64_t bytes = 0;

	FOR_EACH_CPU(cpu, cpus)
		for (int index = 0; index < MOST_CACHES; index++)
			bytes += own_cache_bytes(
				formatted("%s/sys/devices/system/cpu/cpu%d/cache/index%d", root,
					  cpu, index),
				cpu, cpus);
	return bytes;
}

struct cgroup_files {
	const char *mount;
	const char *limits[2];
	const char *usage;
	const char *page_cache[2]; /* the lines of memory.stat for what the kernel can reclaim */
};

/* What a cgroup uses, apart from its page cache. */
static int64_t cgroup_usage(const char *directory, const struct cgroup_files *files)
{
	const char *stat = formatted("%s/memory.stat", directory);
	int64_t usage = sysfs_number(formatted("%s/%s", directory, files->usage), "");

	for (size_t i = 0; i < 2; i++)
		usage = MAX(usage - MAX(sysfs_number(stat, files->page_cache[i]), 0), 0);
	return usage;
}

/* The room under the limits of a cgroup and of all its ancestors. Overwrites `path`. */
static int64_t cgroup_room(const char *root, const struct cgroup_files *files, char *path)
{
	int64_t room = INT64_MAX;
	char *slash;

	do {
		const char *directory = formatted("%s%s%s", root, files->mount, path);

		for (size_t i = 0; i < 2 && files->limits[i]; i++) {
			int64_t limit =
				sysfs_number(formatted("%s/%s", directory, files->limits[i]), "");

			if (limit >= 0)
				room = MIN(room, MAX(limit - cgroup_usage(directory, files), 0));
		}
		slash = strrchr(path, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	return room;
}

/*
 * An unbound page goes to another node if the page cache has filled its own node. But binding more
 * memory than a node has would trigger the OOM killer, so the node must have twice the room.
 */
bool budget_may_bind(const char *root, int node, int64_t bytes)
{
	const char *info = formatted("%s/sys/devices/system/node/node%d/meminfo", root, node);

	return 2 * bytes <=
	       1024 * (sysfs_number(info, "MemFree:") + sysfs_number(info, "Active(file):") +
		       sysfs_number(info, "Inactive(file):"));
}

int64_t budget_available_bytes(const char *root)
{
	static const struct cgroup_files version_1 = { "/sys/fs/cgroup/memory",
						       { "memory.limit_in_bytes" },
						       "memory.usage_in_bytes",
						       { "\ntotal_active_file ",
							 "\ntotal_inactive_file " } };
	static const struct cgroup_files version_2 = { "/sys/fs/cgroup",
						       { "memory.max", "memory.high" },
						       "memory.current",
						       { "\nactive_file ", "\ninactive_file " } };
	struct sysfs_file file;
	char *rest = file.text;
	int64_t available =
		1024 * sysfs_number(formatted("%s/proc/meminfo", root), "MemAvailable:");

	if (available < 0)
		return -1;
	sysfs_read(&file, "%s/proc/self/cgroup", root);
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && (!*controllers || strstr(controllers, "memory"))) {
			int64_t room =
				cgroup_room(root, *controllers ? &version_1 : &version_2, line);

			available = MIN(available, room);
		}
	}
	return available;
}

int64_t budget_spare_bytes(int64_t available_bytes)
{
	return MIN(available_bytes / SHARE_OF_AVAILABLE, (int64_t)(SIZE_MAX / 4));
}

int64_t budget_buffer_bytes(int64_t cache_bytes, int64_t available_bytes)
{
	int64_t wanted = TIMES_THE_CACHES * cache_bytes;

	return MIN(MAX(wanted, LEAST_BUFFER_BYTES), budget_spare_bytes(available_bytes));
}
