#include "analysis/summariser.h"

#include <stdlib.h>

#include "analysis/summary.h"
#include "base/memory.h"
#include "base/text.h"

enum { HELD_ROWS = 4096 };

/*
 * Consecutive runs share a summary, but a COMMAND's run has its own. We learn that a run was a
 * COMMAND's only when it ends, so until then both outcomes are kept ready.
 *
 * The time to write the summary of the earlier runs grows with their number of processes, which is
 * too slow to repeat for each of thousands of short runs. So a run's first records are held back
 * from `all_runs`, and that summary is written only if the run exceeds HELD_ROWS or turns out to be
 * a COMMAND's.
 */
struct summariser {
	struct consumer consumer;
	struct consumer *next;
	struct summary_maker all_runs;
	struct summary_maker last_run; /* empty while there is only one run */
	bool is_holding;
	struct record *held;
	size_t held_count, held_rows;
	/* The summary of the runs before the last, made before the last was added to `all_runs`. */
	struct record earlier_runs;
	struct record early_mark; /* a mark that came before any sample of its run */
};

static void stop_holding(struct summariser *summariser, bool needs_earlier_runs)
{
	if (summariser->is_holding && needs_earlier_runs)
		summary_make(&summariser->all_runs, NULL, &summariser->earlier_runs);
	for (size_t i = 0; i < summariser->held_count; i++) {
		summary_add(&summariser->all_runs, &summariser->held[i]);
		record_free(&summariser->held[i]);
	}
	summariser->held_count = summariser->held_rows = 0;
	summariser->is_holding = false;
}

static void add(struct summariser *summariser, const struct record *record)
{
	if (summariser->held_rows > HELD_ROWS)
		stop_holding(summariser, true);
	if (summariser->is_holding || summariser->earlier_runs.rows)
		summary_add(&summariser->last_run, record);
	if (summariser->is_holding) {
		record_copy(APPEND(summariser->held, summariser->held_count), record);
		summariser->held_rows += record->row_count;
	} else {
		summary_add(&summariser->all_runs, record);
	}
}

/* The block that has the latest sample. */
static const struct block *latest(const struct summariser *summariser)
{
	return summariser->is_holding ? &summariser->last_run.block : &summariser->all_runs.block;
}

static void reset(struct summariser *summariser)
{
	stop_holding(summariser, false);
	summary_free(&summariser->all_runs);
	summary_free(&summariser->last_run);
	record_free(&summariser->earlier_runs);
}

/* `ending` is NULL unless the last run was a COMMAND's. */
static void conclude(struct summariser *summariser, const struct record *ending)
{
	struct consumer *next = summariser->next;
	bool apart = ending && (summariser->is_holding || summariser->earlier_runs.rows);
	struct record summary;

	if (summariser->all_runs.block.samples == 0)
		return;
	stop_holding(summariser, apart);
	if (apart)
		next->take(next, &summariser->earlier_runs);
	summary_make(apart ? &summariser->last_run : &summariser->all_runs, ending, &summary);
	next->take(next, &summary);
	record_free(&summary);
	reset(summariser);
}

static void take_mark(struct summariser *summariser, const struct record *mark)
{
	const struct block *block = latest(summariser);

	if (block->samples == 0 || !text_equals(block->last.run.id, mark->run.id)) {
		record_free(&summariser->early_mark);
		record_copy(&summariser->early_mark, mark);
	} else {
		add(summariser, mark);
	}
}

/* Only `all_runs` remembers which event the earlier runs sampled, and so can tell a change. */
static enum continuity follow(struct summariser *summariser, const struct record *sample)
{
	const struct record *last = &latest(summariser)->last;
	enum continuity continuity = continuity_of(last, sample);

	if (!summariser->is_holding ||
	    (continuity == SAME_RUN &&
	     text_equals(last->attribution.event, sample->attribution.event)))
		return continuity;
	stop_holding(summariser, continuity == SAME_RUN);
	return continuity_of(&summariser->all_runs.block.last, sample);
}

static void take_sample(struct summariser *summariser, const struct record *sample)
{
	enum continuity continuity = follow(summariser, sample);

	if (continuity == STARTS_ANEW)
		conclude(summariser, NULL);
	if (continuity == NEXT_RUN) {
		record_free(&summariser->earlier_runs);
		summary_free(&summariser->last_run);
		summariser->is_holding = true;
	}
	if (text_equals(summariser->early_mark.run.id, sample->run.id) &&
	    summariser->early_mark.rows)
		add(summariser, &summariser->early_mark);
	record_free(&summariser->early_mark);
	add(summariser, sample);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct summariser *summariser = (struct summariser *)consumer;
	const struct block *block = latest(summariser);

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
		/* This summary came without its samples, so it is all that we know of its run. */
		conclude(summariser, NULL);
	}
	summariser->next->take(summariser->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	/* After a failure, the samples so far are still written, but are not summarised. */
	if (ending != ENDING_FAILED)
		conclude((struct summariser *)consumer, NULL);
}

static int close_summariser(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	reset((struct summariser *)consumer);
	record_free(&((struct summariser *)consumer)->early_mark);
	free(((struct summariser *)consumer)->held);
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
