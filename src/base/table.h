/* A map from 64-bit keys to entries on the heap. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
	void *root;
};

/* Every entry must begin with its key, a uint64_t. */
void *table_find(const struct table *table, uint64_t key);

/* The entry with this key. If there is none, adds a zeroed one of `size` bytes. */
void *table_get(struct table *table, uint64_t key, size_t size);

/*
 * Visits the entries in order of their keys, and removes and frees those for which `keep` returns
 * false.
 */
void table_sweep(struct table *table, bool (*keep)(void *entry, void *context), void *context,
		 void (*free_entry)(void *entry));
void table_free(struct table *table, void (*free_entry)(void *entry));
