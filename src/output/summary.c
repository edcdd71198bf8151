#include "output/summary.h"

#include <float.h>
#include <inttypes.h>
#include <langinfo.h>
#include <string.h>

#include "analysis/contention.h"
#include "base/text.h"
#include "model/limit.h"
#include "output/ranking.h"
#include "output/story.h"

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
		name = "HBM, besides";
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
		text = formatted("%s at %s", text, story_time(summary, machine->max_time_us));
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
		put_figure(out, "near the limit",
			   formatted("%s, at %s of a peak or more",
				     format_duration(machine->near_limit_seconds),
				     format_percent(limit_near_from(limit))));
	}
}

static void put_trend(const struct record *summary, const char *name, struct buffer *out)
{
	const char *line = sparkline(summary->summary.trend, summary->summary.trend_count);

	if (line[strspn(line, " ")])
		put_figure(out, name, line);
}

/* The trend stands below what it is of: the traffic, or else the probe's latency. */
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

void summary_write(const struct record *summary, const struct output_request *request,
		   struct buffer *out)
{
	const struct summary *figures = &summary->summary;

	buffer_printf(out, "\n%s over %s", summary_subject(summary),
		      format_duration(summary->interval_seconds));
	if (summary->merged.samples != UNKNOWN)
		buffer_printf(out, ", in %" PRId64 " sample%s", summary->merged.samples,
			      text_plural((size_t)summary->merged.samples));
	if (summary->run.host)
		buffer_printf(out, " on %s", printable(summary->run.host));
	if (summary->run.command.count > 0)
		buffer_printf(out, ", while %s ran", printable(summary->run.command.names[0]));
	if (figures->exit_status != UNKNOWN)
		buffer_printf(out, " (exit status %" PRId64 ")", figures->exit_status);
	buffer_puts(out, "\n\n");
	if (!record_is_probe_only(summary)) {
		put_flows(summary, request, out);
		if (!isnan(figures->baseline_seconds))
			put_net_flows(figures, request->unit, out);
		buffer_puts(out, "\n");
		put_figures(summary, request->unit, out);
	}
	put_gauges(summary, request->unit, out);
	buffer_puts(out, "\n");
	story_write(summary, request->unit, out);
	ranking_write(summary, request->unit, request->is_top ? ROW_LIMIT : PROCESSES_SHOWN, "  ",
		      out);
	if (record_is_probe_only(summary))
		buffer_puts(out, "  " PROBE_LIMITS "\n");
	else if (!record_is_estimate(summary))
		buffer_puts(
			out,
			"  The counters see the whole machine: every process, the kernel and devices.\n");
	for (size_t i = 0; i < summary->warnings.count; i++)
		buffer_printf(out, "  Warning: %s\n", printable(summary->warnings.names[i]));
}
