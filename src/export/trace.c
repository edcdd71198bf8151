/*
 * The Trace Event format, which Perfetto opens. We use its array form, so a file still opens if its
 * closing bracket is missing. A counter keeps its value until the next event, so a gap is shown as
 * a labelled slice, and never as 0.
 */
#include "analysis/continuity.h"
#include "base/arithmetic.h"
#include "base/json_write.h"
#include "base/text.h"
#include "export/output.h"
#include "model/timeline.h"

/* Above any real Linux pid, so that the trace can be opened together with one from perf. */
enum { FIRST_PROCESS = 5000000, PROCESS_STEP = 10 };
enum lane { LANE_COUNTERS, LANE_PHASES, LANE_GAPS };

#define SLACK_US 1000.0
#define ANOTHER_CLOCK_US 5e6

struct trace {
	struct stream stream;
	bool has_events;    /* in this file */
	int64_t process;    /* a new one begins wherever the samples do not follow on */
	struct record last; /* the latest sample */
	struct record mark;
	double gap_from_us; /* NAN while counting */
};

static double end_of(const struct record *record)
{
	double seconds = isnan(record->monotonic_seconds) ? record->elapsed_seconds :
							    record->monotonic_seconds;

	return isnan(seconds) ? (double)record->time_us : round(seconds * 1e6);
}

/* The caller adds the rest, and closes the brace. */
static struct buffer *begin_event(struct trace *trace, const char *kind, const char *name,
				  enum lane lane, double time_us)
{
	struct buffer *event = &trace->stream.sink.pending;

	buffer_printf(event, "%s\n{\"ph\":\"%s\"", trace->has_events ? "," : "", kind);
	trace->has_events = true;
	json_put_text(event, "name", name);
	json_put_text(event, "cat", "imctop");
	json_put_count(event, "pid", trace->process);
	json_put_count(event, "tid", trace->process + lane);
	json_put_number(event, "ts", time_us);
	return event;
}

static void put_name(struct trace *trace, enum lane lane, const char *name)
{
	struct buffer *event =
		begin_event(trace, "M", lane ? "thread_name" : "process_name", lane, 0);

	json_open(event, "args", "{");
	json_put_text(event, "name", name);
	json_close(event, "}}");
}

static void put_names(struct trace *trace, const struct record *sample)
{
	put_name(trace, LANE_COUNTERS,
		 formatted("imctop on %s%s%s", text_or(sample->run.host, "-"),
			   sample->run.synthetic == FLAG_TRUE ? ", synthetic" : "",
			   record_is_estimate(sample) ? ", estimated" : ""));
	put_name(trace, LANE_PHASES, "phases");
	put_name(trace, LANE_GAPS, "gaps");
}

static void put_slice(struct trace *trace, enum lane lane, const char *name, double from_us,
		      double to_us)
{
	struct buffer *event = begin_event(trace, "X", name, lane, from_us);

	json_put_number(event, "dur", fmax(to_us - from_us, 0));
	json_close(event, "}");
}

static void put_value(struct buffer *event, const char *key, double value)
{
	if (isfinite(value))
		json_put_number(event, key, value);
}

static void put_probe(struct trace *trace, const struct row *machine, double time_us)
{
	for (const struct probe_chart *chart = probe_charts; chart < probe_charts + PROBE_CHARTS;
	     chart++) {
		const char *unit_name;
		double unit = probe_chart_unit(chart, UNIT_GB, &unit_name);
		struct buffer *event;

		if (isnan(machine->gauges[chart->gauge]))
			continue;
		event = begin_event(trace, "C", formatted("%s, %s", chart->title, unit_name),
				    LANE_COUNTERS, time_us);
		json_open(event, "args", "{");
		put_value(event, "probe", to_millionths(machine->gauges[chart->gauge] / unit));
		json_close(event, "}}");
	}
}

static void put_counters(struct trace *trace, const struct record *sample, double time_us)
{
	put_probe(trace, sample->rows, time_us);
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		const struct row *row = &sample->rows[i];
		struct buffer *event;

		if (!scopes[row->scope].is_charted || isnan(row->flow.rate[TOTAL]))
			continue;
		event = begin_event(trace, "C",
				    formatted("%s GB/s", i == MACHINE ? "DRAM" : row_label(row)),
				    LANE_COUNTERS, time_us);
		json_open(event, "args", "{");
		for (enum direction d = 0; d < DIRECTIONS; d++)
			put_value(event, direction_names[d], row->flow.rate[d] / 1e9);
		put_value(event, "max", row->max_rate / 1e9);
		json_close(event, "}}");
	}
}

