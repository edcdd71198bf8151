#include "analysis/diagnosis.h"

#include <string.h>

#include "analysis/summary.h"
#include "base/text.h"
#include "model/limit.h"

#define SHORTEST_SECONDS 0.02 /* anything shorter is mostly the start of a process */

/* DRAM does not hold back a program that can have waited for it for at most this share. */
#define NEGLIGIBLE_SHARE 0.05
#define UNKNOWN_LATENCY_SECONDS 200e-9
#define LINE_BYTES 64

#define HIGH_STALL_SHARE 0.2

/* A command with this share of the traffic at a limit has reached that limit itself. */
#define OWN_SHARE 0.25

/* The mean number of busy CPUs. A command that mostly waits is not held up by its reads. */
#define FEWEST_THREADS 0.7
#define ONE_THREAD 1.5

/* Threads are evenly spread if the busiest die has less than this many times its fair share. */
#define EVENLY 1.25

#define NEARLY_ALL 0.9
#define LITTLE_REMOTE 0.1
#define MOSTLY_REMOTE 0.75 /* the memory is then on the wrong node, and not just interleaved */

#define FIND_LOOP "find the loops that wait or read the most, with --stacks FILE"
#define FIND_NEIGHBOUR \
	"measure again without the other traffic. To see whose it is, run imctop -P beside it"

/* Every comparison with an unknown figure is false, so nothing is concluded from one. */
struct evidence {
	const struct record *sum, *whole;
	const struct command_location *place;
	struct crowding crowding;
	const char *subject;
	double seconds, cpu_seconds, threads, read_bytes, stall_share, remote_share;
	double least_own_share, most_own_share; /* of the traffic while it was near the limit */
};

/* False if the command is known to have run on another socket, with that socket's memory. */
static bool may_have_used(const struct evidence *evidence, const struct row *domain)
{
	int64_t own = evidence->place->socket, socket = row_socket(evidence->sum, domain);

	return own == UNKNOWN || socket == UNKNOWN || own == socket ||
	       !(evidence->remote_share < LITTLE_REMOTE);
}

/*
 * The command's reads and the memory's writes are known only in sum. So the lower bound takes it
 * that all other reads were the command's, and that all writes came while near the limit. A store
 * may read nothing, so there is an upper bound only for traffic that was mostly reads.
 */
static void bound_own_share(struct evidence *evidence)
{
	const struct record *sum = evidence->sum;
	double near = 0, near_reads = 0, reads = 0;

	FOR_EACH_IN_LAYOUT(row, sum) {
		const struct flow *flow = &row->flow;
		double writes = fmax(count_or_nan(flow->bytes[WRITE]), 0);
		double bytes = fmax(
			row->while_near.utilization * row->limit.peak * row->while_near.seconds, 0);

		if (row->scope != evidence->crowding.domain->scope || !may_have_used(evidence, row))
			continue;
		near += bytes;
		near_reads += fmax(bytes - writes, 0);
		reads += count_or_nan(flow->bytes[TOTAL]) - writes;
	}
	if (near > 0)
		evidence->least_own_share = (evidence->read_bytes - (reads - near_reads)) / near;
	if (evidence->crowding.domain->flow.rate[READ] >
	    evidence->crowding.domain->flow.rate[WRITE])
		evidence->most_own_share = evidence->read_bytes / near;
}

static bool is_crowded_by_others(const struct evidence *evidence)
{
	return evidence->most_own_share < OWN_SHARE;
}

static struct verdict answer(const struct evidence *evidence, enum bound bound, const char *claim,
			     const char *next_step)
{
	return (struct verdict){ .reason = formatted("%s %s", evidence->subject, claim),
				 .advice = next_step,
				 .bound = bound };
}

static struct verdict at_limit(const struct evidence *evidence, enum limit_kind limit,
			       const char *of_what, const char *next_step)
{
	struct verdict verdict =
		answer(evidence, BOUND_BANDWIDTH,
		       formatted("is bound by the bandwidth of %s", of_what), next_step);

	verdict.limit = limit;
	return verdict;
}

static struct verdict at_memory_limit(const struct evidence *evidence, enum limit_kind limit)
{
	double share = evidence->crowding.domain->while_near.seconds / evidence->seconds;

	return at_limit(
		evidence, limit,
		formatted("the memory%s", share < NEARLY_ALL ? formatted(" for %s of its time",
									 format_percent(share)) :
							       ""),
		text_or(evidence->crowding.remedy,
			"move fewer bytes, by blocking for the cache or with smaller types. More threads will not help"));
}

