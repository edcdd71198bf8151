#include "analysis/phases.h"

#include <stdlib.h>

#include "analysis/verdict.h"
#include "base/memory.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"

#define UNMARKED "(unmarked)"
#define TRIVIAL_SHARE 0.02

struct phase {
	char name[PHASE_NAME_LIMIT + 1];
	int64_t count;
	struct row_totals *rows; /* NULL before its first sample */
};

static size_t find(const struct phases *phases, const char *name)
{
	size_t i = 0;

	while (i < phases->count && !text_equals(phases->list[i].name, name))
		i++;
	return i;
}

static void begin(struct phases *phases, const char *name, const char *run_id)
{
	struct phase wanted = { 0 };

	TEXT_SET(wanted.name, name);
	if (find(phases, wanted.name) >= PHASE_LIMIT) {
		TEXT_SET(wanted.name, OTHERS);
		phases->overflowed = true;
	}
	phases->current = find(phases, wanted.name);
	if (phases->current == phases->count)
		*APPEND(phases->list, phases->count) = wanted;
	phases->list[phases->current].count++;
	text_replace(&phases->run_id, run_id);
}

void phases_mark(struct phases *phases, const struct record *mark)
{
	begin(phases, mark->mark, mark->run.id);
	phases->has_marks = true;
}

void phases_add(struct phases *phases, const struct record *sample)
{
	struct phase *phase;

	if (phases->count == 0 || !text_equals(phases->run_id, sample->run.id))
		begin(phases, UNMARKED, sample->run.id);
	phase = &phases->list[phases->current];
	if (!phase->rows)
		phase->rows = row_totals_for_rows(sample);
	row_totals_add_rows(phase->rows, sample);
}

static void add_row(const struct phase *phase, struct record *summary)
{
	struct row row = row_of(SCOPE_PHASE, MACHINE);
	struct record sum;
	double utilization;

	record_copy_layout(&sum, summary);
	row.verdict.reason = "The next mark came before the counters could be read";
	if (phase->rows && (quality_has_numbers(summary->rows[MACHINE].flow.quality) ||
			    record_is_probe_only(summary))) {
		row_totals_write_rows(phase->rows, &sum);
		row = sum.rows[MACHINE];
		row.scope = SCOPE_PHASE;
		row.verdict = verdict_of(&sum, phase->rows, summary);
	} else if (phase->rows) {
		row.verdict = summary->rows[MACHINE].verdict;
	}
	utilization = row.limit.utilization;
	row.name = phase->name;
	row.phase.count = phase->count;
	row.phase.seconds = phase->rows ? to_billionths(phase->rows[MACHINE].seconds) : 0;
	row.limit = limit_of_peak(NAN, NULL, FLAG_UNKNOWN);
	row.limit.utilization = utilization;
	record_add_copy(summary, &row);
	record_free(&sum);
}

void phases_write(const struct phases *phases, struct record *summary)
{
	summary->lists |= SCOPE_BIT(SCOPE_PHASE);
	for (size_t i = 0; i < phases->count && phases->has_marks; i++)
		add_row(&phases->list[i], summary);
	if (phases->overflowed)
		record_warn(summary,
			    formatted("Phases past the first %d names are added up as (others).",
				      PHASE_LIMIT));
}

bool phase_is_trivial(const char *name, double share_of_time)
{
	return text_equals(name, UNMARKED) && share_of_time < TRIVIAL_SHARE;
}

void phases_free(struct phases *phases)
{
	for (size_t i = 0; i < phases->count; i++)
		free(phases->list[i].rows);
	free(phases->list);
	free(phases->run_id);
	*phases = (struct phases){ 0 };
}
