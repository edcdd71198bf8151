#include "base/id_map.h"

#include <search.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"

static int by_key(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void *id_map_find(const struct id_map *map, uint64_t key)
{
	void **node = tfind(&key, &map->root, by_key);

	return node ? *node : NULL;
}

void *id_map_get(struct id_map *map, uint64_t key, size_t size)
{
	uint64_t *entry = id_map_find(map, key);

	if (!entry) {
		entry = memory_zeroed(1, size);
		*entry = key;
		memory_require(tsearch(entry, &map->root, by_key));
	}
	return entry;
}

/* twalk() passes no context, and twalk_r() would need glibc 2.30. */
static _Thread_local struct entries {
	void **all;
	size_t count;
} * collected;

static void collect(const void *node, VISIT when, int depth)
{
	(void)depth;
	if (when == postorder || when == leaf)
		*APPEND(collected->all, collected->count) = *(void *const *)node;
}

void id_map_sweep(struct id_map *map, bool (*keep)(void *entry, void *context), void *context,
		  void (*free_entry)(void *entry))
{
	struct entries entries = { 0 };
	size_t dropped = 0;

	collected = &entries;
	twalk(map->root, collect);
	collected = NULL;
	/* None is freed before all are visited, since `keep` may look others up. */
	for (size_t i = 0; i < entries.count; i++)
		if (!keep(entries.all[i], context))
			entries.all[dropped++] = entries.all[i];
	for (size_t i = 0; i < dropped; i++) {
		tdelete(entries.all[i], &map->root, by_key);
		free_entry(entries.all[i]);
	}
	free(entries.all);
}

void id_map_free(struct id_map *map, void (*free_entry)(void *entry))
{
	tdestroy(map->root, free_entry);
	map->root = NULL;
}
