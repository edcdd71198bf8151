#include "task/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

enum { FIELDS_BEFORE_FLAGS = 6, PF_EXITING = 4 };

/*
 * The file is "PID (NAME) STATE PARENT GROUP SESSION TTY TTY_GROUP FLAGS ...", and the name may
 * hold any character. Returns what follows the name, from the space before STATE; or NULL.
 */
static char *read_stat(uint32_t pid, struct sysfs_file *stat, const char **name)
{
	char *start, *end;

	if (!pid || sysfs_read(stat, "/proc/%u/stat", pid))
		return NULL;
	start = strchr(stat->text, '(');
	end = start ? strrchr(start, ')') : NULL;
	if (!end || strlen(end) < strlen(") S 0"))
		return NULL;
	*end = '\0';
	*name = start + 1;
	return end + 1;
}

bool process_describe(uint32_t pid, struct tree_entry *entry)
{
	struct sysfs_file stat;
	const char *name, *fields = read_stat(pid, &stat, &name);

	if (!fields)
		return false;
	*entry = (struct tree_entry){ pid, .parent = (uint32_t)strtoul(fields + strlen(" S"), NULL,
								       10) };
	TEXT_SET(entry->name, name);
	return true;
}

bool process_is_alive(uint32_t pid)
{
	struct sysfs_file stat;
	const char *name, *fields = read_stat(pid, &stat, &name);

	for (int i = 0; fields && i < FIELDS_BEFORE_FLAGS; i++)
		fields = strchr(fields + 1, ' ');
	return fields && !(strtoul(fields, NULL, 10) & PF_EXITING);
}

double process_cpu_seconds(uint32_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (!pid || clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &used))
		return NAN;
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static int by_pid(const void *a, const void *b)
{
	return ORDER(((const struct tree_entry *)a)->pid, ((const struct tree_entry *)b)->pid);
}

static uint32_t find_chosen(const struct process_tree *tree, const struct tree_entry *entry,
			    const struct targets *targets)
{
	/* A pid that was reused meanwhile could make a circle. */
	for (size_t steps = 0; entry && steps < tree->count; steps++) {
		if (targets_has_pid(targets, entry->pid))
			return entry->pid;
		entry = bsearch(&(struct tree_entry){ .pid = entry->parent }, tree->entries,
				tree->count, sizeof *entry, by_pid);
	}
	return 0;
}

struct process_tree process_tree_read(const struct targets *targets)
{
	struct process_tree tree = { 0 };
	struct tree_entry entry;
	struct name_list names;

	sysfs_list(&names, "/proc");
	for (size_t i = 0; i < names.count; i++)
		if (process_describe(targets_parse_pid(names.names[i]), &entry))
			*APPEND(tree.entries, tree.count) = entry;
	name_list_free(&names);
	for (size_t i = 0; i < tree.count && targets && targets->pids.count > 0; i++)
		tree.entries[i].chosen = find_chosen(&tree, &tree.entries[i], targets);
	return tree;
}
