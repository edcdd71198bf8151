#include "analysis/totals.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "model/contention.h"
#include "model/limit.h"
#include "model/ranking.h"

struct row_totals row_totals_start(void)
{
	return (struct row_totals){ .sum = flow_sum_start(),
				    .max_rate = NAN,
				    .max_time_us = UNKNOWN,
				    .max_socket = UNKNOWN,
				    .near_limit_seconds = NAN };
}

static int64_t busiest_socket(const struct record *sample)
{
	const struct row *busiest = NULL;

	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		if (socket->flow.rate[TOTAL] > (busiest ? busiest->flow.rate[TOTAL] : 0))
			busiest = socket;
	return busiest ? busiest->number : UNKNOWN;
}

static void note_maximum(struct row_totals *totals, const struct record *sample,
			 const struct row *row)
{
	bool is_merged = !isnan(row->max_rate);
	double rate = is_merged		     ? row->max_rate :
		      totals->last_was_brief ? NAN :
					       row->flow.rate[TOTAL];

	if (isnan(rate) || rate <= totals->max_rate)
		return;
	totals->max_rate = rate;
	totals->max_time_us = is_merged ? row->max_time_us : sample->time_us;
	if (row->scope == SCOPE_MACHINE)
		totals->max_socket = is_merged ? row->max_socket : busiest_socket(sample);
}

static bool may_have_been_near(const struct record *sample, const struct row *row)
{
	if (row == sample->rows)
		FOR_EACH_IN_LAYOUT(part, sample)
			if (part->near_limit_seconds > 0)
				return true;
	return row->max_rate >= limit_near_from(row) * row->limit.peak;
}

/* --peak need not be what the peaks of the sockets add up to. */
static double peak_of_the_rest(const struct record *sample, const struct row *row)
{
	double peak = 0;

	if (row == sample->rows || !limit_is_users(&sample->rows[MACHINE].limit))
		return sample->rows[MACHINE].limit.peak - row->limit.peak;
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET)
		peak += socket->limit.peak;
	return peak - row->limit.peak;
}

/* The result's `seconds` is 0 if the row itself was not near its limit. */
static struct while_near while_near_in(const struct record *sample, const struct row *row)
{
	const struct row *machine = &sample->rows[MACHINE];
	struct while_near near = { sample->interval_seconds, row->limit.utilization, NAN };

	if (!isnan(row->while_near.seconds))
		return row->while_near;
	if (!limit_is_near(row))
		near.seconds = 0;
	else if (machine->flow.quality < QUALITY_PARTIAL && peak_of_the_rest(sample, row) > 0)
		near.rest_utilization = fmax(machine->flow.rate[TOTAL] - row->flow.rate[TOTAL], 0) /
					peak_of_the_rest(sample, row);
	return near;
}

static void note_nearness(struct row_totals *totals, const struct record *sample,
			  const struct row *row)
{
	double seconds = sample->interval_seconds, near = row->near_limit_seconds;
	struct while_near own = while_near_in(sample, row);

	/* A merged sample's mean does not say how long its parts were near the limit. */
	if (isnan(near) && !isnan(row->max_rate) && !isnan(row->limit.utilization))
		totals->has_lost_nearness |= may_have_been_near(sample, row);
	if (isnan(near) && !isnan(row->limit.utilization))
		near = row_was_near(sample, row) ? seconds : 0;
	totals->near_limit_seconds =
		figure_add(totals->near_limit_seconds, near > seconds ? seconds : near);
	weighted_mean_add(&totals->when_near, own.utilization, own.seconds);
	weighted_mean_add(&totals->rest_when_near, own.rest_utilization, own.seconds);
}

