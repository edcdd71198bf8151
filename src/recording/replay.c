#include "recording/replay.h"

#include <stdlib.h>

#include "analysis/continuity.h"
#include "analysis/merger.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/timeline.h"

/* Builds the timeline of a replay for the dashboard, in the background while the replay plays. */

/* The struct must not be moved in memory. */
struct survey {
	struct timeline timeline;
	struct indexer indexer; /* zeroed once it has finished, or if it is not needed */
	struct cursor cursor;
	struct block_reader blocks;
	const struct window *window;
	double peak;	       /* the user's, or 0 */
	int64_t last_position; /* the position of the last sample read so far */
	double progress;       /* from 0 to 1, which it is only when the survey has ended */
	bool has_ended;
	char *problem; /* the error that ended the survey, or NULL */
};

#define STEP_NS (5 * NS_PER_MS)
#define LOOK_AT_INDEXER_EVERY_NS (20 * NS_PER_MS)

static void survey_open(struct survey *survey, struct inputs *inputs, struct range range,
			const struct window *window, double peak)
{
	*survey = (struct survey){ .window = window, .peak = peak, .last_position = range.begin };
	cursor_open(&survey->cursor, inputs);
	if (range.begin > 0)
		cursor_seek(&survey->cursor, range.begin);
	block_reader_open(&survey->blocks, &survey->cursor, range, window->span,
			  (struct block_use){ .is_allowed = !(peak > 0) });
	if (survey->blocks.use.is_allowed)
		indexer_start(&survey->indexer, inputs);
}

/* Accepts a zeroed survey. */
static void survey_close(struct survey *survey)
{
	indexer_close(&survey->indexer);
	cursor_close(&survey->cursor);
	timeline_free(&survey->timeline);
	free(survey->problem);
}

static void read_on(struct survey *survey)
{
	struct record *record = &survey->cursor.reader.record;
	struct diag diag;
	enum reader_step step = block_reader_next(&survey->blocks, &diag);

	if (step == READER_FAILED)
		text_replace(&survey->problem, diag.message);
	survey->has_ended = step == READER_RECORD ? record->position >= survey->blocks.range.end :
						    step != READER_NEEDS_INPUT;
	if (step != READER_RECORD || survey->has_ended || !window_holds(survey->window, record))
		return;
	if (record->type == RECORD_SAMPLE && survey->peak > 0)
		sample_set_user_peak(record, survey->peak);
	if (record->type == RECORD_SAMPLE)
		survey->last_position = survey->blocks.last_position;
	timeline_add(&survey->timeline, record);
}

/* Works for a few milliseconds. Returns when to call it again, as a deadline for the loop. */
static int64_t survey_step(struct survey *survey)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	struct diag ignored; /* reading the file meets the same failure */

	if (survey->indexer.inputs && indexer_is_busy(&survey->indexer, &survey->progress))
		return now + LOOK_AT_INDEXER_EVERY_NS;
	if (survey->indexer.inputs)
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

/* Goes on if the last file has grown. */
static void survey_resume(struct survey *survey)
{
	struct cursor *cursor = &survey->cursor;
	const struct reader *reader = &cursor->reader;

	if (!survey->has_ended || survey->problem || reader->gzip || !reader->at_end ||
	    reader->offset >= cursor->inputs->list[cursor->index].length)
		return;
	cursor_seek(cursor, reader->is_cut ? position_at(cursor->index, reader->record_offset) :
					     cursor_position(cursor));
	survey->has_ended = false;
}

enum {
	SEEK_SAMPLES = 30,
	GRAPH_SAMPLES = 300, /* read again after a seek, so that the graph is not empty */
	GRAPH_BYTES = 4 << 20,
	FASTEST = 1024,
};

#define SLOWEST 0.125

/* A recording of one sample a minute should not look like a hung program. */
#define LONGEST_PAUSE_SECONDS 2.0

