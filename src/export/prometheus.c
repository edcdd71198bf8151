/* Metrics for Prometheus. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/continuity.h"
#include "analysis/episodes.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/text.h"
#include "export/output.h"
#include "model/contention.h"
#include "model/fields.h"
#include "model/limit.h"
#include "model/ranking.h"

struct member {
	struct row row; /* its counts only ever rise, and its stall share is the latest sample's */
	struct name_list texts;
	double recent_weight;
};

/* The ranked rows of one scope that have a series in the metrics. A zeroed set is empty. */
struct series_set {
	struct member *members;
	size_t count;
};

struct row_counts {
	int64_t bytes[DIRECTIONS];
	double uncounted_seconds;
	double scaled_seconds;
};

/* The values of the counter metrics. They cover the same samples as the next summary will. */
struct metric_counts {
	struct record last;	 /* the layout and the episodes of the latest sample */
	struct row_counts *rows; /* one for each row of the layout */
	struct series_set cgroups, groups;
	int64_t unattributed_bytes;
	bool starts_anew;
};

enum { SERIES_SET_LIMIT = 100 }; /* besides the row of others */

#define FADING 0.9 /* multiplies each recent weight at every sample */
#define TIMES_BUSIER 2

static struct member *find(const struct series_set *series_set, const struct row *row)
{
	for (size_t i = 0; i < series_set->count; i++)
		if (row_compare_identity(&series_set->members[i].row, row) == 0)
			return &series_set->members[i];
	return NULL;
}

/* NULL if the row is to count among the others. */
static struct member *make_room(struct series_set *series_set, const struct row *row)
{
	struct member *idlest = NULL;
	size_t named = 0;

	for (size_t i = 0; i < series_set->count; i++) {
		struct member *member = &series_set->members[i];

		if (row_is_others(&member->row))
			continue;
		named++;
		if (!idlest || member->recent_weight < idlest->recent_weight)
			idlest = member;
	}
	if (named < SERIES_SET_LIMIT || row_is_others(row))
		return APPEND(series_set->members, series_set->count);
	if ((double)row_weight(row) <= TIMES_BUSIER * idlest->recent_weight)
		return NULL;
	name_list_free(&idlest->texts);
	return idlest;
}

static void add_row(struct series_set *series_set, const struct row *row)
{
	struct member *member = find(series_set, row);
	struct row others = ranking_others(row);

	if (member) {
		row_absorb(&member->row, row);
		member->row.user.stall_share = row->user.stall_share;
		row_take_newer_names(&member->row, &member->texts, row);
		member->recent_weight = fmax(member->recent_weight, (double)row_weight(row));
	} else if ((member = make_room(series_set, row))) {
		*member = (struct member){ *row, .recent_weight = (double)row_weight(row) };
		row_keep_texts(&member->row, &member->texts);
	} else {
		add_row(series_set, &others);
	}
}

/*
 * When the set is full, a new row is counted in "(others)", unless it is far busier than the
 * idlest member has been lately. It then replaces that member, whose series ends. Moving the old
 * count to "(others)" would look like traffic.
 */
static void series_set_add(struct series_set *series_set, const struct record *sample,
			   enum scope scope)
{
	for (size_t i = 0; i < series_set->count; i++) {
		series_set->members[i].recent_weight *= FADING;
		series_set->members[i].row.user.stall_share = NAN;
	}
	FOR_EACH_ROW(row, sample, scope)
		add_row(series_set, row);
}

static void series_set_free(struct series_set *series_set)
{
	for (size_t i = 0; i < series_set->count; i++)
		name_list_free(&series_set->members[i].texts);
	free(series_set->members);
	*series_set = (struct series_set){ 0 };
}

static void metric_counts_free(struct metric_counts *counts)
{
	record_free(&counts->last);
	free(counts->rows);
	series_set_free(&counts->cgroups);
	series_set_free(&counts->groups);
}

