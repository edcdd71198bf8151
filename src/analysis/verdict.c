#include "analysis/verdict.h"

#include "analysis/advice.h"
#include "analysis/blame.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"

/*
 * The limits that are reached before the memory's own: one core's, a die's, and remote memory.
 * They are reached only by the command's own reads, which other work does not affect.
 */

/* The mean number of busy CPUs. A command that mostly waits is not held up by its reads. */
#define FEWEST_THREADS 0.7
#define ONE_THREAD 1.5

/*
 * Threads count as evenly spread if the busiest die has less than this many times its fair share.
 */
#define EVENLY 1.25

#define NEARLY_ALL 0.9
#define MUCH_REMOTE (1.0 / 3)
#define LITTLE_REMOTE 0.1
#define NOTABLE_SHARE_OF_CORE 0.1

static double threads_of(const struct record *summary)
{
	return summary->summary.command_cpu_seconds / summary->interval_seconds;
}

static double own_read_rate(const struct record *summary)
{
	int64_t bytes = summary->summary.command_read_bytes;

	return bytes == UNKNOWN ? NAN : (double)bytes / summary->interval_seconds;
}

/*
 * If nearly all reads are the command's, the median sample shows the rate that it kept up for half
 * of the run.
 */
static double sustained_read_rate(const struct record *summary)
{
	const struct flow *all = &summary->rows[MACHINE].flow;
	double median = histogram_percentile(&summary->merged.rates, 0.5),
	       own = own_read_rate(summary);

	return own >= NEARLY_ALL * all->rate[READ] && all->rate[READ] >= all->rate[WRITE] ?
		       fmax(own, own * median / all->rate[TOTAL]) :
		       own;
}

static const char *advice_at_core_limit(const struct record *summary, bool fills_die)
{
	int64_t cpus = summary->summary.location.cpus;
	double threads = threads_of(summary);

	if (cpus != UNKNOWN && threads > (double)cpus - FEWEST_THREADS)
		return "move fewer bytes. The machine has no CPU left for more threads";
	return formatted("use more threads%s, or move fewer bytes",
			 fills_die	      ? ", on other dies" :
			 threads < ONE_THREAD ? " than one" :
						formatted(" than %.0f", threads));
}

static const char *advice_at_die_limit(const struct command_location *domain)
{
	if (domain->dies != UNKNOWN && domain->most_die_share * (double)domain->dies < EVENLY)
		return "move fewer bytes. The threads are spread over all dies already";
	return "spread the threads over more dies, as OMP_PLACES=cores OMP_PROC_BIND=spread does. "
	       "More threads on the same die will not help";
}

static struct verdict at_core_limit(const struct record *summary, double rate, bool fills_die)
{
	return (struct verdict){
		.limit = LIMIT_CORE,
		.reason = formatted(
			"The command read %s for each second of CPU time, which is %s of what one core can read",
			format_bytes(llround(fmin(rate, 0x1p62)), UNIT_AUTO),
			format_percent(rate / summary->summary.location.core_rate)),
		.advice = advice_at_core_limit(summary, fills_die),
	};
}

/*
 * The verdict for a COMMAND that reached a core's or a die's limit. If it reached neither, `limit`
 * is NULL.
 */
static struct verdict inner_limit_reached(const struct record *summary)
{
	const struct command_location *domain = &summary->summary.location;
	double threads = threads_of(summary), reads = own_read_rate(summary);
	double on_die = sustained_read_rate(summary) * domain->die_share;
	bool fills_core = reads / threads >= NEAR_CORE_LIMIT * domain->core_rate;
	bool fills_die = on_die >= NEAR_CORE_LIMIT * domain->die_rate;

