#include "analysis/top.h"

#include <stdlib.h>

#include "analysis/episodes.h"
#include "base/memory.h"
#include "model/ranking.h"

struct top {
	struct consumer consumer;
	struct consumer *next;
	size_t most;
};

void top_copy(struct record *shorter, const struct record *record, size_t most)
{
	record_copy_layout(shorter, record);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		size_t first = shorter->row_count;

		if (!record_lists(record, scope))
			continue;
		FOR_EACH_ROW(row, record, scope)
			record_add_copy(shorter, row);
		if (scopes[scope].is_sampled)
			ranking_finish(shorter, first, most);
	}
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct top *top = (struct top *)consumer;
	struct record shorter;

	if (!record_lists(record, SCOPE_PROCESS)) {
		top->next->take(top->next, record);
		return;
	}
	top_copy(&shorter, record, top->most);
	episodes_keep_blame(&shorter, record);
	top->next->take(top->next, &shorter);
	record_free(&shorter);
}

static int close_top(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	free(consumer);
	return 0;
}

struct consumer *top_open(struct consumer *next, size_t most)
{
	struct top *top = memory_zeroed(1, sizeof *top);

	*top = (struct top){ { .take = take, .close = close_top }, next, most };
	return &top->consumer;
}
