#include "model/row.h"

#include "base/text.h"

const char *const direction_names[DIRECTIONS] = { "read", "write", "total" };
const char *const quality_names[QUALITY_COUNT] = { "exact",   "scaled",	 "estimated",
						   "partial", "missing", "implausible" };

const char *const verdict_names[] = { NULL, "light", "busy", "bursts", "saturated", NULL };
const char *const limit_names[] = { NULL, "core", "die", "node", "socket", NULL };
const char *const cause_names[] = { NULL,     "program", "cgroup",   "group", "many_tasks",
				    "writes", "unseen",	 "unplaced", NULL };

const struct flow unknown_flow = { { UNKNOWN, UNKNOWN, UNKNOWN },
				   { NAN, NAN, NAN },
				   QUALITY_MISSING };

int64_t count_add(int64_t a, int64_t b)
{
	if (a == UNKNOWN || b == UNKNOWN)
		return a == UNKNOWN ? b : a;
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

double figure_add(double a, double b)
{
	if (isnan(a) || isnan(b))
		return isnan(a) ? b : a;
	return a + b;
}

void row_drop_flow(struct row *row, enum quality quality)
{
	row->flow = unknown_flow;
	row->flow.quality = quality;
	row->max_rate = NAN;
	if (row->scope == SCOPE_GROUP) {
		row->user.local_bytes = UNKNOWN;
		row->user.served.count = 0;
	}
	row->max_time_us = row->max_socket = UNKNOWN;
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].finest == SCOPE_CHANNEL)
			row->gauges[g] = NAN;
}

const char *row_id(const struct row *row)
{
	return row->name ? row->name : format_count(row->number);
}

const char *row_label(const struct row *row)
{
	return scopes[row->scope].pool ?
		       scopes[row->scope].pool :
		       formatted("%s %s", scopes[row->scope].name, printable(row_id(row)));
}
