#include "output/summary_text.h"

#include <float.h>
#include <inttypes.h>
#include <langinfo.h>
#include <string.h>

#include "analysis/contention.h"
#include "analysis/phases.h"
#include "analysis/verdict.h"
#include "base/names.h"
#include "base/text.h"
#include "model/figure.h"
#include "model/limit.h"
#include "output/ranking_text.h"

enum { TEXT_COLUMNS = 78 };

const char *summary_verdict_text(const struct verdict *verdict, bool with_advice)
{
	return printable(formatted(
		"%s. %s%s.", text_or(verdict_headline(verdict), "none"),
		text_or(verdict->reason, "-"),
		with_advice && verdict->advice ? formatted(": %s", verdict->advice) : ""));
}

const char *summary_probe_text(const struct verdict *verdict)
{
	return printable(formatted("%s%s.", verdict->reason,
				   verdict->advice ? formatted(": %s", verdict->advice) : ""));
}

void summary_put_paragraphs(const struct name_list *paragraphs, struct buffer *out)
{
	struct name_list lines = { 0 };

	for (size_t i = 0; i < paragraphs->count; i++)
		wrap_text(&lines, "", printable(paragraphs->names[i]), TEXT_COLUMNS);
	for (size_t i = 0; i < lines.count; i++)
		buffer_printf(out, "  %s\n", lines.names[i]);
	name_list_free(&lines);
}

void summary_put_warnings(const struct record *record, struct buffer *out)
{
	for (size_t i = 0; i < record->warnings.count; i++)
		buffer_printf(out, "  Warning: %s\n", printable(record->warnings.names[i]));
}

static void put_phases(const struct record *summary, enum unit unit, struct buffer *out)
{
	static const char format[] = "  %6s %9s %11s %13s %13s  %s%s\n";

	buffer_printf(out, format, "count", "time", "bytes", "mean", "highest", "phase", "");
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		buffer_printf(out, format, format_count(phase->phase.count),
			      format_duration(phase->phase.seconds),
			      format_bytes(phase->flow.bytes[TOTAL], unit),
			      format_rate(phase->flow.rate[TOTAL], unit),
			      format_rate(phase->max_rate, unit), printable(phase->name),
			      phase->flow.quality == QUALITY_EXACT ?
				      "" :
				      formatted(" (%s)", quality_names[phase->flow.quality]));
	buffer_puts(out, "\n");
}

static double seconds_of(const struct record *record, const struct row *subject)
{
	struct series_part time = figure_spreads(record, subject, "interval_seconds");

	if (record->type != RECORD_SUMMARY)
		return fmax(time.before.mean, time.after.mean);
	return subject == record->rows ? record->interval_seconds : subject->phase.seconds;
}

bool summary_shows_phase(const struct record *record, const struct row *phase)
{
	return !phase_is_trivial(phase->name,
				 seconds_of(record, phase) / seconds_of(record, record->rows));
}

/* Each piece of advice is given to only one phase. */
void summary_list_verdicts(const struct record *record, struct name_list *paragraphs)
{
	const struct verdict *whole = &record->rows[MACHINE].verdict;
	struct name_list given = { 0 };

	if (!whole->reason)
		return;
	if (record_is_probe_only(record)) {
		name_list_add(paragraphs, summary_probe_text(whole));
		return;
	}
	FOR_EACH_ROW(phase, record, SCOPE_PHASE) {
		const char *advice = text_or(phase->verdict.advice, "");

		if (!phase->verdict.word || record->type == RECORD_COMPARISON ||
		    !summary_shows_phase(record, phase))
			continue;
		name_list_add(paragraphs,
			      formatted("%s: %s", phase->name,
					summary_verdict_text(&phase->verdict,
							     !name_list_has(&given, advice))));
		name_list_add_once(&given, advice);
	}
	name_list_add(paragraphs, formatted("%s%s: %s", given.count ? "The whole run" : "Verdict",
					    record->type == RECORD_COMPARISON ? " after" : "",
					    summary_verdict_text(whole, true)));
	name_list_free(&given);
}

static void put_probe_phases(const struct record *summary, enum unit unit, struct buffer *out)
{
	static const char format[] = "  %6s %9s %11s %15s  %s\n";

	buffer_printf(out, format, "count", "time", "latency", "one core reads", "phase");
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		buffer_printf(out, format, format_count(phase->phase.count),
			      format_duration(phase->phase.seconds),
			      format_latency(phase->gauges[GAUGE_PROBE_LATENCY]),
			      format_rate(phase->gauges[GAUGE_PROBE_RATE], unit),
			      printable(phase->name));
	buffer_puts(out, "\n");
}

