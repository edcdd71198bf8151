#include "task/tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

/* The file begins "PID (NAME) S PARENT", and the name may hold any character. */
bool process_describe(uint32_t pid, struct tree_entry *entry)
{
	struct sysfs_file stat;
	char *name, *end;

	if (!pid || sysfs_read(&stat, "/proc/%u/stat", pid))
		return false;
	name = strchr(stat.text, '(');
	end = name ? strrchr(name, ')') : NULL;
	if (!end || strlen(end) < strlen(") S 0"))
		return false;
	*end = '\0';
	*entry = (struct tree_entry){ pid,
				      .parent = (uint32_t)strtoul(end + strlen(") S"), NULL, 10) };
	TEXT_SET(entry->name, name + 1);
	return true;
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
