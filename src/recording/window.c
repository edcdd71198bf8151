#include "recording/window.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/text.h"
#include "recording/indexer.h"

#define ROUNDING_SECONDS 1e-3

static const char *describe(struct span span)
{
	if (span.last_us == INT64_MAX)
		return formatted("from %s", format_local_time(span.first_us, true, false));
	return span.first_us == 0 ?
		       formatted("up to %s", format_local_time(span.last_us, true, false)) :
		       formatted("from %s", format_span(span));
}

/* Fails with a message that gives the recording's span. */
static int window_refuse(const struct window *window, struct span recording, const char *title,
			 struct diag *diag)
{
	return FAIL(diag, PROBLEM_FAILURE,
		    "there is no sample %s: %s runs from %s, in local time%s",
		    describe(window->span), title, format_span(recording),
		    window->span.first_us < recording.last_us &&
				    window->span.last_us > recording.first_us ?
			    ", but has a gap there" :
			    "");
}

static bool is_outside(const struct typed_time *typed, int64_t time_us, struct span recording)
{
	return typed->kind && (time_us <= recording.first_us - typed->precision_us ||
			       time_us >= recording.last_us + typed->precision_us);
}

/*
 * A single bound outside the recording is probably a mistake, but a window with two bounds may
 * extend past it.
 */
static int check_bound(const struct window_request *request, const struct typed_time *typed,
		       int64_t time_us, struct span recording, const char *title, struct diag *diag)
{
	if ((typed->kind == TYPED_BARE || typed->kind == TYPED_DATED) &&
	    local_time_is_ambiguous(time_us))
		report_warning(formatted("the clock showed %s twice. To choose, give the time in "
					 "RFC 3339, with its offset from UTC",
					 format_local_time(time_us, true, false)));
	if (!is_outside(typed, time_us, recording))
		return 0;
	diag_set(diag, PROBLEM_FAILURE, "--%s %s is outside %s, which runs from %s, in local time",
		 typed == &request->from ? "from" : "to", format_local_time(time_us, true, false),
		 title, format_span(recording));
	if (!(request->from.kind && request->to.kind) && typed->kind < TYPED_FROM_START)
		return -1;
	report_warning(diag->message);
	return 0;
}

static bool needs_end(const struct window_request *request)
{
	return request->from.kind == TYPED_BARE || request->from.kind == TYPED_FROM_END ||
	       request->to.kind == TYPED_FROM_END ||
	       (request->to.kind == TYPED_BARE && !request->from.kind);
}

/*
 * Narrows the window to the request. `recording` is the recording's span, whose last_us is -1 for a
 * pipe.
 */
static int window_set(struct window *window, const struct window_request *request,
		      struct span recording, const char *title, struct diag *diag)
{
	struct span *span = &window->span;

	if (recording.last_us < 0 && needs_end(request))
		return FAIL(diag, PROBLEM_USAGE,
			    "the end of a pipe is not known yet, so give the time with its date, "
			    "or as an offset from the start, such as +90s");
	if (request->from.kind)
		span->first_us = typed_time_resolve(&request->from, recording, -1);
	if (request->to.kind)
		span->last_us = typed_time_resolve(&request->to, recording,
						   request->from.kind ? span->first_us : -1);
	if (request->from.kind && span->last_us <= span->first_us)
		return FAIL(diag, PROBLEM_USAGE, "--to %s is not after --from %s%s",
			    format_local_time(span->last_us, true, false),
			    format_local_time(span->first_us, true, false),
			    recording.last_us < 0 ?
				    "" :
				    formatted("; %s runs from %s", title, format_span(recording)));
	if (recording.last_us < 0)
		return 0;
	if (span->first_us >= recording.last_us || span->last_us <= recording.first_us)
		return window_refuse(window, recording, title, diag);
	window->has_cut = span->first_us > recording.first_us;
	return check_bound(request, &request->from, span->first_us, recording, title, diag) ?
		       -1 :
		       check_bound(request, &request->to, span->last_us, recording, title, diag);
}