/*
 * A lower bound on what the command read on one die. Only the whole run's share of CPU time there
 * is known. If nearly all reads are the command's, the median sample shows the rate that it kept up
 * for half of the run.
 */
static double rate_on_die(const struct evidence *evidence)
{
	const struct flow *all = &evidence->sum->rows[MACHINE].flow;
	double rate = evidence->read_bytes / evidence->seconds;
	double elsewhere = (1 - evidence->place->die_share) *
			   evidence->whole->rows[MACHINE].command.cpu_seconds;

	if (evidence->sum == evidence->whole && rate >= NEARLY_ALL * all->rate[READ] &&
	    all->rate[READ] >= all->rate[WRITE])
		rate *= fmax(histogram_percentile(&evidence->sum->merged.rates, 0.5) /
				     all->rate[TOTAL],
			     1);
	return rate * (1 - elsewhere / evidence->cpu_seconds);
}

static const char *step_at_core_limit(const struct evidence *evidence, bool fills_die)
{
	if (evidence->place->cpus != UNKNOWN &&
	    evidence->threads > (double)evidence->place->cpus - FEWEST_THREADS)
		return "move fewer bytes. The machine has no CPU left for more threads";
	return formatted("use more threads%s, or move fewer bytes",
			 fills_die ? ", on other dies" :
			 evidence->threads < ONE_THREAD ?
				     " than one" :
				     formatted(" than %.0f", evidence->threads));
}

/* The limits that are reached before the memory's own. The result is empty if neither was. */
static struct verdict at_core_or_die_limit(const struct evidence *evidence)
{
	const struct command_location *place = evidence->place;
	bool fills_core =
		evidence->read_bytes / evidence->cpu_seconds >= NEAR_CORE_LIMIT * place->core_rate;
	bool fills_die = rate_on_die(evidence) >= NEAR_CORE_LIMIT * place->die_rate;

	if (!(evidence->threads >= FEWEST_THREADS) || !(fills_core || fills_die))
		return (struct verdict){ 0 };
	if (!fills_die || (fills_core && evidence->threads < ONE_THREAD))
		return at_limit(evidence, LIMIT_CORE,
				evidence->threads < ONE_THREAD ? "one core" : "each core",
				step_at_core_limit(evidence, fills_die));
	return at_limit(
		evidence, LIMIT_DIE,
		formatted("a die, which can read %s", format_rate(place->die_rate, UNIT_AUTO)),
		place->dies != UNKNOWN && place->most_die_share * (double)place->dies < EVENLY ?
			"move fewer bytes. The threads are spread over all dies already" :
			"spread the threads over more dies, as OMP_PLACES=cores OMP_PROC_BIND=spread does. More threads on the same die will not help");
}

/* Whether so many bytes would cost next to no CPU time, even if each line had waited alone. */
static bool are_few(const struct evidence *evidence, double bytes)
{
	double latency = evidence->place->latency_seconds;

	return bytes / LINE_BYTES * (latency > 0 ? latency : UNKNOWN_LATENCY_SECONDS) <
	       NEGLIGIBLE_SHARE * evidence->cpu_seconds;
}

/* An upper bound on the command's writes, from the machine's. */
static double most_written(const struct evidence *evidence)
{
	const struct record *whole = evidence->whole;
	const struct flow *flow = &evidence->sum->rows[MACHINE].flow;
	enum direction counted = flow->bytes[WRITE] == UNKNOWN ? TOTAL : WRITE;
	double idle = idle_changed_during(whole) ? 0 : whole->summary.baseline_rate[counted];

	if (flow->quality >= QUALITY_PARTIAL || (counted == TOTAL && record_is_estimate(whole)))
		return NAN;
	return count_or_nan(flow->bytes[counted]) - fmax(idle, 0) * evidence->seconds;
}

static struct verdict with_few_reads(const struct evidence *evidence)
{
	const struct record *whole = evidence->whole;

	if (whole->counts_only_command == FLAG_TRUE)
		return answer(
			evidence, NO_BOUND,
			"does not wait for reads from DRAM, but its stores or the kernel's work for it may",
			"run imctop as root, which counts those too");
	if (are_few(evidence, most_written(evidence)))
		return answer(evidence, BOUND_NONE, "does not wait for DRAM",
			      "look for its time in the caches and the code, as perf record does");
	return answer(
		evidence, NO_BOUND,
		"does not wait for reads from DRAM, but may for streaming stores, which read nothing",
		record_is_estimate(whole) ?
			"measure where the memory controller can be counted, which sees them" :
		isnan(whole->summary.baseline_seconds) ?
			"add --baseline 1, which shows whether the writes are there without it" :
			"if it makes no such stores, the writes are other work's");
}

