#include "analysis/merger.h"

#include <stdlib.h>

#include "analysis/continuity.h"
#include "analysis/totals.h"
#include "base/memory.h"

struct merger {
	struct consumer consumer;
	struct consumer *next;
	struct playback *playback;
	double seconds;
	struct totals totals;
};

static void give(struct merger *merger)
{
	struct record merged;

	merger->playback->is_merging = false;
	if (merger->totals.samples == 0)
		return;
	totals_write(&merger->totals, &merged);
	merger->next->take(merger->next, &merged);
	record_free(&merged);
	totals_free(&merger->totals);
}

/* Intervals jitter, so it ends with the sample that brings it nearest to its length. */
static bool is_long_enough(const struct merger *merger, double seconds, const struct record *last)
{
	return seconds + last->interval_seconds / 2 > merger->seconds;
}

static bool goes_on(const struct merger *merger, const struct record *record)
{
	const struct record *last = &merger->totals.last;

	return record->type == RECORD_SAMPLE && record->repeated == last->repeated &&
	       continuity_of(last, record) == SAME_RUN && !continuity_has_gap(last, record);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct merger *merger = (struct merger *)consumer;

	if (!record->is_glimpse && record->type != RECORD_UNKNOWN && !goes_on(merger, record))
		give(merger);
	if (record->is_glimpse || record->type != RECORD_SAMPLE ||
	    (merger->totals.samples == 0 &&
	     is_long_enough(merger, record->interval_seconds, record))) {
		merger->next->take(merger->next, record);
		return;
	}
	totals_add(&merger->totals, record);
	merger->playback->is_merging = true;
	if (is_long_enough(merger, merger->totals.running[MACHINE].seconds, record))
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
	totals_free(&((struct merger *)consumer)->totals);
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
