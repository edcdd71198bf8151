#include "sample/rollup.h"

#include <string.h>

/* Above this, a peak that we derived is more likely wrong than beaten. */
#define BELIEVABLE_UTILIZATION 1.1
#define WRONG_PEAK \
	"The derived peak is wrong: traffic has exceeded it. Give --peak, which --calibrate can find."

/* DRAM saturates well below its theoretical peak. The user's is usually an achievable one. */
#define NEAR_THEORETICAL_PEAK 0.7
#define NEAR_USER_PEAK 0.85

void weighted_mean_add(struct weighted_mean *mean, double value, double weight)
{
	if (!isnan(value) && weight > 0) {
		mean->sum += value * weight;
		mean->weight += weight;
	}
}

double weighted_mean_of(const struct weighted_mean *mean)
{
	return mean->weight > 0 ? mean->sum / mean->weight : NAN;
}

struct flow_sum flow_sum_start(void)
{
	return (struct flow_sum){ .flow = unknown_flow, .worst_uncounted = QUALITY_MISSING };
}

void flow_sum_add(struct flow_sum *sum, const struct flow *part, bool empty)
{
	bool counted = quality_has_numbers(part->quality);
	enum quality *worst = counted ? &sum->worst_counted : &sum->worst_uncounted;

	for (enum direction d = 0; d < DIRECTIONS; d++) {
		sum->flow.bytes[d] = count_add(sum->flow.bytes[d], part->bytes[d]);
		sum->flow.rate[d] = figure_add(sum->flow.rate[d], part->rate[d]);
	}
	weighted_mean_add(&sum->latency, part->read_latency_seconds, (double)part->bytes[READ]);
	weighted_mean_add(&sum->page_hits, part->page_hit_ratio, (double)part->bytes[TOTAL]);
	if (empty)
		return;
	sum->any_counted |= counted;
	sum->any_uncounted |= !counted;
	if (part->quality > *worst)
		*worst = part->quality;
}

struct flow flow_sum_result(const struct flow_sum *sum)
{
	struct flow flow = sum->flow;

	if (sum->any_counted) {
		flow.quality = sum->any_uncounted ? QUALITY_PARTIAL : sum->worst_counted;
	} else if (sum->any_uncounted || flow.bytes[TOTAL] == UNKNOWN) {
		/* The zeros of empty channels must not stand in for those that went uncounted. */
		flow = unknown_flow;
		flow.quality = sum->worst_uncounted;
	} else {
		flow.quality = QUALITY_EXACT;
	}
	flow.read_latency_seconds = weighted_mean_of(&sum->latency);
	flow.page_hit_ratio = weighted_mean_of(&sum->page_hits);
	return flow;
}

void sample_roll_up(struct sample *sample)
{
	struct flow_sum machine = flow_sum_start();

	for (size_t s = 0; s < sample->socket_count; s++) {
		struct socket *socket = &sample->sockets[s];
		struct flow_sum sum = flow_sum_start();

		for (size_t c = 0; c < socket->channel_count; c++) {
			const struct channel *channel = socket_channel(sample, socket, c);

			flow_sum_add(&sum, &channel->flow, channel->populated == FLAG_FALSE);
		}
		socket->flow = flow_sum_result(&sum);
		flow_sum_add(&machine, &socket->flow, !sum.any_counted && !sum.any_uncounted);
	}
	sample->flow = flow_sum_result(&machine);
}

static bool is_users(const struct limit *limit)
{
	return strcmp(limit->source, "user") == 0;
}

static void rate_against_peak(struct limit *limit, const struct flow *flow, bool derived_is_wrong)
{
	limit->utilization = round(flow->rate[TOTAL] / limit->peak * 1e9) / 1e9;
	if (!isfinite(limit->utilization) || (derived_is_wrong && !is_users(limit)))
		limit->utilization = NAN;
}

static bool disproves(const struct flow *flow, const struct limit *limit)
{
	return !is_users(limit) && flow->rate[TOTAL] > BELIEVABLE_UTILIZATION * limit->peak;
}

bool sample_disproves_peak(const struct sample *sample)
{
	bool disproved = disproves(&sample->flow, &sample->limit);

	for (size_t s = 0; s < sample->socket_count; s++)
		disproved |= disproves(&sample->sockets[s].flow, &sample->sockets[s].limit);
	return disproved;
}

/* The derived peaks all come from one table, so if one is wrong none can be trusted. */
void sample_rate_against_peaks(struct sample *sample)
{
	bool wrong = sample_disproves_peak(sample);

	rate_against_peak(&sample->limit, &sample->flow, wrong);
	for (size_t s = 0; s < sample->socket_count; s++)
		rate_against_peak(&sample->sockets[s].limit, &sample->sockets[s].flow, wrong);
	if (wrong)
		sample_warn(sample, WRONG_PEAK);
}

void sample_set_user_peak(struct sample *sample, double bytes_per_second)
{
	sample->limit =
		(struct limit){ .peak = bytes_per_second, .source = "user", .assumed = FLAG_FALSE };
	if (sample->socket_count == 1)
		sample->sockets[0].limit = sample->limit;
	name_list_remove(&sample->warnings, WRONG_PEAK);
	sample_rate_against_peaks(sample);
}

bool limit_is_near(const struct limit *limit)
{
	return limit->utilization >= (is_users(limit) ? NEAR_USER_PEAK : NEAR_THEORETICAL_PEAK);
}
