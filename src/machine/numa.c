#include "machine/numa.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

#define NODE_DIRECTORY "/sys/devices/system/node"

static bool read_list(const char *root, const char *name, struct cpu_list *list)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s" NODE_DIRECTORY "/%s", root, name);
	return cpu_list_parse(file.text, list);
}

/* Offline CPUs keep their links in their node's directory. */
static bool ever_had_cpus(const char *root, int node)
{
	struct name_list entries;
	bool found = false;

	sysfs_list(&entries, "%s" NODE_DIRECTORY "/node%d", root, node);
	for (size_t i = 0; i < entries.count; i++)
		found |= fnmatch("cpu[0-9]*", entries.names[i], 0) == 0;
	name_list_free(&entries);
	return found;
}

static void note_nodes_without_cpus(struct numa *numa, const char *root)
{
	struct cpu_list with_cpus, with_memory;

	if (!read_list(root, "has_cpu", &with_cpus) || !read_list(root, "has_memory", &with_memory))
		return;
	FOR_EACH_CPU(node, &with_memory) {
		if (cpu_list_has(&with_cpus, node))
			continue;
		if (ever_had_cpus(root, node))
			numa->has_offline_node = true;
		else
			numa->has_other_memory = true;
	}
}

/* Returns false if the node shares a CPU with another, or its socket is unknown. */
static bool add_node(struct numa *numa, const char *root, int id,
		     const struct cpu_list *with_memory)
{
	struct numa_node node = { id, .has_memory = !with_memory || cpu_list_has(with_memory, id) };
	struct cpu_place place;
	struct diag ignored;

	if (!read_list(root, formatted("node%d/cpulist", id), &node.cpus))
		return true;
	for (size_t i = 0; i < numa->count; i++)
		if (cpu_list_has(&numa->nodes[i].cpus, cpu_list_next(&node.cpus, -1)))
			return false;
	if (cpu_locate(root, cpu_list_next(&node.cpus, -1), false, &place, &ignored))
		return false;
	node.socket = place.socket;
	*APPEND(numa->nodes, numa->count) = node;
	return true;
}

void numa_load(struct numa *numa, const char *root)
{
	struct cpu_list with_memory;
	struct name_list entries;
	bool knows_memory = read_list(root, "has_memory", &with_memory), is_sound = true;
	uint64_t id;

	*numa = (struct numa){ 0 };
	note_nodes_without_cpus(numa, root);
	sysfs_list(&entries, "%s" NODE_DIRECTORY, root);
	for (size_t i = 0; i < entries.count && is_sound; i++)
		if (text_starts_with(entries.names[i], "node") &&
		    parse_unsigned(entries.names[i] + strlen("node"), CPU_LIMIT - 1, &id))
			is_sound =
				add_node(numa, root, (int)id, knows_memory ? &with_memory : NULL);
	numa->count = is_sound ? numa->count : 0;
	name_list_free(&entries);
}

void numa_free(struct numa *numa)
{
	free(numa->nodes);
}

size_t numa_count_in(const struct numa *numa, int socket)
{
	size_t count = 0;

	for (size_t i = 0; i < numa->count; i++)
		count += numa->nodes[i].socket == socket;
	return count;
}

const struct numa_node *numa_nth(const struct numa *numa, int socket, size_t rank)
{
	for (size_t i = 0; i < numa->count; i++)
		if (numa->nodes[i].socket == socket && rank-- == 0)
			return &numa->nodes[i];
	return NULL;
}
