#include "task/cgroups.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sysfs.h"
#include "base/text.h"
#include "model/cgroup.h"

enum { ADDED_BEFORE_FORGETTING = 4096, LISTING_LIMIT = 1 << 20 };

/*
 * The hierarchies, in order of preference. systemd leaves the first three alone, so a task that has
 * a cgroup there was put into it by a job manager or a container runtime.
 */
static const struct hierarchy {
	const char *controller; /* as /proc/PID/cgroup lists it */
	const char *directory;
} hierarchies[] = {
	{ "perf_event", "perf_event" },
	{ "freezer", "freezer" },
	{ "cpuset", "cpuset" },
	{ "", "unified" },
	{ "name=systemd", "systemd" },
	{ "cpuacct", "cpuacct" },
	{ "cpu", "cpu" },
	{ "memory", "memory" },
};

void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path)
{
	cgroups->added += !id_map_text(&cgroups->paths, id);
	id_map_add_text(&cgroups->paths, id, path);
}

bool cgroups_are_unified(void)
{
	return sysfs_exists(CGROUP_MOUNT "/cgroup.controllers");
}

/* The mount point of the hierarchy that samples refer to, which has the perf_event controller. */
static const char *sampled_hierarchy(void)
{
	if (cgroups_are_unified())
		return CGROUP_MOUNT;
	return sysfs_exists(CGROUP_MOUNT "/perf_event") ? CGROUP_MOUNT "/perf_event" :
							  CGROUP_MOUNT "/unified";
}

const char *cgroup_directory(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
		const char *directory =
			cgroups_are_unified() ?
				formatted(CGROUP_MOUNT "%s", path) :
				formatted(CGROUP_MOUNT "/%s%s", hierarchies[i].directory, path);

		if (sysfs_exists("%s/cgroup.procs", directory))
			return directory;
	}
	return NULL;
}

/* A cgroup's id is the inode number of its directory. */
static void scan(struct cgroups *cgroups)
{
	char *roots[] = { (char *)sampled_hierarchy(), NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);

	cgroups->scanned = true;
	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			id_map_add_text(&cgroups->paths, entry->fts_ino,
					entry->fts_level ? entry->fts_path + strlen(roots[0]) :
							   "/");
	fts_close(walk);
}

const char *cgroups_path(struct cgroups *cgroups, uint64_t id)
{
	if (id == 0)
		return "";
	if (!id_map_find(&cgroups->paths, id) && !cgroups->scanned)
		scan(cgroups);
	/* Remembering a failure spares the next interval another scan. */
	cgroups_add(cgroups, id, "");
	return id_map_text(&cgroups->paths, id);
}

static const char *domain_of(const char *path)
{
	char *domain = formatted("%s", path);
	struct sysfs_file type;

	while (strrchr(domain, '/') &&
	       sysfs_read(&type, "%s%s/cgroup.type", sampled_hierarchy(), domain) == 0 &&
	       text_equals(type.text, "threaded"))
		*strrchr(domain, '/') = '\0';
	return text_or(domain, *path ? "/" : "");
}

const char *cgroups_domain(struct cgroups *cgroups, uint64_t id)
{
	const char *domain = id_map_text(&cgroups->domains, id);

	return domain ?
		       domain :
		       id_map_add_text(&cgroups->domains, id, domain_of(cgroups_path(cgroups, id)));
}

/* A line is "NUMBER:CONTROLLER,CONTROLLER:PATH". */
static const char *path_for(const char *listing, const char *controller)
{
	for (char *rest = formatted("%s", listing), *line; (line = strsep(&rest, "\n"));) {
		const char *number = strsep(&line, ":"), *controllers = strsep(&line, ":");

		if (*number && line &&
		    strstr(formatted(",%s,", controllers), formatted(",%s,", controller)))
			return line;
	}
	return NULL;
}

const char *cgroup_in_listing(const char *listing)
{
	const char *best = NULL;

	for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
		const char *path = path_for(listing, hierarchies[i].controller);

		/* From inside a cgroup namespace, the machine's root is "/../..". */
		if (path && !path[strspn(path, "/.")])
			path = "/";
		if (path && (!best || cgroup_is_within(path, best)))
			best = path;
	}
	return best;
}

const char *cgroup_of_process(uint32_t pid)
{
	struct buffer file = { 0 };
	const char *path;

	buffer_read_file(&file, formatted("/proc/%u/cgroup", (unsigned)pid), LISTING_LIMIT);
	path = cgroup_in_listing(text_or(file.data, ""));
	buffer_free(&file);
	return path && path[1] ? domain_of(path) : path;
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
	id_map_free(&cgroups->paths, free);
	id_map_free(&cgroups->domains, free);
	*cgroups = (struct cgroups){ 0 };
}
