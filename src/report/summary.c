/* The body of a summary's report: its episodes, figures, phases, functions and tasks. */
#include <float.h>
#include <inttypes.h>
#include <langinfo.h>

#include "analysis/advice.h"
#include "analysis/blame.h"
#include "analysis/episodes.h"
#include "analysis/merger.h"
#include "analysis/verdict.h"
#include "analysis/victims.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/contention.h"
#include "model/fields.h"
#include "model/limit.h"
#include "model/ranking.h"
#include "model/timeline.h"
#include "report/chart.h"
#include "report/columns.h"
#include "report/report.h"

enum { TREND_COLUMNS = 48, TASKS_SHOWN = 15, FUNCTIONS_SHOWN = 10, FUNCTION_COLUMNS = 200 };

enum { DATE_LENGTH = 10 };

/* A local time within the summary, with the date if that spans several days. */
static const char *time_text(const struct record *summary, int64_t time_us)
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

/* Where an episode was, who caused it and who was slowed. */
static const char *episode_text(const struct record *summary, const struct row *row)
{
	const struct episode_part *episode = &row->episode;
	bool is_of_part = episode->node != UNKNOWN ||
			  (episode->socket != UNKNOWN &&
			   record_count(summary, summary->rows, SCOPE_SOCKET) > 1);
	const char *culprit = culprit_text(&episode->culprit, is_of_part),
		   *victims = victims_text(summary, row), *text;

	if (record_is_probe_only(summary))
		return formatted(
			"in its slowest sample%s%s, the latency was %s higher and one core read %s less",
			is_of_part ? " on " : "", is_of_part ? episode_place(row) : "",
			format_percent(fmax(row_latency_rise(row), 0)),
			format_percent(row_rate_fall(row)));
	text = formatted("%s at up to %s of its peak", episode_place(row),
			 format_percent(row->limit.utilization));
	text = culprit ? formatted("%s: %s", text, culprit) : text;
	return victims ? formatted("%s; %s", text, victims) : text;
}

void report_episodes(struct page *page, const struct record *summary)
{
	struct table table = { .left_aligned = COLUMN(1) };

	TABLE_ROW(&table, "", "");
	FOR_EACH_ROW(episode, summary, SCOPE_EPISODE)
		TABLE_ROW(&table,
			  formatted("%s for %s", time_text(summary, episode->episode.start_us),
				    format_duration(episode->episode.seconds)),
			  episode_text(summary, episode));
	page_table(page,
		   record_is_probe_only(summary) ? "The worst times of contention" :
						   "The worst times near the limit",
		   &table);
}

static const char *quality_note(const struct row *row)
{
	return row->flow.quality == QUALITY_EXACT ? "" : quality_names[row->flow.quality];
}

static void add_traffic(struct table *table, const char *name, const struct row *row,
			enum unit unit)
{
	const struct flow *flow = &row->flow;

	TABLE_ROW(table, name, format_bytes(flow->bytes[READ], unit),
		  format_bytes(flow->bytes[WRITE], unit), format_bytes(flow->bytes[TOTAL], unit),
		  format_rate(flow->rate[TOTAL], unit), format_percent(row->limit.utilization),
		  format_rate(row->max_rate, unit), quality_note(row));
}

/* The rows of a lone socket would only repeat the machine's. */
static void put_traffic(struct page *page, const struct record *summary, bool has_channels)
{
	bool has_sockets = has_channels || record_count(summary, summary->rows, SCOPE_SOCKET) > 1;
	struct row net = row_of(SCOPE_MACHINE, MACHINE);
	struct table table = { .left_aligned = COLUMN(7) };

	TABLE_ROW(&table, "", "read", "written", "total", "mean", "%peak", "highest", "");
	add_traffic(&table, "machine", summary->rows, page->unit);
	memcpy(net.flow.bytes, summary->summary.net_bytes, sizeof net.flow.bytes);
	memcpy(net.flow.rate, summary->summary.net_rate, sizeof net.flow.rate);
	net.flow.quality = QUALITY_EXACT;
	if (!isnan(summary->summary.baseline_seconds))
		add_traffic(&table, "net", &net, page->unit);
	for (size_t i = 1, count = record_layout_size(summary); i < count; i++) {
		const struct row *row = &summary->rows[i];

		if (row->scope == SCOPE_CHANNEL ? has_channels :
						  has_sockets || row_has_own_chart(summary, row))
			add_traffic(
				&table,
				formatted("%s%s%s", row->parent == MACHINE ? "" : "  ",
					  text_or(row->name, row_label(row)),
					  row->parent == MACHINE && scopes[row->scope].is_apart ?
						  " (separate)" :
						  ""),
				row, page->unit);
	}
	page_table(page, NULL, &table);
}

