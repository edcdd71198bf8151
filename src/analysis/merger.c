#include "analysis/merger.h"

#include <stdlib.h>

#include "analysis/block.h"
#include "analysis/continuity.h"
#include "base/memory.h"

struct merger {
	struct consumer consumer;
	struct consumer *next;
	struct playback *playback;
	double seconds;
	struct block block;
};

static void give(struct merger *merger)
{
	struct record merged;

	merger->playback->is_merging = false;
	if (merger->block.samples == 0)
		return;
	block_write(&merger->block, RECORD_SAMPLE, &merged);
	merger->next->take(merger->next, &merged);
	record_free(&merged);
	block_free(&merger->block);
}

/* Intervals jitter, so it ends with the sample that brings it nearest to its length. */
static bool is_long_enough(const struct merger *merger, double seconds, const struct record *last)
{
	return !last->is_part && seconds + last->interval_seconds / 2 > merger->seconds;
}

static bool goes_on(const struct merger *merger, const struct record *record)
{
	const struct record *last = &merger->block.last;

	return record->type == RECORD_SAMPLE && record->repeated == last->repeated &&
	       continuity_is_unbroken(last, record);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct merger *merger = (struct merger *)consumer;

	if (record->type != RECORD_UNKNOWN && !goes_on(merger, record))
		give(merger);
	if (record->type != RECORD_SAMPLE ||
	    (merger->block.samples == 0 &&
	     is_long_enough(merger, record->interval_seconds, record))) {
		merger->next->take(merger->next, record);
		return;
	}
	block_add(&merger->block, record);
	merger->playback->is_merging = true;
	if (is_long_enough(merger, merger->block.rows[MACHINE].seconds, record))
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

struct consumer *merger_open(struct consumer *next, double seconds, struct playback *playback)
{
	struct merger *merger = memory_zeroed(1, sizeof *merger);

	merger->consumer =
		(struct consumer){ .take = take, .finish = finish, .close = close_merger };
	merger->next = next;
	merger->playback = playback;
	merger->seconds = seconds;
	return &merger->consumer;
}