void row_totals_add(struct row_totals *totals, const struct record *sample, const struct row *row)
{
	double seconds = sample->interval_seconds, counted = record_counted_seconds(sample);
	double each = record_seconds_per_sample(sample);
	struct flow flow = row->flow;

	/* If the run began with brief samples, we notice that only now. */
	if (interval_is_brief(totals->seconds, each))
		totals->max_rate = NAN;
	totals->last_was_brief = interval_is_brief(each, totals->usual_seconds);
	totals->usual_seconds = totals->last_was_brief ? totals->usual_seconds : each;
	totals->seconds += seconds;
	totals->counted_seconds += isnan(flow.rate[TOTAL]) ? 0 : counted;
	note_maximum(totals, sample, row);
	note_nearness(totals, sample, row);
	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] *= counted;
	flow_sum_add(&totals->sum, &flow, false);
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		gauge_add(&totals->gauges[g], g, row,
			  gauge_is_probed(g) ? sample_probed_seconds(sample) : seconds);
}

struct flow row_totals_flow(const struct row_totals *totals, double counted_seconds)
{
	struct flow flow = flow_sum_result(&totals->sum);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] = counted_seconds > 0 ? flow.rate[d] / counted_seconds : NAN;
	return flow;
}

struct row_totals *row_totals_for_rows(const struct record *sample)
{
	size_t count = record_layout_size(sample);
	struct row_totals *all = memory_resize(NULL, count, sizeof *all);

	for (size_t i = 0; i < count; i++)
		all[i] = row_totals_start();
	return all;
}

void row_totals_add_rows(struct row_totals *all, const struct record *sample)
{
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++)
		row_totals_add(&all[i], sample, &sample->rows[i]);
}

void row_totals_write_rows(const struct row_totals *all, struct record *sum)
{
	sum->interval_seconds = to_billionths(all[MACHINE].seconds);
	for (size_t i = 0; i < sum->row_count; i++) {
		const struct row_totals *totals = &all[i];
		struct row *row = &sum->rows[i];

		/* Every row divides by the same time, so that rates add up as bytes do. */
		row->flow = row_totals_flow(totals, all[MACHINE].counted_seconds);
		row->max_rate = isnan(totals->max_rate) ? row->flow.rate[TOTAL] : totals->max_rate;
		row->max_time_us = totals->max_time_us;
		row->max_socket = totals->max_socket;
		row->near_limit_seconds =
			totals->has_lost_nearness ? NAN : to_billionths(totals->near_limit_seconds);
		/* Stuck counters are detected only after a while, and read 0 until then. */
		if (totals->sum.any_uncounted && row->flow.bytes[TOTAL] == 0 &&
		    !row_is_empty_channel(row))
			row_drop_flow(row, QUALITY_MISSING);
		row->while_near = (struct while_near){ NAN, NAN, NAN };
		if (totals->when_near.weight > 0)
			row->while_near = (struct while_near){
				to_billionths(totals->when_near.weight),
				to_billionths(weighted_mean_of(&totals->when_near)),
				to_billionths(weighted_mean_of(&totals->rest_when_near))
			};
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
			double coverage =
				totals->gauges[g].weight / gauge_weight(g, row, totals->seconds);

			row->gauges[g] = weighted_mean_of(&totals->gauges[g]);
			row->gauge_coverage[g] = gauges[g].summing < LOWEST_OVER_TIME &&
								 coverage > 0 &&
								 coverage < 1 - 1e-9 ?
							 coverage :
							 NAN;
		}
	}
	sample_rate_against_peaks(sum);
}

/*
 * The Misra-Gries algorithm. When the list is full, only the KEPT entries with the most credit
 * stay, and each loses as much credit as the best evicted entry had. Each eviction thus takes that
 * amount from more than KEPT entries. So the sum of these amounts, which is the most that one entry
 * can lose, stays below the number of events divided by KEPT.
 */

enum { KEPT = 10240, FULL = 16384 };

struct hitter {
	struct row row; /* its rates are multiplied by seconds, for averaging */
	int64_t credit;
	struct name_list texts;
};

static int by_credit(const void *a, const void *b)
{
	return ORDER((*(struct hitter *const *)b)->credit, (*(struct hitter *const *)a)->credit);
}