/* More time than this, spent paused or falling behind, is not made up. */
#define CATCH_UP_NS (20 * NS_PER_MS)

#define SHOW_PROGRESS_EVERY_NS (200 * NS_PER_MS)

struct replay {
	struct source source;
	struct replay_request request;
	struct excerpt excerpt;
	struct survey survey; /* of files that are watched */
	struct record notice;
	bool has_notice;
	bool watched;
	bool paused;
	bool stopped;
	bool has_found_target;
	int64_t heard_ns;    /* when the last record came */
	int64_t due_ns;	     /* when the next record is due, in a watched file */
	int64_t progress_ns; /* when the survey's progress was last shown */
	double seconds;	     /* the length of the last sample */
	int64_t record_size; /* the size of the last sample, by which seeks estimate distances */
	struct record last_sample; /* for -d */
	double parts_seconds;
	int64_t first_position;
	int64_t furthest; /* the position of the last record that has been given */
	/*
	 * While rushing, records are played without delay, until a sample has reached both
	 * `rush_to` and `rush_until_us`.
	 */
	bool is_rushing;
	int64_t rush_to, rush_until_us;
};

static bool is_paced(const struct replay *replay)
{
	return replay->watched && replay->source.playback.feed == FEED_FILE;
}

/* A position at the end of what is shown, as near as it is known. */
static int64_t last_position(const struct replay *replay)
{
	return window_is_asked_for(&replay->request.window) && replay->survey.has_ended ?
		       replay->survey.last_position :
		       replay->excerpt.range.end;
}

static void notify(struct replay *replay, enum record_type type)
{
	replay->notice.type = type;
	replay->has_notice = true;
	replay->source.playback.is_merging = false;
}

static void adapt(struct replay *replay, struct record *record)
{
	if (replay->request.targets && record_lists(record, SCOPE_PROCESS)) {
		filter_targets(record, replay->request.targets);
		replay->has_found_target |= record_count(record, record->rows, SCOPE_CGROUP) > 0;
	}
	if (replay->request.peak > 0 && record_is(record, OF_INTERVALS | OF_SERIES))
		sample_set_user_peak(record, replay->request.peak);
}

/* The length of -d if its intervals follow the clock, as minutes, hours and days do; or else 0. */
static int64_t clock_interval_us(const struct replay_request *request)
{
	const int64_t minute_us = 60 * US_PER_SECOND, day_us = 1440 * minute_us;
	int64_t length_us = llround(request->merged_seconds * 1e6);

	return length_us >= minute_us && (day_us % length_us == 0 || length_us % day_us == 0) ?
		       length_us :
		       0;
}

/*
 * Samples jitter, so an interval that does not follow the clock ends with the sample that brings it
 * nearest to the wanted length.
 */
static void cut_intervals(struct replay *replay, struct record *record)
{
	const struct record *last = &replay->last_sample;
	bool *is_merging = &replay->source.playback.is_merging;
	int64_t length_us = clock_interval_us(&replay->request), begin_us;

	*is_merging = *is_merging && !continuity_ends_interval(last, record);
	if (record->type != RECORD_SAMPLE)
		return;
	replay->parts_seconds =
		(*is_merging ? replay->parts_seconds : 0) + record->interval_seconds;
	begin_us = continuity_is_unbroken(last, record) ? last->time_us : record_start_us(record);
	*is_merging = record->is_part =
		length_us ? interval_number(begin_us, length_us) ==
				    interval_number(record->time_us, length_us) :
			    replay->parts_seconds + record->interval_seconds / 2 <=
				    replay->request.merged_seconds;
	continuity_remember(&replay->last_sample, record);
}