static void put_episodes_and_verdict(const struct record *summary, enum unit unit,
				     struct buffer *out)
{
	bool is_probe = record_is_probe_only(summary);
	struct name_list verdicts = { 0 };

	if (record_count(summary, summary->rows, SCOPE_EPISODE) > 0) {
		buffer_puts(out, "  The worst times near the limit:\n");
		FOR_EACH_ROW(episode, summary, SCOPE_EPISODE)
			buffer_printf(out, "    %s\n", summary_episode_text(summary, episode));
		buffer_puts(out, "\n");
	}
	if (record_count(summary, summary->rows, SCOPE_PHASE) > 0)
		(is_probe ? put_probe_phases : put_phases)(summary, unit, out);
	summary_list_verdicts(summary, &verdicts);
	summary_put_paragraphs(&verdicts, out);
	buffer_puts(out, verdicts.count > 0 && !is_probe ? "\n" : "");
	name_list_free(&verdicts);
}

enum { PROCESSES_SHOWN = 15 };

static const char *const moved[DIRECTIONS] = { "read", "written", "total" };

static void put_flow(struct buffer *out, const char *name, int64_t bytes, double rate,
		     enum unit unit)
{
	buffer_printf(out, "  %-14s %11s %15s", name, format_bytes(bytes, unit),
		      format_rate(rate, unit));
}

static void put_row(struct buffer *out, const struct row *row, enum unit unit)
{
	const char *name = moved[TOTAL];

	if (row->scope != SCOPE_MACHINE)
		name = formatted("%s%s", row->parent == MACHINE ? "" : "  ",
				 row->name ? printable(row->name) : row_label(row));
	if (row->scope == SCOPE_HBM)
		name = "HBM (separate)";
	put_flow(out, name, row->flow.bytes[TOTAL], row->flow.rate[TOTAL], unit);
	if (!isnan(row->limit.utilization))
		buffer_printf(out, "  %s of peak", format_percent(row->limit.utilization));
	if (row->flow.quality != QUALITY_EXACT)
		buffer_printf(out, "  (%s)", quality_names[row->flow.quality]);
	buffer_puts(out, "\n");
}

static void put_flows(const struct record *summary, const struct output_request *request,
		      struct buffer *out)
{
	const struct flow *flow = &summary->rows[MACHINE].flow;

	buffer_printf(out, "  %-14s %11s %15s\n", "", "bytes", "mean");
	for (enum direction d = READ; d <= WRITE; d++) {
		put_flow(out, moved[d], flow->bytes[d], flow->rate[d], request->unit);
		buffer_puts(out, "\n");
	}
	for (size_t i = 0, count = record_layout_size(summary); i < count; i++)
		if (summary->rows[i].scope != SCOPE_CHANNEL || request->channels)
			put_row(out, &summary->rows[i], request->unit);
}

static void put_net_flows(const struct summary *figures, enum unit unit, struct buffer *out)
{
	buffer_printf(out, "\n  Net of an idle %s, measured for %s (an estimate):\n",
		      format_rate(figures->baseline_rate[TOTAL], unit),
		      format_duration(figures->baseline_seconds));
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		put_flow(out, formatted("net %s", moved[d]), figures->net_bytes[d],
			 figures->net_rate[d], unit);
		buffer_puts(out, "\n");
	}
}

static void put_figure(struct buffer *out, const char *name, const char *value)
{
	buffer_printf(out, "  %-16s%s\n", name, value);
}

