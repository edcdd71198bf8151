#include "model/fields.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

enum {
	MACHINES = SCOPE_BIT(SCOPE_MACHINE),
	SOCKETS = SCOPE_BIT(SCOPE_SOCKET),
	NODES = SCOPE_BIT(SCOPE_NODE),
	POOLS = SCOPE_BIT(SCOPE_SOCKET_HBM) | SCOPE_BIT(SCOPE_HBM),
	CHANNELS = SCOPE_BIT(SCOPE_CHANNEL),
	PROCESSES = SCOPE_BIT(SCOPE_PROCESS),
	CGROUPS = SCOPE_BIT(SCOPE_CGROUP),
	GROUPS = SCOPE_BIT(SCOPE_GROUP),
	EPISODES = SCOPE_BIT(SCOPE_EPISODE),
	VICTIMS = SCOPE_BIT(SCOPE_VICTIM),
	PHASES = SCOPE_BIT(SCOPE_PHASE),
	POINTS = SCOPE_BIT(SCOPE_POINT),
	FUNCTIONS = SCOPE_BIT(SCOPE_FUNCTION),
	GATES = SCOPE_BIT(SCOPE_LIMIT),
	FIGURES = SCOPE_BIT(SCOPE_FIGURE) | SCOPE_BIT(SCOPE_PHASE_FIGURE) |
		  SCOPE_BIT(SCOPE_POINT_FIGURE),
	SAMPLED = PROCESSES | CGROUPS,
	LIMITS = MACHINES | SOCKETS | NODES,
	FLOWS = LIMITS | CHANNELS | POOLS | PHASES,
	JUDGED = MACHINES | PHASES,
};

#define RECORD(member) .scopes = MACHINES, .offset = offsetof(struct record, member)
#define ROW(which, member) .scopes = (which), .in_row = true, .offset = offsetof(struct row, member)

#define SPREAD(key, type, member, ...)                                          \
	{                                                                       \
		key, type, FIELD_NULL, ROW(FIGURES, series.member), __VA_ARGS__ \
	}
#define SPREADS(side, ...)                                                \
	SPREAD("runs", FIELD_COUNT, side.runs, __VA_ARGS__),              \
		SPREAD("mean", FIELD_NUMBER, side.mean, __VA_ARGS__),     \
		SPREAD("stddev", FIELD_NUMBER, side.stddev, __VA_ARGS__), \
		SPREAD("min", FIELD_NUMBER, side.min, __VA_ARGS__),       \
		SPREAD("max", FIELD_NUMBER, side.max, __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): `side` and `member` name members */