	if (!(threads >= FEWEST_THREADS) || !(fills_core || fills_die))
		return (struct verdict){ 0 };
	if (!fills_die || (fills_core && threads < ONE_THREAD))
		return at_core_limit(summary, reads / threads, fills_die);
	return (struct verdict){
		.limit = LIMIT_DIE,
		.reason = formatted(
			"The command read %s on one die, which is %s of what a die can read",
			format_rate(on_die, UNIT_AUTO), format_percent(on_die / domain->die_rate)),
		.advice = advice_at_die_limit(domain),
	};
}

static double command_remote_share(const struct record *summary)
{
	const struct summary *own = &summary->summary;

	return own->command_remote_read_bytes == UNKNOWN || own->command_read_bytes <= 0 ?
		       NAN :
		       fmin((double)own->command_remote_read_bytes /
				    (double)own->command_read_bytes,
			    1);
}

/*
 * The share of the reads that were remote. Returns 0 unless both that share and the read rate are
 * significant.
 */
static double much_remote_share(const struct record *summary)
{
	double share = command_remote_share(summary), rate = own_read_rate(summary);
	double reads = 0, remote = 0;

	if (!record_ends_command(summary)) {
		record_add_up_remote_reads(summary, &reads, &remote);
		share = remote / (double)summary->rows[MACHINE].flow.bytes[READ];
		rate = reads / summary->interval_seconds;
	}
	return share >= MUCH_REMOTE && rate >= NOTABLE_SHARE_OF_CORE *
						       fmin(summary->summary.location.core_rate,
							    LOWEST_CORE_LIMIT) ?
		       fmin(share, 1) :
		       0;
}

/*
 * False if the COMMAND is known to have run on another socket, and to have used that socket's
 * memory.
 */
static bool command_may_have_used(const struct record *summary, const struct row *domain)
{
	int64_t own = summary->summary.location.socket, socket = row_socket(summary, domain);

	return own == UNKNOWN || socket == UNKNOWN || own == socket ||
	       !(command_remote_share(summary) < LITTLE_REMOTE);
}

#define SATURATED_SHARE 0.1 /* of the time */
#define IDLE_UTILIZATION 0.05
#define LOPSIDED_RATIO 2
#define ROUNDING 1e-9

/*
 * A socket is named instead of its node if it was near its limit for this share of the node's time.
 */
#define AS_LONG 0.8

/* If the command made less than this share of a domain's reads, other work filled that domain. */
#define OWN_SHARE 0.25

/* Above this share, the memory is on the wrong node, and not just interleaved. */
#define MOSTLY_REMOTE 0.75

#define MEASURE_ROOM "to learn how much more this memory can move, run imctop --calibrate --save"
#define UNKNOWN_MIX \
	"how much more it can move depends on the share of writes, which was not counted"
#define BIND_MEMORY                                                                                       \
	"put the memory on the node where its threads run, as numactl --cpunodebind=N --membind=N does, " \
	"or let each thread first touch its own data"

