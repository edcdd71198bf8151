#include "analysis/summariser.h"

#include <stdlib.h>

#include "analysis/summary.h"
#include "base/memory.h"
#include "base/text.h"

/* Consecutive runs share a summary, but a COMMAND's run has its own. */
struct summariser {
	struct consumer consumer;
	struct consumer *next;
	struct summary_maker maker;
	bool has_several_runs;
	struct record early_mark; /* a mark that came before any sample of its run */
};

/* `ending` is NULL unless the last run was a COMMAND's. */
static void conclude(struct summariser *summariser, const struct record *ending)
{
	struct record summary;

	if (summariser->maker.block.samples == 0)
		return;
	summary_make(&summariser->maker, summariser->has_several_runs ? NULL : ending, &summary);
	if (ending && summariser->has_several_runs)
		record_warn(&summary,
			    "This includes the run of a command, whose own summary follows.");
	summariser->next->take(summariser->next, &summary);
	/* Before version 1.2, only its summary showed that a run was a COMMAND's. */
	if (ending && summariser->has_several_runs)
		summariser->next->take(summariser->next, ending);
	record_free(&summary);
	summary_free(&summariser->maker);
	summariser->has_several_runs = false;
}

static bool is_in_run_of(const struct summariser *summariser, const struct record *record)
{
	const struct block *block = &summariser->maker.block;

	return block->samples > 0 && text_equals(block->last.run.id, record->run.id);
}

static void take_mark(struct summariser *summariser, const struct record *mark)
{
	if (is_in_run_of(summariser, mark)) {
		summary_add(&summariser->maker, mark);
	} else {
		record_free(&summariser->early_mark);
		record_copy(&summariser->early_mark, mark);
	}
}

static void take_sample(struct summariser *summariser, const struct record *sample)
{
	if (continuity_ends_summary(&summariser->maker.block.last, sample))
		conclude(summariser, NULL);
	else
		summariser->has_several_runs |= !is_in_run_of(summariser, sample);
	if (text_equals(summariser->early_mark.run.id, sample->run.id) &&
	    summariser->early_mark.rows)
		summary_add(&summariser->maker, &summariser->early_mark);
	record_free(&summariser->early_mark);
	summary_add(&summariser->maker, sample);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct summariser *summariser = (struct summariser *)consumer;

	if (record->type == RECORD_SAMPLE && !record->repeated)
		take_sample(summariser, record);
	if (record->type == RECORD_MARK && !record->repeated)
		take_mark(summariser, record);
	if (record_is(record, OF_SERIES) && !record->repeated)
		conclude(summariser, NULL);
	if (record->type == RECORD_SUMMARY && !record->repeated) {
		if (is_in_run_of(summariser, record)) {
			if (record_ends_command(record))
				conclude(summariser, record);
			return;
		}
		/* This summary came without its samples, so it is all that we know of its run. */
		conclude(summariser, NULL);
	}
	summariser->next->take(summariser->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct summariser *summariser = (struct summariser *)consumer;

	/* After a failure, the samples so far are still written, but are not summarised. */
	if (ending != ENDING_FAILED)
		conclude(summariser, NULL);
	consumer_finish(summariser->next, ending);
	summary_free(&summariser->maker);
	record_free(&summariser->early_mark);
	free(summariser);
}

struct consumer *summariser_open(struct consumer *next)
{
	struct summariser *summariser = memory_zeroed(1, sizeof *summariser);

	*summariser = (struct summariser){ { take, .finish = finish }, .next = next };
	return &summariser->consumer;
}