static const char *sparkline(const double *rates, size_t count)
{
	static const char *const levels[2][8] = {
		{ "_", ".", ",", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	bool unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	const char *line = "";
	double highest = DBL_MIN;

	for (size_t i = 0; i < count; i++)
		highest = fmax(highest, rates[i]);
	for (size_t i = 0; i < count; i++)
		line = formatted(
			"%s%s", line,
			isfinite(rates[i]) ? levels[unicode][lround(rates[i] / highest * 7)] : " ");
	return line;
}

static const char *describe_maximum(const struct record *summary, enum unit unit)
{
	const struct row *machine = &summary->rows[MACHINE];
	const char *text = format_rate(machine->max_rate, unit);

	if (machine->max_time_us != UNKNOWN)
		text = formatted("%s at %s", text,
				 summary_time_text(summary, machine->max_time_us));
	if (machine->max_socket != UNKNOWN && record_count(summary, machine, SCOPE_SOCKET) > 1)
		text = formatted("%s, most on socket %s", text, format_count(machine->max_socket));
	return text;
}

static void put_figures(const struct record *summary, enum unit unit, struct buffer *out)
{
	const struct summary *figures = &summary->summary;
	const struct row *machine = &summary->rows[MACHINE];
	const struct limit *limit = &machine->limit;

	put_figure(out, "95th percentile", format_rate(figures->p95_rate, unit));
	put_figure(out, "highest", describe_maximum(summary, unit));
	if (isnan(limit->peak)) {
		put_figure(out, "peak", "unknown; --peak sets it");
	} else {
		put_figure(out, "peak",
			   formatted("%s, the %s capacity",
				     format_peak(limit->peak, limit->assumed == FLAG_TRUE, unit),
				     limit_origin(limit->source)));
		put_figure(out, "near the limit", format_duration(machine->near_limit_seconds));
	}
}

static void put_trend(const struct record *summary, const char *name, struct buffer *out)
{
	const char *line = sparkline(summary->summary.trend, summary->summary.trend_count);

	if (line[strspn(line, " ")])
		put_figure(out, name, line);
}

/*
 * The trend is printed below the figures that it shows: the traffic, or else the probe's latency.
 */
static void put_gauges(const struct record *summary, enum unit unit, struct buffer *out)
{
	const double *values = summary->rows[MACHINE].gauges;
	bool is_probe = record_is_probe_only(summary);

	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
		if (g == (is_probe ? GAUGE_PROBE_RATE : GAUGE_PROBE_LATENCY))
			put_trend(summary, is_probe ? "  over time" : "over time", out);
		if (gauges[g].name && !isnan(values[g]))
			put_figure(out, gauges[g].name, gauge_format(g, values[g], unit));
	}
}

const char *summary_subject(const struct record *summary)
{
	const char *what = record_is_probe_only(summary) ? "memory latency" : "DRAM traffic";

	if (summary->run.synthetic == FLAG_TRUE)
		return formatted("Synthetic%s %s", record_is_estimate(summary) ? ", estimated" : "",
				 what);
	return formatted("%s %s", record_is_estimate(summary) ? "Estimated" : "Measured", what);
}

const char *summary_title(const struct record *summary)
{
	const char *title = formatted("%s over %s", summary_subject(summary),
				      format_duration(summary->interval_seconds));

	if (summary->merged.samples != UNKNOWN)
		title = formatted("%s, in %" PRId64 " sample%s", title, summary->merged.samples,
				  text_plural((size_t)summary->merged.samples));
	if (summary->run.host)
		title = formatted("%s on %s", title, summary->run.host);
	if (summary->run.command.count > 0)
		title = formatted("%s, while %s ran", title, summary->run.command.names[0]);
	if (summary->series.value)
		title = formatted("%s with %s", title,
				  series_setting(summary->series.name, summary->series.value));
	if (summary->summary.exit_status != UNKNOWN)
		title = formatted("%s (exit status %" PRId64 ")", title,
				  summary->summary.exit_status);
	return printable(title);
}

static void put_own_figures(const struct summary *figures, enum unit unit, struct buffer *out)
{
	if (!isnan(figures->command_cpu_seconds))
		put_figure(out, "CPU time", format_duration(figures->command_cpu_seconds));
	if (figures->command_read_bytes != UNKNOWN)
		put_figure(out, "own reads",
			   formatted("%s, by the command's core events",
				     format_bytes(figures->command_read_bytes, unit)));
	if (figures->command_remote_read_bytes != UNKNOWN)
		put_figure(out, "  remote", format_bytes(figures->command_remote_read_bytes, unit));
}

void summary_write(const struct record *summary, const struct output_request *request,
		   struct buffer *out)
{
	const struct summary *figures = &summary->summary;

	buffer_printf(out, "\n%s\n\n", summary_title(summary));
	if (!record_is_probe_only(summary)) {
		put_flows(summary, request, out);
		if (!isnan(figures->baseline_seconds))
			put_net_flows(figures, request->unit, out);
		buffer_puts(out, "\n");
		put_figures(summary, request->unit, out);
	}
	put_gauges(summary, request->unit, out);
	put_own_figures(figures, request->unit, out);
	buffer_puts(out, "\n");
	put_episodes_and_verdict(summary, request->unit, out);
	ranking_write(summary, request->unit, request->is_top ? ROW_LIMIT : PROCESSES_SHOWN, "  ",
		      out);
	if (record_is_probe_only(summary))
		buffer_puts(out, "  " PROBE_LIMITS "\n");
	else if (!record_is_estimate(summary))
		buffer_puts(
			out,
			"  The counters see the whole machine: every process, the kernel and devices.\n");
	summary_put_warnings(summary, out);
}
