#include "analysis/summariser.h"

#include <stdlib.h>

#include "analysis/summary.h"
#include "base/memory.h"
#include "base/text.h"

/*
 * Runs that follow each other share a summary, but a COMMAND has its own. That a run was a
 * COMMAND's shows only at its end, so until then both outcomes are kept ready.
 */
struct summariser {
	struct consumer consumer;
	struct consumer *next;
	struct summary_maker all_runs;
	struct summary_maker last_run; /* these two are empty while there is only one run */
	struct record earlier_runs;
	struct record early_mark; /* it came before any sample of its run */
};

static void reset(struct summariser *summariser)
{
	summary_free(&summariser->all_runs);
	summary_free(&summariser->last_run);
	record_free(&summariser->earlier_runs);
}

/* A recorded summary speaks of more than we saw, if the head of its run was cut off. */
static bool covers_the_same(const struct record *summary, const struct record *ending)
{
	return !(fabs(ending->interval_seconds - summary->interval_seconds) > 1e-4);
}

/* `ending` is NULL unless the last run was a COMMAND's. */
static void conclude(struct summariser *summariser, const struct record *ending)
{
	struct consumer *next = summariser->next;
	bool apart = ending && summariser->earlier_runs.rows;
	struct record summary;

	if (summariser->all_runs.block.samples == 0)
		return;
	if (apart)
		next->take(next, &summariser->earlier_runs);
	summary_make(apart ? &summariser->last_run : &summariser->all_runs, &summary);
	if (ending && covers_the_same(&summary, ending))
		summary_adopt(&summary, ending);
	next->take(next, &summary);
	record_free(&summary);
	reset(summariser);
}

static void add_mark(struct summariser *summariser, const struct record *mark)
{
	phases_mark(&summariser->all_runs.phases, mark);
	if (summariser->earlier_runs.rows)
		phases_mark(&summariser->last_run.phases, mark);
}

static void take_mark(struct summariser *summariser, const struct record *mark)
{
	const struct block *block = &summariser->all_runs.block;

	if (block->samples == 0 || !text_equals(block->last.run.id, mark->run.id)) {
		record_free(&summariser->early_mark);
		record_copy(&summariser->early_mark, mark);
	} else {
		add_mark(summariser, mark);
	}
}

static void take_sample(struct summariser *summariser, const struct record *sample)
{
	enum continuity continuity = continuity_of(&summariser->all_runs.block.last, sample);

	if (continuity == STARTS_ANEW)
		conclude(summariser, NULL);
	if (continuity == NEXT_RUN) {
		record_free(&summariser->earlier_runs);
		summary_make(&summariser->all_runs, &summariser->earlier_runs);
		summary_free(&summariser->last_run);
	}
	if (text_equals(summariser->early_mark.run.id, sample->run.id) &&
	    summariser->early_mark.rows)
		add_mark(summariser, &summariser->early_mark);
	record_free(&summariser->early_mark);
	summary_add(&summariser->all_runs, sample);
	if (summariser->earlier_runs.rows)
		summary_add(&summariser->last_run, sample);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct summariser *summariser = (struct summariser *)consumer;
	const struct block *block = &summariser->all_runs.block;

	if (record->type == RECORD_SAMPLE && !record->repeated)
		take_sample(summariser, record);
	if (record->type == RECORD_MARK && !record->repeated)
		take_mark(summariser, record);
	if (record_is(record, OF_SERIES) && !record->repeated)
		conclude(summariser, NULL);
	if (record->type == RECORD_SUMMARY && !record->repeated) {
		if (block->samples > 0 && text_equals(block->last.run.id, record->run.id)) {
			if (record_ends_command(record))
				conclude(summariser, record);
			return;
		}
		/* It came without its samples, so it is all that is known of its run. */
		conclude(summariser, NULL);
	}
	summariser->next->take(summariser->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	/* What came before a failure is still written, but is no basis for a summary. */
	if (ending != ENDING_FAILED)
		conclude((struct summariser *)consumer, NULL);
}

static int close_summariser(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	reset((struct summariser *)consumer);
	record_free(&((struct summariser *)consumer)->early_mark);
	free(consumer);
	return 0;
}

struct consumer *summariser_open(struct consumer *next)
{
	struct summariser *summariser = memory_zeroed(1, sizeof *summariser);

	summariser->consumer =
		(struct consumer){ .take = take, .finish = finish, .close = close_summariser };
	summariser->next = next;
	return &summariser->consumer;
}
