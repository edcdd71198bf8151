/*
 * To say that a limit was reached, we use only the command's own reads, which other work does not
 * affect. To rule a limit out, we use an upper bound on the command's traffic.
 */
#include "analysis/inner_limits.h"

#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"

/* The mean number of busy CPUs. A command that mostly waits is not held up by its reads. */
#define FEWEST_THREADS 0.7
#define ONE_THREAD 1.5

/* A limit is ruled out if it cannot have been reached for at least this share of the run. */
#define NOTABLE_PART 0.15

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
	int64_t cpus = summary->summary.place.cpus;
	double threads = threads_of(summary);

	if (cpus != UNKNOWN && threads > (double)cpus - FEWEST_THREADS)
		return "move fewer bytes. The machine has no CPU left for more threads";
	return formatted("use more threads%s, or move fewer bytes",
			 fills_die	      ? ", on other dies" :
			 threads < ONE_THREAD ? " than one" :
						formatted(" than %.0f", threads));
}

static const char *advice_at_die_limit(const struct command_place *place)
{
	if (place->dies != UNKNOWN && place->most_die_share * (double)place->dies < EVENLY)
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
			format_percent(rate / summary->summary.place.core_rate)),
		.advice = advice_at_core_limit(summary, fills_die),
	};
}

struct verdict inner_limit_reached(const struct record *summary)
{
	const struct command_place *place = &summary->summary.place;
	double threads = threads_of(summary), reads = own_read_rate(summary);
	double on_die = sustained_read_rate(summary) * place->die_share;
	bool fills_core = reads / threads >= NEAR_CORE_LIMIT * place->core_rate;
	bool fills_die = on_die >= NEAR_CORE_LIMIT * place->die_rate;

	if (!(threads >= FEWEST_THREADS) || !(fills_core || fills_die))
		return (struct verdict){ 0 };
	if (!fills_die || (fills_core && threads < ONE_THREAD))
		return at_core_limit(summary, reads / threads, fills_die);
	return (struct verdict){
		.limit = LIMIT_DIE,
		.reason = formatted(
			"The command read %s on one die, which is %s of what a die can read",
			format_rate(on_die, UNIT_AUTO), format_percent(on_die / place->die_rate)),
		.advice = advice_at_die_limit(place),
	};
}

/* Writes cannot be attributed, so assume that all of them are the command's. */
static double most_own_rate(const struct record *sum, bool is_phase)
{
	const struct flow *all = &sum->rows[MACHINE].flow;

	return is_phase ? all->rate[TOTAL] :
			  fmin(all->rate[TOTAL], own_read_rate(sum) + all->rate[WRITE]);
}

/*
 * A mean can hide a part of the run that was at the limit, so the threshold for the mean is lower.
 */
static bool may_reach(double mean_rate, double highest_rate, double limit)
{
	return mean_rate >= BUSY_UTILIZATION * limit || highest_rate >= NEAR_CORE_LIMIT * limit;
}

const char *inner_limits_possible(const struct record *sum, bool is_phase)
{
	const struct command_place *place = &sum->summary.place;
	bool is_calibrated = !isnan(place->core_rate);
	double rate = most_own_rate(sum, is_phase),
	       highest = fmin(sum->rows[MACHINE].max_rate, rate / NOTABLE_PART);
	double core_rate = is_calibrated ? place->core_rate : LOWEST_CORE_LIMIT,
	       die_rate = is_calibrated ? place->die_rate : LOWEST_DIE_LIMIT;
	double threads = is_phase ? 1 : fmax(threads_of(sum), 1),
	       on_die = is_phase ? 1 : fmin(place->most_die_share, 1);
	bool core = may_reach(rate / threads, highest / threads, core_rate);
	bool die = may_reach(rate * on_die, highest * on_die, die_rate);

	/* Threads that spin while they wait take CPU time and read nothing. */
	if (!core && !die)
		return may_reach(0, highest, core_rate) ?
			       "if one thread does most of the reading, it may be at one core's limit. "
			       "Otherwise latency is more likely to be the limit than bandwidth" :
			       NULL;
	if (is_calibrated)
		return formatted(
			"%s%s%s may have been the limit for some of the time. If so, %s",
			core ? formatted("one core's %s", format_rate(core_rate, UNIT_AUTO)) : "",
			core && die ? " or " : "",
			die ? formatted("one die's %s", format_rate(die_rate, UNIT_AUTO)) : "",
			die && !(core && threads < ONE_THREAD && !is_phase) ?
				"threads on more dies will help" :
				"more threads will help");
	return formatted(
		"the limit may be %s%s%s. Run imctop --calibrate --save once, and the verdict will tell",
		core ? "one core's" : "", core && die ? ", or " : "",
		die ? "one die's, on a CPU that has several" : "");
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

double much_remote_share(const struct record *summary)
{
	double share = command_remote_share(summary), rate = own_read_rate(summary);
	double reads = 0, remote = 0;

	if (!record_ends_command(summary)) {
		record_add_up_remote_reads(summary, &reads, &remote);
		share = remote / (double)summary->rows[MACHINE].flow.bytes[READ];
		rate = reads / summary->interval_seconds;
	}
	return share >= MUCH_REMOTE && rate >= NOTABLE_SHARE_OF_CORE *
						       fmin(summary->summary.place.core_rate,
							    LOWEST_CORE_LIMIT) ?
		       fmin(share, 1) :
		       0;
}

bool command_may_have_used(const struct record *summary, const struct row *place)
{
	int64_t own = summary->summary.place.socket, socket = row_socket(summary, place);

	return own == UNKNOWN || socket == UNKNOWN || own == socket ||
	       !(command_remote_share(summary) < LITTLE_REMOTE);
}