static void restart(struct metric_counts *counts, size_t rows)
{
	metric_counts_free(counts);
	*counts = (struct metric_counts){ .unattributed_bytes = UNKNOWN };
	counts->rows = memory_resize(NULL, rows, sizeof *counts->rows);
	for (size_t i = 0; i < rows; i++)
		counts->rows[i] = (struct row_counts){ .bytes = { UNKNOWN, UNKNOWN, UNKNOWN } };
}

static bool is_uncounted(const struct row *row)
{
	return row->flow.quality >= QUALITY_PARTIAL && !row_is_empty_channel(row);
}

static void count_row(struct row_counts *counts, const struct row *row, double seconds)
{
	const struct flow *flow = &row->flow;
	bool split = flow->bytes[READ] != UNKNOWN || flow->bytes[WRITE] != UNKNOWN;

	/* A total beside its parts would make sum() count twice. */
	for (enum direction d = split ? READ : TOTAL; d <= (split ? WRITE : TOTAL); d++)
		counts->bytes[d] = count_add(counts->bytes[d], flow->bytes[d]);
	counts->scaled_seconds += flow->quality == QUALITY_SCALED ? seconds : 0;
	counts->uncounted_seconds += is_uncounted(row) ? seconds : 0;
}

static void take_sample(struct metric_counts *counts, const struct record *sample)
{
	enum scope finest = record_finest_scope(sample);
	bool explained = false;

	if (counts->starts_anew || continuity_ends_summary(&counts->last, sample))
		restart(counts, record_layout_size(sample));
	continuity_remember(&counts->last, sample);
	record_add_list(&counts->last, sample, SCOPE_EPISODE);
	episodes_keep_blame(&counts->last, sample);
	for (size_t i = record_layout_size(sample); i-- > 0;) {
		const struct row *row = &sample->rows[i];

		/*
		 * The machine's row counts only the uncounted time that no channel or socket
		 * accounts for.
		 */
		explained |= row->scope == finest && is_uncounted(row);
		if (i != MACHINE || !explained)
			count_row(&counts->rows[i], row, sample->interval_seconds);
	}
	series_set_add(&counts->cgroups, sample, SCOPE_CGROUP);
	series_set_add(&counts->groups, sample, SCOPE_GROUP);
	counts->unattributed_bytes =
		count_add(counts->unattributed_bytes, sample->attribution.unattributed_bytes);
}

/*
 * HELP and TYPE are written with a metric's first series, so a metric with no known value is left
 * out entirely.
 */
struct metric {
	struct buffer *out;
	const char *type;
	const char *name;
	const char *help;
	bool begun;
};

#define COUNTER(name, help) (&(struct metric){ out, "counter", name, help, false })
#define GAUGE(name, help) (&(struct metric){ out, "gauge", name, help, false })

/* Appends a label to a list of labels. The empty list is "". */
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
	if (scopes[row->scope].pool)
		return labels_of(sample, &sample->rows[row->parent]);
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

static const struct row_counts *counts_of(const struct metric_counts *counts, const struct row *row)
{
	return &counts->rows[row - counts->last.rows];
}

static void put_bytes(const struct metric_counts *counts, struct metric *metric, enum scope scope)
{
	FOR_EACH_ROW(row, &counts->last, scope)
		for (enum direction d = 0; d < DIRECTIONS; d++)
			put_count(metric,
				  label(labels_of(&counts->last, row), "direction",
					direction_names[d]),
				  counts_of(counts, row)->bytes[d]);
}

