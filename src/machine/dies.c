#include "machine/dies.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

enum { MOST_CACHES = 8 };

int last_cache_of(const char *root, int cpu, struct cpu_list *cpus)
{
	for (int index = 0; index < MOST_CACHES; index++) {
		const char *cache = formatted("%s/sys/devices/system/cpu/cpu%d/cache/index%d", root,
					      cpu, index);
		struct sysfs_file file;
		uint64_t id;

		if (sysfs_read(&file, "%s/level", cache) || !text_equals(file.text, "3"))
			continue;
		if (cpus && (sysfs_read(&file, "%s/shared_cpu_list", cache) ||
			     !cpu_list_parse(file.text, cpus)))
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
		struct cpu_place place;
		struct die die;

		die.id = last_cache_of(root, cpu, &die.cpus);
		if (die.id < 0 || cpu_locate(root, cpu, false, &place, &ignored))
			continue;
		die.socket = place.socket;
		cpu_list_subtract(&left, &die.cpus);
		*APPEND(dies.items, dies.count) = die;
	}
	return dies;
}

static size_t count_in(const struct dies *dies, int socket)
{
	size_t count = 0;

	for (size_t i = 0; i < dies->count; i++)
		count += dies->items[i].socket == socket;
	return count;
}

struct dies dies_find(const char *root)
{
	struct dies dies = last_caches(root);
	bool has_several = false;

	for (size_t i = 0; i < dies.count; i++)
		has_several |= count_in(&dies, dies.items[i].socket) > 1;
	dies.count = has_several ? dies.count : 0;
	return dies;
}

size_t dies_count_in(const char *root, int socket)
{
	struct dies dies = last_caches(root);
	size_t count = count_in(&dies, socket);

	free(dies.items);
	return count;
}