static void keep_pace(struct replay *replay, const struct record *record)
{
	struct playback *playback = &replay->source.playback;
	const struct inputs *inputs = &replay->excerpt.inputs;
	int64_t now = clock_ns(CLOCK_MONOTONIC), end = cursor_position(&replay->excerpt.cursor);

	if (replay->due_ns < now - CATCH_UP_NS || replay->is_rushing)
		replay->due_ns = now;
	if (record->type == RECORD_SAMPLE) {
		if (!playback->is_merging || replay->is_rushing)
			replay->due_ns += (int64_t)(fmin(fmax(record->interval_seconds,
							      replay->request.merged_seconds),
							 LONGEST_PAUSE_SECONDS) *
						    1e9 / playback->speed);
		replay->seconds = record->interval_seconds;
		replay->record_size = end - record->position;
		replay->is_rushing &=
			end <= replay->rush_to || record->time_us < replay->rush_until_us;
	}
	replay->heard_ns = now;
	if (is_paced(replay))
		playback->position =
			fmin((double)inputs_distance(inputs, replay->first_position, end) /
				     fmax((double)inputs_distance(inputs, replay->first_position,
								  last_position(replay)),
					  1),
			     1);
	playback->is_seeking &= replay->is_rushing;
	playback->silent_seconds = 0;
	playback->changes++;
}

/* A hung connection must not look like a steady load. */
static void show_silence(struct replay *replay)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	double seconds = clock_seconds(now - replay->heard_ns);

	replay->source.waits.until_ns = now + NS_PER_SECOND;
	if (seconds > 2 * replay->seconds + 1) {
		replay->source.playback.silent_seconds = seconds;
		replay->source.playback.changes++;
	}
}

static bool is_due(struct replay *replay)
{
	if (replay->source.playback.ended)
		return false;
	if (!is_paced(replay) || replay->is_rushing || replay->source.playback.is_merging)
		return true;
	replay->source.waits.until_ns = replay->paused ? 0 : replay->due_ns;
	return !replay->paused && clock_ns(CLOCK_MONOTONIC) >= replay->due_ns;
}

static enum source_step end(struct replay *replay, struct diag *diag)
{
	report_progress_erase();
	if (replay->request.targets && !replay->has_found_target && !replay->stopped)
		report_warning(
			"no replayed sample has such a process or cgroup. To list those that were "
			"recorded, give -P -q instead");
	return excerpt_finish(&replay->excerpt, replay->stopped, diag) ? SOURCE_FAILED :
									 SOURCE_ENDED;
}

static enum source_step play_on(struct replay *replay, const struct record **record,
				struct diag *diag)
{
	struct source *source = &replay->source;
	const struct reader *reader = &replay->excerpt.cursor.reader;
	struct record *found = NULL;
	enum reader_step step = excerpt_next(&replay->excerpt, &found, diag);

	source->waits.until_ns = AT_ONCE;
	if (!replay->watched && replay->excerpt.inputs.are_files)
		report_progress("reading the recording",
				block_reader_progress(&replay->excerpt.blocks));
	if (replay->excerpt.damages.count > 0)
		source->exit_status = STATUS_FAILURE;
	switch (step) {
	case READER_RECORD:
		adapt(replay, found);
		found->repeated = found->position <= replay->furthest;
		replay->furthest = MAX(replay->furthest, found->position);
		keep_pace(replay, found);
		if (replay->request.merged_seconds > 0)
			cut_intervals(replay, found);
		*record = found;
		return SOURCE_RECORD;
	case READER_NEEDS_INPUT:
		if (reader->is_file)
			return SOURCE_WAITING;
		source->waits.until_ns = 0;
		waits_add(&source->waits, reader->fd, POLLIN);
		if (replay->watched)
			show_silence(replay);
		return SOURCE_WAITING;
	case READER_ENDED:
		source->loss = excerpt_loss(&replay->excerpt);
		source->window_seconds = excerpt_window_seconds(&replay->excerpt);
		source->playback.ended = true;
		source->playback.is_seeking = replay->is_rushing = false;
		source->playback.changes++;
		notify(replay, RECORD_END);
		return replay->watched && replay->excerpt.has_samples ? SOURCE_WAITING :
									end(replay, diag);
	default:
		return SOURCE_FAILED;
	}
}