bool window_holds(const struct window *window, const struct record *record)
{
	int64_t time_us =
		record->type == RECORD_SAMPLE ? record_middle_us(record) : record->time_us;
	bool surrounds = record->type == RECORD_SAMPLE &&
			 record_start_us(record) <= window->span.first_us &&
			 record->time_us >= window->span.last_us;

	return surrounds || (time_us >= window->span.first_us && time_us < window->span.last_us);
}

static bool admits_sample(struct window *window, const struct record *sample)
{
	span_widen(&window->seen, (struct span){ record_start_us(sample), sample->time_us });
	if (!text_equals(window->run_id, sample->run.id))
		text_replace(&window->run_id, sample->run.id);
	window->was_inside = window_holds(window, sample);
	window->has_cut |= !window->was_inside;
	window->seconds =
		figure_add(window->seconds, window->was_inside ? sample->interval_seconds : 0);
	return window->was_inside;
}

static bool admits_summary(struct window *window, const struct record *summary)
{
	bool has_other_run = summary->run.id && !text_equals(summary->run.id, window->run_id);
	double seconds = has_other_run ? NAN : window->seconds;
	bool is_inside = record_start_us(summary) >= window->span.first_us &&
			 summary->time_us <= window->span.last_us;

	window->seconds = NAN;
	if (isnan(seconds))
		window->has_cut |= !is_inside;
	return isnan(seconds) ?
		       is_inside :
		       !window->has_cut || seconds > summary->interval_seconds - ROUNDING_SECONDS;
}

/*
 * Call this for each record in turn. Unlike window_holds(), it also rejects a summary that covers
 * samples outside the window.
 */
static bool window_admits(struct window *window, const struct record *record)
{
	switch (record->type) {
	case RECORD_SAMPLE:
		return admits_sample(window, record);
	case RECORD_SUMMARY:
		return admits_summary(window, record);
	case RECORD_MARK:
		record_free(&window->mark);
		record_copy(&window->mark, record);
		window->is_announced = window_holds(window, record);
		return window->is_announced;
	case RECORD_UNKNOWN:
		return window->was_inside;
	default:
		return !window->has_cut;
	}
}

/*
 * If the mark of this sample's phase was not played, returns a mark to play before the sample.
 * Otherwise NULL.
 */
static struct record *window_missed_mark(struct window *window, const struct record *sample)
{
	struct record *mark = &window->mark, missed;
	const char *known = text_equals(mark->run.id, sample->run.id) ? mark->mark : NULL;
	const char *name = sample->mark ? sample->mark : known;
	bool has_jumped = window->has_jumped;

	window->has_jumped = false;
	if (!name || (window->is_announced && text_equals(name, known)))
		return NULL;
	record_init(&missed, RECORD_MARK);
	missed.mark = record_keep(&missed, name);
	missed.run.id = record_keep(&missed, sample->run.id);
	missed.time_us = record_start_us(sample);
	missed.elapsed_seconds =
		sample->elapsed_seconds - fmin(sample->interval_seconds, sample->elapsed_seconds);
	missed.monotonic_seconds = sample->monotonic_seconds -
				   fmin(sample->interval_seconds, sample->monotonic_seconds);
	record_free(mark);
	*mark = missed;
	window->is_announced = true;
	return has_jumped ? NULL : mark;
}

enum { PASSED_AT_ONCE = 64, DAMAGES_NAMED = 10 };

static void admit(struct excerpt *excerpt)
{
	const struct record *record = &excerpt->cursor.reader.record;

	excerpt->holds_record = window_admits(&excerpt->window, record);
	excerpt->inputs.list[excerpt->cursor.index].is_played |= excerpt->holds_record;
	excerpt->has_samples |=
		excerpt->holds_record && record_is(record, OF_INTERVALS | OF_SERIES);
}

static void report_damage(struct excerpt *excerpt, const char *damage)
{
	struct name_list *damages = &excerpt->damages;

	if (!damage || damages->count > DAMAGES_NAMED || name_list_has(damages, damage))
		return;
	name_list_add(damages, damage);
	report("", damages->count > DAMAGES_NAMED ? "there is more damage, which is skipped too" :
						    damage);
}