static bool is_whole(const struct record *sample)
{
	if (record_is_probe_only(sample))
		return !isnan(sample->rows[MACHINE].gauges[GAUGE_PROBE_LATENCY]);
	return sample->rows[MACHINE].flow.quality < QUALITY_PARTIAL;
}

static void end_gap(struct trace *trace, double time_us)
{
	if (!isnan(trace->gap_from_us))
		put_slice(trace, LANE_GAPS, "not counted in full", trace->gap_from_us, time_us);
	trace->gap_from_us = NAN;
}

static void end_phase(struct trace *trace, double time_us)
{
	if (trace->mark.rows)
		put_slice(trace, LANE_PHASES, trace->mark.mark, end_of(&trace->mark), time_us);
	record_free(&trace->mark);
}

/* Without a last event, the last sample would have no length. */
static void pause_counters(struct trace *trace, const struct record *next)
{
	double time_us = end_of(&trace->last);

	put_counters(trace, &trace->last, time_us);
	if (text_equals(trace->mark.run.id, trace->last.run.id) &&
	    !(next && text_equals(next->run.id, trace->last.run.id)))
		end_phase(trace, time_us);
}

/* The monotonic clock starts again at each boot. */
static bool has_another_clock(const struct record *last, const struct record *next)
{
	return !text_equals(last->run.id, next->run.id) &&
	       fabs((double)(next->time_us - last->time_us) - (end_of(next) - end_of(last))) >
		       ANOTHER_CLOCK_US;
}

static void write_sample(struct trace *trace, const struct record *sample)
{
	double start_us = fmax(end_of(sample) - round(sample->interval_seconds * 1e6), 0);
	double last_us = trace->last.rows ? end_of(&trace->last) : 0;
	bool starts_anew = continuity_of(&trace->last, sample) == STARTS_ANEW ||
			   start_us < last_us - SLACK_US || has_another_clock(&trace->last, sample);

	if (trace->last.rows && (starts_anew || continuity_has_gap(&trace->last, sample))) {
		pause_counters(trace, starts_anew ? NULL : sample);
		if (starts_anew)
			end_gap(trace, last_us);
		else
			trace->gap_from_us = fmin(trace->gap_from_us, last_us);
	}
	if (starts_anew) {
		trace->process += trace->last.rows ? PROCESS_STEP : 0;
		put_names(trace, sample);
	}
	if (is_whole(sample))
		end_gap(trace, start_us);
	else
		trace->gap_from_us = fmin(trace->gap_from_us, start_us);
	put_counters(trace, sample, start_us);
	continuity_remember(&trace->last, sample);
}

static void put_heading(struct trace *trace, struct buffer *out)
{
	if (!trace->stream.needs_heading)
		return;
	if (trace->process == 0) {
		trace->process = FIRST_PROCESS;
		trace->gap_from_us = NAN;
	}
	buffer_puts(out, "[");
	trace->stream.needs_heading = trace->has_events = false;
	if (trace->last.rows)
		put_names(trace, &trace->last);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct trace *trace = (struct trace *)stream;

	put_heading(trace, out);
	if (record->type == RECORD_SAMPLE)
		write_sample(trace, record);
	if (record->type != RECORD_MARK)
		return;
	end_phase(trace,
		  end_of(trace->last.rows && !text_equals(trace->mark.run.id, record->run.id) ?
				 &trace->last :
				 record));
	record_copy(&trace->mark, record);
}

static void finish(struct stream *stream, enum ending ending, struct buffer *out)
{
	struct trace *trace = (struct trace *)stream;

	(void)ending;
	put_heading(trace, out);
	if (trace->last.rows) {
		pause_counters(trace, NULL);
		end_gap(trace, end_of(&trace->last));
	}
	buffer_puts(out, "\n]\n");
}

static void release(struct stream *stream)
{
	struct trace *trace = (struct trace *)stream;

	record_free(&trace->last);
	record_free(&trace->mark);
}

const struct format trace_format = { write_record, sizeof(struct trace), release,
				     finish,	   .cannot_skip = true,	 .is_conversion = true };