struct evidence {
	const struct record *sum, *whole;
	const struct row_totals *all;
	bool is_command; /* only then is there advice about code */
};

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
	const struct weighted_mean *near = &evidence->all[domain - evidence->sum->rows].when_near;
	double utilization = weighted_mean_of(near), *rate;
	struct row usual = *domain, writing;

	usual.limit.knee = NAN;
	writing = usual;
	rate = writing.flow.rate;
	rate[TOTAL] = utilization * domain->limit.peak;
	rate[WRITE] *= evidence->sum->interval_seconds / near->weight;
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

	for (const struct row *row = sum->rows; row < sum->rows + record_layout_size(sum); row++) {
		double own = near_seconds(sum, evidence->all, row), needed = seconds;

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

static const struct row *worst_episode(const struct record *sum)
{
	return record_next(sum, sum->rows, sum->rows, SCOPE_EPISODE);
}

static const char *advice_for_host(const struct evidence *evidence)
{
	const struct row *worst = worst_episode(evidence->whole);

	if (worst && worst->episode.culprit.name)
		return "move or limit the work that causes this traffic, or run it at another time";
	if (record_lists(evidence->whole, SCOPE_PROCESS))
		return "move some of the work or the I/O elsewhere";
	return "measure with -P to see which processes cause this traffic";
}

static bool has_read_less_than(const struct evidence *evidence, double share,
			       const struct row *domain)
{
	int64_t own = evidence->sum->summary.command_read_bytes;

	return evidence->sum == evidence->whole && own != UNKNOWN &&
	       domain->flow.bytes[READ] > domain->flow.bytes[WRITE] &&
	       (double)own < share * (double)domain->flow.bytes[READ];
}

static const char *advice_at_limit(const struct evidence *evidence, const struct row *domain,
				   bool is_lopsided)
{
	if (evidence->is_command && has_read_less_than(evidence, OWN_SHARE, domain))
		return "most of those reads were not the command's own. To see whose they are, run imctop -P beside it";
	if (is_lopsided)
		return formatted(
			"spread the memory and the threads over more %ss, as numactl --interleave=all does for the memory",
			limit_names[limit_of(domain)]);
	if (!evidence->is_command)
		return advice_for_host(evidence);
	return formatted(
		"move fewer bytes, by blocking for the cache or with smaller types. %s",
		was_full(evidence, domain) ?
			"More threads will not help" :
			"More threads would raise the rate, but each read would wait longer still");
}

static struct verdict saturated(const struct evidence *evidence, const struct row *row)
{
	const struct record *sum = evidence->sum;
	const struct row_totals *totals = &evidence->all[row - sum->rows];
	double own = weighted_mean_of(&totals->when_near),
	       rest = weighted_mean_of(&totals->rest_when_near);
	bool is_lopsided = rest * LOPSIDED_RATIO < own;

	return (struct verdict){
		VERDICT_SATURATED,
		formatted("%s %s for %s%s", subject(sum, row),
			  isnan(own) ? "was near its limit" :
				       formatted("ran at %s of its peak", format_percent(own)),
			  format_duration(near_seconds(sum, evidence->all, row)),
			  is_lopsided ? beside_the_rest(sum, row, rest) : ""),
		advice_at_limit(evidence, row, is_lopsided),
		limit_of(row),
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

static struct verdict bursts(const struct evidence *evidence, const struct row *row, double seconds)
{
	const struct record *sum = evidence->sum;
	const struct row *worst = worst_episode(sum);
	const char *reason = formatted("%s, but was near its limit for %s in all",
				       describe_mean(sum, row), format_duration(seconds));

	if (worst)
		reason = formatted("The worst was at %s. %s", summary_episode_text(sum, worst),
				   reason);
	return (struct verdict){
		VERDICT_BURSTS, reason,
		evidence->is_command ?
			"moving fewer bytes helps only during those bursts. Use marks to find "
			"which phase they are in" :
			advice_for_host(evidence),
		limit_of(row)
	};
}

/*
 * For a memory with bandwidth to spare: advice that a core or a die may still be at its limit. NULL
 * if that is ruled out.
 */
static const char *doubt_of_room(const struct evidence *evidence)
{
	if (evidence->is_command)
		return "the command may still wait for memory, or be at the limit of a core or a die";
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

	if (record_is_estimate(evidence->sum) && is_light)
		return (struct verdict){ .reason = "An estimate cannot show that there is room",
					 .advice = "the controller may be moving much more" };
	if (is_light) {
		advice = row_has_known_room(row) ? "it has room to spare" : why_unknown;
		return (struct verdict){ VERDICT_LIGHT, reason, text_or(doubt, advice), NO_LIMIT };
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
	return (struct verdict){ VERDICT_BUSY, reason, advice, NO_LIMIT };
}

/*
 * Judges by the limits of the memory itself. The verdict has no `limit` if the command did not use
 * the busy domain.
 */
static struct verdict judge_domains(const struct evidence *evidence, const struct row *nearest)
{
	const struct record *sum = evidence->sum;
	const struct row *fullest = record_fullest_domain(sum);
	double seconds = nearest ? fmax(near_seconds(sum, evidence->all, nearest),
					sum->rows[MACHINE].near_limit_seconds) :
				   0;
	struct verdict verdict;

	if (!fullest || summary_lacks_true_peak(sum))
		return (struct verdict){
			.reason = sum->peak_disproved == FLAG_TRUE ? "The derived peak is wrong" :
								     "The peak is unknown",
			.advice = "run imctop --calibrate --save once, or give --peak"
		};
	/* The rate of a brief sample, such as a run's last, is too rough to make a burst. */
	if (!nearest || (seconds <= (SATURATED_SHARE - ROUNDING) * sum->interval_seconds &&
			 seconds < evidence->all[MACHINE].usual_seconds / 2))
		return unsaturated(evidence, fullest);
	verdict = seconds > (SATURATED_SHARE - ROUNDING) * sum->interval_seconds ?
			  saturated(evidence, nearest) :
			  bursts(evidence, nearest, seconds);
	if (!command_may_have_used(sum, nearest)) {
		verdict.advice =
			"the command did not use that memory, so other work caused the traffic";
		verdict.limit = NO_LIMIT;
	} else if (record_ends_command(sum) && sum->summary.command_read_bytes == UNKNOWN) {
		verdict.advice = formatted(
			"%s. The command's own reads were not counted, so other work may have made that traffic",
			verdict.advice);
	}
	return verdict;
}

/*
 * Adds advice about remote reads. If the memory `is_full`, making the reads local will not raise
 * the rate.
 */
static void tell_of_remote(const struct evidence *evidence, bool is_full, struct verdict *verdict)
{
	double share = much_remote_share(evidence->whole);

	if (share == 0 || (!evidence->is_command && verdict->kind != VERDICT_SATURATED))
		return;
	if (evidence->sum == evidence->whole)
		verdict->reason = formatted(
			"%s of the %sreads were from remote memory. %s", format_percent(share),
			evidence->is_command ? "command's " : "", verdict->reason);
	if (!is_full)
		verdict->advice = BIND_MEMORY;
	else if (share >= MOSTLY_REMOTE)
		verdict->advice = formatted("%s. That memory was also full: %s", BIND_MEMORY,
					    verdict->advice);
	else
		verdict->advice = formatted(
			"%s. Remote reads also wait longer, so let each thread first touch its own data",
			verdict->advice);
}

struct verdict verdict_of(const struct record *sum, const struct row_totals *all,
			  const struct record *whole)
{
	const struct evidence evidence = {
		sum, whole, all, record_ends_command(whole) || whole->during_command == FLAG_TRUE
	};
	struct verdict verdict, inner = { 0 };
	const struct row *nearest;
	bool is_full;

	if (record_is_probe_only(sum))
		return contention_verdict(sum);
	if (isnan(sum->rows[MACHINE].flow.rate[TOTAL]))
		return (struct verdict){ .reason = "Nothing was counted" };
	nearest = longest_near(&evidence);
	verdict = judge_domains(&evidence, nearest);
	is_full = nearest && verdict.limit && verdict.kind == VERDICT_SATURATED &&
		  was_full(&evidence, nearest);
	if (sum == whole && (!is_full || has_read_less_than(&evidence, 0.5, nearest)))
		inner = inner_limit_reached(sum);
	if (inner.limit)
		verdict = (struct verdict){ verdict.kind, inner.reason, inner.advice, inner.limit };
	tell_of_remote(&evidence, is_full && !inner.limit, &verdict);
	return verdict;
}

const char *verdict_headline(const struct verdict *verdict)
{
	if (verdict->limit == LIMIT_CORE)
		return "at a core's limit";
	return verdict->limit == LIMIT_DIE ? "at a die's limit" : verdict_names[verdict->kind];
}
