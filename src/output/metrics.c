#include "output/metrics.h"

#include <stdlib.h>

#include "analysis/continuity.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"

struct counters {
	int64_t bytes[DIRECTIONS];
	double uncounted_seconds;
	double scaled_seconds;
};

/* They cover what the next summary will, and a COMMAND's covers only its own run. */
struct row_counters {
	struct counters all_runs, last_run;
};

static const struct counters no_counts = { .bytes = { UNKNOWN, UNKNOWN, UNKNOWN } };

static bool is_uncounted(const struct row *row)
{
	return row->flow.quality >= QUALITY_PARTIAL && row->populated != FLAG_FALSE;
}

static void count(struct counters *counters, const struct row *row, double seconds)
{
	const struct flow *flow = &row->flow;
	bool split = flow->bytes[READ] != UNKNOWN || flow->bytes[WRITE] != UNKNOWN;

	/* A total beside its parts would make sum() count twice. */
	for (enum direction d = split ? READ : TOTAL; d <= (split ? WRITE : TOTAL); d++)
		counters->bytes[d] = count_add(counters->bytes[d], flow->bytes[d]);
	counters->scaled_seconds += flow->quality == QUALITY_SCALED ? seconds : 0;
	counters->uncounted_seconds += is_uncounted(row) ? seconds : 0;
}

static void take_sample(struct metrics *metrics, const struct record *sample)
{
	enum continuity continuity =
		metrics->starts_anew ? STARTS_ANEW : continuity_of(&metrics->last, sample);
	size_t rows = record_layout_size(sample);
	bool explained = false;

	if (continuity == STARTS_ANEW) {
		record_free(&metrics->last);
		metrics->counters =
			memory_resize(metrics->counters, rows, sizeof *metrics->counters);
	}
	continuity_remember(&metrics->last, sample);
	metrics->starts_anew = false;
	for (size_t i = rows; i-- > 0;) {
		struct row_counters *counters = &metrics->counters[i];
		const struct row *row = &sample->rows[i];

		if (continuity == STARTS_ANEW)
			counters->all_runs = no_counts;
		if (continuity != SAME_RUN)
			counters->last_run = no_counts;
		/* The machine's row keeps the time in which what went uncounted had no channel. */
		explained |= row->scope == SCOPE_CHANNEL && is_uncounted(row);
		if (i != MACHINE || !explained) {
			count(&counters->all_runs, row, sample->interval_seconds);
			count(&counters->last_run, row, sample->interval_seconds);
		}
	}
}

void metrics_take(struct metrics *metrics, const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		take_sample(metrics, record);
	if (record_ends_command(record) && text_equals(record->run.id, metrics->last.run.id))
		for (size_t i = 0; i < metrics->last.row_count; i++)
			metrics->counters[i].all_runs = metrics->counters[i].last_run;
	metrics->starts_anew |= record_ends_command(record);
}

void metrics_free(struct metrics *metrics)
{
	record_free(&metrics->last);
	free(metrics->counters);
}

/* HELP and TYPE go out with a metric's first series, so that an unknown one leaves no trace. */
struct metric {
	struct buffer *out;
	const char *type;
	const char *name;
	const char *help;
	bool begun;
};

#define COUNTER(name, help) (&(struct metric){ out, "counter", name, help, false })
#define GAUGE(name, help) (&(struct metric){ out, "gauge", name, help, false })

