#include "calibrate/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "calibrate/budget.h"
#include "machine/numa.h"

#define MOST_SHARE_ELSEWHERE 0.05

/* The columns of /proc/stat. Guests' time is in the first two already. */
enum { IDLE = 3, WAITING = 4, COLUMNS = 8 };

enum { LEAST_CPUS_TO_SPARE_ONE = 8 };

static struct part *part_for(struct parts *parts, int id, int socket)
{
	for (size_t i = 0; i < parts->count; i++)
		if (parts->items[i].id == id)
			return &parts->items[i];
	*APPEND(parts->items, parts->count) =
		(struct part){ id, socket, .check.counted_bytes = UNKNOWN };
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
	struct numa numa;

	sysfs_read(&file, "/sys/devices/system/cpu/online");
	if (cpu_list_parse(file.text, &online) && memcmp(&online, allowed, sizeof online) != 0)
		calibration->restriction = formatted(
			"it was kept off some CPUs. Run it outside any cpuset, with taskset -c %s",
			file.text);
	FOR_EACH_CPU(cpu, allowed)
		if (cpu_locate("", cpu, false, &place, &ignored) == 0)
			cpu_list_add(
				&part_for(&calibration->sockets, place.socket, place.socket)->cpus,
				cpu);
	/* A buffer would then not lie on its thread's node. */
	if (has_memory_policy()) {
		calibration->restriction =
			"a memory policy placed its buffers. Run it without numactl";
		return;
	}
	numa_load(&numa, "");
	if (numa.has_offline_node)
		calibration->restriction = "all CPUs of a NUMA node are offline. Bring them online";
	for (const struct numa_node *node = numa.nodes; node && node < numa.nodes + numa.count;
	     node++)
		FOR_EACH_CPU(cpu, &node->cpus)
			if (node->has_memory && cpu_list_has(allowed, cpu))
				cpu_list_add(&part_for(&calibration->nodes, node->id, node->socket)
						      ->cpus,
					     cpu);
	numa_free(&numa);
}

/*
 * Unbound, a page goes to another node as soon as the page cache fills its own. But binding more
 * than a node can give would bring the OOM killer, so that takes twice the room.
 */
void placement_bind(const struct calibration *calibration, struct load *load)
{
	const struct parts *nodes = &calibration->nodes;

	for (size_t n = 0; n < nodes->count && nodes->count > 1; n++)
		if (2 * load_bytes(load, &nodes->items[n].cpus) <=
		    budget_node_bytes("", nodes->items[n].id))
			load_bind(load, &nodes->items[n].cpus, nodes->items[n].id);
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

/* Another thread on the same core would slow the chain by more than the memory does. */
struct cpu_list placement_beside_first(const struct cpu_list *allowed)
{
	struct cpu_list others = *allowed, siblings;
	struct sysfs_file file;
	int first = cpu_list_next(allowed, -1), count = 0;

	FOR_EACH_CPU(cpu, allowed)
		count++;
	cpu_list_remove(&others, first);
	sysfs_read(&file, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", first);
	if (count >= LEAST_CPUS_TO_SPARE_ONE && cpu_list_parse(file.text, &siblings))
		FOR_EACH_CPU(cpu, &siblings)
			cpu_list_remove(&others, cpu);
	return others;
}

struct cpu_time placement_cpu_time(void)
{
	struct cpu_time time = { 0 };
	struct sysfs_file file;
	char *cursor = file.text + strlen("cpu");

	if (sysfs_read(&file, "/proc/stat") != 0)
		return time;
	for (int column = 0; column < COLUMNS; column++) {
		double ticks = strtod(cursor, &cursor);

		time.all += ticks;
		time.busy += column == IDLE || column == WAITING ? 0 : ticks;
	}
	return time;
}