static enum source_step survey_on(struct replay *replay)
{
	struct playback *playback = &replay->source.playback;
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	waits_end_by(&replay->source.waits, survey_step(&replay->survey));
	if (replay->survey.has_ended || now - replay->progress_ns > SHOW_PROGRESS_EVERY_NS) {
		playback->unread = 1 - replay->survey.progress;
		playback->survey_problem = replay->survey.problem;
		playback->changes++;
		replay->progress_ns = now;
	}
	return SOURCE_WAITING;
}

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct replay *replay = (struct replay *)source;
	struct reader *reader = &replay->excerpt.cursor.reader;

	if (replay->stopped)
		return end(replay, diag);
	if (replay->has_notice) {
		replay->has_notice = false;
		*record = &replay->notice;
		return SOURCE_RECORD;
	}
	if (waits_found(&source->waits, reader->fd) && reader_fill(reader, diag))
		return SOURCE_FAILED;
	source->waits = (struct waits){ 0 };
	if (is_due(replay))
		return play_on(replay, record, diag);
	if (is_paced(replay) && !replay->survey.has_ended)
		return survey_on(replay);
	return SOURCE_WAITING;
}

/* The approximate number of bytes in the file for this many displayed samples. */
static int64_t bytes_of(const struct replay *replay, int samples)
{
	double merged = fmin(fmax(replay->request.merged_seconds / replay->seconds, 1), 1e6);

	return (int64_t)((double)replay->record_size * merged) * samples;
}

/* Shows the sample at `target`, or the first from there that reaches this time. */
static void seek(struct replay *replay, int64_t target, int64_t until_us)
{
	struct playback *playback = &replay->source.playback;
	int64_t lead = MIN(bytes_of(replay, GRAPH_SAMPLES), GRAPH_BYTES);

	target = MAX(MIN(target, last_position(replay)), replay->first_position);
	playback->refused_to_skip =
		!replay->request.may_skip && target > replay->furthest + replay->record_size;
	replay->rush_to = playback->refused_to_skip ? replay->furthest : target;
	replay->rush_until_us = playback->refused_to_skip ? 0 : until_us;
	replay->is_rushing = playback->is_seeking = true;
	playback->ended = false;
	notify(replay, RECORD_JUMP);
	excerpt_seek(&replay->excerpt, inputs_shift(&replay->excerpt.inputs, replay->rush_to,
						    -MAX(lead, replay->record_size)));
}

static void seek_by(struct replay *replay, int64_t distance)
{
	int64_t here = replay->source.playback.is_seeking ? replay->rush_to :
							    excerpt_position(&replay->excerpt);

	if (!replay->source.playback.is_seeking)
		distance -= replay->record_size / 2;
	seek(replay, inputs_shift(&replay->excerpt.inputs, here, distance), 0);
}

static void move(struct replay *replay, struct request request)
{
	struct inputs *inputs = &replay->excerpt.inputs;
	int64_t tenth;

	inputs_measure(inputs);
	survey_resume(&replay->survey);
	tenth = inputs_distance(inputs, replay->first_position, last_position(replay)) / 10;
	switch (request.type) {
	case REQUEST_STEP:
		replay->is_rushing = true;
		break;
	case REQUEST_BACK:
	case REQUEST_FORWARD:
		seek_by(replay, bytes_of(replay, request.type == REQUEST_BACK ? -SEEK_SAMPLES :
										SEEK_SAMPLES));
		break;
	case REQUEST_FAR_BACK:
	case REQUEST_FAR_FORWARD:
		seek_by(replay, request.type == REQUEST_FAR_BACK ? -tenth : tenth);
		break;
	case REQUEST_START:
		seek(replay, 0, 0);
		break;
	case REQUEST_END:
		seek(replay, inputs_shift(inputs, last_position(replay), 0),
		     replay->survey.has_ended ? 0 : INT64_MAX);
		break;
	case REQUEST_GO:
		replay->paused = true;
		seek(replay, request.position, request.time_us);
		break;
	default:
		break;
	}
}