/* Adds one to a list of labels, which is "" to begin with. */
static const char *label(const char *labels, const char *name, const char *value)
{
	struct buffer escaped = { 0 };

	for (const char *text = printable(text_or(value, "")); *text; text++)
		buffer_printf(&escaped, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	labels = formatted("%s%s%s=\"%s\"", labels, *labels ? "," : "", name,
			   text_or(escaped.data, ""));
	buffer_free(&escaped);
	return labels;
}

static const char *labels_of(const struct record *sample, const struct row *row)
{
	if (row->scope == SCOPE_MACHINE)
		return "";
	return label(labels_of(sample, &sample->rows[row->parent]), scopes[row->scope].name,
		     row_id(row));
}

static void begin_series(struct metric *metric, const char *labels)
{
	if (!metric->begun)
		buffer_printf(metric->out, "# HELP imctop_%s %s\n# TYPE imctop_%s %s\n",
			      metric->name, metric->help, metric->name, metric->type);
	metric->begun = true;
	buffer_printf(metric->out, *labels ? "imctop_%s{%s} " : "imctop_%s%s ", metric->name,
		      labels);
}

static void put_number(struct metric *metric, const char *labels, double value)
{
	if (!isfinite(value))
		return;
	begin_series(metric, labels);
	buffer_put_number(metric->out, value);
	buffer_puts(metric->out, "\n");
}

static void put_count(struct metric *metric, const char *labels, int64_t value)
{
	if (value == UNKNOWN)
		return;
	begin_series(metric, labels);
	buffer_printf(metric->out, "%s\n", format_count(value));
}

static const struct counters *counters_of(const struct metrics *metrics, const struct row *row)
{
	return &metrics->counters[row - metrics->last.rows].all_runs;
}

static void put_counters(const struct metrics *metrics, struct buffer *out)
{
	const struct record *sample = &metrics->last;
	struct metric *bytes = COUNTER("bytes_total", "Bytes moved to and from DRAM.");
	struct metric *uncounted =
		COUNTER("uncounted_seconds_total",
			"Time in intervals in which some or all traffic went uncounted.");
	struct metric *scaled =
		COUNTER("scaled_seconds_total",
			"Time in intervals whose bytes were extrapolated from shared counters.");
	double unplaced = counters_of(metrics, sample->rows)->uncounted_seconds;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		for (enum direction d = 0; d < DIRECTIONS; d++)
			put_count(
				bytes,
				label(labels_of(sample, channel), "direction", direction_names[d]),
				counters_of(metrics, channel)->bytes[d]);
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		put_number(uncounted, labels_of(sample, channel),
			   counters_of(metrics, channel)->uncounted_seconds);
	if (unplaced > 0)
		put_number(uncounted, "socket=\"unknown\",channel=\"unknown\"", unplaced);
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		put_number(scaled, labels_of(sample, channel),
			   counters_of(metrics, channel)->scaled_seconds);
}

static void put_limits(const struct record *sample, struct buffer *out)
{
	const struct limit *limit = &sample->rows[MACHINE].limit;
	struct metric *warning = GAUGE("warning", "A reason to doubt the figures.");
	struct metric *peak = GAUGE("socket_peak_bytes_per_second", "A socket's peak bandwidth.");

	put_number(GAUGE("peak_bytes_per_second", "The machine's peak bandwidth."),
		   label("", "source", limit->source), limit->peak);
	if (limit->assumed != FLAG_UNKNOWN)
		put_count(
			GAUGE("peak_assumed",
			      "1 if the channels or the speed behind the peak had to be inferred."),
			"", limit->assumed == FLAG_TRUE);
	for (size_t i = 0; i < sample->warnings.count; i++)
		put_count(warning, label("", "text", sample->warnings.names[i]), 1);
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		put_number(peak, label(labels_of(sample, socket), "source", socket->limit.source),
			   socket->limit.peak);
}

/* Those that are measured for this scope: by socket, unless only the machine has them. */
static void put_gauges(const struct record *sample, enum scope finest, struct buffer *out)
{
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
		struct metric *metric = GAUGE(gauges[g].key, gauges[g].help);

		if (!gauges[g].help || gauges[g].finest != finest)
			continue;
		if (finest == SCOPE_MACHINE)
			put_number(metric, "", sample->rows[MACHINE].gauges[g]);
		FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
			put_number(metric, labels_of(sample, socket), socket->gauges[g]);
	}
}

void metrics_write(const struct metrics *metrics, bool running, bool figures, struct buffer *out)
{
	const struct record *sample = &metrics->last;
	const struct run *run = &sample->run;
	const char *about = label(label("", "platform", run->platform), "source", run->source);

	put_count(GAUGE("running", "1 while imctop is updating this file."), "", running);
	if (!sample->rows)
		return;
	put_count(GAUGE("info", "What is being measured, and how."),
		  label(about, "synthetic", run->synthetic == FLAG_TRUE ? "true" : "false"), 1);
	put_number(GAUGE("last_sample_timestamp_seconds", "When the last interval ended."), "",
		   (double)sample->time_us / 1e6);
	put_number(GAUGE("interval_seconds", "The length of the last interval."), "",
		   sample->interval_seconds);
	if (!figures || record_count(sample, sample->rows, SCOPE_CHANNEL) == 0)
		return;
	put_counters(metrics, out);
	put_limits(sample, out);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		put_gauges(sample, scope, out);
}
