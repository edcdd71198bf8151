#include "analysis/merger.h"

#include <stdlib.h>

#include "analysis/block.h"
#include "analysis/continuity.h"
#include "base/memory.h"

struct merger {
	struct consumer consumer;
	struct consumer *next;
	struct block block;
};

static void give(struct merger *merger)
{
	struct record merged;

	if (merger->block.samples == 0)
		return;
	block_write(&merger->block, RECORD_SAMPLE, &merged);
	merger->next->take(merger->next, &merged);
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
		merger->next->take(merger->next, record);
		return;
	}
	block_add(&merger->block, record);
	if (!record->is_part)
		give(merger);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	(void)ending;
	give((struct merger *)consumer);
}

static int close_merger(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	block_free(&((struct merger *)consumer)->block);
	free(consumer);
	return 0;
}

struct consumer *merger_open(struct consumer *next)
{
	struct merger *merger = memory_zeroed(1, sizeof *merger);

	merger->consumer =
		(struct consumer){ .take = take, .finish = finish, .close = close_merger };
	merger->next = next;
	return &merger->consumer;
}
