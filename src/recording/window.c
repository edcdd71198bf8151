#include "recording/window.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/report.h"
#include "base/text.h"

#define ROUNDING_SECONDS 1e-3

void window_init(struct window *window)
{
	*window = (struct window){
		.span = { 0, INT64_MAX }, .seen = NO_SPAN, .was_inside = true, .seconds = NAN
	};
}

void window_free(struct window *window)
{
	record_free(&window->mark);
	free(window->run_id);
}

static const char *describe(struct span span)
{
	if (span.last_us == INT64_MAX)
		return formatted("from %s", format_local_time(span.first_us, true, false));
	return span.first_us == 0 ?
		       formatted("up to %s", format_local_time(span.last_us, true, false)) :
		       formatted("from %s", format_span(span));
}

int window_refuse(const struct window *window, struct span recording, const char *title,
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

int window_set(struct window *window, const struct window_request *request, struct span recording,
	       const char *title, struct diag *diag)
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

bool window_admits(struct window *window, const struct record *record)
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

struct record *window_missed_mark(struct window *window, const struct record *sample)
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