/*
 * The lost records lay between the last sample and `until_us`. They matter only if that time
 * overlaps the window.
 */
static void weigh_damage(struct excerpt *excerpt, int64_t until_us)
{
	const struct span *wanted = &excerpt->window.span;
	const struct name_list *cuts = &excerpt->cursor.cuts;

	if (MAX(excerpt->last_us, until_us) > wanted->first_us &&
	    MIN(excerpt->last_us, until_us) < wanted->last_us) {
		report_damage(excerpt, excerpt->cursor.damage);
		if (cuts->count > excerpt->cuts_weighed)
			text_replace(
				&excerpt->cut,
				formatted("%s. Record it again, or choose a complete part with "
					  "--from and --to",
					  cuts->names[cuts->count - 1]));
	}
	excerpt->cuts_weighed = cuts->count;
	cursor_take_damage(&excerpt->cursor);
}

/*
 * A bad checksum does not say which byte is wrong, so it is reported if any record of that file was
 * played.
 */
static void weigh_checksums(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->inputs.count; i++)
		if (excerpt->inputs.list[i].is_played)
			report_damage(excerpt, excerpt->inputs.list[i].gzip_damage);
}

static void note_progress(struct excerpt *excerpt, enum reader_step step)
{
	const struct record *record = &excerpt->cursor.reader.record;

	if (step == READER_ENDED)
		weigh_damage(excerpt, INT64_MAX);
	if (step == READER_RECORD && record->type == RECORD_SAMPLE) {
		weigh_damage(excerpt, record_start_us(record));
		excerpt->last_us = record->time_us;
	}
}

/* A pipe's window is set by its first record that has a time. */
static int set_pipes_window(struct excerpt *excerpt, struct diag *diag)
{
	const struct window_request *request = excerpt->unset;
	const struct record *first = &excerpt->cursor.reader.record;
	int64_t start_us = record_is(first, OF_INTERVALS) ? record_start_us(first) : first->time_us;

	if (!request || first->type == RECORD_UNKNOWN)
		return 0;
	excerpt->unset = NULL;
	return window_set(&excerpt->window, request, (struct span){ start_us, -1 },
			  excerpt->inputs.title, diag);
}

/*
 * Skipping records outside the window takes time too, so this sometimes returns without a record.
 */
static enum reader_step advance(struct excerpt *excerpt, struct diag *diag)
{
	for (int passed = 0; !excerpt->holds_record; passed++) {
		enum reader_step step = passed >= PASSED_AT_ONCE && excerpt->cursor.reader.is_file ?
						READER_NEEDS_INPUT :
						block_reader_next(&excerpt->blocks, diag);

		if (step == READER_RECORD && set_pipes_window(excerpt, diag))
			return READER_FAILED;
		note_progress(excerpt, step);
		if (step != READER_RECORD)
			return step;
		if (excerpt->cursor.reader.record.position >= excerpt->range.end)
			return READER_ENDED;
		admit(excerpt);
	}
	return READER_RECORD;
}

enum reader_step excerpt_next(struct excerpt *excerpt, struct record **record, struct diag *diag)
{
	struct record *held = &excerpt->cursor.reader.record;
	enum reader_step step = advance(excerpt, diag);

	if (step == READER_ENDED)
		weigh_checksums(excerpt);
	if (step != READER_RECORD)
		return step;
	*record = held->type == RECORD_SAMPLE ? window_missed_mark(&excerpt->window, held) : NULL;
	excerpt->holds_record = *record;
	if (*record)
		(*record)->position = held->position - 1;
	else
		*record = held;
	return READER_RECORD;
}

void excerpt_seek(struct excerpt *excerpt, int64_t position)
{
	cursor_seek(&excerpt->cursor, MAX(position, excerpt->range.begin));
	record_free(&excerpt->window.mark);
	excerpt->window.has_jumped = true;
	excerpt->last_us = 0;
	excerpt->holds_record = false;
}

int64_t excerpt_position(const struct excerpt *excerpt)
{
	return excerpt->holds_record ? excerpt->cursor.reader.record.position :
				       cursor_position(&excerpt->cursor);
}

