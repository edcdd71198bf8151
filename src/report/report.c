/* What summaries and the results of several runs share: the title, verdicts and warnings. */
#include "report/report.h"

#include <inttypes.h>

#include "analysis/score.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/timeline.h"

enum { HOST_COLUMNS = 40, COMMAND_COLUMNS = 200 };

const char *report_title(const struct record *record)
{
	enum quality quality = record->rows[MACHINE].flow.quality;
	const char *title = record_is_probe_only(record) ? "memory latency" : "DRAM traffic";

	if (record->type == RECORD_GATE)
		return formatted("The gate %s%s", record->outcome == GATE_REFUSED ? "was " : "",
				 text_or(outcome_names[record->outcome], "has an unknown outcome"));
	if (record->run.synthetic == FLAG_TRUE)
		title = formatted("Synthetic%s %s", record_is_estimate(record) ? ", estimated" : "",
				  title);
	else
		title = formatted("%s %s", record_is_estimate(record) ? "Estimated" : "Measured",
				  title);
	if (record->type == RECORD_SUMMARY)
		return formatted(
			"%s over %s on %s", title, format_duration(record->interval_seconds),
			shortened(text_or(record->run.host, "an unknown host"), HOST_COLUMNS));
	if (quality != QUALITY_EXACT && quality != QUALITY_ESTIMATED &&
	    !record_is_probe_only(record))
		title = formatted("%s (%s)", title, quality_names[quality]);
	return formatted("%s%s %s", title, record->type == RECORD_COMPARISON ? "," : " over",
			 series_extent(record));
}

static const char *zone_at(int64_t time_us)
{
	struct tm parts = clock_local(time_us);
	char zone[16] = "";

	strftime(zone, sizeof zone, parts.tm_gmtoff ? "UTC%z" : "UTC", &parts);
	return formatted("%s", zone);
}

static void say_when(struct page *page, const struct record *record)
{
	const struct run *run = &record->run;
	int64_t samples = record->merged.samples;

	if (record->type != RECORD_SUMMARY)
		page_say(page, TEXT_NOTE, "Until %s %s, on %s",
			 format_local_time(record->time_us, true, false), zone_at(record->time_us),
			 text_or(run->host, "an unknown host"));
	else
		page_say(page, TEXT_NOTE, "%s %s, in %s sample%s, %s",
			 format_span(record->timeline ? record->timeline->span :
							(struct span){ record_start_us(record),
								       record->time_us }),
			 zone_at(record->time_us), format_count(samples),
			 text_plural((size_t)samples),
			 text_or(run->platform, text_or(run->source, "-")));
}

/*
 * A command's arguments can hold secrets, so text and Markdown, which often end up in public logs,
 * name only its program. A picture is passed on alone, and must say what was run.
 */
static void say_origin(struct page *page, const struct record *record)
{
	const struct name_list *words = &record->run.command;
	const char *command = shortened(
		page->canvas || words->count == 0 ? name_list_join(words, " ") : words->names[0],
		COMMAND_COLUMNS);
	const struct series_position *position = &record->series;

	say_when(page, record);
	if (record_ends_command(record))
		page_say(page, TEXT_NOTE, "While %s ran%s (exit status %" PRId64 ")", command,
			 position->value ? formatted(" with %s", series_setting(position->name,
										position->value)) :
					   "",
			 record->summary.exit_status);
	else if (*command && page->canvas)
		page_say(page, TEXT_NOTE, "The last run was: %s", command);
	if (record->run.synthetic == FLAG_TRUE)
		page_say(page, TEXT_ALERT,
			 "These figures are synthetic: no memory controller measured them.");
	if (record_is_estimate(record))
		page_say(
			page, TEXT_ALERT,
			"These figures are estimated from the processor's side, and miss what devices move.");
}

static void say_verdict(struct page *page, const struct record *record)
{
	const struct verdict *verdict = &record->rows[MACHINE].verdict;
	const char *advice = verdict->advice ? formatted(": %s", verdict->advice) : "";

	/* A replay with another --peak keeps a sweep's `enough`, but drops its conclusion. */
	if (!verdict->reason) {
		if (record->enough)
			page_say(page, TEXT_BODY, "The value %s is enough.", record->enough);
	} else if (record->run.command.count > 0) {
		page_say(page, TEXT_BODY, "%s%s.",
			 record->type == RECORD_COMPARISON ? "After: " : "", verdict->reason);
		if (verdict->advice)
			page_say(page, TEXT_BODY, "Next step%s.", advice);
	} else if (record_is_probe_only(record)) {
		page_say(page, TEXT_BODY, "%s%s.", verdict->reason, advice);
	} else {
		page_say(page, TEXT_BODY, "Verdict%s: %s. %s%s.",
			 record->type == RECORD_COMPARISON ? " after" : "",
			 text_or(verdict_names[verdict->kind], "none"), verdict->reason, advice);
	}
}

/* In a sweep, it is that of the value which is enough. */
static void say_score(struct page *page, const struct record *record)
{
	const struct row *row = record->rows;

	FOR_EACH_ROW(point, record, SCOPE_POINT)
		row = text_equals(point->name, record->enough) ? point : row;
	if (score_text(record, row, page->unit))
		page_say(page, TEXT_BODY, "%s.", score_text(record, row, page->unit));
}

void report_record(struct page *page, const struct record *record, struct report_request request)
{
	if (!record_is(record, OF_SUMMARIES | OF_SERIES | OF_GATES))
		return;
	page_say(page, TEXT_TITLE, "%s", report_title(record));
	if (record->type == RECORD_GATE) {
		page_say(page, TEXT_BODY, "%s.",
			 text_or(record->rows[MACHINE].verdict.reason, "-"));
		return;
	}
	/* For a host, the first questions are when, who caused it and who suffered. */
	if (record->type == RECORD_SUMMARY && !record_ends_command(record))
		report_episodes(page, record);
	if (record->type == RECORD_RUNS)
		say_score(page, record);
	if (record->type != RECORD_COMPARISON)
		say_verdict(page, record);
	if (record_is(record, OF_SUMMARIES | OF_SWEEPS))
		say_score(page, record);
	say_origin(page, record);
	if (record_ends_command(record))
		report_episodes(page, record);
	if (record->type == RECORD_SUMMARY)
		report_summary(page, record, request);
	else
		report_series(page, record);
	if (record->type == RECORD_COMPARISON)
		say_verdict(page, record);
	for (size_t i = 0; i < record->warnings.count; i++)
		page_say(page, TEXT_ALERT, "Warning: %s", record->warnings.names[i]);
}
