#include "run/fanout.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"

enum { MOST_LATE_MARKS = 256 };

static void give(struct outlet *outlet, const struct record *record)
{
	outlet->head->take(outlet->head, record);
	outlet->samples += record->type == RECORD_SAMPLE && !record->repeated;
}

static void give_backlog(struct outlet *outlet)
{
	struct record merged;

	if (outlet->backlog.samples > 0) {
		block_write(&outlet->backlog, RECORD_SAMPLE, &merged);
		if (outlet->mark.rows)
			record_warn(&merged,
				    "The reader fell far behind, so some marks were skipped.");
		give(outlet, &merged);
		record_free(&merged);
		block_free(&outlet->backlog);
	}
	if (outlet->mark.rows)
		give(outlet, &outlet->mark);
	record_free(&outlet->mark);
}

/*
 * Returns true if this mark is held back. Samples are not merged across a mark, so without a limit
 * every mark would add to the text that waits for a stalled reader.
 */
static bool holds_back(struct outlet *outlet, const struct record *record)
{
	if (!outlet->consumer->behind)
		outlet->late_marks = 0;
	if (record->type != RECORD_MARK || ++outlet->late_marks <= MOST_LATE_MARKS)
		return false;
	record_free(&outlet->mark);
	record_copy(&outlet->mark, record);
	return true;
}

static void report_new_warnings(struct name_list *reported, const struct name_list *warnings)
{
	for (size_t i = 0; i < warnings->count && reported->count < WARNING_LIMIT; i++) {
		if (!name_list_has(reported, warnings->names[i])) {
			name_list_add(reported, warnings->names[i]);
			report_warning(warnings->names[i]);
		}
	}
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct fanout *fanout = (struct fanout *)consumer;
	bool may_merge = fanout->is_live && record->type == RECORD_SAMPLE;

	if (fanout->reports_warnings)
		report_new_warnings(&fanout->reported, &record->warnings);
	for (size_t i = 0; i < fanout->count; i++) {
		struct outlet *outlet = &fanout->outlets[i];

		if (fanout->is_live && holds_back(outlet, record))
			continue;
		if (!may_merge || (outlet->backlog.samples > 0 &&
				   continuity_of(&outlet->backlog.last, record) != SAME_RUN))
			give_backlog(outlet);
		if (may_merge && (outlet->consumer->behind || outlet->backlog.samples > 0))
			block_add(&outlet->backlog, record);
		else if (!record->repeated || outlet->consumer->wants_repeats)
			give(outlet, record);
	}
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct fanout *fanout = (struct fanout *)consumer;

	for (size_t i = 0; i < fanout->count; i++) {
		give_backlog(&fanout->outlets[i]);
		consumer_finish(fanout->outlets[i].head, ending);
		fanout->outlets[i].head = NULL;
	}
}

void fanout_init(struct fanout *fanout, bool is_live)
{
	*fanout = (struct fanout){ { .take = take, .finish = finish }, .is_live = is_live };
}

void fanout_add(struct fanout *fanout, struct consumer *output, struct consumer *stage)
{
	*APPEND(fanout->outlets, fanout->count) =
		(struct outlet){ output, .head = stage ? stage : output };
	fanout->status.is_recording |= output->is_recording;
}

static void note_failure(struct fanout *fanout, const struct diag *diag)
{
	report("", diag->message);
	text_replace(&fanout->failure, diag->message);
	fanout->status.failure = fanout->failure;
	fanout->status.changes++;
}

static int close_outlet(struct outlet *outlet, struct diag *diag)
{
	block_free(&outlet->backlog);
	record_free(&outlet->mark);
	if (outlet->head && outlet->head != outlet->consumer)
		consumer_finish(outlet->head, ENDING_FAILED);
	return outlet->consumer->close(outlet->consumer, diag);
}

static void drop(struct fanout *fanout, size_t index, struct diag *diag)
{
	struct outlet *outlet = &fanout->outlets[index];

	note_failure(fanout, diag);
	fanout->status.is_recording &= !outlet->consumer->is_recording;
	close_outlet(outlet, diag);
	memmove(outlet, outlet + 1, (--fanout->count - index) * sizeof *outlet);
}

static int serve(struct outlet *outlet, struct diag *diag)
{
	struct consumer *output = outlet->consumer;

	if (output->serve(output, diag))
		return -1;
	if (output->behind || (outlet->backlog.samples == 0 && !outlet->mark.rows))
		return 0;
	give_backlog(outlet);
	return output->serve(output, diag);
}

/* Returns false if the output has failed for good. */
static bool serve_or_retry(struct fanout *fanout, struct outlet *outlet, struct diag *diag)
{
	bool has_failed = serve(outlet, diag);

	if (has_failed && !(outlet->consumer->retried_file && fanout->is_live))
		return false;
	if (has_failed) {
		if (!outlet->is_failing)
			note_failure(fanout, diag);
		outlet->is_failing = true;
		outlet->failed_at = outlet->samples;
	} else if (outlet->is_failing && outlet->samples > outlet->failed_at) {
		outlet->is_failing = false;
		report("", formatted("%s is being written again; it lacks the samples in between",
				     outlet->consumer->retried_file));
		fanout->status.failure = NULL;
		fanout->status.changes++;
	}
	return true;
}

static bool any_wants_samples(const struct fanout *fanout)
{
	for (size_t i = 0; i < fanout->count; i++)
		if (!fanout->outlets[i].consumer->is_quiet)
			return true;
	return false;
}

struct request fanout_serve(struct fanout *fanout)
{
	struct request request = { 0 };
	struct diag diag;

	for (size_t i = 0; i < fanout->count;) {
		struct consumer *output = fanout->outlets[i].consumer;

		if (!serve_or_retry(fanout, &fanout->outlets[i], &diag)) {
			drop(fanout, i, &diag);
			if (!any_wants_samples(fanout))
				request.type = REQUEST_STOP;
			continue;
		}
		if (request.type == REQUEST_NONE) {
			request = output->request;
			output->request.type = REQUEST_NONE;
		}
		i++;
	}
	return request;
}

bool fanout_is_behind(const struct fanout *fanout)
{
	for (size_t i = 0; i < fanout->count; i++)
		if (fanout->outlets[i].consumer->behind)
			return true;
	return false;
}

uint64_t fanout_samples(const struct fanout *fanout)
{
	uint64_t most = 0;

	for (size_t i = 0; i < fanout->count; i++)
		most = MAX(most, fanout->outlets[i].samples);
	return most;
}

int fanout_close(struct fanout *fanout)
{
	struct diag diag;
	int result;

	for (size_t i = 0; i < fanout->count; i++)
		if (close_outlet(&fanout->outlets[i], &diag))
			note_failure(fanout, &diag);
	result = fanout->failure ? -1 : 0;
	free(fanout->outlets);
	free(fanout->failure);
	name_list_free(&fanout->reported);
	return result;
}
