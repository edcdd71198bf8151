#include "machine/budget.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

#define LEAST_BUFFER_BYTES (INT64_C(256) << 20)

enum { TIMES_THE_CACHES = 16, SHARE_OF_AVAILABLE = 4, MOST_CACHES = 8 };

/* A shared cache is counted for the first of our CPUs that it serves. */
static int64_t own_cache_bytes(const char *directory, int cpu, const struct cpu_list *ours)
{
	struct sysfs_file file;
	struct cpu_list sharers;

	if (sysfs_read(&file, "%s/level", directory) || strcmp(file.text, "1") == 0 ||
	    sysfs_read(&file, "%s/shared_cpu_list", directory) ||
	    !cpu_list_parse(file.text, &sharers))
		return 0;
	FOR_EACH_CPU(sharer, &sharers)
		if (sharer < cpu && cpu_list_has(ours, sharer))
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

static bool read_bytes(const char *directory, const char *name, uint64_t *bytes)
{
	struct sysfs_file file;

	return name && sysfs_read(&file, "%s/%s", directory, name) == 0 &&
	       parse_unsigned(file.text, INT64_MAX, bytes);
}

/* The number after `key` in the file, or -1 if it has no such key. */
static int64_t number_after(const struct sysfs_file *file, const char *key)
{
	const char *found = strstr(file->text, key);

	return found ? strtoll(found + strlen(key), NULL, 10) : -1;
}

/* What a cgroup uses, apart from its page cache. */
static uint64_t cgroup_usage(const char *directory, const struct cgroup_files *files)
{
	struct sysfs_file stat;
	uint64_t usage = 0;

	read_bytes(directory, files->usage, &usage);
	sysfs_read(&stat, "%s/memory.stat", directory);
	for (size_t i = 0; i < 2; i++)
		usage -= MIN((uint64_t)MAX(number_after(&stat, files->page_cache[i]), 0), usage);
	return usage;
}

/* The room under the limits of a cgroup and of all its ancestors. Overwrites `path`. */
static int64_t cgroup_room(const char *root, const struct cgroup_files *files, char *path)
{
	int64_t room = INT64_MAX;
	char *slash;

	do {
		const char *directory = formatted("%s%s%s", root, files->mount, path);
		uint64_t limit;

		for (size_t i = 0; i < 2; i++)
			if (read_bytes(directory, files->limits[i], &limit))
				room = MIN(room,
					   (int64_t)(limit -
						     MIN(cgroup_usage(directory, files), limit)));
		slash = strrchr(path, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	return room;
}

/* The value of a line of meminfo in bytes. It is negative if there is no such line. */
static int64_t bytes_after(const struct sysfs_file *file, const char *key)
{
	return number_after(file, key) * 1024;
}

/*
 * An unbound page goes to another node if the page cache has filled its own node. But binding more
 * memory than a node has would trigger the OOM killer, so the node must have twice the room.
 */
bool budget_may_bind(const char *root, int node, int64_t bytes)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s/sys/devices/system/node/node%d/meminfo", root, node);
	return 2 * bytes <= bytes_after(&file, "MemFree:") + bytes_after(&file, "Active(file):") +
				    bytes_after(&file, "Inactive(file):");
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
	int64_t available;

	sysfs_read(&file, "%s/proc/meminfo", root);
	available = bytes_after(&file, "MemAvailable:");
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
