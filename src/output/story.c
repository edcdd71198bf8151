#include "output/story.h"

#include <string.h>

#include "analysis/phases.h"
#include "base/text.h"
#include "base/typed_time.h"
#include "base/wrap.h"

enum { TEXT_COLUMNS = 78, DATE_LENGTH = 10 };

const char *story_time(const struct record *summary, int64_t time_us)
{
	const char *last = format_local_time(summary->time_us, true, false);
	bool is_one_day = strncmp(format_local_time(record_start_us(summary), true, false), last,
				  DATE_LENGTH) == 0 &&
			  strncmp(format_local_time(time_us, true, false), last, DATE_LENGTH) == 0;
	struct buffer exact = { 0 };

	if (local_time_is_ambiguous(time_us)) {
		buffer_put_time(&exact, time_us);
		last = formatted("%s", exact.data);
		buffer_free(&exact);
		return last;
	}
	return format_local_time(time_us, !is_one_day, summary->interval_seconds < 10);
}

const char *story_of_episode(const struct record *summary, const struct row *episode)
{
	const char *text = formatted("%s for %s", story_time(summary, episode->start_us),
				     format_duration(episode->seconds));

	text = formatted("%s, %s up to %s", text,
			 episode->node != UNKNOWN ?
				 formatted("node %s", format_count(episode->node)) :
			 episode->socket.choice == UNKNOWN ?
				 "the machine" :
				 formatted("socket %s", format_count(episode->socket.choice)),
			 format_percent(episode->limit.utilization));
	return episode->name ? formatted("%s, busiest %s (%s)", text, printable(episode->name),
					 format_percent(episode->share)) :
			       text;
}

const char *story_of_verdict(const struct verdict *verdict, bool with_advice)
{
	return printable(formatted(
		"%s. %s%s.", text_or(verdict->word, "none"), text_or(verdict->reason, "-"),
		with_advice && verdict->advice ? formatted(": %s", verdict->advice) : ""));
}

const char *story_of_probe(const struct verdict *verdict)
{
	return printable(formatted("%s%s.", verdict->reason,
				   verdict->advice ? formatted(": %s", verdict->advice) : ""));
}

static void put_wrapped(const char *text, struct buffer *out)
{
	struct name_list lines = { 0 };

	wrap_text(&lines, "", text, TEXT_COLUMNS);
	for (size_t i = 0; i < lines.count; i++)
		buffer_printf(out, "  %s\n", lines.names[i]);
	name_list_free(&lines);
}

static void put_phases(const struct record *summary, enum unit unit, struct buffer *out)
{
	static const char format[] = "  %6s %9s %11s %13s %13s  %s%s\n";

	buffer_printf(out, format, "count", "time", "bytes", "mean", "highest", "phase", "");
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		buffer_printf(out, format, format_count(phase->count),
			      format_duration(phase->seconds),
			      format_bytes(phase->flow.bytes[TOTAL], unit),
			      format_rate(phase->flow.rate[TOTAL], unit),
			      format_rate(phase->max_rate, unit), printable(phase->name),
			      phase->flow.quality == QUALITY_EXACT ?
				      "" :
				      formatted(" (%s)", quality_names[phase->flow.quality]));
	buffer_puts(out, "\n");
}

/* Each piece of advice is given to only one phase. */
static void put_verdicts(const struct record *summary, struct buffer *out)
{
	struct name_list given = { 0 };

	FOR_EACH_ROW(phase, summary, SCOPE_PHASE) {
		const char *advice = text_or(phase->verdict.advice, "");

		if (!phase->verdict.word ||
		    phase_is_trivial(phase->name, phase->seconds / summary->interval_seconds))
			continue;
		put_wrapped(formatted("%s: %s", printable(phase->name),
				      story_of_verdict(&phase->verdict,
						       !name_list_has(&given, advice))),
			    out);
		name_list_add_once(&given, advice);
	}
	put_wrapped(formatted("%s: %s", given.count ? "The whole run" : "Verdict",
			      story_of_verdict(&summary->rows[MACHINE].verdict, true)),
		    out);
	name_list_free(&given);
	buffer_puts(out, "\n");
}

static void put_probe_story(const struct record *summary, enum unit unit, struct buffer *out)
{
	static const char format[] = "  %6s %9s %11s %15s  %s\n";

	if (record_count(summary, summary->rows, SCOPE_PHASE) > 0) {
		buffer_printf(out, format, "count", "time", "latency", "one core reads", "phase");
		FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
			buffer_printf(out, format, format_count(phase->count),
				      format_duration(phase->seconds),
				      format_latency(phase->gauges[GAUGE_PROBE_LATENCY]),
				      format_rate(phase->gauges[GAUGE_PROBE_RATE], unit),
				      printable(phase->name));
		buffer_puts(out, "\n");
	}
	if (summary->rows[MACHINE].verdict.reason)
		put_wrapped(story_of_probe(&summary->rows[MACHINE].verdict), out);
}

void story_write(const struct record *summary, enum unit unit, struct buffer *out)
{
	if (record_is_probe_only(summary)) {
		put_probe_story(summary, unit, out);
		return;
	}
	if (record_count(summary, summary->rows, SCOPE_EPISODE) > 0) {
		buffer_puts(out, "  The worst times near the limit:\n");
		FOR_EACH_ROW(episode, summary, SCOPE_EPISODE)
			buffer_printf(out, "    %s\n", story_of_episode(summary, episode));
		buffer_puts(out, "\n");
	}
	if (record_count(summary, summary->rows, SCOPE_PHASE) > 0)
		put_phases(summary, unit, out);
	if (summary->rows[MACHINE].verdict.reason)
		put_verdicts(summary, out);
}
