#include "task/cgroups.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

enum { ADDED_BEFORE_FORGETTING = 4096, LISTING_LIMIT = 1 << 20 };

struct cgroup {
	uint64_t id;
	char path[];
};

void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path)
{
	struct cgroup *cgroup;

	if (table_find(&cgroups->paths, id))
		return;
	cgroup = table_get(&cgroups->paths, id, sizeof *cgroup + strlen(path) + 1);
	memcpy(cgroup->path, path, strlen(path) + 1);
	cgroups->added++;
}

const char *cgroups_hierarchy(void)
{
	if (sysfs_exists("/sys/fs/cgroup/cgroup.controllers"))
		return "/sys/fs/cgroup";
	return sysfs_exists("/sys/fs/cgroup/perf_event") ? "/sys/fs/cgroup/perf_event" :
							   "/sys/fs/cgroup/unified";
}

/* A cgroup's id is the inode number of its directory. */
static void scan(struct cgroups *cgroups)
{
	char *roots[] = { (char *)cgroups_hierarchy(), NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);
	unsigned added = cgroups->added;

	cgroups->scanned = true;
	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			cgroups_add(cgroups, entry->fts_ino,
				    entry->fts_level ? entry->fts_path + strlen(roots[0]) : "/");
	fts_close(walk);
	cgroups->added = added;
}

const char *cgroups_path(struct cgroups *cgroups, uint64_t id)
{
	if (id == 0)
		return "";
	if (!table_find(&cgroups->paths, id) && !cgroups->scanned)
		scan(cgroups);
	/* Remembering a failure spares the next interval another scan. */
	cgroups_add(cgroups, id, "");
	return ((const struct cgroup *)table_find(&cgroups->paths, id))->path;
}

void cgroup_of_process(uint32_t pid, char **path)
{
	struct buffer file = { 0 };

	buffer_read_file(&file, formatted("/proc/%u/cgroup", (unsigned)pid), LISTING_LIMIT);
	for (char *rest = file.data, *line; (line = strsep(&rest, "\n"));)
		if (text_starts_with(line, "0::"))
			text_replace(path, line + strlen("0::"));
	buffer_free(&file);
}

void cgroups_end_interval(struct cgroups *cgroups)
{
	cgroups->scanned = false;
	/* Nothing tells us when a cgroup is removed. Those that remain are found again. */
	if (cgroups->added > ADDED_BEFORE_FORGETTING)
		cgroups_free(cgroups);
}

void cgroups_free(struct cgroups *cgroups)
{
	table_free(&cgroups->paths, free);
	*cgroups = (struct cgroups){ 0 };
}
