#include "model/limit.h"

#include "base/rounding.h"
#include "base/text.h"
#include "model/figure.h"

/* Above this utilization, a derived peak is more likely to be wrong than to be really exceeded. */
#define BELIEVABLE_UTILIZATION 1.1

bool limit_is_users(const struct limit *limit)
{
	return text_equals(limit->source, "user");
}

bool limit_is_achievable(const struct limit *limit)
{
	return limit_is_users(limit) || text_equals(limit->source, CALIBRATED);
}

const char *limit_origin(const char *source)
{
	return text_equals(source, "user")     ? "given" :
	       text_equals(source, CALIBRATED) ? CALIBRATED :
						 "theoretical";
}

bool sample_disproves_peak(const struct record *sample)
{
	for (const struct row *row = sample->rows; row < sample->rows + sample->row_count; row++)
		if (row->flow.rate[TOTAL] > BELIEVABLE_UTILIZATION * row->limit.peak &&
		    !limit_is_achievable(&row->limit))
			return true;
	return false;
}

bool summary_lacks_true_peak(const struct record *summary)
{
	return summary->peak_disproved == FLAG_TRUE &&
	       !limit_is_achievable(&summary->rows[MACHINE].limit);
}

/* The derived peaks all come from one table, so if one is wrong none can be trusted. */
void sample_rate_against_peaks(struct record *sample)
{
	bool wrong = sample_disproves_peak(sample);

	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		struct row *row = &sample->rows[i];
		struct limit *limit = &row->limit;

		limit->utilization = to_billionths(row->flow.rate[TOTAL] / limit->peak);
		if (!isfinite(limit->utilization) || (wrong && !limit_is_achievable(limit)))
			limit->utilization = NAN;
	}
	if (wrong) {
		sample->peak_disproved = FLAG_TRUE;
		record_warn(sample, WRONG_PEAK);
	}
}

static void share_peak(const struct record *sample, struct row *node)
{
	const struct row *socket = &sample->rows[node->parent];
	double own = 0, all = 0;
	bool is_certain = true;

	FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL) {
		all += channel->channel.populated != FLAG_FALSE;
		own += channel->channel.populated != FLAG_FALSE &&
		       channel->channel.node == node->number;
		is_certain &= channel->channel.populated != FLAG_UNKNOWN;
	}
	node->limit = own > 0 ? socket->limit : row_of(SCOPE_NODE, 0).limit;
	node->limit.peak = round(node->limit.peak * own / all);
	if (!is_certain && node->limit.source)
		node->limit.assumed = FLAG_TRUE;
}

void sample_share_peaks(struct record *sample)
{
	FOR_EACH_ROW(node, sample, SCOPE_NODE)
		if (!text_equals(node->limit.source, CALIBRATED))
			share_peak(sample, node);
}

static void forget_against_peak(struct row *row)
{
	const struct row unknown = row_of(row->scope, row->parent);

	row->near_limit_seconds = row->limit.utilization = NAN;
	row->while_near = unknown.while_near;
	if (scopes[row->scope].is_keyed && figure_is(row->name, FIGURES_BY_PEAK))
		row->series = unknown.series;
}

/* The episodes are always the last rows of a sample. */
static void drop_episodes(struct record *sample)
{
	sample->row_count -= record_count(sample, sample->rows, SCOPE_EPISODE);
	sample->lists &= ~SCOPE_BIT(SCOPE_EPISODE);
	if (sample->merged.samples > 1)
		record_warn(
			sample,
			"These samples were merged using a different peak, so short times near the "
			"limit are missed.");
}

void sample_set_user_peak(struct record *sample, double bytes_per_second)
{
	bool has_one_socket = record_count(sample, sample->rows, SCOPE_SOCKET) == 1;

	for (struct row *row = sample->rows; row < sample->rows + sample->row_count; row++) {
		if (row->scope == SCOPE_MACHINE || (row->scope == SCOPE_SOCKET && has_one_socket)) {
			row->limit =
				(struct limit){ bytes_per_second, "user", FLAG_FALSE, NAN, NAN };
			forget_against_peak(row);
		} else if (scopes[row->scope].is_listed ||
			   (row->scope == SCOPE_NODE && has_one_socket)) {
			forget_against_peak(row);
		}
		row->verdict = (struct verdict){ 0 };
	}
	if (sample->type == RECORD_SAMPLE)
		drop_episodes(sample);
	if (record_count(sample, sample->rows, SCOPE_EPISODE) > 0)
		record_warn(
			sample,
			"The times near the limit are based on the recorded peak. Add --summary to "
			"recompute them.");
	if (has_one_socket)
		sample_share_peaks(sample);
	sample->peak_disproved = FLAG_UNKNOWN;
	name_list_remove(&sample->warnings, WRONG_PEAK);
	sample_rate_against_peaks(sample);
}

double limit_near_from(const struct limit *limit)
{
	if (limit->knee > 0)
		return limit->knee;
	return limit_is_achievable(limit) ? NEAR_ACHIEVABLE_PEAK : NEAR_THEORETICAL_PEAK;
}

bool limit_is_near(const struct limit *limit)
{
	return limit->utilization >= limit_near_from(limit);
}

const struct row *sample_nearest_limit(const struct record *sample)
{
	const struct row *nearest = NULL;

	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		const struct limit *limit = &sample->rows[i].limit;

		if (limit_is_near(limit) &&
		    (!nearest || limit->utilization >= nearest->limit.utilization))
			nearest = &sample->rows[i];
	}
	return nearest;
}

const struct row *sample_longest_near(const struct record *sample)
{
	const struct row *longest = NULL;

	for (size_t i = record_layout_size(sample); i-- > 0;) {
		const struct row *row = &sample->rows[i];

		if (row->near_limit_seconds > (longest ? longest->near_limit_seconds : 0) &&
		    (i != MACHINE || !longest))
			longest = row;
	}
	return longest;
}

bool row_has_own_limit(const struct record *record, const struct row *row)
{
	if (isnan(row->limit.utilization))
		return false;
	if (row->scope == SCOPE_MACHINE && !limit_is_users(&row->limit))
		FOR_EACH_ROW(socket, record, SCOPE_SOCKET)
			if (!isnan(socket->limit.utilization))
				return false;
	return true;
}

const struct row *record_fullest_place(const struct record *record)
{
	const struct row *fullest = NULL;

	for (size_t i = 0, count = record_layout_size(record); i < count; i++) {
		const struct row *row = &record->rows[i];

		if (row_has_own_limit(record, row) &&
		    (!fullest || row->limit.utilization > fullest->limit.utilization))
			fullest = row;
	}
	return fullest;
}