/* The highest figure of each stretch of time, as a line of bars. */
static const char *trend_of(const struct record *summary)
{
	static const char *const levels[2][8] = {
		{ "_", ".", ",", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	const struct timeline *timeline = summary->timeline;
	const struct track *track =
		timeline_track(timeline, summary, summary->rows, main_track_kind(summary));
	int64_t step_us = timeline_fit(timeline->span, TREND_COLUMNS, timeline->slice_us);
	double highest = fmax(timeline_sum(timeline, track, timeline->span).busiest.value, DBL_MIN);
	bool is_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	const char *line = "";

	for (int64_t us = timeline->span.first_us / step_us * step_us; us < timeline->span.last_us;
	     us += step_us) {
		struct pick pick =
			timeline_sum(timeline, track, (struct span){ us, us + step_us }).busiest;

		line = formatted("%s%s", line,
				 pick.middle_us ?
					 levels[is_unicode][lround(pick.value / highest * 7)] :
					 " ");
	}
	return line;
}

static const char *describe_highest(const struct record *summary, enum unit unit)
{
	const struct row *machine = &summary->rows[MACHINE];
	const char *text = format_rate(machine->max_rate, unit);

	if (machine->max_time_us != UNKNOWN)
		text = formatted("%s at %s", text, time_text(summary, machine->max_time_us));
	if (machine->max_socket != UNKNOWN && record_count(summary, machine, SCOPE_SOCKET) > 1)
		text = formatted("%s, most on socket %s", text, format_count(machine->max_socket));
	return text;
}

static const char *describe_peak(const struct limit *limit, enum unit unit)
{
	if (isnan(limit->peak))
		return "unknown; --peak sets it";
	return formatted("%s, %s%s", format_peak(limit->peak, limit->assumed == FLAG_TRUE, unit),
			 limit_origin(limit->source),
			 limit_is_achievable(limit) ? "" : "; memory saturates well below that");
}

static const char *describe_nearness(const struct record *summary)
{
	const char *text = format_duration(summary->rows[MACHINE].near_limit_seconds);

	for (size_t i = 1, count = record_layout_size(summary); i < count; i++)
		if (row_has_own_chart(summary, &summary->rows[i]) &&
		    summary->rows[i].near_limit_seconds > 0)
			text = formatted("%s; %s for %s", text, row_label(&summary->rows[i]),
					 format_duration(summary->rows[i].near_limit_seconds));
	return text;
}

static void add_means(struct table *table, const char *name, const double *rates, enum unit unit)
{
	if (!isnan(rates[READ]) || !isnan(rates[WRITE]))
		TABLE_ROW(table, name,
			  formatted("%s read, %s written", format_rate(rates[READ], unit),
				    format_rate(rates[WRITE], unit)));
}

static void add_traffic_figures(struct table *table, const struct record *summary, enum unit unit)
{
	const struct summary *figures = &summary->summary;
	const struct row *machine = &summary->rows[MACHINE];

	TABLE_ROW(table, "peak", describe_peak(&machine->limit, unit));
	if (!isnan(machine->limit.peak))
		TABLE_ROW(table, "near the limit", describe_nearness(summary));
	add_means(table, "mean", machine->flow.rate, unit);
	add_means(table, "  net", figures->net_rate, unit);
	if (!isnan(figures->baseline_seconds))
		TABLE_ROW(table, "idle traffic",
			  formatted("%s over %s; the net figures are estimates",
				    format_rate(figures->baseline_rate[TOTAL], unit),
				    format_duration(figures->baseline_seconds)));
	TABLE_ROW(table, "highest", describe_highest(summary, unit));
}

static void put_figures(struct page *page, const struct record *summary)
{
	struct table table = { .left_aligned = COLUMN(1) };

	TABLE_ROW(&table, "", "");
	if (!record_is_probe_only(summary))
		add_traffic_figures(&table, summary, page->unit);
	for (const struct figure_name *figure = figure_names; figure->key; figure++) {
		double value =
			figure_of(figure_named(figure->key, SCOPE_MACHINE), summary, summary->rows);

		if (figure->shown & IN_SUMMARY && !isnan(value))
			TABLE_ROW(&table, figure->name,
				  figure_format(figure->key, value, page->unit));
	}
	if (!page->canvas && summary->timeline && !isnan(row_highest(summary, summary->rows)))
		TABLE_ROW(&table, "over time", trend_of(summary));
	page_table(page, NULL, &table);
}

static void put_phases(struct page *page, const struct record *summary)
{
	struct table table = { .left_aligned = COLUMN(1) | COLUMN(16) };
	enum unit unit = page->unit;

	TABLE_ROW(&table, "phase", record_ends_command(summary) ? "bound" : "verdict", "time",
		  "score", "bytes a unit", "own reads", stall_heading(summary->summary.stall_kind),
		  "read", "written", "total", "mean", "%peak", "highest", "near the limit",
		  "latency", "one core reads", "");
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE) {
		const struct flow *flow = &phase->flow;

		TABLE_ROW(&table,
			  phase->phase.count > 1 ? formatted("%s (%" PRId64 " times)", phase->name,
							     phase->phase.count) :
						   phase->name,
			  verdict_headline(summary, &phase->verdict),
			  format_duration(phase->phase.seconds),
			  formatted("%s%s%s", figure_format("score", phase->command.score, unit),
				    phase->score_unit ? " " : "", text_or(phase->score_unit, "")),
			  figure_format("bytes_per_unit", phase->command.bytes_per_unit, unit),
			  format_bytes(phase->command.read_bytes, unit),
			  format_percent(phase->command.stall_share),
			  format_bytes(flow->bytes[READ], unit),
			  format_bytes(flow->bytes[WRITE], unit),
			  format_bytes(flow->bytes[TOTAL], unit),
			  format_rate(flow->rate[TOTAL], unit),
			  format_percent(phase->limit.utilization),
			  format_rate(phase->max_rate, unit),
			  format_duration(phase->near_limit_seconds),
			  format_latency(phase->gauges[GAUGE_PROBE_LATENCY]),
			  format_rate(phase->gauges[GAUGE_PROBE_RATE], unit),
			  record_is_probe_only(summary) ? "" : quality_note(phase));
	}
	page_table(page, NULL, &table);
}

static void put_functions(struct page *page, const struct record *summary)
{
	struct table table = { 0 };

	TABLE_ROW(&table, "function", "time", text_or(summary->summary.function_event, "events"),
		  stall_heading(summary->summary.stall_kind));
	FOR_EACH_ROW(function, summary, SCOPE_FUNCTION)
		if (table.rows <= FUNCTIONS_SHOWN)
			TABLE_BAR(&table, function->function.share,
				  shortened(function->name, FUNCTION_COLUMNS),
				  format_percent(function->function.time_share),
				  format_percent(function->function.share),
				  format_percent(function->function.stall_share));
	page_table(page,
		   formatted("The busiest functions, estimated from %s samples of %s",
			     format_count(summary->summary.function_samples),
			     text_or(summary->summary.function_event, "events")),
		   &table);
}

/* A sample has only rates, and a summary has the bytes as well. */
static void add_task(struct table *table, const struct record *record, const struct row *row,
		     enum unit unit)
{
	const struct flow *flow = &row->flow;
	bool is_summary = record->type == RECORD_SUMMARY;
	bool has_sockets = record_count(record, record->rows, SCOPE_SOCKET) > 1;
	const char *cgroup = row->user.cgroup ? cgroup_label(record, row->user.cgroup) : "";
	double share = column_cell(COLUMN_SHARE, record, row).number;

	TABLE_BAR(table, share, row_title(row),
		  row->number == UNKNOWN ? "" : format_count(row->number),
		  isnan(share) ? "" : format_percent(share),
		  flow->bytes[READ] == UNKNOWN ? format_count(row->user.events) : "",
		  is_summary ? format_bytes(flow->bytes[READ], unit) : "",
		  format_rate(flow->rate[READ], unit),
		  format_percent(column_cell(COLUMN_REMOTE, record, row).number),
		  is_summary ? format_bytes(flow->bytes[WRITE], unit) :
			       format_rate(record_rate_of(record, flow->bytes[WRITE]), unit),
		  format_percent(row->user.stall_share),
		  has_sockets ? format_count(row->user.socket.choice) : "",
		  row->scope == SCOPE_CGROUP && text_equals(cgroup, row_title(row)) ? "" : cgroup);
}

static void put_sampled(struct page *page, const struct record *record, enum scope scope,
			const char *heading)
{
	int64_t rest = scope == SCOPE_PROCESS ? record_unexplained_bytes(record) : UNKNOWN;
	bool is_summary = record->type == RECORD_SUMMARY;
	struct table table = { .left_aligned = COLUMN(10), .has_ids = scope == SCOPE_PROCESS };

	TABLE_ROW(&table, scopes[scope].name, "pid",
		  record_has_task_figure(record, "read_bytes") ? "of all traffic" : "of the events",
		  "events", "read", is_summary ? "rate" : "read", "remote", "written",
		  stall_heading(record->summary.stall_kind), "socket",
		  scope == SCOPE_PROCESS ? "cgroup" : "path");
	FOR_EACH_ROW(row, record, scope)
		add_task(&table, record, row, page->unit);
	if (table.rows == 1)
		page_say(page, TEXT_BODY, "%s: none was sampled.", heading);
	if (rest != UNKNOWN)
		TABLE_ROW(&table, "unattributed", "",
			  format_percent(part_of((double)rest,
						 (double)record->rows[MACHINE].flow.bytes[TOTAL])),
			  "", is_summary ? format_bytes(rest, page->unit) : "",
			  format_rate(record_rate_of(record, rest), page->unit), "", "", "", "",
			  record_has_task_figure(record, "write_bytes") ?
				  "DMA, other tasks" :
				  "writes, DMA, other tasks");
	page_table(page, table.rows > 1 + (rest != UNKNOWN) ? heading : NULL, &table);
}

static void put_groups(struct page *page, const struct record *record)
{
	struct table table = { .left_aligned = COLUMN(4) };

	TABLE_ROW(&table, "group", "total", "rate", "local", "");
	FOR_EACH_ROW(row, record, SCOPE_GROUP)
		TABLE_ROW(&table, row_title(row),
			  record->type == RECORD_SUMMARY ?
				  format_bytes(row->flow.bytes[TOTAL], page->unit) :
				  "",
			  format_rate(row->flow.rate[TOTAL], page->unit),
			  format_percent(column_cell(COLUMN_LOCAL, record, row).number),
			  quality_note(row));
	page_table(page, "Reads and writes together, measured by resctrl", &table);
}

/* False if there is only one cgroup, or if each has only one process. */
static bool cgroups_add_anything(const struct record *record)
{
	const struct row *process = record->rows;

	FOR_EACH_ROW(cgroup, record, SCOPE_CGROUP) {
		process = record_next(record, record->rows, process, SCOPE_PROCESS);
		if (!process || row_weight(process) != row_weight(cgroup))
			return record_count(record, record->rows, SCOPE_CGROUP) > 1;
	}
	return false;
}

void report_tasks(struct page *page, const struct record *record, size_t most)
{
	const struct attribution *attribution = &record->attribution;
	const char *heading = formatted("The busiest processes, estimated from %s",
					text_or(attribution->event, "an event"));
	struct record busiest;

	if (attribution->lost_samples > 0)
		heading = formatted("%s, %" PRId64 " samples lost", heading,
				    attribution->lost_samples);
	if (attribution->throttles > 0)
		heading = formatted("%s, throttled %" PRId64 " times", heading,
				    attribution->throttles);
	filter_top(&busiest, record, most);
	if (record_lists(record, SCOPE_PROCESS))
		put_sampled(page, &busiest, SCOPE_PROCESS, heading);
	if (record->type == RECORD_SUMMARY && cgroups_add_anything(record))
		put_sampled(page, &busiest, SCOPE_CGROUP, "The same, by cgroup");
	FOR_EACH_ROW(row, record, SCOPE_PROCESS)
		if (record->type == RECORD_SUMMARY && row_is_others(row))
			page_say(page, TEXT_NOTE,
				 "A row lacks any time for which it was folded into (others).");
	put_groups(page, record);
	record_free(&busiest);
}

void report_summary(struct page *page, const struct record *summary, struct report_request request)
{
	if (page->canvas && summary->timeline)
		charts_draw(page->canvas, summary, page->unit);
	put_phases(page, summary);
	put_functions(page, summary);
	if (!record_is_probe_only(summary))
		put_traffic(page, summary, request.has_channels);
	put_figures(page, summary);
	report_tasks(page, summary, request.most_tasks ? request.most_tasks : TASKS_SHOWN);
	if (record_is_probe_only(summary))
		page_say(page, TEXT_NOTE, PROBE_LIMITS);
	else if (!record_is_estimate(summary))
		page_say(
			page, TEXT_NOTE,
			"The counters see the whole machine: every process, the kernel and devices.");
}
