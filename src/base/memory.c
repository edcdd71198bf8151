#include "base/memory.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

static int exit_status = EXIT_FAILURE;

void memory_set_exit_status(int status)
{
	exit_status = status;
}

void memory_exhausted(void)
{
	fputs("imctop: out of memory\n", stderr);
	exit(exit_status);
}

void *memory_require(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

void *memory_zeroed(size_t count, size_t size)
{
	return memory_require(calloc(count ? count : 1, size));
}

void *memory_resize(void *array, size_t count, size_t size)
{
	return memory_require(reallocarray(array, count ? count : 1, size));
}

void *memory_copy(const void *array, size_t count, size_t size)
{
	return count ? memcpy(memory_resize(NULL, count, size), array, count * size) : NULL;
}

void *memory_extend(void *array, size_t count, size_t size)
{
	size_t room = 1;

	/* Asking for a power of two lets realloc(3) leave the array in place most of the time. */
	while (room <= count)
		room *= 2;
	array = memory_resize(array, room, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void memory_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(array, count, size, compare);
}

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

struct text_entry {
	uint64_t key;
	char text[];
};

const char *id_map_text(const struct id_map *map, uint64_t key)
{
	const struct text_entry *entry = id_map_find(map, key);

	return entry ? entry->text : NULL;
}

const char *id_map_add_text(struct id_map *map, uint64_t key, const char *text)
{
	size_t size = strlen(text) + 1;
	struct text_entry *entry = id_map_find(map, key);

	if (entry)
		return entry->text;
	entry = id_map_get(map, key, sizeof *entry + size);
	return memcpy(entry->text, text, size);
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