static void put_counters(const struct metric_counts *counts, struct buffer *out)
{
	const struct record *sample = &counts->last;
	struct metric *bytes =
		record_is_estimate(sample) ?
			COUNTER("estimated_bytes_total",
				"An estimate of the bytes that the cores moved to and from DRAM.") :
			COUNTER("bytes_total", "Bytes moved to and from DRAM.");
	struct metric *uncounted =
		COUNTER("uncounted_seconds_total",
			"Time in intervals in which some or all traffic went uncounted.");
	struct metric *scaled =
		COUNTER("scaled_seconds_total",
			"Time in intervals whose bytes were extrapolated from shared counters.");
	double unplaced = counts_of(counts, sample->rows)->uncounted_seconds;
	enum scope finest = record_finest_scope(sample);

	put_bytes(counts, bytes, finest);
	put_bytes(counts,
		  COUNTER("node_bytes_total", "Bytes moved to and from DRAM, by NUMA node."),
		  SCOPE_NODE);
	FOR_EACH_POOL(pool, sample)
		put_bytes(
			counts,
			COUNTER(formatted("%s_bytes_total", scopes[pool->scope].plural),
				formatted(
					"Bytes moved to and from %s. They are not included in the DRAM bytes.",
					row_label(pool))),
			pool->scope - 1);
	FOR_EACH_ROW(row, sample, finest)
		put_number(uncounted, labels_of(sample, row),
			   counts_of(counts, row)->uncounted_seconds);
	if (unplaced > 0)
		put_number(uncounted, "socket=\"unknown\",channel=\"unknown\"", unplaced);
	FOR_EACH_ROW(row, sample, finest)
		put_number(scaled, labels_of(sample, row), counts_of(counts, row)->scaled_seconds);
}

static const char *task_labels(const struct row *row)
{
	if (row->scope == SCOPE_GROUP)
		return label("", "group", row->name);
	return label(label("", "cgroup", text_or(row->user.cgroup, row->name)), "name", row->name);
}

/* clang-format off */
static const struct task_metric {
	enum scope scope;
	const char *key; /* of the field */
	const char *name, *help;
} task_metrics[] = {
	{ SCOPE_CGROUP, "read_bytes", "cgroup_estimated_read_bytes_total", "An estimate of the bytes that a cgroup read from DRAM." },
	{ SCOPE_CGROUP, "remote_read_bytes", "cgroup_estimated_remote_read_bytes_total", "An estimate of the bytes that a cgroup read from another socket's memory." },
	{ SCOPE_CGROUP, "write_bytes", "cgroup_estimated_write_bytes_total", "An estimate of the bytes that a cgroup wrote to DRAM." },
	{ SCOPE_GROUP, "total_bytes", "group_bytes_total", "Bytes that a resctrl group moved." },
	{ SCOPE_GROUP, "local_bytes", "group_local_bytes_total", "Bytes that a resctrl group moved on its own NUMA node." },
};
/* clang-format on */

static void put_users(const struct metric_counts *counts, struct buffer *out)
{
	const struct series_set *cgroups = &counts->cgroups;
	struct metric *events =
		COUNTER("cgroup_estimated_events_total",
			"An estimate of a cgroup's sampled events, when the event does not count "
			"DRAM reads.");
	struct metric *stalls = GAUGE(
		"cgroup_stall_share",
		"An estimate of the share of a cgroup's cycles that stalled in the last interval.");
	bool has_reads = false;

	for (const struct task_metric *of = task_metrics;
	     of < task_metrics + COUNT_OF(task_metrics); of++) {
		const struct series_set *series_set =
			of->scope == SCOPE_CGROUP ? cgroups : &counts->groups;
		const struct field *field = figure_named(of->key, of->scope);
		struct metric *metric = COUNTER(of->name, of->help);

		for (size_t i = 0; i < series_set->count; i++)
			put_count(metric, task_labels(&series_set->members[i].row),
				  *(const int64_t *)field_in(field, NULL,
							     &series_set->members[i].row));
		has_reads |= of == task_metrics && metric->begun;
	}
	for (size_t i = 0; i < cgroups->count && !has_reads; i++)
		put_count(events,
			  label(task_labels(&cgroups->members[i].row), "event",
				counts->last.attribution.event),
			  cgroups->members[i].row.user.events);
	put_count(COUNTER("unattributed_bytes_total",
			  "Bytes that are not attributed to any cgroup's reads."),
		  "", counts->unattributed_bytes);
	for (size_t i = 0; i < cgroups->count; i++)
		if (!row_is_others(&cgroups->members[i].row))
			put_number(stalls,
				   label(task_labels(&cgroups->members[i].row), "kind",
					 stall_names[counts->last.summary.stall_kind]),
				   cgroups->members[i].row.user.stall_share);
}

