#include "analysis/verdict.h"

#include "analysis/advice.h"
#include "analysis/diagnosis.h"
#include "analysis/episodes.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"

#define IDLE_UTILIZATION 0.05
#define LOPSIDED_RATIO 2
#define ROUNDING 1e-9

/*
 * A socket is named instead of its node if it was near its limit for this share of the node's time.
 */
#define AS_LONG 0.8

#define MEASURE_ROOM "to learn how much more this memory can move, run imctop --calibrate --save"
#define UNKNOWN_MIX \
	"how much more it can move depends on the share of writes, which was not counted"

struct evidence {
	const struct record *sum, *whole;
	double usual_seconds;
	struct crowding crowding; /* what has been found */
};

static double near_seconds(const struct row *row)
{
	return row->scope == SCOPE_MACHINE ? row->while_near.seconds : row->near_limit_seconds;
}

static const char *subject(const struct record *sum, const struct row *row)
{
	const char *name = capitalised(row_label(row));
	return row == sum->rows || record_count(sum, sum->rows, row->scope) == 1 ? "The memory" :
										   name;
}

/* Returns text such as " while socket 1 was idle". */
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

static enum limit_kind limit_of(const struct row *domain)
{
	return domain->scope == SCOPE_NODE ? LIMIT_NODE : LIMIT_SOCKET;
}

/*
 * Whether the domain had no bandwidth left. A domain with a latency knee counts as near its limit
 * well before that. The mix of that time is not kept, so it may have had all of the run's writes.
 */
static bool was_full(const struct evidence *evidence, const struct row *domain)
{
	double utilization = domain->while_near.utilization, *rate;
	struct row usual = *domain, writing;

	usual.limit.knee = NAN;
	writing = usual;
	rate = writing.flow.rate;
	rate[TOTAL] = utilization * domain->limit.peak;
	rate[WRITE] *= evidence->sum->interval_seconds / domain->while_near.seconds;
	if (rate[WRITE] > rate[TOTAL])
		rate[WRITE] = rate[TOTAL];
	return !(domain->limit.knee > 0) ||
	       utilization >= fmin(limit_near_from(&usual), limit_near_from(&writing));
}

/* The domain that was near its limit for the longest, or NULL. */
static const struct row *longest_near(const struct evidence *evidence)
{
	const struct record *sum = evidence->sum;
	const struct row *longest = NULL, *socket;
	double seconds = 0;

	FOR_EACH_IN_LAYOUT(row, sum) {
		double own = near_seconds(row), needed = seconds;

		if (longest && was_full(evidence, row) != was_full(evidence, longest))
			needed *= was_full(evidence, row) ? AS_LONG : 1 / AS_LONG;
		if (row_has_own_limit(sum, row) && own > needed) {
			longest = row;
			seconds = own;
		}
	}
	socket = longest && longest->scope == SCOPE_NODE ? &sum->rows[longest->parent] : NULL;
	if (socket && socket->near_limit_seconds >= AS_LONG * seconds &&
	    was_full(evidence, socket) >= was_full(evidence, longest))
		return socket;
	return longest;
}

static const char *advice_for_host(const struct evidence *evidence)
{
	const struct row *worst = record_worst_episode(evidence->whole, NULL);

	if (worst && worst->episode.culprit.name)
		return "move or limit the work that causes this traffic, or run it at another time";
	if (record_lists(evidence->whole, SCOPE_PROCESS))
		return "move some of the work or the I/O elsewhere";
	return "measure with -P to see which processes cause this traffic";
}

/* Tells of remote reads, if the processes were sampled and a notable part of theirs were. */
static struct verdict with_remote_reads(const struct record *whole, struct verdict verdict)
{
	double reads = 0, remote = 0, share;

	record_add_up_remote_reads(whole, &reads, &remote);
	share = remote / (double)whole->rows[MACHINE].flow.bytes[READ];
	if (share >= MUCH_REMOTE) {
		verdict.reason = formatted("%s of the reads were from remote memory. %s",
					   format_percent(fmin(share, 1)), verdict.reason);
		verdict.advice = formatted("%s. Or %s", BIND_MEMORY, verdict.advice);
	}
	return verdict;
}

static struct verdict saturated(struct evidence *evidence, const struct row *row)
{
	const struct record *sum = evidence->sum;
	double own = row->while_near.utilization, rest = row->while_near.rest_utilization;
	bool is_lopsided = rest * LOPSIDED_RATIO < own;

	evidence->crowding = (struct crowding){
		row, was_full(evidence, row),
		is_lopsided ?
			formatted(
				"spread the memory and the threads over more %ss, as numactl --interleave=all does for the memory",
				limit_names[limit_of(row)]) :
			NULL
	};
	return (struct verdict){
		VERDICT_SATURATED,
		formatted("%s %s for %s%s", subject(sum, row),
			  isnan(own) ? "was near its limit" :
				       formatted("ran at %s of its peak", format_percent(own)),
			  format_duration(near_seconds(row)),
			  is_lopsided ? beside_the_rest(sum, row, rest) : ""),
		text_or(evidence->crowding.remedy, advice_for_host(evidence)),
		.limit = limit_of(row),
	};
}

