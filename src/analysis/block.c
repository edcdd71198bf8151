#include "analysis/block.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/rounding.h"

static void start(struct block *block, const struct record *sample)
{
	block->rows = row_totals_for_rows(sample);
	block->verified = FLAG_TRUE;
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++)
		block->rows[i].usual_seconds = block->usual_seconds;
	block->attribution = (struct attribution){ NULL, FLAG_UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
}

static void add_rates(struct histogram *rates, const struct record *sample)
{
	const struct histogram *own = &sample->merged.rates;

	if (own->count == 0)
		histogram_add(rates, sample->rows[MACHINE].flow.rate[TOTAL],
			      record_counted_seconds(sample));
	for (size_t i = 0; i < own->count; i++)
		histogram_add(rates, own->bins[i].highest, own->bins[i].seconds);
}

static void add_attribution(struct attribution *all, const struct attribution *part)
{
	all->estimated = FLAG_TRUE;
	all->lost_samples = count_add(all->lost_samples, part->lost_samples);
	all->throttles = count_add(all->throttles, part->throttles);
	all->unattributed_bytes = count_add(all->unattributed_bytes, part->unattributed_bytes);
}

void block_add(struct block *block, const struct record *sample)
{
	if (block->samples == 0)
		start(block, sample);
	else
		block->unrecorded_seconds += continuity_lost_seconds(&block->last, sample);
	block->samples = count_add(block->samples, MAX(sample->merged.samples, 1));
	continuity_remember(&block->last, sample);
	row_totals_add_rows(block->rows, sample);
	add_rates(&block->rates, sample);
	block->peak_disproved = MAX(block->peak_disproved, sample->peak_disproved);
	block->verified = MIN(block->verified, sample->verified);
	block->during_command = MAX(block->during_command, sample->during_command);
	if (!block->rows[MACHINE].last_was_brief || sample->merged.samples > 1)
		episodes_add(&block->episodes, sample);
	block->lists |= sample->lists & ~SCOPE_BIT(SCOPE_EPISODE);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (record_lists(sample, scope) && scope != SCOPE_EPISODE)
			heavy_hitters_add(&block->heavy_hitters[scope], sample, scope);
	if (record_lists(sample, SCOPE_PROCESS))
		add_attribution(&block->attribution, &sample->attribution);
	for (size_t i = 0; i < sample->warnings.count && block->warnings.count < WARNING_LIMIT; i++)
		name_list_add_once(&block->warnings, sample->warnings.names[i]);
}

static void write_totals(const struct block *block, struct record *sum)
{
	const struct row_totals *machine = &block->rows[MACHINE];

	row_totals_write_rows(block->rows, sum);
	histogram_free(&sum->merged.rates);
	sum->merged = (struct merged){ block->samples, NAN, histogram_copy(&block->rates) };
	if (machine->counted_seconds > 0 && machine->counted_seconds < machine->seconds)
		sum->merged.counted_seconds = to_billionths(machine->counted_seconds);
}

void block_write(const struct block *block, enum record_type type, struct record *sum)
{
	/* A lone sample is left unmerged, so that a later block can still tell if it is brief. */
	bool is_merged = type == RECORD_SUMMARY || block->samples > 1;
	const char *event;

	record_copy(sum, &block->last);
	sum->type = type;
	sum->is_part = false;
	sum->peak_disproved = block->peak_disproved;
	sum->verified = block->verified;
	sum->during_command = block->during_command;
	name_list_free(&sum->warnings);
	sum->warnings = name_list_copy(&block->warnings);
	if (is_merged)
		write_totals(block, sum);
	event = sum->attribution.event;
	sum->attribution = block->attribution;
	sum->attribution.event = event;
	sum->lists = block->lists;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		heavy_hitters_write(&block->heavy_hitters[scope], sum);
	if (is_merged || block->episodes.count > 0)
		episodes_write(&block->episodes, sum);
}

void block_free(struct block *block)
{
	double usual_seconds = block->rows ? block->rows[MACHINE].usual_seconds : 0;

	record_free(&block->last);
	free(block->rows);
	histogram_free(&block->rates);
	episodes_free(&block->episodes);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		heavy_hitters_free(&block->heavy_hitters[scope]);
	name_list_free(&block->warnings);
	*block = (struct block){ .usual_seconds = usual_seconds };
}