static void watch(struct replay *replay)
{
	struct excerpt *excerpt = &replay->excerpt;

	replay->watched = replay->is_rushing = true;
	if (is_paced(replay)) {
		survey_open(&replay->survey, &excerpt->inputs, excerpt->range, &excerpt->window,
			    replay->request.peak);
		replay->source.playback.timeline = &replay->survey.timeline;
		replay->source.playback.unread = 1;
	}
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	struct replay *replay = (struct replay *)source;
	struct playback *playback = &source->playback;

	(void)diag;
	playback->changes++;
	switch (request.type) {
	case REQUEST_INTERRUPT:
	case REQUEST_STOP:
		source->interrupted |= request.type == REQUEST_INTERRUPT;
		replay->stopped = true;
		return 0;
	case REQUEST_WATCH:
		watch(replay);
		return 0;
	case REQUEST_MORE:
	case REQUEST_LESS:
		playback->speed = request.type == REQUEST_MORE ?
					  fmin(playback->speed * 2, FASTEST) :
					  fmax(playback->speed / 2, SLOWEST);
		return 0;
	case REQUEST_PAUSE:
	case REQUEST_RESUME:
		replay->paused = request.type == REQUEST_PAUSE;
		return 0;
	default:
		if (is_paced(replay))
			move(replay, request);
		return 0;
	}
}

static void close_replay(struct source *source)
{
	struct replay *replay = (struct replay *)source;

	survey_close(&replay->survey);
	excerpt_close(&replay->excerpt);
	record_free(&replay->notice);
	record_free(&replay->last_sample);
	free(replay);
}

struct source *replay_open(const struct replay_request *request, struct diag *diag)
{
	struct replay *replay = memory_zeroed(1, sizeof *replay);
	struct block_use use = { request->may_merge && !(request->peak > 0),
				 clock_interval_us(request) };

	use.is_allowed &= use.interval_us || !(request->merged_seconds > 0);
	replay->source = (struct source){ .next = next, .control = control, .close = close_replay };
	replay->request = *request;
	replay->furthest = INT64_MIN;
	record_init(&replay->notice, RECORD_JUMP);
	if (excerpt_open(&replay->excerpt, request->paths, request->path_count, &request->window,
			 use, diag)) {
		close_replay(&replay->source);
		return NULL;
	}
	replay->first_position = excerpt_position(&replay->excerpt);
	replay->source.playback =
		(struct playback){ .feed = replay->excerpt.inputs.are_files ? FEED_FILE : FEED_PIPE,
				   .speed = 1 };
	return &replay->source;
}

int replay_all(const struct replay_request *request, struct consumer *stage, const char **loss,
	       struct diag *diag)
{
	struct source *source = replay_open(request, diag);
	enum source_step step = source ? SOURCE_RECORD : SOURCE_FAILED;

	while (step != SOURCE_FAILED && step != SOURCE_ENDED) {
		const struct record *record;

		step = next(source, &record, diag);
		if (step == SOURCE_RECORD)
			stage->take(stage, record);
		else if (step == SOURCE_WAITING && source->waits.count > 0)
			poll(source->waits.fds, source->waits.count, -1);
		text_release_temporaries();
	}
	if (step == SOURCE_ENDED && source->exit_status)
		step = FAIL(diag, PROBLEM_FAILURE,
			    "%s is damaged, so some of its runs are missing. Record it again",
			    *request->paths);
	*loss = source && source->loss ? formatted("%s", source->loss) : NULL;
	if (source)
		close_replay(source);
	return step == SOURCE_FAILED ? -1 : 0;
}