static struct hitter *hitter_new(const struct row *row)
{
	struct hitter *hitter = memory_zeroed(1, sizeof *hitter);

	hitter->row = *row;
	hitter->row.user.socket.lead = row_socket_lead(row);
	row_keep_texts(&hitter->row, &hitter->texts);
	return hitter;
}

static void hitter_free(void *hitter)
{
	name_list_free(&((struct hitter *)hitter)->texts);
	free(hitter);
}

static void add_to_others(struct heavy_hitters *hitters, const struct row *row)
{
	struct row others = ranking_others(row);

	if (hitters->others)
		row_absorb(&hitters->others->row, row);
	else
		hitters->others = hitter_new(&others);
}

static void cut(struct heavy_hitters *hitters)
{
	int64_t drop;

	memory_sort(hitters->list, hitters->count, sizeof(struct hitter *), by_credit);
	drop = hitters->list[KEPT]->credit;
	for (size_t i = 0; i < KEPT; i++)
		hitters->list[i]->credit -= drop;
	while (hitters->count > KEPT) {
		struct hitter *loser = hitters->list[--hitters->count];

		add_to_others(hitters, &loser->row);
		tdelete(loser, &hitters->tree, row_compare_identity);
		hitter_free(loser);
	}
}

static void add_row(struct heavy_hitters *hitters, const struct row *row)
{
	struct hitter **found = tfind(row, &hitters->tree, row_compare_identity), *hitter;

	if (row_is_others(row)) {
		add_to_others(hitters, row);
		return;
	}
	if (found) {
		hitter = *found;
		row_absorb(&hitter->row, row);
		row_take_newer_names(&hitter->row, &hitter->texts, row);
	} else {
		if (!hitters->list)
			hitters->list = memory_resize(NULL, FULL, sizeof(struct hitter *));
		if (hitters->count == FULL)
			cut(hitters);
		hitter = hitters->list[hitters->count++] = hitter_new(row);
		memory_require(tsearch(hitter, &hitters->tree, row_compare_identity));
	}
	hitter->credit = count_add(hitter->credit, row_weight(row));
}

static void heavy_hitters_add(struct heavy_hitters *hitters, const struct record *sample,
			      enum scope scope)
{
	double seconds = scopes[scope].is_sampled ? record_counted_seconds(sample) :
						    sample->interval_seconds;

	hitters->seconds += seconds;
	FOR_EACH_ROW(row, sample, scope) {
		struct row timed = *row;

		for (enum direction d = 0; d < DIRECTIONS; d++)
			timed.flow.rate[d] *= seconds;
		add_row(hitters, &timed);
	}
}

/* Appends the rows, busiest first. No count is too low by more than 0.01% of all the events. */
static void heavy_hitters_write(const struct heavy_hitters *hitters, struct record *record)
{
	size_t first = record->row_count;

	for (size_t i = 0; i < hitters->count; i++)
		record_add_copy(record, &hitters->list[i]->row);
	if (hitters->others)
		record_add_copy(record, &hitters->others->row);
	ranking_finish(record, first, ROW_LIMIT);
	for (struct row *row = record->rows + first; row < record->rows + record->row_count;
	     row++) {
		struct vote *socket = &row->user.socket;

		for (enum direction d = 0; d < DIRECTIONS; d++)
			row->flow.rate[d] /= hitters->seconds;
		if (socket->choice == UNKNOWN || socket->lead >= (double)row_weight(row))
			socket->lead = NAN;
	}
}

static void heavy_hitters_free(struct heavy_hitters *hitters)
{
	tdestroy(hitters->tree, hitter_free);
	free(hitters->list);
	if (hitters->others)
		hitter_free(hitters->others);
	*hitters = (struct heavy_hitters){ 0 };
}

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
	block->lists |= sample->lists & ~EPISODE_LISTS;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (sample->lists & ~EPISODE_LISTS & SCOPE_BIT(scope))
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
	sum->attribution = block->attribution;
	sum->attribution.event = record_keep(sum, block->last.attribution.event);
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