#define CHOSEN(key, type, side, member)                                              \
	{                                                                            \
		key, type, FIELD_NULL, RECORD(side.member), .types = OF_COMPARISONS, \
							    .group = #side           \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
#define CHOSEN_RUNS(side)                                     \
	CHOSEN("start_time", FIELD_TIME, side, start_us),     \
		CHOSEN("command", FIELD_TEXT, side, command), \
		CHOSEN("other_runs", FIELD_COUNT, side, other_runs)

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` names a member */
#define PLACE(key, type, member)                                                              \
	{                                                                                     \
		key, type, FIELD_NULL, RECORD(summary.location.member),                       \
			.types = OF_SUMMARIES, .group = "command_place", .is_no_figure = true \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* In the order of CSV's columns, which is released: add at the end. */
/* clang-format off */
static const struct field table[] = {
	{ "time", FIELD_TIME, FIELD_REQUIRED, RECORD(time_us), .repeats = true, .types = OF_ALL },
	{ "interval_seconds", FIELD_NUMBER, FIELD_REQUIRED, RECORD(interval_seconds), .repeats = true },
	{ "run_id", FIELD_TEXT, FIELD_NULL, RECORD(run.id), .repeats = true, .types = OF_INTERVALS | OF_MARKS },
	{ "elapsed_seconds", FIELD_NUMBER, FIELD_NULL, RECORD(elapsed_seconds), .repeats = true, .types = OF_INTERVALS | OF_MARKS, .is_no_figure = true },
	{ "host", FIELD_TEXT, FIELD_NULL, RECORD(run.host), .repeats = true, .types = OF_INTERVALS | OF_SERIES },
	{ "platform", FIELD_TEXT, FIELD_NULL, RECORD(run.platform), .repeats = true, .types = OF_INTERVALS | OF_SERIES },
	{ "source", FIELD_TEXT, FIELD_NULL, RECORD(run.source), .repeats = true, .types = OF_INTERVALS | OF_SERIES },
	{ "synthetic", FIELD_FLAG, FIELD_NULL, RECORD(run.synthetic), .repeats = true, .types = OF_INTERVALS | OF_SERIES },
	{ "id", FIELD_COUNT, FIELD_REQUIRED, ROW(SOCKETS, number), .repeats = true, .column = "socket" },
	{ "id", FIELD_TEXT, FIELD_REQUIRED, ROW(CHANNELS, name), .column = "channel" },
	{ "pmu", FIELD_TEXT, FIELD_NULL, ROW(CHANNELS, channel.pmu) },
	{ "populated", FIELD_FLAG, FIELD_NULL, ROW(CHANNELS, channel.populated) },
	{ "read_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[READ]) },
	{ "write_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[WRITE]) },
	{ "total_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[TOTAL]) },
	{ "read_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[READ]) },
	{ "write_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[WRITE]) },
	{ "total_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[TOTAL]) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, ROW(FLOWS, flow.quality) },
	{ "peak_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, limit.peak) },
	{ "peak_source", FIELD_TEXT, FIELD_NULL, ROW(LIMITS, limit.source) },
	{ "utilization", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS | PHASES | EPISODES, limit.utilization) },
	{ "samples", FIELD_COUNT, FIELD_NULL_IN_SUMMARY, RECORD(merged.samples) },
	{ "max_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(MACHINES, max_rate) },
	{ "p95_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, RECORD(summary.p95_rate) },
	{ "near_limit_seconds", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(MACHINES, near_limit_seconds) },
	{ "exit_status", FIELD_COUNT, FIELD_NULL_IN_SUMMARY, RECORD(summary.exit_status), .is_no_figure = true },
	{ "baseline_seconds", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.baseline_seconds) },
	{ "baseline_read_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.baseline_rate[READ]) },
	{ "baseline_write_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.baseline_rate[WRITE]) },
	{ "baseline_total_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.baseline_rate[TOTAL]) },
	{ "net_read_bytes", FIELD_COUNT, FIELD_OMITTED, RECORD(summary.net_bytes[READ]) },
	{ "net_write_bytes", FIELD_COUNT, FIELD_OMITTED, RECORD(summary.net_bytes[WRITE]) },
	{ "net_total_bytes", FIELD_COUNT, FIELD_OMITTED, RECORD(summary.net_bytes[TOTAL]) },
	{ "net_read_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.net_rate[READ]) },
	{ "net_write_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.net_rate[WRITE]) },
	{ "net_total_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.net_rate[TOTAL]) },
	{ "peak_assumed", FIELD_FLAG, FIELD_OMITTED, ROW(LIMITS, limit.assumed) },
	{ "warnings", FIELD_TEXTS, FIELD_OMITTED, RECORD(warnings), .types = OF_INTERVALS | OF_SERIES, .most_texts = WARNING_LIMIT },
	{ "process_event", FIELD_TEXT, FIELD_OMITTED, RECORD(attribution.event), .beside = SCOPE_PROCESS },
	{ "process_shares_estimated", FIELD_FLAG, FIELD_OMITTED, RECORD(attribution.estimated), .beside = SCOPE_PROCESS },
	{ "process_lost_samples", FIELD_COUNT, FIELD_OMITTED, RECORD(attribution.lost_samples), .beside = SCOPE_PROCESS },
	{ "process_throttles", FIELD_COUNT, FIELD_OMITTED, RECORD(attribution.throttles), .beside = SCOPE_PROCESS },
	{ "unattributed_bytes", FIELD_COUNT, FIELD_NULL, RECORD(attribution.unattributed_bytes), .beside = SCOPE_PROCESS },
	{ "pid", FIELD_COUNT, FIELD_NULL, ROW(PROCESSES, number) },
	{ "name", FIELD_TEXT, FIELD_NULL, ROW(SAMPLED | GROUPS, name) },
	{ "name", FIELD_TEXT, FIELD_NULL, ROW(EPISODES, episode.culprit.name) },
	{ "command", FIELD_TEXT, FIELD_NULL, ROW(PROCESSES, user.command) },
	{ "cgroup", FIELD_TEXT, FIELD_NULL, ROW(PROCESSES, user.cgroup) },
	{ "path", FIELD_TEXT, FIELD_NULL, ROW(CGROUPS, user.cgroup), .column = "cgroup" },
	{ "socket", FIELD_COUNT, FIELD_NULL, ROW(PROCESSES, user.socket.choice) },
	{ "socket", FIELD_COUNT, FIELD_NULL, ROW(EPISODES, episode.socket) },
	{ "events", FIELD_COUNT, FIELD_REQUIRED, ROW(PROCESSES, user.events), .adds_up = true },
	{ "events", FIELD_COUNT, FIELD_NULL, ROW(CGROUPS, user.events), .adds_up = true },
	{ "share", FIELD_NUMBER, FIELD_NULL, ROW(SAMPLED, user.share) },
	{ "share", FIELD_NUMBER, FIELD_NULL, ROW(EPISODES, episode.culprit.share) },
	{ "read_bytes", FIELD_COUNT, FIELD_NULL, ROW(SAMPLED, flow.bytes[READ]) },
	{ "read_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(SAMPLED, flow.rate[READ]) },
	{ "total_bytes", FIELD_COUNT, FIELD_NULL, ROW(GROUPS, flow.bytes[TOTAL]) },
	{ "local_bytes", FIELD_COUNT, FIELD_NULL, ROW(GROUPS, user.local_bytes), .adds_up = true },
	{ "total_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(GROUPS, flow.rate[TOTAL]) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, ROW(GROUPS, flow.quality) },
	{ "monotonic_seconds", FIELD_NUMBER, FIELD_OMITTED, RECORD(monotonic_seconds), .types = OF_INTERVALS | OF_MARKS, .is_no_figure = true },
	{ "max_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(SOCKETS | NODES | POOLS | PHASES | EPISODES, max_rate) },
	{ "near_limit_seconds", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(SOCKETS | NODES | PHASES, near_limit_seconds) },
	{ "command", FIELD_TEXTS, FIELD_NULL_IN_SUMMARY, RECORD(run.command), .types = OF_SUMMARIES | OF_SERIES, .most_texts = COMMAND_WORD_LIMIT + 1 },
	{ "max_time", FIELD_TIME, FIELD_NULL_IN_SUMMARY, ROW(MACHINES | EPISODES, max_time_us) },
	{ "max_socket", FIELD_COUNT, FIELD_NULL_IN_SUMMARY, ROW(MACHINES, max_socket), .is_no_figure = true },
	{ "verdict", FIELD_WORD, FIELD_NULL_IN_SUMMARY, ROW(JUDGED, verdict.kind), .words = verdict_names, .types = OF_SUMMARIES },
	{ "verdict_reason", FIELD_TEXT, FIELD_NULL_IN_SUMMARY, ROW(JUDGED, verdict.reason), .types = OF_SUMMARIES },
	{ "verdict_advice", FIELD_TEXT, FIELD_NULL_IN_SUMMARY, ROW(JUDGED, verdict.advice), .types = OF_SUMMARIES },
	{ "name", FIELD_TEXT, FIELD_REQUIRED, RECORD(mark), .types = OF_MARKS, .column = "phase" },
	{ "phase", FIELD_TEXT, FIELD_OMITTED, RECORD(mark), .types = OF_SAMPLES, .repeats = true },
	{ "name", FIELD_TEXT, FIELD_REQUIRED, ROW(PHASES, name), .types = OF_ALL, .repeats = true, .column = "phase" },
	{ "count", FIELD_COUNT, FIELD_NULL, ROW(PHASES, phase.count) },
	{ "start_time", FIELD_TIME, FIELD_REQUIRED, ROW(EPISODES, episode.start_us) },
	{ "interval_seconds", FIELD_NUMBER, FIELD_REQUIRED, ROW(PHASES, phase.seconds) },
	{ "interval_seconds", FIELD_NUMBER, FIELD_REQUIRED, ROW(EPISODES, episode.seconds) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, ROW(MACHINES, flow.quality), .types = OF_SERIES },
	{ "figure", FIELD_TEXT, FIELD_IN_KEY, ROW(FIGURES, name), .types = OF_SERIES },
	{ "runs", FIELD_COUNT, FIELD_NULL, RECORD(runs), .types = OF_RUNS },
	SPREADS(after, .types = OF_RUNS | OF_SWEEPS),
	SPREADS(before, .types = OF_COMPARISONS, .group = "before"),
	SPREADS(after, .types = OF_COMPARISONS, .group = "after"),
	{ "change", FIELD_SIGNED, FIELD_NULL, ROW(FIGURES, series.change), .types = OF_COMPARISONS },
	{ "significant", FIELD_FLAG, FIELD_NULL, ROW(FIGURES, series.significant), .types = OF_COMPARISONS },
	{ "id", FIELD_COUNT, FIELD_REQUIRED, ROW(NODES, number), .repeats = true, .column = "node" },
	{ "node", FIELD_COUNT, FIELD_OMITTED, ROW(CHANNELS, channel.node) },
	{ "node", FIELD_COUNT, FIELD_OMITTED, ROW(EPISODES, episode.node) },
	{ "counted_seconds", FIELD_NUMBER, FIELD_OMITTED, RECORD(merged.counted_seconds), .types = OF_SAMPLES },
	{ "rate_histogram", FIELD_HISTOGRAM, FIELD_OMITTED, RECORD(merged.rates), .types = OF_SAMPLES, .has_no_column = true },
	{ "seconds", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, while_near.seconds), .types = OF_SAMPLES, .group = "while_near" },
	{ "utilization", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, while_near.utilization), .types = OF_SAMPLES, .group = "while_near" },
	{ "rest_utilization", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, while_near.rest_utilization), .types = OF_SAMPLES, .group = "while_near" },
	{ "end_time", FIELD_TIME, FIELD_REQUIRED, ROW(EPISODES, episode.end_us), .types = OF_SAMPLES },
	{ "first_sample_seconds", FIELD_NUMBER, FIELD_REQUIRED, ROW(EPISODES, episode.first_sample_seconds), .types = OF_SAMPLES },
	{ "total_bytes", FIELD_COUNT, FIELD_NULL, ROW(EPISODES, flow.bytes[TOTAL]), .types = OF_SAMPLES },
	{ "peak_disproved", FIELD_FLAG, FIELD_OMITTED, RECORD(peak_disproved) },
	{ "stopped_early", FIELD_FLAG, FIELD_OMITTED, RECORD(summary.stopped_early), .types = OF_SUMMARIES },
	{ "unrecorded_seconds", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.unrecorded_seconds), .types = OF_SUMMARIES, .is_no_figure = true },
	{ "probe_calibrated", FIELD_FLAG, FIELD_OMITTED, RECORD(probe_calibrated) },
	{ "socket_lead", FIELD_NUMBER, FIELD_OMITTED, ROW(PROCESSES, user.socket.lead), .types = OF_SAMPLES },
	{ "during_command", FIELD_FLAG, FIELD_OMITTED, RECORD(during_command) },
	{ "counts_only_command", FIELD_FLAG, FIELD_OMITTED, RECORD(counts_only_command) },
	{ "command_cpu_seconds", FIELD_NUMBER, FIELD_NULL, ROW(JUDGED, command.cpu_seconds), .types = OF_SUMMARIES },
	{ "command_read_bytes", FIELD_COUNT, FIELD_NULL, ROW(JUDGED, command.read_bytes), .types = OF_SUMMARIES },
	{ "left_running", FIELD_FLAG, FIELD_OMITTED, RECORD(summary.left_running), .types = OF_SUMMARIES },
	{ "marks_lost", FIELD_FLAG, FIELD_OMITTED, RECORD(summary.marks_lost), .types = OF_SUMMARIES },
	{ "baseline_after_total_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, RECORD(summary.baseline_after_rate), .types = OF_SUMMARIES },
	{ "id", FIELD_TEXT, FIELD_OMITTED, RECORD(series.id), .types = OF_SUMMARIES, .group = "series" },
	{ "run", FIELD_COUNT, FIELD_OMITTED, RECORD(series.run), .types = OF_SUMMARIES, .group = "series" },
	{ "runs", FIELD_COUNT, FIELD_OMITTED, RECORD(series.runs), .types = OF_SUMMARIES, .group = "series" },
	{ "name", FIELD_TEXT, FIELD_OMITTED, RECORD(series.name), .types = OF_SUMMARIES, .group = "series" },
	{ "value", FIELD_TEXT, FIELD_OMITTED, RECORD(series.value), .types = OF_SUMMARIES, .group = "series" },
	{ "point", FIELD_COUNT, FIELD_OMITTED, RECORD(series.point), .types = OF_SUMMARIES, .group = "series" },
	{ "points", FIELD_COUNT, FIELD_OMITTED, RECORD(series.points), .types = OF_SUMMARIES, .group = "series" },
	SPREAD("median", FIELD_NUMBER, after.median, .types = OF_RUNS | OF_SWEEPS),
	SPREAD("median", FIELD_NUMBER, before.median, .types = OF_COMPARISONS, .group = "before"),
	SPREAD("median", FIELD_NUMBER, after.median, .types = OF_COMPARISONS, .group = "after"),
	{ "median_change", FIELD_SIGNED, FIELD_NULL, ROW(FIGURES, series.median_change), .types = OF_COMPARISONS },
	{ "median_significant", FIELD_FLAG, FIELD_NULL, ROW(FIGURES, series.median_significant), .types = OF_COMPARISONS },
	CHOSEN_RUNS(before),
	CHOSEN_RUNS(after),
	{ "verdict", FIELD_WORD, FIELD_OMITTED, ROW(JUDGED | POINTS, verdict.kind), .words = verdict_names, .types = OF_SERIES },
	{ "verdict_reason", FIELD_TEXT, FIELD_OMITTED, ROW(JUDGED | POINTS, verdict.reason), .types = OF_SERIES },
	{ "verdict_advice", FIELD_TEXT, FIELD_OMITTED, ROW(JUDGED | POINTS, verdict.advice), .types = OF_SERIES },
	{ "name", FIELD_TEXT, FIELD_OMITTED, RECORD(series.name), .types = OF_SWEEPS | OF_COMPARISONS, .repeats = true, .column = "series_name" },
	{ "peak_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, ROW(MACHINES, limit.peak), .types = OF_SERIES },
	{ "peak_source", FIELD_TEXT, FIELD_OMITTED, ROW(MACHINES, limit.source), .types = OF_SERIES },
	{ "peak_assumed", FIELD_FLAG, FIELD_OMITTED, ROW(MACHINES, limit.assumed), .types = OF_SERIES },
	{ "enough", FIELD_TEXT, FIELD_NULL, RECORD(enough), .types = OF_SWEEPS },
	{ "value", FIELD_TEXT, FIELD_REQUIRED, ROW(POINTS, name), .types = OF_SERIES, .repeats = true, .column = "series_value" },
	{ "runs", FIELD_COUNT, FIELD_NULL, ROW(POINTS, point.runs), .types = OF_SERIES },
	{ "exit_status", FIELD_COUNT, FIELD_OMITTED, ROW(POINTS, point.exit_status), .types = OF_SERIES },
	{ "left_running", FIELD_FLAG, FIELD_OMITTED, ROW(POINTS, point.left_running), .types = OF_SERIES },
	{ "speedup", FIELD_NUMBER, FIELD_NULL, ROW(POINTS, point.speedup), .types = OF_SWEEPS },
	{ "write_bytes", FIELD_COUNT, FIELD_NULL, ROW(SAMPLED, flow.bytes[WRITE]) },
	{ "remote_read_bytes", FIELD_COUNT, FIELD_NULL, ROW(SAMPLED, user.remote_read_bytes), .adds_up = true },
	{ "socket_read_bytes", FIELD_BY_SOCKET, FIELD_OMITTED, ROW(SAMPLED, user.served), .has_no_column = true },
	{ "socket_bytes", FIELD_BY_SOCKET, FIELD_OMITTED, ROW(GROUPS, user.served), .has_no_column = true },
	{ "cause", FIELD_WORD, FIELD_NULL, ROW(EPISODES, episode.culprit.cause), .words = cause_names },
	{ "cgroup", FIELD_TEXT, FIELD_OMITTED, ROW(EPISODES, episode.culprit.cgroup) },
	{ "cgroup_name", FIELD_TEXT, FIELD_OMITTED, ROW(EPISODES, episode.culprit.cgroup_name) },
	{ "verdict_limit", FIELD_WORD, FIELD_NULL_IN_SUMMARY, ROW(JUDGED, verdict.limit), .words = limit_names, .types = OF_SUMMARIES },
	{ "verdict_limit", FIELD_WORD, FIELD_OMITTED, ROW(JUDGED | POINTS, verdict.limit), .words = limit_names, .types = OF_SERIES },
	{ "command_remote_read_bytes", FIELD_COUNT, FIELD_NULL, RECORD(summary.command_remote_read_bytes), .types = OF_SUMMARIES },
	PLACE("socket", FIELD_COUNT, socket),
	PLACE("die_share", FIELD_NUMBER, die_share),
	PLACE("most_die_share", FIELD_NUMBER, most_die_share),
	PLACE("cpu_count", FIELD_COUNT, cpus),
	PLACE("die_count", FIELD_COUNT, dies),
	PLACE("core_bytes_per_second", FIELD_NUMBER, core_rate),
	PLACE("die_bytes_per_second", FIELD_NUMBER, die_rate),
	{ "knee_utilization", FIELD_NUMBER, FIELD_OMITTED, ROW(LIMITS, limit.knee), .is_no_figure = true },
	{ "user", FIELD_TEXT, FIELD_NULL, ROW(PROCESSES, user.owner) },
	{ "cpu_seconds", FIELD_NUMBER, FIELD_NULL, ROW(PROCESSES, user.cpu_seconds), .adds_up = true },
	{ "name", FIELD_TEXT, FIELD_REQUIRED, ROW(FUNCTIONS, name) },
	{ "share", FIELD_NUMBER, FIELD_NULL, ROW(FUNCTIONS, function.share) },
	{ "function_event", FIELD_TEXT, FIELD_OMITTED, RECORD(summary.function_event), .types = OF_SUMMARIES },
	{ "function_samples", FIELD_COUNT, FIELD_OMITTED, RECORD(summary.function_samples), .types = OF_SUMMARIES, .is_no_figure = true },
	{ "verified", FIELD_FLAG, FIELD_NULL, RECORD(verified) },
	{ "read_limit_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, ROW(LIMITS, limit.most.read), .is_no_figure = true },
	{ "write_limit_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, ROW(LIMITS, limit.most.write), .is_no_figure = true },
	{ "copy_limit_bytes_per_second", FIELD_NUMBER, FIELD_OMITTED, ROW(LIMITS, limit.most.copy), .is_no_figure = true },
	{ "bound", FIELD_WORD, FIELD_NULL, ROW(JUDGED | POINTS, verdict.bound), .words = bound_names, .types = OF_SUMMARIES | OF_SERIES },
	{ "command_stall_share", FIELD_NUMBER, FIELD_NULL, ROW(JUDGED, command.stall_share), .types = OF_SUMMARIES },
	{ "stall_kind", FIELD_WORD, FIELD_OMITTED, RECORD(summary.stall_kind), .words = stall_names },
	PLACE("latency_seconds", FIELD_NUMBER, latency_seconds),
	{ "time_share", FIELD_NUMBER, FIELD_NULL, ROW(FUNCTIONS, function.time_share) },
	{ "stall_share", FIELD_NUMBER, FIELD_NULL, ROW(FUNCTIONS, function.stall_share) },
	{ "score", FIELD_NUMBER, FIELD_OMITTED, ROW(JUDGED, command.score), .types = OF_SUMMARIES },
	{ "score_unit", FIELD_TEXT, FIELD_OMITTED, ROW(JUDGED | POINTS, score_unit), .types = OF_SUMMARIES | OF_SERIES },
	{ "seconds_per_unit", FIELD_NUMBER, FIELD_OMITTED, ROW(JUDGED, command.seconds_per_unit), .types = OF_SUMMARIES },
	{ "bytes_per_unit", FIELD_NUMBER, FIELD_OMITTED, ROW(JUDGED, command.bytes_per_unit), .types = OF_SUMMARIES },
	{ "most_score", FIELD_NUMBER, FIELD_OMITTED, ROW(JUDGED, command.most_score), .types = OF_SUMMARIES },
	{ "bad_score", FIELD_TEXT, FIELD_OMITTED, RECORD(summary.bad_score), .types = OF_SUMMARIES },
	{ "remained", FIELD_TEXT, FIELD_OMITTED, RECORD(summary.remained), .types = OF_SUMMARIES },
	{ "ranked_by", FIELD_WORD, FIELD_NULL, RECORD(ranked_by), .words = ranking_names, .types = OF_SWEEPS },
	{ "gated", FIELD_FLAG, FIELD_OMITTED, ROW(FIGURES, series.is_gated), .types = OF_COMPARISONS },
	{ "outcome", FIELD_WORD, FIELD_NULL, RECORD(outcome), .words = outcome_names, .types = OF_GATES },
	{ "reason", FIELD_TEXT, FIELD_NULL, ROW(MACHINES, verdict.reason), .types = OF_GATES },
	{ "key", FIELD_TEXT, FIELD_REQUIRED, ROW(GATES, name), .types = OF_GATES },
	{ "limit", FIELD_SIGNED, FIELD_NULL, ROW(GATES, gate.limit), .types = OF_GATES },
	{ "relative", FIELD_FLAG, FIELD_NULL, ROW(GATES, gate.is_relative), .types = OF_GATES },
	{ "value", FIELD_SIGNED, FIELD_NULL, ROW(GATES, gate.value), .types = OF_GATES },
	{ "passed", FIELD_FLAG, FIELD_NULL, ROW(GATES, gate.passed), .types = OF_GATES },
	{ "stall_share", FIELD_NUMBER, FIELD_NULL, ROW(SAMPLED, user.stall_share) },
	{ "cycle_samples", FIELD_COUNT, FIELD_OMITTED, ROW(SAMPLED, user.cycle_samples), .adds_up = true },
	{ "stall_samples", FIELD_COUNT, FIELD_OMITTED, ROW(SAMPLED, user.stall_samples), .adds_up = true },
	{ "name", FIELD_TEXT, FIELD_REQUIRED, ROW(VICTIMS, name) },
	{ "cgroup", FIELD_TEXT, FIELD_NULL, ROW(VICTIMS, victim.cgroup) },
	{ "cgroup_name", FIELD_TEXT, FIELD_OMITTED, ROW(VICTIMS, victim.cgroup_name) },
	{ "slowdown", FIELD_NUMBER, FIELD_REQUIRED, ROW(VICTIMS, victim.slowdown) },
	{ "stall_share", FIELD_NUMBER, FIELD_NULL, ROW(VICTIMS, victim.stall_share) },
	{ "earlier_stall_share", FIELD_NUMBER, FIELD_NULL, ROW(VICTIMS, victim.earlier_stall_share) },
	{ "per_socket", FIELD_FLAG, FIELD_OMITTED, ROW(EPISODES, episode.per_socket), .types = OF_SAMPLES },
};
/* clang-format on */

static struct field field_of(enum gauge_id id)
{
	const struct gauge *gauge = &gauges[id];
	struct field field = { gauge->key, FIELD_NUMBER, gauge->group ? FIELD_NULL : FIELD_OMITTED,
			       ROW(MACHINES, gauges), .group = gauge->group };

	field.offset += id * sizeof(double);
	for (enum scope scope = gauge->finest; scope != SCOPE_MACHINE; scope = scopes[scope].parent)
		field.scopes |= SCOPE_BIT(scope) | (scope == SCOPE_CHANNEL ? NODES : 0);
	field.scopes |= gauge_is_probed(id) ? PHASES | EPISODES : 0;
	return field;
}

const struct field *fields_all(void)
{
	_Static_assert(COUNT_OF(table) + 2 * (size_t)GAUGE_COUNT < FIELD_LIMIT, "raise the limit");
	static struct field all[FIELD_LIMIT];
	static size_t count;

	if (count > 0)
		return all;
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		all[count++] = table[i];
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			if (strcmp(gauges[g].follows, all[count - 1].key) == 0 &&
			    all[count - 1].scopes & MACHINES && !all[count - 1].types)
				all[count++] = field_of(g);
	}
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		all[count++] = (struct field){
			gauges[g].key,
			FIELD_NUMBER,
			FIELD_OMITTED,
			ROW(field_of(g).scopes, gauge_coverage) + g * sizeof(double),
			.types = OF_SAMPLES,
			.group = "coverage",
			.has_no_column = true
		};
	for (size_t i = 0; i < count; i++)
		all[i].types = all[i].types ? all[i].types : OF_INTERVALS;
	return all;
}

const struct field *const *fields_of(enum scope scope)
{
	static const struct field *lists[SCOPE_COUNT][FIELD_LIMIT];
	const struct field **next = lists[scope];

	if (*next)
		return next;
	/* The fields that identify a row go first, which makes the JSON easier to read. */
	for (int identifies = 1; identifies >= 0; identifies--)
		FOR_EACH_FIELD(field)
			if (field->scopes & SCOPE_BIT(scope) && field->repeats == identifies)
				*next++ = field;
	return lists[scope];
}

bool field_is_known(const struct field *field, const void *value)
{
	switch (field->type) {
	case FIELD_COUNT:
	case FIELD_TIME:
		return *(const int64_t *)value != UNKNOWN;
	case FIELD_NUMBER:
	case FIELD_SIGNED:
		return isfinite(*(const double *)value);
	case FIELD_TEXT:
		return *(const char *const *)value != NULL;
	case FIELD_TEXTS:
		return ((const struct name_list *)value)->count > 0;
	case FIELD_HISTOGRAM:
		return ((const struct histogram *)value)->count > 0;
	case FIELD_BY_SOCKET:
		return ((const struct socket_bytes *)value)->count > 0;
	case FIELD_WORD:
		return *(const unsigned *)value != 0;
	case FIELD_FLAG:
		return *(const enum flag *)value != FLAG_UNKNOWN;
	default:
		return true;
	}
}

/* The value must already be zeroed. For the other types, zero means unknown. */
void field_forget(const struct field *field, void *value)
{
	if (field->type == FIELD_COUNT || field->type == FIELD_TIME)
		*(int64_t *)value = UNKNOWN;
	else if (field->type == FIELD_NUMBER || field->type == FIELD_SIGNED)
		*(double *)value = NAN;
	else if (field->type == FIELD_QUALITY)
		*(enum quality *)value = QUALITY_MISSING;
}

void field_put_plain(const struct field *field, const void *value, struct buffer *out)
{
	if (field->type == FIELD_COUNT)
		buffer_put_digits(out, "", (uint64_t) * (const int64_t *)value, 1);
	else if (field->type == FIELD_NUMBER || field->type == FIELD_SIGNED)
		buffer_put_number(out, *(const double *)value);
	else if (field->type == FIELD_TIME)
		buffer_put_time(out, *(const int64_t *)value);
	else if (field->type == FIELD_WORD)
		buffer_puts(out, field->words[*(const unsigned *)value]);
	else if (field->type == FIELD_FLAG)
		buffer_puts(out, *(const enum flag *)value == FLAG_TRUE ? "true" : "false");
	else
		buffer_puts(out, quality_names[*(const enum quality *)value]);
}

bool field_is_figure(const struct field *field)
{
	return (field->type == FIELD_COUNT || field->type == FIELD_NUMBER) &&
	       field->types & OF_SUMMARIES && !field->is_no_figure && !field->group;
}

bool figure_is(const char *key, const char *pattern)
{
	int result = fnmatch(pattern, key, FNM_EXTMATCH);

	/* It allocates memory, and a failure must not pass for a key that needs no condition. */
	if (result != 0 && result != FNM_NOMATCH)
		memory_exhausted();
	return result == 0;
}

bool figure_needs_counters(const struct field *field)
{
	return !figure_is(field->key, FIGURES_OF_PROBE) &&
	       !figure_is(field->key,
			  "@(interval_seconds|command_cpu_seconds|score|seconds_per_unit)");
}

const struct field *figure_named(const char *key, enum scope scope)
{
	FOR_EACH_FIELD_OF(field, scope)
		if (field_is_figure(field) && strcmp(field->key, key) == 0)
			return field;
	return NULL;
}

enum direction figure_direction(const char *key)
{
	enum direction d = 0;

	while (d < DIRECTIONS &&
	       !figure_is(key, formatted("%s_bytes?(_per_second)", direction_names[d])))
		d++;
	return d;
}

double figure_of(const struct field *field, const struct record *summary, const struct row *row)
{
	const void *value = field_in(field, summary, row);

	if (!field_is_known(field, value))
		return NAN;
	return field->type == FIELD_COUNT ? (double)*(const int64_t *)value :
					    *(const double *)value;
}

enum scope figure_scope_below(enum scope subject)
{
	return subject == SCOPE_PHASE ? SCOPE_PHASE_FIGURE :
	       subject == SCOPE_POINT ? SCOPE_POINT_FIGURE :
					SCOPE_FIGURE;
}

const struct row *figure_find(const struct record *record, const struct row *subject,
			      const char *key)
{
	FOR_EACH_BELOW(figure, record, subject, figure_scope_below(subject->scope))
		if (strcmp(figure->name, key) == 0)
			return figure;
	return NULL;
}

struct series_part figure_spreads(const struct record *record, const struct row *subject,
				  const char *key)
{
	const struct row *figure = figure_find(record, subject, key);

	return figure ? figure->series : row_of(SCOPE_FIGURE, MACHINE).series;
}

double figure_typical(const struct record *record, const struct row *subject, const char *key)
{
	return record->type == RECORD_SUMMARY ?
		       figure_of(figure_named(key, subject->scope), record, subject) :
		       figure_spreads(record, subject, key).after.median;
}

/* clang-format off */
const struct figure_name figure_names[] = {
	{ "score", "score", IN_SERIES | IN_PARTS, 't' },
	{ "interval_seconds", "time", IN_SERIES | IN_PARTS, 't' },
	{ "seconds_per_unit", "time a unit", 0, 0 },
	{ "bytes_per_unit", "bytes a unit", IN_SERIES | IN_PARTS, 'r' },
	{ "p95_bytes_per_second", "95th percentile", IN_SUMMARY, 0 },
	{ "command_cpu_seconds", "CPU time", IN_SUMMARY | IN_SERIES, 0 },
	{ "command_read_bytes", "own reads", IN_SUMMARY | IN_SERIES | IN_PARTS, 'r' },
	{ "command_remote_read_bytes", "  remote", IN_SUMMARY, 0 },
	{ "net_total_bytes", "net total", IN_SERIES | IN_PARTS, 'r' },
	{ "total_bytes", "total", IN_SERIES | IN_PARTS, 'r' },
	{ "read_bytes", "read", IN_SERIES, 0 },
	{ "write_bytes", "written", IN_SERIES, 'w' },
	{ "total_bytes_per_second", "mean rate", IN_SERIES | IN_PARTS, 'r' },
	{ "max_bytes_per_second", "highest", IN_SERIES, 0 },
	{ "utilization", "of the peak", IN_SERIES, 0 },
	{ "near_limit_seconds", "near the limit", IN_SERIES, 0 },
	{ "read_latency_seconds", "read latency", IN_SUMMARY | IN_SERIES, 'l' },
	{ "page_hit_ratio", "page hits", IN_SUMMARY, 0 },
	{ "dram_watts", "DRAM power", IN_SUMMARY | IN_SERIES, 0 },
	{ "link_bytes_per_second", "between sockets", IN_SUMMARY, 0 },
	{ "probe_latency_seconds", "memory latency", IN_SUMMARY | IN_SERIES | IN_PARTS, 'l' },
	{ "probe_quiet_latency_seconds", "  when quiet", IN_SUMMARY, 0 },
	{ "probe_max_latency_seconds", "  at its worst", IN_SUMMARY, 0 },
	{ "probe_bytes_per_second", "one core reads", IN_SUMMARY | IN_SERIES, 0 },
	{ "probe_quiet_bytes_per_second", "  when quiet", IN_SUMMARY, 0 },
	{ NULL, NULL, 0, 0 },
};
/* clang-format on */

const char *figure_format(const char *key, double value, enum unit unit)
{
	if (isnan(value))
		return "-";
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (strcmp(key, gauges[g].key) == 0)
			return gauge_format(g, value, unit);
	if (figure_is(key, "*_per_second"))
		return format_rate(value, unit);
	if (figure_is(key, "*score"))
		return formatted(value < 1000 ? "%.3g" : "%.0f", value);
	if (figure_is(key, "bytes_per_unit") && value < 1e6)
		return value < 1000 ? formatted("%.3g B", value) :
				      formatted("%.1f kB", value / 1e3);
	if (figure_is(key, "@(*_bytes|bytes_per_unit)"))
		return format_bytes(llround(fmin(value, 0x1p62)), unit);
	if (figure_is(key, "@(*_seconds|seconds_per_unit)"))
		return format_duration(value);
	return figure_is(key, "@(utilization|*_share)") ? format_percent(value) :
							  formatted("%g", value);
}

const char *figure_parse(const char *key, const char *text, double *value)
{
	if (figure_is(key, "*_per_second"))
		return parse_rate(text, value) ? NULL : "10GB/s";
	if (figure_is(key, "@(*_bytes|bytes_per_unit)"))
		return parse_rate(text, value) && !strchr(text, '/') ? NULL : "2GB";
	if (figure_is(key, "@(*_seconds|seconds_per_unit)"))
		return parse_duration(text, value)   ? NULL :
		       figure_is(key, "*_latency_*") ? "150ns" :
						       "1.5s";
	/* 70 is surely meant as 70%, and would let everything pass. */
	if (figure_is(key, "@(utilization|*_ratio|*_share)"))
		return parse_decimal(text, value) && *value < 2 ? NULL : "0.7";
	return parse_decimal(text, value) ? NULL : "10";
}
