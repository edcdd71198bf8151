#include "analysis/verdict.h"

#include "analysis/contention.h"
#include "base/format.h"
#include "base/text.h"
#include "model/limit.h"

#define SATURATED_SHARE 0.1 /* of the time */
#define BUSY_UTILIZATION 0.4
#define IDLE_UTILIZATION 0.05
#define LOPSIDED_RATIO 2
#define WRITE_HEAVY_SHARE 0.3
#define ROUNDING 1e-9

#define LATENCY \
	"bandwidth is seldom the limit here, but latency may be. Look for cache misses, as imctop --stacks does"

/* The machine speaks only for a limit of its own, since its time counts that of every socket. */
static bool has_say(const struct record *sum, const struct row *row)
{
	if (isnan(row->limit.utilization))
		return false;
	if (row->scope == SCOPE_MACHINE && !limit_is_users(&row->limit))
		FOR_EACH_ROW(socket, sum, SCOPE_SOCKET)
			if (!isnan(socket->limit.utilization))
				return false;
	return true;
}

static double near_seconds(const struct record *sum, const struct row_totals *all,
			   const struct row *row)
{
	return row == sum->rows ? all[MACHINE].when_near.weight : row->near_limit_seconds;
}

static const char *subject(const struct record *sum, const struct row *row)
{
	const char *name = capitalised(row_label(row));
	return row == sum->rows || record_count(sum, sum->rows, row->scope) == 1 ? "The memory" :
										   name;
}

/* " while socket 1 was idle". */
static const char *beside_the_rest(const struct record *sum, const struct row *row,
				   double utilization)
{
	const char *rest = "the rest of the machine";

	if (record_count(sum, sum->rows, row->scope) == 2 &&
	    (row->scope == SCOPE_SOCKET || record_count(sum, sum->rows, SCOPE_SOCKET) == 1))
		FOR_EACH_ROW(other, sum, row->scope)
			if (other != row)
				rest = row_label(other);
	if (utilization < IDLE_UTILIZATION)
		return formatted(" while %s was idle", rest);
	return formatted(" while %s ran at %s", rest, format_percent(utilization));
}

static struct verdict saturated(const struct record *sum, const struct row_totals *all,
				const struct row *row)
{
	const struct row_totals *totals = &all[row - sum->rows];
	double own = weighted_mean_of(&totals->when_near),
	       rest = weighted_mean_of(&totals->rest_when_near);
	double writes = row->flow.rate[WRITE] / row->flow.rate[TOTAL];
	struct verdict verdict = {
		"saturated",
		formatted("%s %s for %s", subject(sum, row),
			  isnan(own) ? "was near its limit" :
				       formatted("ran at %s of its peak", format_percent(own)),
			  format_duration(near_seconds(sum, all, row))),
		"move fewer bytes, by blocking for the cache or with smaller types. More threads will not help",
	};

	if (rest * LOPSIDED_RATIO < own) {
		verdict.reason = formatted("%s%s", verdict.reason, beside_the_rest(sum, row, rest));
		verdict.advice = "spread the memory, as numactl --interleave=all does";
	} else if (writes > WRITE_HEAVY_SHARE) {
		verdict.advice = formatted(
			"move fewer bytes, by blocking for the cache. Writes are %s, and non-temporal "
			"stores would spare the reads that come with them",
			format_percent(writes));
	}
	return verdict;
}

static struct verdict unsaturated(const struct record *sum, const struct row *row)
{
	const struct limit *limit = &row->limit;
	const char *reason = formatted("%s averaged %s of its peak", subject(sum, row),
				       format_percent(limit->utilization));
	double room = limit_near_from(limit) / limit->utilization - 1;

	if (record_is_estimate(sum) && limit->utilization < BUSY_UTILIZATION)
		return (struct verdict){ NULL, "An estimate cannot show that there is room",
					 "the controller may be moving much more" };
	if (sum->rows[MACHINE].flow.quality == QUALITY_PARTIAL)
		reason = formatted("%s, as far as it was counted", reason);
	if (record_hbm(sum))
		reason = formatted("%s, leaving HBM aside", reason);
	if (sum->rows[MACHINE].near_limit_seconds > 0)
		reason = formatted("%s, though %s was spent near the limit", reason,
				   format_duration(sum->rows[MACHINE].near_limit_seconds));
	if (limit->utilization < BUSY_UTILIZATION)
		return (struct verdict){ "light", reason, LATENCY };
	if (record_is_estimate(sum) || room < 0.01)
		return (struct verdict){ "busy", reason,
					 "it may well be nearer its limit than this shows" };
	return (struct verdict){
		"busy", reason,
		formatted(
			"%s more traffic would bring it near its limit, and reads wait longer already",
			format_percent(room))
	};
}

struct verdict verdict_of(const struct record *sum, const struct row_totals *all)
{
	const struct row *nearest = NULL, *busiest = NULL;
	bool is_disproved = sum->peak_disproved == FLAG_TRUE;

	if (record_is_probe_only(sum))
		return contention_verdict(sum);
	if (isnan(sum->rows[MACHINE].flow.rate[TOTAL]))
		return (struct verdict){ NULL, "Nothing was counted", NULL };
	for (const struct row *row = sum->rows; row < sum->rows + record_layout_size(sum); row++) {
		if (!has_say(sum, row))
			continue;
		if (near_seconds(sum, all, row) > (nearest ? near_seconds(sum, all, nearest) : 0))
			nearest = row;
		if (!busiest || row->limit.utilization > busiest->limit.utilization)
			busiest = row;
	}
	if (!busiest || summary_lacks_true_peak(sum))
		return (struct verdict){ NULL,
					 is_disproved ? "The derived peak is wrong" :
							"The peak is unknown",
					 "give --peak, which --calibrate can find" };
	if (nearest &&
	    fmax(near_seconds(sum, all, nearest), sum->rows[MACHINE].near_limit_seconds) >
		    (SATURATED_SHARE - ROUNDING) * sum->interval_seconds)
		return saturated(sum, all, nearest);
	return unsaturated(sum, busiest);
}
