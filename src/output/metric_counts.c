#include "output/metric_counts.h"

#include <stdlib.h>

#include "analysis/continuity.h"
#include "base/memory.h"

static void period_free(struct period *period)
{
	free(period->rows);
	roster_free(&period->cgroups);
	roster_free(&period->groups);
	*period = (struct period){ 0 };
}

static void period_restart(struct period *period, size_t rows)
{
	period_free(period);
	period->rows = memory_resize(NULL, rows, sizeof *period->rows);
	for (size_t i = 0; i < rows; i++)
		period->rows[i] = (struct row_counts){ .bytes = { UNKNOWN, UNKNOWN, UNKNOWN } };
	period->unattributed_bytes = UNKNOWN;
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

static void period_add(struct period *period, const struct record *sample)
{
	enum scope finest = record_finest_scope(sample);
	bool explained = false;

	for (size_t i = record_layout_size(sample); i-- > 0;) {
		const struct row *row = &sample->rows[i];

		/*
		 * The machine's row counts only the uncounted time that no channel or socket
		 * accounts for.
		 */
		explained |= row->scope == finest && is_uncounted(row);
		if (i != MACHINE || !explained)
			count_row(&period->rows[i], row, sample->interval_seconds);
	}
	roster_add(&period->cgroups, sample, SCOPE_CGROUP);
	roster_add(&period->groups, sample, SCOPE_GROUP);
	period->unattributed_bytes =
		count_add(period->unattributed_bytes, sample->attribution.unattributed_bytes);
}

static void take_sample(struct metric_counts *counts, const struct record *sample)
{
	if (counts->starts_anew || continuity_ends_summary(&counts->last, sample)) {
		record_free(&counts->last);
		period_restart(&counts->period, record_layout_size(sample));
	}
	continuity_remember(&counts->last, sample);
	counts->starts_anew = false;
	episodes_free(&counts->episodes);
	episodes_add(&counts->episodes, sample);
	period_add(&counts->period, sample);
}

void metric_counts_take(struct metric_counts *counts, const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		take_sample(counts, record);
	counts->starts_anew |= record_ends_command(record);
}

void metric_counts_free(struct metric_counts *counts)
{
	record_free(&counts->last);
	episodes_free(&counts->episodes);
	period_free(&counts->period);
}
