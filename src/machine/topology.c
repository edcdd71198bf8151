#include "machine/topology.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "machine/pmu.h"

#define NODE_DIRECTORY "/sys/devices/system/node"

static bool read_list(const char *root, const char *name, struct cpu_list *list)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s" NODE_DIRECTORY "/%s", root, name);
	return cpu_list_parse(file.text, list);
}

static void note_nodes_without_cpus(struct numa *numa, const char *root)
{
	struct cpu_list with_cpus, with_memory;

	if (!read_list(root, "has_cpu", &with_cpus) || !read_list(root, "has_memory", &with_memory))
		return;
	FOR_EACH_CPU(node, &with_memory) {
		if (cpu_list_has(&with_cpus, node))
			continue;
		/* Offline CPUs keep their links in their node's directory. */
		if (sysfs_has_entry(formatted("%s" NODE_DIRECTORY "/node%d", root, node),
				    "cpu[0-9]*"))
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
	struct cpu_location location;
	struct diag ignored;

	if (!read_list(root, formatted("node%d/cpulist", id), &node.cpus))
		return true;
	for (size_t i = 0; i < numa->count; i++)
		if (cpu_list_has(&numa->nodes[i].cpus, cpu_list_next(&node.cpus, -1)))
			return false;
	if (cpu_locate(root, cpu_list_next(&node.cpus, -1), false, &location, &ignored))
		return false;
	node.socket = location.socket;
	*APPEND(numa->nodes, numa->count) = node;
	return true;
}

static void numa_load(struct numa *numa, const char *root)
{
	struct cpu_list with_memory;
	struct name_list entries;
	bool knows_memory = read_list(root, "has_memory", &with_memory), is_sound = true;
	uint64_t id;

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

enum { MOST_CACHES = 8 };

/* The id of the level 3 cache of a CPU, or -1. `cpus` gets those that share it. */
static int last_cache_of(const char *root, int cpu, struct cpu_list *cpus)
{
	for (int index = 0; index < MOST_CACHES; index++) {
		const char *cache = formatted("%s/sys/devices/system/cpu/cpu%d/cache/index%d", root,
					      cpu, index);
		struct sysfs_file file;
		uint64_t id;

		if (sysfs_read(&file, "%s/level", cache) || !text_equals(file.text, "3"))
			continue;
		if (!cpu_list_read(formatted("%s/shared_cpu_list", cache), cpus))
			return -1;
		/* If the cache has no id, use the number of the CPU. */
		sysfs_read(&file, "%s/id", cache);
		return parse_unsigned(file.text, INT_MAX, &id) ? (int)id : cpu;
	}
	return -1;
}

static struct dies last_caches(const char *root)
{
	struct cpu_list left = { 0 };
	struct dies dies = { 0 };
	struct diag ignored;

	cpu_list_online(root, &left, &ignored);
	FOR_EACH_CPU(cpu, &left) {
		struct die die = { .socket = socket_of_cpu(root, cpu) };

		die.id = last_cache_of(root, cpu, &die.cpus);
		if (die.id < 0)
			continue;
		cpu_list_subtract(&left, &die.cpus);
		*APPEND(dies.items, dies.count) = die;
	}
	return dies;
}

size_t dies_count_in(const struct dies *dies, int socket)
{
	size_t count = 0;

	for (size_t i = 0; i < dies->count; i++)
		count += dies->items[i].socket == socket;
	return count;
}

/* Each kind has a PMU of its own, which lists its CPUs in a file that no other PMU has. */
static struct core_kinds core_kinds_find(const char *root)
{
	struct core_kinds kinds = { 0 };
	struct name_list pmus;

	sysfs_list(&pmus, "%s" PMU_DIRECTORY, root);
	for (size_t i = 0; i < pmus.count && kinds.count < MOST_CORE_KINDS; i++) {
		struct sysfs_file file;

		sysfs_read(&file, "%s" PMU_DIRECTORY "/%s/cpus", root, pmus.names[i]);
		kinds.count += cpu_list_parse(file.text, &kinds.cpus[kinds.count]);
	}
	name_list_free(&pmus);
	kinds.count = kinds.count > 1 ? kinds.count : 0;
	return kinds;
}

const struct topology *topology_of(const char *root)
{
	static struct topology real, captured;
	struct topology *topology = *root ? &captured : &real;

	if (topology == &real && real.is_read)
		return &real;
	free(topology->numa.nodes);
	free(topology->caches.items);
	*topology = (struct topology){ .caches = last_caches(root),
				       .kinds = core_kinds_find(root),
				       .is_read = true };
	numa_load(&topology->numa, root);
	for (size_t i = 0; i < topology->caches.count; i++)
		if (dies_count_in(&topology->caches, topology->caches.items[i].socket) > 1)
			topology->dies = topology->caches;
	return topology;
}