static const char *place_labels(const struct row *episode)
{
	const char *place = "";

	if (episode->episode.socket != UNKNOWN)
		place = label(place, "socket", format_count(episode->episode.socket));
	if (episode->episode.node != UNKNOWN)
		place = label(place, "node", format_count(episode->episode.node));
	return place;
}

/* Only the worst episode has its culprit, since the rules count the times at which one is named. */
static void put_episodes(const struct record *sample, const struct row *worst, struct buffer *out)
{
	const struct culprit *culprit = &worst->episode.culprit;
	struct metric *slowdown =
		GAUGE("victim_slowdown",
		      "The least factor by which a program has been slowed during the current "
		      "time near the limit.");
	const char *labels = label(label(place_labels(worst), "cause", cause_names[culprit->cause]),
				   "culprit", culprit->name);

	if (culprit->cgroup)
		labels = label(label(labels, "cgroup", culprit->cgroup), "name",
			       culprit->cgroup_name);
	if (culprit->name)
		put_number(
			GAUGE("culprit_share",
			      "The share of the traffic caused by the named culprit. Present only "
			      "near the limit, and only for a share of a third or more."),
			labels, culprit->share);
	FOR_EACH_ROW(victim, sample, SCOPE_VICTIM) {
		const struct row *episode = &sample->rows[victim->parent];

		labels = label(label(place_labels(episode), "victim", victim->name), "cgroup",
			       victim->victim.cgroup);
		if (episode == record_worst_episode(sample, episode))
			put_number(slowdown, label(labels, "name", victim->victim.cgroup_name),
				   victim->victim.slowdown);
	}
}

static void put_domains(const struct record *sample, enum scope scope, const char *prefix,
			const char *subject, struct buffer *out)
{
	struct metric *peak = GAUGE(formatted("%speak_bytes_per_second", prefix),
				    formatted("%s's peak bandwidth.", capitalised(subject)));
	struct metric *threshold =
		GAUGE(formatted("%snear_limit_ratio", prefix),
		      formatted("The share of its peak at which %s counts as near its limit, "
				"for the last interval's mix of reads and writes.",
				subject));
	const struct row *end = sample->rows + record_layout_size(sample);

	for (const struct row *row = sample->rows; row < end; row++)
		if (row->scope == scope)
			put_number(peak, label(labels_of(sample, row), "source", row->limit.source),
				   row->limit.peak);
	for (const struct row *row = sample->rows; row < end; row++)
		if (row->scope == scope && !isnan(row->limit.peak))
			put_number(threshold, labels_of(sample, row), limit_near_from(row));
}

static void put_limits(const struct record *sample, struct buffer *out)
{
	const struct limit *limit = &sample->rows[MACHINE].limit;
	struct metric *warning = GAUGE("warning", "A reason to doubt the figures.");

	if (limit->assumed != FLAG_UNKNOWN)
		put_count(GAUGE("peak_assumed",
				"1 if the peak rests on an assumed number of channels or "
				"memory speed."),
			  "", limit->assumed == FLAG_TRUE);
	for (size_t i = 0; i < sample->warnings.count; i++)
		put_count(warning, label("", "text", sample->warnings.names[i]), 1);
	put_domains(sample, SCOPE_MACHINE, "", "the machine", out);
	put_domains(sample, SCOPE_SOCKET, "socket_", "a socket", out);
	put_domains(sample, SCOPE_NODE, "node_", "a NUMA node", out);
}

/*
 * Writes the gauges that are measured at this scope. They are given by socket, unless only the
 * machine has them.
 */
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

