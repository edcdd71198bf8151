#include "model/fields.h"

#include <inttypes.h>
#include <string.h>

#include "base/format.h"
#include "base/memory.h"

enum {
	MACHINES = SCOPE_BIT(SCOPE_MACHINE),
	SOCKETS = SCOPE_BIT(SCOPE_SOCKET),
	CHANNELS = SCOPE_BIT(SCOPE_CHANNEL),
	PROCESSES = SCOPE_BIT(SCOPE_PROCESS),
	CGROUPS = SCOPE_BIT(SCOPE_CGROUP),
	GROUPS = SCOPE_BIT(SCOPE_GROUP),
	SAMPLED = PROCESSES | CGROUPS,
	LIMITS = MACHINES | SOCKETS,
	FLOWS = LIMITS | CHANNELS,
};

#define RECORD(member) .scopes = MACHINES, .offset = offsetof(struct record, member)
#define ROW(which, member) .scopes = (which), .in_row = true, .offset = offsetof(struct row, member)

/* In the order of CSV's columns, which is released: add at the end. */
/* clang-format off */
static const struct field table[] = {
	{ "time", FIELD_TIME, FIELD_REQUIRED, RECORD(time_us), .repeats = true },
	{ "interval_seconds", FIELD_NUMBER, FIELD_REQUIRED, RECORD(interval_seconds), .repeats = true },
	{ "run_id", FIELD_TEXT, FIELD_NULL, RECORD(run.id), .repeats = true },
	{ "elapsed_seconds", FIELD_NUMBER, FIELD_NULL, RECORD(elapsed_seconds), .repeats = true },
	{ "host", FIELD_TEXT, FIELD_NULL, RECORD(run.host), .repeats = true },
	{ "platform", FIELD_TEXT, FIELD_NULL, RECORD(run.platform), .repeats = true },
	{ "source", FIELD_TEXT, FIELD_NULL, RECORD(run.source), .repeats = true },
	{ "synthetic", FIELD_FLAG, FIELD_NULL, RECORD(run.synthetic), .repeats = true },
	{ "id", FIELD_COUNT, FIELD_REQUIRED, ROW(SOCKETS, number), .repeats = true, .column = "socket" },
	{ "id", FIELD_TEXT, FIELD_REQUIRED, ROW(CHANNELS, name), .column = "channel" },
	{ "pmu", FIELD_TEXT, FIELD_NULL, ROW(CHANNELS, pmu) },
	{ "populated", FIELD_FLAG, FIELD_NULL, ROW(CHANNELS, populated) },
	{ "read_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[READ]) },
	{ "write_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[WRITE]) },
	{ "total_bytes", FIELD_COUNT, FIELD_NULL, ROW(FLOWS, flow.bytes[TOTAL]) },
	{ "read_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[READ]) },
	{ "write_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[WRITE]) },
	{ "total_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(FLOWS, flow.rate[TOTAL]) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, ROW(FLOWS, flow.quality) },
	{ "peak_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, limit.peak) },
	{ "peak_source", FIELD_TEXT, FIELD_NULL, ROW(LIMITS, limit.source) },
	{ "utilization", FIELD_NUMBER, FIELD_NULL, ROW(LIMITS, limit.utilization) },
	{ "samples", FIELD_COUNT, FIELD_NULL_IN_SUMMARY, RECORD(summary.samples) },
	{ "max_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(MACHINES, max_rate) },
	{ "p95_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, RECORD(summary.p95_rate) },
	{ "near_limit_seconds", FIELD_NUMBER, FIELD_NULL_IN_SUMMARY, ROW(MACHINES, near_limit_seconds) },
	{ "exit_status", FIELD_COUNT, FIELD_NULL_IN_SUMMARY, RECORD(summary.exit_status) },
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
	{ "warnings", FIELD_TEXTS, FIELD_OMITTED, RECORD(warnings) },
	{ "process_event", FIELD_TEXT, FIELD_OMITTED, RECORD(attribution.event), .beside = SCOPE_PROCESS },
	{ "process_shares_estimated", FIELD_FLAG, FIELD_OMITTED, RECORD(attribution.estimated), .beside = SCOPE_PROCESS },
	{ "process_lost_samples", FIELD_COUNT, FIELD_OMITTED, RECORD(attribution.lost_samples), .beside = SCOPE_PROCESS },
	{ "process_throttles", FIELD_COUNT, FIELD_OMITTED, RECORD(attribution.throttles), .beside = SCOPE_PROCESS },
	{ "unattributed_bytes", FIELD_COUNT, FIELD_NULL_IN_NEW_RANKING, RECORD(attribution.unattributed_bytes), .beside = SCOPE_PROCESS },
	{ "pid", FIELD_COUNT, FIELD_NULL, ROW(PROCESSES, number) },
	{ "name", FIELD_TEXT, FIELD_NULL, ROW(SAMPLED | GROUPS, name) },
	{ "command", FIELD_TEXT, FIELD_NULL_IN_NEW_RANKING, ROW(PROCESSES, command) },
	{ "cgroup", FIELD_TEXT, FIELD_NULL, ROW(PROCESSES, cgroup) },
	{ "path", FIELD_TEXT, FIELD_NULL, ROW(CGROUPS, cgroup), .column = "cgroup" },
	{ "socket", FIELD_COUNT, FIELD_NULL_IN_NEW_RANKING, ROW(PROCESSES, socket.choice) },
	{ "events", FIELD_COUNT, FIELD_REQUIRED, ROW(PROCESSES, events) },
	{ "events", FIELD_COUNT, FIELD_NULL, ROW(CGROUPS, events) },
	{ "share", FIELD_NUMBER, FIELD_NULL, ROW(SAMPLED, share) },
	{ "read_bytes", FIELD_COUNT, FIELD_NULL_IN_NEW_RANKING, ROW(SAMPLED, flow.bytes[READ]) },
	{ "read_bytes_per_second", FIELD_NUMBER, FIELD_NULL_IN_NEW_RANKING, ROW(SAMPLED, flow.rate[READ]) },
	{ "total_bytes", FIELD_COUNT, FIELD_NULL, ROW(GROUPS, flow.bytes[TOTAL]) },
	{ "local_bytes", FIELD_COUNT, FIELD_NULL, ROW(GROUPS, local_bytes) },
	{ "total_bytes_per_second", FIELD_NUMBER, FIELD_NULL, ROW(GROUPS, flow.rate[TOTAL]) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, ROW(GROUPS, flow.quality) },
};
/* clang-format on */

static struct field field_of(enum gauge_id id)
{
	const struct gauge *gauge = &gauges[id];
	struct field field = { gauge->key, FIELD_NUMBER, gauge->group ? FIELD_NULL : FIELD_OMITTED,
			       ROW(MACHINES, gauges), .group = gauge->group };

	field.offset += id * sizeof(double);
	for (enum scope scope = gauge->finest; scope != SCOPE_MACHINE; scope = scopes[scope].parent)
		field.scopes |= SCOPE_BIT(scope);
	return field;
}

const struct field *fields_all(void)
{
	_Static_assert(COUNT_OF(table) + GAUGE_COUNT < FIELD_LIMIT, "raise the limit");
	static struct field all[FIELD_LIMIT];
	static size_t count;

	if (count > 0)
		return all;
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		all[count++] = table[i];
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			if (strcmp(gauges[g].follows, all[count - 1].key) == 0 &&
			    all[count - 1].scopes & MACHINES)
				all[count++] = field_of(g);
	}
	return all;
}

bool field_is_known(const struct field *field, const void *value)
{
	switch (field->type) {
	case FIELD_COUNT:
		return *(const int64_t *)value != UNKNOWN;
	case FIELD_NUMBER:
		return isfinite(*(const double *)value);
	case FIELD_TEXT:
		return *(const char *const *)value != NULL;
	case FIELD_TEXTS:
		return ((const struct name_list *)value)->count > 0;
	case FIELD_FLAG:
		return *(const enum flag *)value != FLAG_UNKNOWN;
	default:
		return true;
	}
}

/* The value is zeroed, which for the other types is unknown already. */
void field_forget(const struct field *field, void *value)
{
	if (field->type == FIELD_COUNT)
		*(int64_t *)value = UNKNOWN;
	else if (field->type == FIELD_NUMBER)
		*(double *)value = NAN;
	else if (field->type == FIELD_QUALITY)
		*(enum quality *)value = QUALITY_MISSING;
}

void field_put_plain(const struct field *field, const void *value, struct buffer *out)
{
	if (field->type == FIELD_COUNT)
		buffer_printf(out, "%" PRId64, *(const int64_t *)value);
	else if (field->type == FIELD_NUMBER)
		buffer_put_number(out, *(const double *)value);
	else if (field->type == FIELD_TIME)
		buffer_put_time(out, *(const int64_t *)value);
	else if (field->type == FIELD_FLAG)
		buffer_puts(out, *(const enum flag *)value == FLAG_TRUE ? "true" : "false");
	else
		buffer_puts(out, quality_names[*(const enum quality *)value]);
}
