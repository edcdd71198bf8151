#include "model/limit.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "model/fields.h"

/* Above this utilization, a derived peak is more likely to be wrong than to be really exceeded. */
#define BELIEVABLE_UTILIZATION 1.1

/*
 * Real machines stop at 76 to 95% of their theoretical peak when they only read, and at about 60%
 * when half of the traffic is writes, since the bus has to turn around. Those that stop lower have
 * reached 86 to 98% of what the links of their dies can carry.
 */
#define NEAR_THEORETICAL_READS 0.7
#define NEAR_THEORETICAL_WRITES 0.55 /* from where half of the traffic is writes */
#define NEAR_LINK_LIMIT 0.8
#define NEAR_ACHIEVABLE_PEAK 0.85 /* for a calibration, or --peak */

#define BUSY_SHARE_OF_NEAR 0.75
#define WRITES_OF_A_COPY (1.0 / 3) /* a store first reads its line */

struct limit limit_of_peak(double peak, const char *source, enum flag assumed)
{
	return (struct limit){ peak, source, assumed, NAN, NAN, { NAN, NAN, NAN } };
}

bool limit_is_measured(const struct limit *limit)
{
	return text_equals(limit->source, CALIBRATED) && limit->most.read > 0 &&
	       limit->most.write > 0;
}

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

	FOR_EACH_IN_LAYOUT(row, sample) {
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
	/* All of a socket's dies can use one node's memory, so their links are not its limit. */
	node->limit.most = mix_limits_times(node->limit.most,
					    limit_is_measured(&node->limit) ? own / all : NAN);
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

/* The episodes and their victims are always the last rows of a sample. */
static void drop_episodes(struct record *sample)
{
	sample->row_count -= record_count(sample, sample->rows, SCOPE_EPISODE) +
			     record_count(sample, sample->rows, SCOPE_VICTIM);
	sample->lists &= ~SCOPE_BIT(SCOPE_EPISODE);
	if (sample->merged.samples > 1)
		record_warn(
			sample,
			"These samples were merged using a different peak, so short times near the "
			"limit are missed, and so are the victims.");
}

void sample_set_user_peak(struct record *sample, double bytes_per_second)
{
	bool has_one_socket = record_count(sample, sample->rows, SCOPE_SOCKET) == 1;

	for (struct row *row = sample->rows; row < sample->rows + sample->row_count; row++) {
		if (row->scope == SCOPE_MACHINE || (row->scope == SCOPE_SOCKET && has_one_socket)) {
			row->limit = limit_of_peak(bytes_per_second, "user", FLAG_FALSE);
			forget_against_peak(row);
		} else if (scopes[row->scope].is_listed ||
			   (row->scope == SCOPE_NODE && has_one_socket)) {
			forget_against_peak(row);
		}
		row->verdict = (struct verdict){ 0 };
	}
	if (sample->type == RECORD_SAMPLE && !record_is_probe_only(sample))
		drop_episodes(sample);
	else if (record_count(sample, sample->rows, SCOPE_EPISODE) > 0 &&
		 !record_is_probe_only(sample))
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

/* NAN if the controller has only totals. An estimate that sees no writes is all reads. */
static double share_of_writes(const struct flow *flow)
{
	return isnan(flow->rate[READ]) ? NAN : figure_add(flow->rate[WRITE], 0) / flow->rate[TOTAL];
}

/* The total rate at which the reads or the writes reach their own limit; NAN if that is unknown. */
static double most_by_direction(const struct mix_limits *most, double writes)
{
	return fmin(most->read / (1 - writes), most->write / writes);
}

/* Interpolates between the calibrated limits of reading, of copying and of writing. */
static double most_by_mix(const struct mix_limits *most, double writes)
{
	if (isnan(most->copy))
		return most->read + (most->write - most->read) * writes;
	if (writes <= WRITES_OF_A_COPY)
		return most->read + (most->copy - most->read) * writes / WRITES_OF_A_COPY;
	return most->write + (most->copy - most->write) * (1 - writes) / (1 - WRITES_OF_A_COPY);
}

/* fmin() and fmax() pass over whatever is unknown. */
double limit_near_from(const struct row *row)
{
	const struct limit *limit = &row->limit;
	double writes = share_of_writes(&row->flow), most = most_by_direction(&limit->most, writes);
	double share = NEAR_THEORETICAL_READS - (NEAR_THEORETICAL_READS - NEAR_THEORETICAL_WRITES) *
							fmin(fmax(2 * writes, 0), 1);

	if (limit_is_users(limit) || limit_is_measured(limit)) {
		most = fmin(most, most_by_mix(&limit->most, writes)) / limit->peak;
		share = NEAR_ACHIEVABLE_PEAK * (isfinite(most) ? most : 1);
	} else {
		/* A calibration that has only a peak gets the usual allowance for writes. */
		if (limit_is_achievable(limit))
			share *= NEAR_ACHIEVABLE_PEAK / NEAR_THEORETICAL_READS;
		share = fmin(share, NEAR_LINK_LIMIT * most / limit->peak);
	}
	return to_millionths(limit->knee > 0 ? fmin(limit->knee, share) : share);
}

double limit_most_rate(const struct row *row)
{
	const struct limit *limit = &row->limit;

	return limit_is_measured(limit) ?
		       fmin(limit->peak, most_by_mix(&limit->most, share_of_writes(&row->flow))) :
		       limit->peak;
}

bool row_has_known_room(const struct row *row)
{
	return limit_is_measured(&row->limit) &&
	       !isnan(row->flow.rate[READ] + row->flow.rate[WRITE]);
}

bool limit_is_near(const struct row *row)
{
	return row->near_limit_seconds != 0 && row->limit.utilization >= limit_near_from(row);
}

double limit_busy_from(const struct row *row)
{
	return fmin(BUSY_UTILIZATION, BUSY_SHARE_OF_NEAR * limit_near_from(row));
}

const struct row *sample_nearest_limit(const struct record *sample, int64_t socket)
{
	const struct row *nearest = NULL;

	FOR_EACH_IN_LAYOUT(row, sample)
		if (limit_is_near(row) &&
		    (socket == UNKNOWN || row_socket(sample, row) == socket) &&
		    (!nearest || row->limit.utilization >= nearest->limit.utilization))
			nearest = row;
	return nearest;
}

bool row_was_near(const struct record *sample, const struct row *row)
{
	return row->near_limit_seconds > 0 ||
	       (row == sample->rows ? sample_nearest_limit(sample, UNKNOWN) != NULL :
				      limit_is_near(row));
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

const struct row *record_fullest_domain(const struct record *record)
{
	const struct row *fullest = NULL;

	FOR_EACH_IN_LAYOUT(row, record)
		if (row_has_own_limit(record, row) &&
		    (!fullest || row->limit.utilization / limit_near_from(row) >
					 fullest->limit.utilization / limit_near_from(fullest)))
			fullest = row;
	return fullest;
}

const char *crowded_channel(const struct record *record)
{
	FOR_EACH_ROW(socket, record, SCOPE_SOCKET) {
		const struct row *busiest = NULL;
		double count = 0, share;

		FOR_EACH_BELOW(channel, record, socket, SCOPE_CHANNEL) {
			if (!channel_is_in_use(channel))
				continue;
			count++;
			if (!busiest || channel->flow.rate[TOTAL] > busiest->flow.rate[TOTAL])
				busiest = channel;
		}
		if (!busiest)
			continue;
		share = busiest->flow.rate[TOTAL] * count / socket->limit.peak;
		if (share >= limit_near_from(socket))
			return formatted(
				"channel %s of socket %s ran at %s of its part of the peak",
				busiest->name, row_id(socket), format_percent(share));
	}
	return NULL;
}