/* If `figures` is false, writes only what was measured and when. */
static void metrics_write(const struct metric_counts *counts, bool running, bool figures,
			  struct buffer *out)
{
	const struct record *sample = &counts->last;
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
	if (!figures || record_count(sample, sample->rows, SCOPE_SOCKET) == 0)
		return;
	/*
	 * A probe-only run never tried to count, so it must not trigger the alert about uncounted
	 * time.
	 */
	if (!record_is_probe_only(sample))
		put_counters(counts, out);
	put_users(counts, out);
	if (record_worst_episode(sample, NULL))
		put_episodes(sample, record_worst_episode(sample, NULL), out);
	if (!isnan(row_slowdown(record_most_slowed(sample))))
		put_count(GAUGE("probe_contention",
				"0 without a sign of contention in the last interval, 1 if it is "
				"possible and 2 if it is likely."),
			  "", row_contention(sample, record_most_slowed(sample)));
	put_limits(sample, out);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		put_gauges(sample, scope, out);
}

/* A textfile for node_exporter, replaced atomically. */

struct prometheus {
	struct consumer consumer;
	const char *path;
	int lock; /* a locked descriptor of the file that is now at `path` */
	struct metric_counts counts;
	bool is_stale;
	bool finished;
	bool interrupted;
};

static int publish(struct prometheus *prometheus, struct diag *diag)
{
	struct buffer text = { 0 };
	const char *draft;
	int lock;

	prometheus->is_stale = false;
	/* After a failure the file was unlocked, and another copy of imctop may have taken it. */
	if (prometheus->lock < 0 &&
	    (prometheus->lock = lock_open(prometheus->path, O_RDONLY, diag)) < 0)
		return -1;
	/*
	 * A run that ended normally keeps its totals. An interrupted one drops them, since counters
	 * that stop would look like an idle machine.
	 */
	metrics_write(&prometheus->counts, !prometheus->finished, !prometheus->interrupted, &text);
	/* node_exporter reads only names that end in .prom, so it never sees the draft. */
	draft = sink_draft(prometheus->path, READABLE_BY_ALL, &text, diag);
	lock = draft ? lock_open(draft, O_RDONLY, diag) : -1;
	if (lock >= 0 && rename(draft, prometheus->path) == 0) {
		close(prometheus->lock);
		prometheus->lock = lock;
		return 0;
	}
	if (lock >= 0) {
		diag_set_errno(diag, errno, "cannot replace %s", prometheus->path);
		close(lock);
	}
	if (draft)
		unlink(draft);
	/* Remove the old file, which would go on saying that imctop is running. */
	unlink(prometheus->path);
	close(prometheus->lock);
	prometheus->lock = -1;
	return -1;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	if (record->type == RECORD_SAMPLE)
		take_sample(&prometheus->counts, record);
	prometheus->counts.starts_anew |= record_ends_command(record);
	prometheus->is_stale |= record->type == RECORD_SAMPLE;
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	prometheus->is_stale = prometheus->finished = true;
	prometheus->interrupted = ending != ENDING_COMPLETE;
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	return prometheus->is_stale ? publish(prometheus, diag) : 0;
}

static int close_prometheus(struct consumer *consumer, struct diag *diag)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	(void)diag;
	if (prometheus->lock >= 0)
		close(prometheus->lock);
	metric_counts_free(&prometheus->counts);
	free(prometheus);
	return 0;
}

static struct consumer *open_prometheus(const struct output_request *request, struct diag *diag)
{
	struct prometheus *prometheus;
	struct stat status;

	/* Renaming would replace a device or a link, not write through it. */
	if (lstat(request->path, &status) == 0 && !S_ISREG(status.st_mode)) {
		diag_set(diag, PROBLEM_FAILURE,
			 "%s is not a regular file. Give --prometheus a name such as "
			 "/var/lib/prometheus/node-exporter/imctop.prom",
			 request->path);
		return NULL;
	}
	prometheus = memory_zeroed(1, sizeof *prometheus);
	*prometheus = (struct prometheus){ { take, finish, serve, .close = close_prometheus,
					     .retried_file = request->path },
					   .path = request->path,
					   .lock = -1 };
	if (publish(prometheus, diag) == 0)
		return &prometheus->consumer;
	close_prometheus(&prometheus->consumer, diag);
	return NULL;
}

const struct format prometheus_format = { .open = open_prometheus, .is_service = true };