static const char *describe_mean(const struct record *sum, const struct row *row)
{
	const char *text = formatted("%s averaged %s of its peak", subject(sum, row),
				     format_percent(row->limit.utilization));

	if (sum->rows[MACHINE].flow.quality == QUALITY_PARTIAL)
		text = formatted("%s, as far as it was counted", text);
	return record_pools(sum) ? formatted("%s, leaving %s aside", text, record_pools(sum)) :
				   text;
}

static struct verdict bursts(const struct evidence *evidence, const struct row *row)
{
	const char *reason =
		formatted("%s, but was near its limit for %s in all",
			  describe_mean(evidence->sum, row), format_duration(near_seconds(row)));

	return (struct verdict){ VERDICT_BURSTS, reason, advice_for_host(evidence),
				 .limit = limit_of(row) };
}

/*
 * For a memory with bandwidth to spare: advice that a core or a die may still be at its limit. NULL
 * if that is ruled out.
 */
static const char *doubt_of_room(const struct evidence *evidence)
{
	if (evidence->sum->rows[MACHINE].max_rate < BUSY_UTILIZATION * LOWEST_CORE_LIMIT)
		return NULL;
	return "a program can still be at the limit of one core, or of one die. To check one, "
	       "run imctop -- COMMAND";
}

static struct verdict unsaturated(const struct evidence *evidence, const struct row *row)
{
	const struct limit *limit = &row->limit;
	const char *reason = describe_mean(evidence->sum, row), *doubt = doubt_of_room(evidence),
		   *advice;
	double room = limit_near_from(row) / limit->utilization - 1;
	bool is_light = limit->utilization < limit_busy_from(row);
	const char *why_unknown = limit_is_measured(limit) ? UNKNOWN_MIX : MEASURE_ROOM;

	if (crowded_channel(evidence->sum))
		return (struct verdict){
			is_light ? VERDICT_LIGHT : VERDICT_BUSY,
			formatted("%s, but %s", reason, crowded_channel(evidence->sum)),
			.advice =
				"that channel may be the limit. See whether the DIMMs are of one size"
		};
	if (record_is_estimate(evidence->sum) && is_light)
		return (struct verdict){ .reason = "An estimate cannot show that there is room",
					 .advice = "the controller may be moving much more" };
	if (is_light) {
		advice = row_has_known_room(row) ? "it has room to spare" : why_unknown;
		return (struct verdict){ VERDICT_LIGHT, reason, .advice = text_or(doubt, advice) };
	}
	if (record_is_estimate(evidence->sum) || room < 0.01)
		advice = "it may well be nearer its limit than this shows";
	else if (row_has_known_room(row))
		advice = formatted(
			"%s more traffic would bring it near its limit, and reads wait longer already",
			format_percent(room));
	else
		advice = "reads may wait longer already";
	if (!doubt && !row_has_known_room(row))
		doubt = why_unknown;
	if (doubt)
		advice = formatted("%s. %s", advice, capitalised(doubt));
	return (struct verdict){ VERDICT_BUSY, reason, .advice = advice };
}

/* Judges the memory, whoever used it. */
static struct verdict judge_memory(struct evidence *evidence)
{
	const struct record *sum = evidence->sum;
	const struct row *fullest = record_fullest_domain(sum), *nearest;
	double seconds;

	if (record_is_probe_only(sum))
		return contention_verdict(sum);
	if (isnan(sum->rows[MACHINE].flow.rate[TOTAL]))
		return (struct verdict){ .reason = "Nothing was counted" };
	if (!fullest || summary_lacks_true_peak(sum))
		return (struct verdict){
			.reason = sum->peak_disproved == FLAG_TRUE ? "The derived peak is wrong" :
								     "The peak is unknown",
			.advice = "run imctop --calibrate --save once, or give --peak"
		};
	nearest = longest_near(evidence);
	if (!nearest)
		return unsaturated(evidence, fullest);
	seconds = fmax(near_seconds(nearest), sum->rows[MACHINE].near_limit_seconds);
	if (seconds > (SATURATED_SHARE - ROUNDING) * sum->interval_seconds)
		return saturated(evidence, nearest);
	/* The rate of a brief sample, such as a run's last, is too rough to make a burst. */
	return seconds < evidence->usual_seconds / 2 ? unsaturated(evidence, fullest) :
						       bursts(evidence, nearest);
}

struct verdict verdict_of(const struct record *sum, const struct record *whole,
			  double usual_seconds)
{
	struct evidence evidence = { sum, whole, .usual_seconds = usual_seconds };
	struct verdict memory = judge_memory(&evidence);

	if (record_ends_command(whole))
		return diagnose(sum, whole, memory, evidence.crowding);
	return evidence.crowding.domain && sum == whole ? with_remote_reads(whole, memory) : memory;
}

const char *verdict_headline(const struct record *record, const struct verdict *verdict)
{
	if (verdict->bound == BOUND_BANDWIDTH && verdict->limit)
		return formatted("bandwidth (%s)", limit_names[verdict->limit]);
	if (verdict->bound)
		return verdict->bound == BOUND_NONE ? "not DRAM" : bound_names[verdict->bound];
	if (record_is_probe_only(record))
		return "-";
	return record->run.command.count > 0 ? "not shown" :
					       text_or(verdict_names[verdict->kind], "-");
}
