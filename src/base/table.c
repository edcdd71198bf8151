#include "base/table.h"

#include <search.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"

static int by_key(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void *table_find(const struct table *table, uint64_t key)
{
	void **node = tfind(&key, &table->root, by_key);

	return node ? *node : NULL;
}

void *table_get(struct table *table, uint64_t key, size_t size)
{
	uint64_t *entry = table_find(table, key);

	if (!entry) {
		entry = memory_zeroed(1, size);
		*entry = key;
		memory_require(tsearch(entry, &table->root, by_key));
	}
	return entry;
}

struct sweep {
	bool (*keep)(void *entry, void *context);
	void *context;
	void **dropped;
	size_t dropped_count;
};

static void visit(const void *node, VISIT when, void *closure)
{
	struct sweep *sweep = closure;
	void *entry = *(void *const *)node;

	if ((when == postorder || when == leaf) && !sweep->keep(entry, sweep->context))
		*APPEND(sweep->dropped, sweep->dropped_count) = entry;
}

void table_sweep(struct table *table, bool (*keep)(void *entry, void *context), void *context,
		 void (*free_entry)(void *entry))
{
	struct sweep sweep = { keep, context, NULL, 0 };

	twalk_r(table->root, visit, &sweep);
	for (size_t i = 0; i < sweep.dropped_count; i++) {
		tdelete(sweep.dropped[i], &table->root, by_key);
		free_entry(sweep.dropped[i]);
	}
	free(sweep.dropped);
}

void table_free(struct table *table, void (*free_entry)(void *entry))
{
	tdestroy(table->root, free_entry);
	table->root = NULL;
}
