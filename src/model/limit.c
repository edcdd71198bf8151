#include "model/limit.h"

#include "base/text.h"

/* Above this, a peak that we derived is more likely wrong than beaten. */
#define BELIEVABLE_UTILIZATION 1.1
#define WRONG_PEAK \
	"The derived peak is wrong: traffic has exceeded it. Give --peak, which --calibrate can find."

/* DRAM saturates well below its theoretical peak. The user's is usually an achievable one. */
#define NEAR_THEORETICAL_PEAK 0.7
#define NEAR_USER_PEAK 0.85

static bool is_users(const struct limit *limit)
{
	return text_equals(limit->source, "user");
}

bool sample_disproves_peak(const struct record *sample)
{
	for (const struct row *row = sample->rows; row < sample->rows + sample->row_count; row++)
		if (row->flow.rate[TOTAL] > BELIEVABLE_UTILIZATION * row->limit.peak &&
		    !is_users(&row->limit))
			return true;
	return false;
}

/* The derived peaks all come from one table, so if one is wrong none can be trusted. */
void sample_rate_against_peaks(struct record *sample)
{
	bool wrong = sample_disproves_peak(sample);

	for (struct row *row = sample->rows; row < sample->rows + sample->row_count; row++) {
		struct limit *limit = &row->limit;

		limit->utilization = round(row->flow.rate[TOTAL] / limit->peak * 1e9) / 1e9;
		if (!isfinite(limit->utilization) || (wrong && !is_users(limit)))
			limit->utilization = NAN;
	}
	if (wrong)
		record_warn(sample, WRONG_PEAK);
}

void sample_set_user_peak(struct record *sample, double bytes_per_second)
{
	bool has_one_socket = record_count(sample, sample->rows, SCOPE_SOCKET) == 1;

	for (struct row *row = sample->rows; row < sample->rows + sample->row_count; row++) {
		if (row->scope == SCOPE_MACHINE || (row->scope == SCOPE_SOCKET && has_one_socket)) {
			row->limit = (struct limit){ bytes_per_second, "user", FLAG_FALSE, NAN };
			row->near_limit_seconds = NAN;
		}
	}
	name_list_remove(&sample->warnings, WRONG_PEAK);
	sample_rate_against_peaks(sample);
}

double limit_near_from(const struct limit *limit)
{
	return is_users(limit) ? NEAR_USER_PEAK : NEAR_THEORETICAL_PEAK;
}

bool limit_is_near(const struct limit *limit)
{
	return limit->utilization >= limit_near_from(limit);
}
