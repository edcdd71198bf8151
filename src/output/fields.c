#include "output/fields.h"

#include "base/format.h"
#include "base/text.h"
#include "sample/sample.h"

#define AT(record, member) offsetof(struct record, member), sizeof(((struct record *)0)->member)

const struct field sample_fields[] = {
	{ "time", FIELD_TIME, FIELD_REQUIRED, AT(sample, time_us) },
	{ "interval_seconds", FIELD_NUMBER, FIELD_REQUIRED, AT(sample, interval_seconds) },
	{ "run_id", FIELD_TEXT, FIELD_ALWAYS, AT(sample, run_id) },
	{ "elapsed_seconds", FIELD_NUMBER, FIELD_ALWAYS, AT(sample, elapsed_seconds) },
	{ "host", FIELD_TEXT, FIELD_ALWAYS, AT(sample, host) },
	{ "platform", FIELD_TEXT, FIELD_ALWAYS, AT(sample, platform) },
	{ "source", FIELD_TEXT, FIELD_ALWAYS, AT(sample, source) },
	{ "synthetic", FIELD_FLAG, FIELD_ALWAYS, AT(sample, synthetic) },
	{ 0 },
};

const struct field flow_fields[] = {
	{ "read_bytes", FIELD_COUNT, FIELD_ALWAYS, AT(flow, bytes[READ]) },
	{ "write_bytes", FIELD_COUNT, FIELD_ALWAYS, AT(flow, bytes[WRITE]) },
	{ "total_bytes", FIELD_COUNT, FIELD_ALWAYS, AT(flow, bytes[TOTAL]) },
	{ "read_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(flow, rate[READ]) },
	{ "write_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(flow, rate[WRITE]) },
	{ "total_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(flow, rate[TOTAL]) },
	{ "quality", FIELD_QUALITY, FIELD_REQUIRED, AT(flow, quality) },
	{ "read_latency_seconds", FIELD_NUMBER, FIELD_OPTIONAL, AT(flow, read_latency_seconds) },
	{ "page_hit_ratio", FIELD_NUMBER, FIELD_OPTIONAL, AT(flow, page_hit_ratio) },
	{ 0 },
};

const struct field limit_fields[] = {
	{ "peak_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(limit, peak) },
	{ "peak_source", FIELD_TEXT, FIELD_ALWAYS, AT(limit, source) },
	{ "utilization", FIELD_NUMBER, FIELD_ALWAYS, AT(limit, utilization) },
	{ 0 },
};

const struct field assumption_fields[] = {
	{ "peak_assumed", FIELD_FLAG, FIELD_OPTIONAL, AT(limit, assumed) },
	{ 0 },
};

const struct field watts_fields[] = {
	{ "dram_watts", FIELD_NUMBER, FIELD_OPTIONAL, 0, sizeof(double) },
	{ 0 },
};

const struct field requester_fields[] = {
	{ "cores", FIELD_NUMBER, FIELD_ALWAYS, REQUESTER_CORES * sizeof(double), sizeof(double) },
	{ "graphics", FIELD_NUMBER, FIELD_ALWAYS, REQUESTER_GRAPHICS * sizeof(double),
	  sizeof(double) },
	{ "io", FIELD_NUMBER, FIELD_ALWAYS, REQUESTER_IO * sizeof(double), sizeof(double) },
	{ 0 },
};

const struct field socket_fields[] = {
	{ "id", FIELD_COUNT, FIELD_REQUIRED, AT(socket, id) },
	{ 0 },
};

const struct field channel_fields[] = {
	{ "id", FIELD_TEXT, FIELD_REQUIRED, AT(channel, id) },
	{ "pmu", FIELD_TEXT, FIELD_ALWAYS, AT(channel, pmu) },
	{ "populated", FIELD_FLAG, FIELD_ALWAYS, AT(channel, populated) },
	{ 0 },
};

const struct field attribution_fields[] = {
	{ "process_event", FIELD_TEXT, FIELD_OPTIONAL, AT(attribution, event) },
	{ "process_shares_estimated", FIELD_FLAG, FIELD_OPTIONAL, AT(attribution, estimated) },
	{ "process_lost_samples", FIELD_COUNT, FIELD_OPTIONAL, AT(attribution, lost_samples) },
	{ "process_throttles", FIELD_COUNT, FIELD_OPTIONAL, AT(attribution, throttles) },
	{ 0 },
};

const struct field process_fields[] = {
	{ "pid", FIELD_COUNT, FIELD_ALWAYS, AT(process, pid) },
	{ "name", FIELD_TEXT, FIELD_ALWAYS, AT(process, name) },
	{ "cgroup", FIELD_TEXT, FIELD_ALWAYS, AT(process, cgroup) },
	{ "events", FIELD_COUNT, FIELD_REQUIRED, AT(process, events) },
	{ "share", FIELD_NUMBER, FIELD_ALWAYS, AT(process, share) },
	{ 0 },
};

#define RUN_OPTION(key, type, member)                              \
	{                                                          \
		key, type, FIELD_OPTIONAL, AT(run_figures, member) \
	}

const struct field run_fields[] = {
	{ "samples", FIELD_COUNT, FIELD_ALWAYS, AT(run_figures, samples) },
	{ "max_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(run_figures, max_rate) },
	{ "p95_bytes_per_second", FIELD_NUMBER, FIELD_ALWAYS, AT(run_figures, p95_rate) },
	{ "near_limit_seconds", FIELD_NUMBER, FIELD_ALWAYS, AT(run_figures, near_limit_seconds) },
	{ "exit_status", FIELD_COUNT, FIELD_ALWAYS, AT(run_figures, exit_status) },
	RUN_OPTION("baseline_seconds", FIELD_NUMBER, baseline_seconds),
	RUN_OPTION("baseline_read_bytes_per_second", FIELD_NUMBER, baseline_rate[READ]),
	RUN_OPTION("baseline_write_bytes_per_second", FIELD_NUMBER, baseline_rate[WRITE]),
	RUN_OPTION("baseline_total_bytes_per_second", FIELD_NUMBER, baseline_rate[TOTAL]),
	RUN_OPTION("net_read_bytes", FIELD_COUNT, net_bytes[READ]),
	RUN_OPTION("net_write_bytes", FIELD_COUNT, net_bytes[WRITE]),
	RUN_OPTION("net_total_bytes", FIELD_COUNT, net_bytes[TOTAL]),
	RUN_OPTION("net_read_bytes_per_second", FIELD_NUMBER, net_rate[READ]),
	RUN_OPTION("net_write_bytes_per_second", FIELD_NUMBER, net_rate[WRITE]),
	RUN_OPTION("net_total_bytes_per_second", FIELD_NUMBER, net_rate[TOTAL]),
	{ 0 },
};

bool field_is_known(const struct field *field, const void *record)
{
	const void *value = field_value(field, record);

	switch (field->type) {
	case FIELD_COUNT:
		return *(const int64_t *)value != UNKNOWN;
	case FIELD_NUMBER:
		return isfinite(*(const double *)value);
	case FIELD_TEXT:
		return *(const char *)value != '\0';
	case FIELD_FLAG:
		return *(const enum flag *)value != FLAG_UNKNOWN;
	default:
		return true;
	}
}

const char *field_text(const struct field *field, const void *record)
{
	const void *value = field_value(field, record);
	struct buffer number = { 0 };
	const char *text;

	switch (field->type) {
	case FIELD_TEXT:
		return value;
	case FIELD_FLAG:
		return *(const enum flag *)value == FLAG_TRUE ? "true" : "false";
	case FIELD_QUALITY:
		return quality_names[*(const enum quality *)value];
	case FIELD_COUNT:
		return format_count(*(const int64_t *)value);
	case FIELD_NUMBER:
		buffer_put_number(&number, *(const double *)value);
		break;
	case FIELD_TIME:
		buffer_put_time(&number, *(const int64_t *)value);
		break;
	}
	text = formatted("%s", number.data);
	buffer_free(&number);
	return text;
}
