#include "task/census.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

/* The file begins "PID (NAME) S PARENT", and the name may hold any character. */
static void add_process(struct census *census, uint32_t pid)
{
	struct census_entry *entry;
	struct sysfs_file stat;
	char *name, *end;

	if (!pid || sysfs_read(&stat, "/proc/%u/stat", pid))
		return;
	name = strchr(stat.text, '(');
	end = name ? strrchr(name, ')') : NULL;
	if (!end || strlen(end) < strlen(") S 0"))
		return;
	*end = '\0';
	entry = APPEND(census->entries, census->count);
	entry->pid = pid;
	entry->parent = (uint32_t)strtoul(end + strlen(") S"), NULL, 10);
	TEXT_SET(entry->name, name + 1);
}

static int by_pid(const void *a, const void *b)
{
	return ORDER(((const struct census_entry *)a)->pid, ((const struct census_entry *)b)->pid);
}

static uint32_t find_chosen(const struct census *census, const struct census_entry *entry,
			    const struct targets *targets)
{
	/* A pid that was reused during the census could make a circle. */
	for (size_t steps = 0; entry && steps < census->count; steps++) {
		if (targets_has_pid(targets, entry->pid))
			return entry->pid;
		entry = bsearch(&(struct census_entry){ .pid = entry->parent }, census->entries,
				census->count, sizeof *entry, by_pid);
	}
	return 0;
}

struct census census_take(const struct targets *targets)
{
	struct census census = { 0 };
	struct name_list names;

	sysfs_list(&names, "/proc");
	for (size_t i = 0; i < names.count; i++)
		add_process(&census, targets_parse_pid(names.names[i]));
	name_list_free(&names);
	for (size_t i = 0; i < census.count && targets && targets->pids.count > 0; i++)
		census.entries[i].chosen = find_chosen(&census, &census.entries[i], targets);
	return census;
}
