#include "calibrate/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "calibrate/load.h"
#include "machine/budget.h"

#define MOST_SHARE_ELSEWHERE 0.05

enum { LEAST_CPUS_TO_SPARE_ONE = 8, LEAST_DIES_TO_SPARE_ONE = 4 };

static struct part *part_for(struct parts *parts, int id, int socket)
{
	for (size_t i = 0; i < parts->count; i++)
		if (parts->items[i].id == id)
			return &parts->items[i];
	*APPEND(parts->items, parts->count) = (struct part){ id, .socket = socket };
	return &parts->items[parts->count - 1];
}

static bool has_memory_policy(void)
{
	int mode = 0;

	return syscall(SYS_get_mempolicy, &mode, NULL, 0, NULL, 0) == 0 && mode != 0;
}

void placement_find(struct calibration *calibration, const struct cpu_list *allowed)
{
	struct cpu_list online;
	struct cpu_place place;
	struct diag ignored;
	struct sysfs_file file;
	const struct numa numa = topology_of("")->numa;

	sysfs_read(&file, "/sys/devices/system/cpu/online");
	if (cpu_list_parse(file.text, &online) && memcmp(&online, allowed, sizeof online) != 0)
		calibration->restriction =
			formatted("the load was kept off some CPUs. "
				  "Run imctop outside any cpuset, with taskset -c %s",
				  file.text);
	FOR_EACH_CPU(cpu, allowed)
		if (cpu_locate("", cpu, false, &place, &ignored) == 0)
			cpu_list_add(
				&part_for(&calibration->sockets, place.socket, place.socket)->cpus,
				cpu);
	/* Under a memory policy, a buffer may not be on its thread's node. */
	if (has_memory_policy()) {
		calibration->restriction =
			"a memory policy placed the buffers. Run imctop without numactl";
		return;
	}
	if (numa.has_offline_node)
		calibration->restriction = "all CPUs of a NUMA node are offline. Bring them online";
	for (const struct numa_node *node = numa.nodes; node && node < numa.nodes + numa.count;
	     node++)
		FOR_EACH_CPU(cpu, &node->cpus)
			if (node->has_memory && cpu_list_has(allowed, cpu))
				cpu_list_add(&part_for(&calibration->nodes, node->id, node->socket)
						      ->cpus,
					     cpu);
}

void placement_bind(const struct calibration *calibration, struct load *load)
{
	const struct parts *nodes = &calibration->nodes;

	for (size_t n = 0; n < nodes->count && nodes->count > 1; n++)
		load_set_node(load, &nodes->items[n].cpus, nodes->items[n].id,
			      budget_may_bind("", nodes->items[n].id,
					      load_bytes(load, &nodes->items[n].cpus)));
}

void placement_check(struct calibration *calibration, const struct load *load)
{
	const struct parts *nodes = &calibration->nodes;

	for (size_t n = 0; n < nodes->count && nodes->count > 1; n++) {
		if (load_share_elsewhere(load, &nodes->items[n].cpus, nodes->items[n].id) <=
		    MOST_SHARE_ELSEWHERE)
			continue;
		calibration->is_misplaced = true;
		calibration->restriction = formatted(
			"node %d did not hold its CPUs' buffers. Free memory there, and run it outside any cpuset",
			nodes->items[n].id);
	}
}

static struct cpu_list siblings_of(int cpu)
{
	struct cpu_list siblings = { 0 };
	struct sysfs_file file;

	sysfs_read(&file, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
	if (!cpu_list_parse(file.text, &siblings) || !cpu_list_has(&siblings, cpu)) {
		siblings = (struct cpu_list){ 0 };
		cpu_list_add(&siblings, cpu);
	}
	return siblings;
}

/* A load on the same core or die would slow the chain by more than the memory does. */
struct cpu_list placement_beside_first(const struct cpu_list *allowed, const struct dies *dies)
{
	struct cpu_list others = *allowed, spared = { 0 };
	int first = cpu_list_next(allowed, -1);

	if (cpu_list_count(allowed) >= LEAST_CPUS_TO_SPARE_ONE)
		spared = siblings_of(first);
	for (size_t i = 0; i < dies->count && dies->count >= LEAST_DIES_TO_SPARE_ONE; i++)
		if (cpu_list_has(&dies->items[i].cpus, first))
			spared = dies->items[i].cpus;
	cpu_list_remove(&others, first);
	FOR_EACH_CPU(cpu, &spared)
		cpu_list_remove(&others, cpu);
	return others;
}

enum level { OF_CORE, OF_DIE, OF_NODE, OF_SOCKET, LEVELS };

struct candidate {
	int cpu;
	int owner[LEVELS];    /* the first CPU of its core, die, node and socket */
	int crowding[LEVELS]; /* how many CPUs have been chosen in each of those */
};

static int first_in_part(const struct parts *parts, int cpu)
{
	for (size_t i = 0; i < parts->count; i++)
		if (cpu_list_has(&parts->items[i].cpus, cpu))
			return cpu_list_next(&parts->items[i].cpus, -1);
	return -1;
}

static int least_crowded_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	for (enum level level = 0; level < LEVELS; level++)
		if (a->crowding[level] != b->crowding[level])
			return ORDER(a->crowding[level], b->crowding[level]);
	return ORDER(a->cpu, b->cpu);
}

int *placement_spread(const struct calibration *calibration, const struct cpu_list *allowed,
		      const struct dies *dies)
{
	struct candidate *all = NULL;
	size_t count = 0;
	int *order;

	FOR_EACH_CPU(cpu, allowed) {
		struct cpu_list siblings = siblings_of(cpu);
		struct candidate next = { cpu,
					  .owner = { cpu_list_next(&siblings, -1), -1,
						     first_in_part(&calibration->nodes, cpu),
						     first_in_part(&calibration->sockets, cpu) } };

		for (size_t i = 0; i < dies->count; i++)
			if (cpu_list_has(&dies->items[i].cpus, cpu))
				next.owner[OF_DIE] = cpu_list_next(&dies->items[i].cpus, -1);
		*APPEND(all, count) = next;
	}
	order = memory_zeroed(count, sizeof *order);
	for (size_t chosen = 0; chosen < count; chosen++) {
		memory_sort(all + chosen, count - chosen, sizeof *all, least_crowded_first);
		order[chosen] = all[chosen].cpu;
		for (size_t i = chosen + 1; i < count; i++)
			for (enum level level = 0; level < LEVELS; level++)
				all[i].crowding[level] +=
					all[i].owner[level] == all[chosen].owner[level];
	}
	free(all);
	return order;
}
