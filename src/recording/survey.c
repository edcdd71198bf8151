#include "recording/survey.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/limit.h"

#define STEP_NS (5 * NS_PER_MS)

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window, double peak)
{
	*survey = (struct survey){ .window = window, .peak = peak, .last_place = range.begin };
	tape_open(&survey->tape, volumes, READ_ALL);
	if (range.begin > 0)
		tape_seek(&survey->tape, range.begin);
	block_reader_open(&survey->blocks, &survey->tape, range, window->span,
			  peak > 0 ? NO_BLOCKS : BLOCKS_AS_THEY_COME);
}

void survey_close(struct survey *survey)
{
	block_reader_close(&survey->blocks);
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

void survey_step(struct survey *survey)
{
	int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + STEP_NS;

	while (!survey->has_ended && clock_ns(CLOCK_MONOTONIC) < end_ns)
		read_on(survey);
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

double survey_progress(const struct survey *survey)
{
	const struct volumes *volumes = survey->tape.volumes;
	struct range range = survey->blocks.range;
	double done =
		(double)volumes_distance(volumes, range.begin, block_reader_reach(&survey->blocks));

	if (survey->has_ended)
		return 1;
	return fmin(fmax(done / (double)volumes_distance(volumes, range.begin, range.end), 0),
		    0.99);
}