/* Whether the command is shown to be below the limits of its cores, and of the memory. */
static bool is_below_limits(const struct evidence *evidence, const struct verdict *memory)
{
	double rate = evidence->place->core_rate;
	double near_core = NEAR_CORE_LIMIT * (rate > 0 ? rate : LOWEST_CORE_LIMIT);
	double core_share = evidence->read_bytes / evidence->cpu_seconds / near_core;
	const struct row *machine = &evidence->sum->rows[MACHINE];

	/* The average may hide a burst at the limit that was long enough to cause every stall. */
	if (core_share * machine->max_rate >= machine->flow.rate[TOTAL] &&
	    core_share >= evidence->stall_share)
		return false;
	/* No memory is full with less than one core can read. */
	return core_share < 1 && (evidence->read_bytes / evidence->seconds < near_core ||
				  (memory->kind && machine->flow.quality < QUALITY_ESTIMATED &&
				   !crowded_channel(evidence->sum)));
}

static struct verdict with_stalls(const struct evidence *evidence, const struct verdict *memory)
{
	if (evidence->whole->summary.stall_kind != STALL_LAST_CACHE)
		return answer(
			evidence, NO_BOUND,
			"may be bound by latency, but this CPU's event counts waits for a cache too",
			FIND_LOOP);
	if (!is_below_limits(evidence, memory))
		return answer(
			evidence, NO_BOUND,
			"waits for memory, but that may be for its latency or its bandwidth",
			"see with --sweep whether more threads help, as they do with latency");
	return answer(
		evidence, BOUND_LATENCY, "is bound by the latency of the memory",
		"find the loops that wait, with --stacks FILE. Then keep their data closer together, or prefetch it");
}

static struct verdict without_limit(const struct evidence *evidence, const struct verdict *memory)
{
	if (evidence->threads < NEGLIGIBLE_SHARE)
		return answer(
			evidence, BOUND_NONE, "does not wait for DRAM, since it hardly ran",
			"find what it waits for. Work that a daemon or a GPU does for it is not counted as its own");
	if (isnan(evidence->read_bytes))
		return answer(
			evidence, NO_BOUND,
			"may or may not be bound by memory, since its own reads were not counted",
			"measure it where the cores' counters can be used, as root on a physical machine");
	if (are_few(evidence, evidence->read_bytes))
		return with_few_reads(evidence);
	if (evidence->crowding.is_full && !is_crowded_by_others(evidence))
		return answer(
			evidence, NO_BOUND,
			"may be bound by bandwidth, but its reads do not show that the traffic was its own",
			"add --baseline 1, which shows whether the traffic is there without it");
	if (evidence->stall_share >= HIGH_STALL_SHARE &&
	    evidence->stall_share * evidence->threads >= SATURATED_SHARE)
		return with_stalls(evidence, memory);
	if (evidence->threads < FEWEST_THREADS)
		return answer(
			evidence, NO_BOUND,
			formatted(
				"is not shown to be bound by memory: it ran for only %s of the time",
				format_percent(evidence->threads)),
			"find what else it waits for, or mark the phases in which it works");
	/* A prefetched stream hardly stalls, so a low share proves nothing. */
	return answer(evidence, NO_BOUND,
		      "is not shown to be bound by memory: it reached no known limit on average",
		      FIND_LOOP);
}

static struct verdict conclude(const struct evidence *evidence, const struct verdict *memory)
{
	struct verdict inner = at_core_or_die_limit(evidence);

	if (evidence->seconds < SHORTEST_SECONDS)
		return answer(evidence, NO_BOUND, "was too short to judge", "give it more work");
	if (evidence->whole->summary.left_running == FLAG_TRUE)
		return answer(evidence, NO_BOUND, "cannot be judged, since its work went on",
			      "make it wait for its children");
	if (evidence->crowding.domain && evidence->crowding.is_full &&
	    evidence->least_own_share >= (inner.limit ? 2 : 1) * OWN_SHARE)
		return at_memory_limit(evidence, memory->limit);
	return inner.limit ? inner : without_limit(evidence, memory);
}