const char *excerpt_loss(const struct excerpt *excerpt)
{
	return text_or(excerpt->cut, excerpt->inputs.left_out);
}

double excerpt_window_seconds(const struct excerpt *excerpt)
{
	struct span all = excerpt->window.seen, asked = excerpt->window.span;

	if (asked.first_us == 0 && asked.last_us == INT64_MAX)
		return 0;
	return ((double)(asked.last_us == INT64_MAX ? all.last_us : asked.last_us) -
		(double)(asked.first_us == 0 ? all.first_us : asked.first_us)) /
	       US_PER_SECOND;
}

int excerpt_finish(struct excerpt *excerpt, bool is_early, struct diag *diag)
{
	for (size_t i = 0; i < excerpt->cursor.cuts.count; i++)
		report_warning(excerpt->cursor.cuts.names[i]);
	if (excerpt->has_samples || is_early)
		return 0;
	if (excerpt->window.seen.last_us >= 0)
		return window_refuse(&excerpt->window, excerpt->window.seen, excerpt->inputs.title,
				     diag);
	return FAIL(diag, PROBLEM_FAILURE,
		    "%s holds no samples. imctop --record FILE makes a recording",
		    excerpt->inputs.title);
}

/* Files that may overlap are indexed even without a window, to leave out the copies among them. */
static int find_in_files(struct excerpt *excerpt, const struct window_request *request,
			 bool may_use_blocks, struct diag *diag)
{
	struct inputs *inputs = &excerpt->inputs;
	bool searches =
		inputs->are_files && (window_is_asked_for(request) || inputs_may_overlap(inputs));

	excerpt->range.end = inputs_end(inputs);
	if ((searches || (may_use_blocks && blocks_are_worthwhile(inputs, excerpt->range))) &&
	    indexer_run(inputs, diag))
		return -1;
	if (!searches)
		return 0;
	excerpt->window.seen = search_prepare(inputs);
	excerpt->range.end = inputs_end(inputs);
	/* Without any sample, reading from the start finds what is wrong. */
	if (!window_is_asked_for(request) || excerpt->window.seen.last_us < 0)
		return 0;
	if (window_set(&excerpt->window, request, excerpt->window.seen, inputs->title, diag))
		return -1;
	excerpt->range = search_range(inputs, excerpt->window.span);
	/* The replay reads the window's other files to their ends. */
	cursor_verify_checksum(&inputs->list[position_input(excerpt->range.end)]);
	return 0;
}

int excerpt_open(struct excerpt *excerpt, const char *const *paths, size_t count,
		 const struct window_request *window, struct block_use use, struct diag *diag)
{
	enum reader_step step;

	*excerpt = (struct excerpt){
		.window = { .span = { 0, INT64_MAX }, .seen = NO_SPAN, .seconds = NAN }
	};
	if (inputs_open(&excerpt->inputs, paths, count, diag) ||
	    find_in_files(excerpt, window, use.is_allowed, diag))
		return -1;
	cursor_open(&excerpt->cursor, &excerpt->inputs);
	if (excerpt->range.begin > 0)
		cursor_seek(&excerpt->cursor, excerpt->range.begin);
	excerpt->unset = !excerpt->inputs.are_files && window_is_asked_for(window) ? window : NULL;
	excerpt->window.was_inside = !excerpt->unset;
	block_reader_open(&excerpt->blocks, &excerpt->cursor, excerpt->range, excerpt->window.span,
			  use);
	while ((step = advance(excerpt, diag)) == READER_NEEDS_INPUT) {
		text_release_temporaries();
		if (!excerpt->cursor.reader.is_file && reader_await(&excerpt->cursor.reader, diag))
			return -1;
	}
	if (step == READER_ENDED)
		excerpt_finish(excerpt, false, diag);
	return step == READER_RECORD ? 0 : -1;
}

void excerpt_close(struct excerpt *excerpt)
{
	record_free(&excerpt->window.mark);
	free(excerpt->window.run_id);
	name_list_free(&excerpt->damages);
	free(excerpt->cut);
	cursor_close(&excerpt->cursor);
	inputs_close(&excerpt->inputs);
}
