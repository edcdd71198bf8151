#include "recording/survey.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/waits.h"
#include "model/limit.h"

#define STEP_NS (5 * NS_PER_MS)
#define LOOK_AT_INDEXER_EVERY_NS (20 * NS_PER_MS)

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window, double peak)
{
	*survey = (struct survey){ .window = window, .peak = peak, .last_place = range.begin };
	tape_open(&survey->tape, volumes);
	if (range.begin > 0)
		tape_seek(&survey->tape, range.begin);
	block_reader_open(&survey->blocks, &survey->tape, range, window->span,
			  (struct block_use){ .is_allowed = !(peak > 0) });
	if (survey->blocks.use.is_allowed)
		indexer_start(&survey->indexer, volumes);
}

void survey_close(struct survey *survey)
{
	indexer_close(&survey->indexer);
	tape_close(&survey->tape);
	timeline_free(&survey->timeline);
	free(survey->problem);
}

static void read_on(struct survey *survey)
{
	struct record *record = &survey->tape.reader.record;
	struct diag diag;
	enum reader_step step = block_reader_next(&survey->blocks, &diag);

	if (step == READER_FAILED)
		text_replace(&survey->problem, diag.message);
	survey->has_ended = step == READER_RECORD ? record->place >= survey->blocks.range.end :
						    step != READER_NEEDS_INPUT;
	if (step != READER_RECORD || survey->has_ended || !window_holds(survey->window, record))
		return;
	if (record->type == RECORD_SAMPLE && survey->peak > 0)
		sample_set_user_peak(record, survey->peak);
	if (record->type == RECORD_SAMPLE)
		survey->last_place = survey->blocks.last_place;
	timeline_add(&survey->timeline, record);
}

int64_t survey_step(struct survey *survey)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	struct diag ignored; /* reading the file meets the same failure */

	if (survey->indexer.volumes && indexer_is_busy(&survey->indexer, &survey->progress))
		return now + LOOK_AT_INDEXER_EVERY_NS;
	if (survey->indexer.volumes)
		indexer_finish(&survey->indexer, &ignored);
	while (!survey->has_ended && clock_ns(CLOCK_MONOTONIC) < now + STEP_NS)
		read_on(survey);
	/* After indexing, which is nearly all of the work, the figure must not start again. */
	survey->progress =
		survey->has_ended ?
			1 :
			fmin(fmax(block_reader_progress(&survey->blocks), survey->progress), 0.99);
	return AT_ONCE;
}

void survey_resume(struct survey *survey)
{
	struct tape *tape = &survey->tape;
	const struct reader *reader = &tape->reader;

	if (!survey->has_ended || survey->problem || reader->gzip || !reader->at_end ||
	    reader->offset >= tape->volumes->list[tape->index].length)
		return;
	tape_seek(tape,
		  reader->is_cut ? place_at(tape->index, reader->record_offset) : tape_place(tape));
	survey->has_ended = false;
}
