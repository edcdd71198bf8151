#include "recording/survey.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

enum { SKETCH_FROM_BYTES = 16 << 20 };

static int64_t length_of(const struct survey *survey)
{
	return volumes_distance(survey->tape.volumes, survey->range.begin, survey->range.end);
}

static bool is_sketching(const struct survey *survey)
{
	return survey->points_tried <= SKETCH_POINTS;
}

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window)
{
	*survey = (struct survey){ .range = range, .window = window, .last_place = range.begin };
	tape_open(&survey->tape, volumes, READ_OUTLINE);
	if (length_of(survey) < SKETCH_FROM_BYTES)
		survey->points_tried = SKETCH_POINTS + 1;
}

void survey_close(struct survey *survey)
{
	tape_close(&survey->tape);
	free(survey->problem);
}

static bool is_wanted(const struct survey *survey, const struct record *record)
{
	return record_is(record, OF_SAMPLES | OF_MARKS) && window_holds(survey->window, record);
}

/* Of a packed file, only the start is within reach. */
static bool sketch_on(struct survey *survey)
{
	const struct volumes *volumes = survey->tape.volumes;
	const struct record *record = &survey->tape.reader.record;
	int64_t place = volumes_shift(volumes, survey->range.begin,
				      length_of(survey) * survey->points_tried++ / SKETCH_POINTS);
	struct diag ignored;

	tape_seek(&survey->tape, volumes->list[place_volume(place)].is_packed ?
					 place_at(place_volume(place), 0) :
					 place);
	if (tape_next(&survey->tape, &ignored) != READER_RECORD || record->type != RECORD_SAMPLE ||
	    !is_wanted(survey, record) ||
	    (survey->sketched > 0 && record->place <= survey->sketch[survey->sketched - 1]))
		return false;
	survey->sketch[survey->sketched++] = record->place;
	return true;
}

static bool was_sketched(struct survey *survey, int64_t place)
{
	while (survey->passed < survey->sketched && survey->sketch[survey->passed] < place)
		survey->passed++;
	return survey->passed < survey->sketched && survey->sketch[survey->passed] == place;
}

static bool read_on(struct survey *survey)
{
	const struct record *record = &survey->tape.reader.record;
	struct diag diag;
	enum reader_step step = tape_next(&survey->tape, &diag);

	if (step == READER_FAILED)
		text_replace(&survey->problem, diag.message);
	survey->has_ended = step == READER_RECORD ? record->place >= survey->range.end :
						    step != READER_NEEDS_INPUT;
	return step == READER_RECORD && !survey->has_ended && is_wanted(survey, record) &&
	       !was_sketched(survey, record->place);
}

struct record *survey_next(struct survey *survey)
{
	struct record *record = &survey->tape.reader.record;

	/* The seek comes a call late, since it may free the last record of the sketch. */
	if (survey->points_tried == SKETCH_POINTS + 1) {
		tape_seek(&survey->tape, survey->range.begin);
		survey->points_tried++;
	}
	if (!(is_sketching(survey) ? sketch_on(survey) : read_on(survey)))
		return NULL;
	if (record->type == RECORD_SAMPLE)
		survey->last_place = MAX(survey->last_place, record->place);
	record->repeated = record->is_glimpse = true;
	return record;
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
	int64_t done = volumes_distance(survey->tape.volumes, survey->range.begin,
					tape_place(&survey->tape));

	if (survey->has_ended)
		return 1;
	return is_sketching(survey) ? 0 :
				      fmin(fmax((double)done / (double)length_of(survey), 0), 0.99);
}
