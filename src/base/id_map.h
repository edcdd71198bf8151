/* A map from 64-bit keys to entries on the heap. A zeroed map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_map {
	void *root;
};

/* Every entry must begin with its key, a uint64_t. */
void *id_map_find(const struct id_map *map, uint64_t key);

/* The entry with this key. If there is none, adds a zeroed one of `size` bytes. */
void *id_map_get(struct id_map *map, uint64_t key, size_t size);

/*
 * Visits the entries in order of their keys, and removes and frees those for which `keep` returns
 * false.
 */
void id_map_sweep(struct id_map *map, bool (*keep)(void *entry, void *context), void *context,
		  void (*free_entry)(void *entry));
void id_map_free(struct id_map *map, void (*free_entry)(void *entry));
