#include "analysis/merger.h"

#include <stdlib.h>

#include "analysis/block.h"
#include "analysis/filter.h"
#include "base/memory.h"

struct merger {
	struct consumer consumer;
	struct consumer *next;
	size_t most_tasks;
	struct block block;
};

static void pass_on(struct merger *merger, const struct record *record)
{
	struct record shorter;

	if (merger->most_tasks == 0 || !record_lists(record, SCOPE_PROCESS)) {
		merger->next->take(merger->next, record);
		return;
	}
	filter_top(&shorter, record, merger->most_tasks);
	episodes_keep_blame(&shorter, record);
	merger->next->take(merger->next, &shorter);
	record_free(&shorter);
}

static void give(struct merger *merger)
{
	struct record merged;

	if (merger->block.samples == 0)
		return;
	block_write(&merger->block, RECORD_SAMPLE, &merged);
	pass_on(merger, &merged);
	record_free(&merged);
	block_free(&merger->block);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct merger *merger = (struct merger *)consumer;

	if (continuity_ends_interval(&merger->block.last, record))
		give(merger);
	if (record->type != RECORD_SAMPLE ||
	    (merger->block.samples == 0 && !record->is_part && !record->timeline)) {
		pass_on(merger, record);
		return;
	}
	block_add(&merger->block, record);
	if (!record->is_part)
		give(merger);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	give((struct merger *)consumer);
	consumer_finish(((struct merger *)consumer)->next, ending);
	free(consumer);
}

struct consumer *merger_open(struct consumer *next, size_t most_tasks)
{
	struct merger *merger = memory_zeroed(1, sizeof *merger);

	*merger = (struct merger){ { take, .finish = finish },
				   .next = next,
				   .most_tasks = most_tasks };
	return &merger->consumer;
}