/* What the command did, as sentences that each begin with a full stop. */
static const char *describe_own(const struct evidence *evidence)
{
	double rate = evidence->read_bytes / evidence->cpu_seconds;
	const char *text = "";

	if (evidence->threads < NEGLIGIBLE_SHARE)
		return formatted(". It used %s of CPU time",
				 format_duration(evidence->cpu_seconds));
	if (isfinite(rate))
		text = formatted(". It read %s for each second of CPU time",
				 format_bytes(llround(fmin(rate, 0x1p62)), UNIT_AUTO));
	if (isfinite(rate / evidence->place->core_rate))
		text = formatted("%s, which is %s of what one core can read", text,
				 format_percent(rate / evidence->place->core_rate));
	if (!isnan(evidence->stall_share))
		text = formatted("%s. It %s for %s of its cycles", text,
				 stall_phrases[evidence->whole->summary.stall_kind],
				 format_percent(evidence->stall_share));
	if (evidence->remote_share >= MUCH_REMOTE && !are_few(evidence, evidence->read_bytes))
		text = formatted("%s. %s of the run's reads were from remote memory", text,
				 format_percent(evidence->remote_share));
	return text;
}

/* Other work and remote memory are no faults of the code, so their remedies come first. */
static const char *first_step(const struct evidence *evidence, const struct verdict *verdict)
{
	double least_remote = verdict->limit >= LIMIT_NODE ? MOSTLY_REMOTE : MUCH_REMOTE;

	if (verdict->bound == BOUND_NONE || are_few(evidence, evidence->read_bytes))
		return verdict->advice;
	if (is_crowded_by_others(evidence))
		return FIND_NEIGHBOUR;
	return evidence->remote_share >= least_remote ? BIND_MEMORY : verdict->advice;
}

struct verdict diagnose(const struct record *sum, const struct record *whole, struct verdict memory,
			struct crowding crowding)
{
	const struct command_part *own = &sum->rows[MACHINE].command;
	struct evidence evidence = {
		sum,
		whole,
		&whole->summary.location,
		crowding,
		.subject = sum == whole ? "The command" : "This phase",
		.seconds = sum->interval_seconds,
		.cpu_seconds = own->cpu_seconds,
		.threads = own->cpu_seconds / sum->interval_seconds,
		.read_bytes = count_or_nan(own->read_bytes),
		.stall_share = own->stall_share,
		.remote_share = count_or_nan(whole->summary.command_remote_read_bytes) /
				count_or_nan(whole->rows[MACHINE].command.read_bytes),
		.least_own_share = NAN,
		.most_own_share = NAN,
	};
	struct verdict verdict;
	bool is_elsewhere;

	if (crowding.domain)
		bound_own_share(&evidence);
	is_elsewhere = crowding.domain && !may_have_used(&evidence, crowding.domain) &&
		       isnan(evidence.least_own_share);
	if (is_elsewhere) {
		evidence.crowding = (struct crowding){ 0 };
		memory.limit = NO_LIMIT;
	}
	verdict = conclude(&evidence, &memory);
	verdict.advice = first_step(&evidence, &verdict);
	verdict.reason =
		formatted("%s%s. %s%s", verdict.reason, describe_own(&evidence), memory.reason,
			  crowding.domain && (is_elsewhere || is_crowded_by_others(&evidence) ||
					      verdict.bound == BOUND_NONE) ?
				  ", but little of that traffic was counted as the command's" :
				  "");
	verdict.kind = verdict.limit ? VERDICT_SATURATED : memory.kind;
	verdict.limit = verdict.limit ? verdict.limit : memory.limit;
	return verdict;
}

void diagnose_by_phases(struct record *summary)
{
	struct verdict *verdict = &summary->rows[MACHINE].verdict;
	const struct row *longest = NULL;
	double shares[BOUND_BANDWIDTH + 1] = { 0 };
	enum bound bound;

	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		shares[phase->verdict.bound] += phase->phase.seconds / summary->interval_seconds;
	bound = shares[BOUND_LATENCY] > shares[BOUND_BANDWIDTH] ? BOUND_LATENCY : BOUND_BANDWIDTH;
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		if (phase->verdict.bound == bound &&
		    (!longest || phase->phase.seconds > longest->phase.seconds))
			longest = phase;
	/* If the whole run reached a limit, latency replaces that only if it took half the time. */
	if (!longest || bound == verdict->bound ||
	    shares[bound] < (verdict->bound == BOUND_BANDWIDTH ? 0.5 : SATURATED_SHARE))
		return;
	verdict->reason = record_keep(
		summary,
		formatted("The command is bound by %s for %s of its time, as its phases show%s",
			  bound_names[bound], format_percent(shares[bound]),
			  strstr(verdict->reason, ". ")));
	verdict->advice = longest->verdict.advice;
	verdict->bound = longest->verdict.bound;
	if (verdict->bound == BOUND_BANDWIDTH) {
		verdict->kind = VERDICT_SATURATED;
		verdict->limit = longest->verdict.limit;
	}
}
