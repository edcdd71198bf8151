#include "analysis/run_log.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void add_summary(struct run_log *log, const struct record *summary)
{
	struct record head = *summary, *kept = APPEND(log->summaries, log->count);

	head.row_count = 1;
	head.timeline = NULL;
	record_copy(kept, &head);
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		record_add_copy(kept, phase);
}

/*
 * Version 1.1 marked a series only by the record that follows it. A failed run was always the last
 * of its series.
 */
static void label_series(struct run_log *log, const struct record *runs)
{
	const char *id = formatted("%zu", log->count);
	int64_t all;

	if (log->count == 0 || runs->runs == UNKNOWN)
		return;
	all = count_add(runs->runs, record_is_failed_run(&log->summaries[log->count - 1]));
	for (size_t back = 0; back < log->count && (int64_t)back < all; back++) {
		struct record *summary = &log->summaries[log->count - 1 - back];

		if (summary->series.id || !record_ends_command(summary))
			return;
		summary->series.id = record_keep(summary, id);
		summary->series.run = all - (int64_t)back;
		summary->series.runs = all;
	}
}

void run_log_add(struct run_log *log, const struct record *record)
{
	if (record->type == RECORD_SUMMARY)
		add_summary(log, record);
	if (record->type == RECORD_RUNS)
		label_series(log, record);
	/* Damage to the name of a type leaves valid JSON. */
	if (record->type == RECORD_UNKNOWN && strstr(record->line, "\"interval_seconds\""))
		text_replace(&log->loss,
			     "a record of an unknown type has measurements in it. The recording is "
			     "damaged, or needs a newer imctop");
}

void run_log_free(struct run_log *log)
{
	for (size_t i = 0; i < log->count; i++)
		record_free(&log->summaries[i]);
	free(log->summaries);
	free(log->loss);
}

static bool have_same_words(const struct record *a, const struct record *b)
{
	const struct name_list *first = &a->run.command, *second = &b->run.command;

	for (size_t i = 0; i < first->count && i < second->count; i++)
		if (strcmp(first->names[i], second->names[i]) != 0)
			return false;
	return first->count == second->count;
}

static bool are_same_job(const struct record *a, const struct record *b)
{
	return text_equals(a->series.name, b->series.name) &&
	       text_equals(a->series.value, b->series.value) && have_same_words(a, b);
}

/* The command line of a sweep may differ from value to value. */
static bool are_different_jobs(const struct record *a, const struct record *b)
{
	return !text_equals(a->series.name, b->series.name) ||
	       (text_equals(a->series.value, b->series.value) && !have_same_words(a, b));
}

/* Whether `relation` holds between any job of the selection and the summary. */
static bool holds_for_any(const struct selection *selection, const struct record *summary,
			  bool (*relation)(const struct record *, const struct record *))
{
	const struct record *own = selection->summaries;

	for (size_t i = 0; i < selection->count; i++)
		if ((i == 0 || own[i].series.point != own[i - 1].series.point) &&
		    relation(&own[i], summary))
			return true;
	return false;
}

/* Also checks the order, so that a series that appears twice in a file counts as two series. */
static bool precedes_in_series(const struct series_place *a, const struct series_place *b)
{
	return text_equals(a->id, b->id) &&
	       (a->point != b->point ? a->point < b->point : a->run < b->run);
}

/*
 * Finds the first run that belongs with `last`: the start of its series or, for single runs, the
 * first one after the last series of their COMMAND.
 */
static size_t find_first(const struct run_log *log, size_t last)
{
	size_t first = last;

	for (size_t i = last; i-- > 0;) {
		const struct record *earlier = &log->summaries[i], *later = &log->summaries[first];
		bool is_single = !later->series.id;

		if (!record_ends_command(earlier) || (is_single && !are_same_job(earlier, later)))
			continue;
		if (is_single && earlier->series.id)
			break;
		if (!is_single && !precedes_in_series(&earlier->series, &later->series))
			break;
		first = i;
	}
	return first;
}

/*
 * Selects the runs that belong with `last`. Stray samples count only if they follow the first of
 * those runs.
 */
static struct selection select_up_to(const struct run_log *log, size_t last)
{
	const struct record *model = &log->summaries[last];
	struct selection selection = { .log = log };
	size_t first = find_first(log, last);

	for (size_t i = 0; i < log->count; i++) {
		const struct record *summary = &log->summaries[i];

		if (!record_ends_command(summary))
			selection.has_strays |= i > first;
		else if (i >= first && i <= last &&
			 (model->series.id || are_same_job(summary, model)))
			*APPEND(selection.summaries, selection.count) = *summary;
		else
			selection.other_runs++;
	}
	return selection;
}

static struct selection select_latest(const struct run_log *log)
{
	for (size_t i = log->count; i-- > 0;)
		if (record_ends_command(&log->summaries[i]))
			return select_up_to(log, i);
	return (struct selection){ .log = log,
				   memory_copy(log->summaries, log->count, sizeof *log->summaries),
				   log->count };
}

struct selection run_log_select_latest(const struct run_log *log)
{
	struct selection selection = select_latest(log);

	for (size_t i = 0; i < log->count && selection.count < log->count; i++) {
		if (record_ends_command(&log->summaries[i]))
			selection.is_ambiguous |=
				holds_for_any(&selection, &log->summaries[i], are_different_jobs);
		else
			selection.has_strays = true;
	}
	return selection;
}

static size_t end_of_series(const struct run_log *log, size_t index)
{
	const struct record *all = log->summaries;

	while (index + 1 < log->count && all[index].series.id &&
	       precedes_in_series(&all[index].series, &all[index + 1].series))
		index++;
	return index;
}

struct selection run_log_select_baseline(const struct run_log *log, const struct selection *after)
{
	struct selection selection;

	for (size_t i = log->count; i-- > 0;)
		if (record_ends_command(&log->summaries[i]) &&
		    holds_for_any(after, &log->summaries[i], are_same_job))
			return select_up_to(log, end_of_series(log, i));
	selection = select_latest(log);
	if (selection.count == 0 || selection.summaries->series.id)
		return selection;
	/* Only their command lines show which single runs belong together. */
	for (size_t i = 0; i < log->count; i++)
		selection.is_ambiguous |=
			record_ends_command(&log->summaries[i]) && !log->summaries[i].series.id &&
			are_different_jobs(&log->summaries[i], selection.summaries);
	return selection;
}

void selection_free(struct selection *selection)
{
	free(selection->summaries);
}
