/* A map from 64-bit keys to entries that the caller allocates. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct table {
	void *root;
};

/* Every entry must begin with its key, a uint64_t. */
void *table_find(const struct table *table, uint64_t key);
void table_add(struct table *table, void *entry);

/* Visits the entries by key, and frees those for which `keep` is false. */
void table_sweep(struct table *table, bool (*keep)(void *entry, void *context), void *context,
		 void (*free_entry)(void *entry));
void table_free(struct table *table, void (*free_entry)(void *entry));
