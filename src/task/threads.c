#include "task/threads.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/compare.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "task/cgroups.h"
#include "task/targets.h"

enum { LISTING_LIMIT = 64 << 20 };

static int by_id(const void *a, const void *b)
{
	return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A thread outside our pid namespace is listed as 0, which to resctrl would mean ourselves. */
static void add(struct threads *threads, const char *id)
{
	if (targets_parse_pid(id))
		*APPEND(threads->ids, threads->count) = targets_parse_pid(id);
}

void threads_sort(struct threads *threads)
{
	memory_sort(threads->ids, threads->count, sizeof *threads->ids, by_id);
}

static void add_lines(struct threads *threads, const char *path)
{
	struct buffer file = { 0 };

	buffer_read_file(&file, path, LISTING_LIMIT);
	for (char *rest = file.data, *line; (line = strsep(&rest, "\n"));)
		add(threads, line);
	buffer_free(&file);
}

void threads_add_file(struct threads *threads, const char *path)
{
	add_lines(threads, path);
	threads_sort(threads);
}

void threads_add_process(struct threads *threads, uint32_t pid)
{
	struct name_list entries;

	sysfs_list(&entries, "/proc/%u/task", pid);
	for (size_t i = 0; i < entries.count; i++)
		add(threads, entries.names[i]);
	name_list_free(&entries);
}

void threads_add_cgroup(struct threads *threads, const char *path)
{
	char *roots[] = { (char *)cgroup_directory(path), NULL };
	const char *list;
	FTS *walk;

	if (!roots[0])
		return;
	list = sysfs_exists("%s/tasks", roots[0]) ? "tasks" : "cgroup.threads";
	walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT,
			NULL);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			add_lines(threads, formatted("%s/%s", entry->fts_path, list));
	if (walk)
		fts_close(walk);
	threads_sort(threads);
}

bool threads_have(const struct threads *threads, uint32_t id)
{
	return threads->count > 0 && bsearch(&id, threads->ids, threads->count, sizeof id, by_id);
}
