#include "analysis/conditions.h"

#include "analysis/summary.h"
#include "base/text.h"
#include "model/contention.h"
#include "model/limit.h"

#define RECORD_AGAIN "Record it again"
#define OR_CHOOSE RECORD_AGAIN ", or choose a complete part with --from and --to"
#define USE_OWN_READS "Measure again on a quiet machine, or limit command_read_bytes"

/* Allows for the rounding of each channel's figures. Any corruption that matters is far larger. */
#define ROUNDING_SHARE 1e-6
#define ROUNDING_BYTES 1e4

#define COVERED_SHARE 0.99
#define LONGER_SAMPLES_RATIO 2
#define UNLIKE_LENGTH 0.01
#define UNLIKE_PEAK 0.001
#define SUPERSEDED_SHARE 0.1
#define ENDED_EARLY_CHANGE (-0.9)

/* A command below both of these only waited, while something else may have done its work. */
#define WAITING_THREADS 0.25
#define WAITING_SHARE_OF_READS 0.02

/* What a condition is asked about. `side` and `run` are those in turn, if it is asked of each. */
struct claim {
	const struct gate *gate;
	const char *key;
	const struct series *before, *after, *side;
	const struct record *run;
};

static bool adds_up(double read, double write, double total)
{
	return isnan(read + write) ||
	       fabs(read + write - total) <= ROUNDING_SHARE * total + ROUNDING_BYTES;
}

static double figure_in(const struct claim *claim, const struct record *run)
{
	const struct row *row = summary_find_phase(run, claim->gate->phase);

	return row ? figure_of(claim->gate->figure, run, row) : NAN;
}

static const char *side_is_covered(const struct claim *claim)
{
	const struct series *side = claim->side;
	const struct selection *selection = side->selection;
	const struct record *last = side->last;
	bool is_baseline = side == claim->before;

	if (selection->log->loss)
		return selection->log->loss;
	if (!last)
		return is_baseline ?
			       "no run matches: a sweep is compared value by value, with a sweep of the same name. " RECORD_AGAIN :
			       "nothing was measured. " RECORD_AGAIN;
	/* A failed single run is simply left out of a baseline, if a later one succeeded. */
	if (is_baseline && !last->series.id ? record_is_failed_run(last) : side->failures > 0)
		return FAILED_RUN;
	if (selection->has_strays ||
	    (last->during_command == FLAG_TRUE && !record_ends_command(last) &&
	     selection->log->window_seconds == 0))
		return "the recording has samples that belong to no finished command. " OR_CHOOSE;
	if (!record_ends_command(last) && selection->count > 1)
		return "the recording has parts that cannot be added up. Choose one with --from and --to";
	/* Each end of a window may cut a sample. */
	if (!record_ends_command(last) &&
	    last->interval_seconds + 2 * record_seconds_per_sample(last) <
		    COVERED_SHARE * selection->log->window_seconds)
		return formatted("the samples cover only %s of the window of %s. " OR_CHOOSE,
				 format_duration(last->interval_seconds),
				 format_duration(selection->log->window_seconds));
	if ((last->series.id && (int64_t)side->count < last->series.runs) ||
	    (!is_baseline && last->series.name &&
	     (last->series.points > SWEEP_VALUE_LIMIT ||
	      (double)selection->count != (double)last->series.points * (double)last->series.runs)))
		return "the series lacks some of its runs. " RECORD_AGAIN;
	return NULL;
}

/* perf and mmio read the same counters, and each kind of estimate sees something else. */
static bool summaries_count_alike(const struct record *a, const struct record *b)
{
	bool are_both_counted = !record_is_estimate(a) && !record_is_estimate(b) &&
				record_is_probe_only(a) == record_is_probe_only(b);

	return (are_both_counted || text_equals(a->run.source, b->run.source)) &&
	       text_equals(a->run.platform, b->run.platform) &&
	       (a->run.synthetic == FLAG_TRUE) == (b->run.synthetic == FLAG_TRUE) &&
	       (a->counts_only_command == FLAG_TRUE) == (b->counts_only_command == FLAG_TRUE);
}

static const char *side_is_one_job(const struct claim *claim)
{
	const struct record *runs = claim->side->runs;

	for (size_t i = 1; i < claim->side->count; i++)
		if (!text_equals(runs[i].run.host, runs->run.host) ||
		    !summaries_count_alike(&runs[i], runs))
			return "the runs are from different hosts or sources. Record them again, as one series with --runs";
	if (claim->side->selection->is_ambiguous)
		return "the recording has runs of different commands. Give each its own file, or choose one with --from and --to";
	return NULL;
}

static const char *run_is_covered(const struct claim *claim)
{
	const struct flow *flow = &claim->run->rows[MACHINE].flow;

	if (claim->run->summary.unrecorded_seconds > 0)
		return "the recording lacks some samples of a run, as after a full disk. " OR_CHOOSE;
	/* This is the only way to notice damage that leaves the JSON valid. */
	if (flow->quality < QUALITY_PARTIAL &&
	    !(adds_up(flow->rate[READ], flow->rate[WRITE], flow->rate[TOTAL]) &&
	      adds_up(count_or_nan(flow->bytes[READ]), count_or_nan(flow->bytes[WRITE]),
		      (double)flow->bytes[TOTAL])))
		return "the reads and the writes do not add up to the total, so the recording is damaged. " RECORD_AGAIN;
	if (claim->run->summary.left_running == FLAG_TRUE)
		return "the command ended while work that it had started was still running. "
		       "Make it wait for its children";
	return NULL;
}

static const char *figure_is_own(const struct claim *claim)
{
	const struct record *run = claim->run;
	const struct row *machine = &run->rows[MACHINE];
	const char *phase = claim->gate->phase;

	if (phase && !summary_find_phase(run, phase))
		return formatted("a run has no phase \"%s\". The run's summary lists its phases",
				 phase);
	if (phase && !phase_is_timely(run, summary_find_phase(run, phase)))
		return "some marks were lost, or the phase has so little of the work that its mark may have come late. Flush each mark, and mark the start too; see GATES in imctop(7)";
	if (figure_is(claim->key, FIGURES_OF_COMMAND) &&
	    !(machine->command.cpu_seconds >= WAITING_THREADS * run->interval_seconds) &&
	    count_or_nan(machine->command.read_bytes) <
		    (run->counts_only_command == FLAG_TRUE ?
			     FEW_BYTES :
			     WAITING_SHARE_OF_READS * count_or_nan(machine->flow.bytes[READ])))
		return "the command mostly waited and read next to nothing itself, as a daemon's client does. Limit the time or total_bytes instead";
	if (figure_is(claim->key, FIGURES_NET) && idle_changed_during(run))
		return "the idle traffic did not stay at the rate that --baseline measured. " USE_OWN_READS;
	return NULL;
}

static const char *figure_is_alive(const struct claim *claim)
{
	const char *key = claim->key;

	if (figure_is(key, FIGURES_BY_PEAK) && summary_lacks_true_peak(claim->run))
		return "the traffic exceeded the derived peak, so that peak is wrong. Give --peak, which --calibrate can find";
	if (figure_is(key, FIGURES_BY_PEAK) && record_is_estimate(claim->run))
		return "an estimate of the traffic cannot show how far it is from the peak. Limit the bytes instead";
	if (isnan(figure_in(claim, claim->run)))
		return formatted("%s is unknown. %s", key,
				 figure_is(key, FIGURES_NET) ?
					 "It needs --baseline" :
				 figure_is(key, FIGURES_OF_COMMAND) ?
					 "See MEASURING A COMMAND in imctop(7)" :
					 "The summary shows why");
	if (figure_needs_counters(claim->gate->figure) && !figure_is(key, FIGURES_OF_COMMAND) &&
	    claim->run->rows[MACHINE].flow.quality >= QUALITY_PARTIAL)
		return formatted(
			"%s is partial, since some traffic went uncounted. The summary shows where",
			key);
	return NULL;
}

static bool fell_below_a_tenth(const struct claim *claim, const char *key)
{
	return series_figure(claim->before, claim->after, NULL, key).median_change <
	       ENDED_EARLY_CHANGE;
}

/* Work can move out of a phase into one that is new, and a value that is left out may be worse. */
static const char *sides_are_same_job(const struct claim *claim)
{
	const struct record *a = claim->before->last, *b = claim->after->last;
	bool has_same_phases =
		record_count(a, a->rows, SCOPE_PHASE) == record_count(b, b->rows, SCOPE_PHASE);

	FOR_EACH_ROW(phase, a, SCOPE_PHASE)
		has_same_phases &= summary_find_phase(b, phase->name) != NULL;
	if (record_ends_command(a) != record_ends_command(b))
		return "one side is a command's run, and the other has samples that belong to no "
		       "finished command. Record both in the same way";
	if (a->series.points > b->series.points)
		return "the baseline's sweep has values that this one lacks. Sweep the same values";
	if (record_ends_command(b) && fell_below_a_tenth(claim, "interval_seconds") &&
	    fell_below_a_tenth(claim, "total_bytes"))
		return "the command took under a tenth of the baseline's time and bytes, so it may have ended early. If it did all its work, record the baseline again";
	if (claim->gate->phase && !has_same_phases)
		return "the two sides have different phases. Record the baseline with the same marks";
	if (!text_equals(summary_find_phase(a, claim->gate->phase)->score_unit,
			 summary_find_phase(b, claim->gate->phase)->score_unit) &&
	    figure_is(claim->key, FIGURES_BY_SCORE))
		return "the two sides have scores in different units. Report the same score on both";
	return NULL;
}

static const char *summary_describe_traffic(const struct record *summary)
{
	const struct run *run = &summary->run;

	return formatted("%s traffic of the %s, from %s on %s",
			 run->synthetic == FLAG_TRUE ? "synthetic" : "real",
			 summary->counts_only_command == FLAG_TRUE ? "command alone" :
								     "whole machine",
			 text_or(run->source, "an unknown source"),
			 text_or(run->platform, "an unknown platform"));
}

static const char *sides_are_counted_alike(const struct claim *claim)
{
	const struct series *before = claim->before, *after = claim->after;
	const struct record *a = series_typical_run(before), *b = series_typical_run(after);

	if (figure_needs_counters(claim->gate->figure) && !summaries_count_alike(a, b))
		return formatted(
			"the baseline is %s, and this is %s. Record the baseline again here",
			summary_describe_traffic(a), summary_describe_traffic(b));
	if (figure_is(claim->key, FIGURES_THAT_ADD_UP) &&
	    !(record_ends_command(before->last) && record_ends_command(after->last)) &&
	    fabs(series_figure(before, after, NULL, "interval_seconds").median_change) >
		    UNLIKE_LENGTH)
		return "the two sides differ in length. Go by a rate, such as total_bytes_per_second";
	if (figure_is(claim->key, FIGURES_BY_PEAK) &&
	    fabs(series_figure(before, after, NULL, "peak_bytes_per_second").median_change) >
		    UNLIKE_PEAK)
		return "the two sides have different peaks. Give --peak, which applies to both";
	/* Longer samples flatten a spike. A run that is merely longer has no fewer of them. */
	if (figure_is(claim->key, FIGURES_BY_SAMPLE) && b->merged.samples < a->merged.samples &&
	    record_seconds_per_sample(b) > LONGER_SAMPLES_RATIO * record_seconds_per_sample(a))
		return "the samples are longer than the baseline's, and so hide more of a spike. Give both sides the same -d";
	return NULL;
}

/* Single runs count together, but the user may have meant the latest to replace the others. */
static const char *nothing_is_hidden(const struct claim *claim)
{
	const struct gate *gate = claim->gate;
	const struct series *before = claim->before, *after = claim->after;
	const struct run_log *log = after->selection->log;
	const struct series_position *own = &after->last->series;
	const struct series_part figure = series_figure(before, after, gate->phase, claim->key);
	double ceiling = gate->is_relative ? figure.before.median * (1 + gate->limit) : gate->limit;

	if (!(gate_value(gate, &figure) <= gate->limit))
		return NULL;
	if (!own->id && figure_in(claim, after->last) > (1 + ROUNDING_SHARE) * ceiling)
		return "the median of the single runs is within the limit, but the latest run is above it. Choose that with --from, or record a series with --runs";
	for (const struct record *run = log->summaries; run < log->summaries + log->count; run++)
		if (!text_equals(run->series.id, own->id) && !record_is_failed_run(run) &&
		    text_equals(run->series.value, own->value) && figure_in(claim, run) > ceiling)
			return "the recording's last series is within the limit, but an earlier run is above it. Choose one series with --from and --to";
	if (before && !before->last->series.id &&
	    figure_in(claim, before->last) < fmin((1 - SUPERSEDED_SHARE) * figure.before.median,
						  figure.after.median / (1 + gate->limit)))
		return "the baseline's single runs count together, but the latest is much lower than the rest. Record the baseline with --runs, which replaces earlier runs";
	if (before &&
	    figure.before.median + idle_rise_without(before, after, gate->phase, claim->key) >
		    (1 + ROUNDING_SHARE) * ceiling)
		return "the command's own traffic rose above the limit, but a fall in other traffic hides that. " USE_OWN_READS;
	return NULL;
}

static const char *surroundings_are_alike(const struct claim *claim)
{
	const struct series *before = claim->before, *after = claim->after;
	const struct run *a = &before->last->run, *b = &after->last->run;
	struct series_part latency = series_figure(before, after, NULL, "probe_latency_seconds");
	double was = latency.before.median, is = latency.after.median,
	       idle = idle_change_between(before, after);

	if (!text_equals(a->host, b->host))
		return formatted("the host was %s before, and is %s after",
				 text_or(a->host, "unknown"), text_or(b->host, "unknown"));
	if (series_worst_quality(before) != series_worst_quality(after))
		return formatted("the quality was %s before, and is %s after",
				 quality_names[series_worst_quality(before)],
				 quality_names[series_worst_quality(after)]);
	if (idle != 0)
		return formatted(
			"the idle traffic changed: other work moved about %s %s after than before. Compare command_read_bytes or net_total_bytes, which leave that out",
			format_rate(fabs(idle), UNIT_AUTO), idle > 0 ? "more" : "less");
	if (fmax(is / was, was / is) - 1 >= SLOWED_FROM)
		return formatted(
			"the two sides ran in different conditions: the probe's latency was %s before and %s after. Other work on this memory, or the command's own, may be the cause",
			format_latency(was), format_latency(is));
	return NULL;
}

enum { GATES = 1, WARNINGS = 2 };

/*
 * A gate goes through these in order, so each may rely on those above it. What concerns one run
 * needs no warning, since that run's summary has its own.
 */
static const struct condition {
	const char *(*lack)(const struct claim *claim);
	enum { OF_EACH_SIDE, OF_EACH_RUN, OF_BOTH, OF_THE_FIGURE } asked;
	unsigned uses;
} conditions[] = {
	{ side_is_covered, OF_EACH_SIDE, GATES | WARNINGS },
	{ side_is_one_job, OF_EACH_SIDE, GATES | WARNINGS },
	{ run_is_covered, OF_EACH_RUN, GATES },
	{ figure_is_own, OF_EACH_RUN, GATES },
	{ figure_is_alive, OF_EACH_RUN, GATES },
	{ sides_are_same_job, OF_BOTH, GATES | WARNINGS },
	{ sides_are_counted_alike, OF_BOTH, GATES | WARNINGS },
	{ nothing_is_hidden, OF_THE_FIGURE, GATES },
	{ surroundings_are_alike, OF_BOTH, WARNINGS },
};

static const char *ask(const struct condition *condition, struct claim claim)
{
	const struct series *side = claim.side;
	bool is_baseline = side == claim.before;
	const char *lack = NULL;

	if (!side || (is_baseline && condition->asked >= OF_BOTH) ||
	    (condition->asked == OF_BOTH && !(claim.before && claim.before->count && side->count)))
		return NULL;
	if (condition->asked != OF_EACH_RUN)
		lack = condition->lack(&claim);
	for (size_t i = 0; condition->asked == OF_EACH_RUN && i < side->count && !lack; i++) {
		claim.run = &side->runs[i];
		lack = condition->lack(&claim);
	}
	return lack && is_baseline ? formatted("in the baseline, %s", lack) : lack;
}

/* Without a record to warn in, returns the first lack. */
static const char *go_through(const struct gate *gate, const struct series *before,
			      const struct series *after, struct record *warned)
{
	for (size_t i = 0; i < 2 * COUNT_OF(conditions); i++) {
		const struct claim claim = { gate, gate->figure->key, before, after,
					     .side = i % 2 ? before : after };
		const char *lack = conditions[i / 2].uses & (warned ? WARNINGS : GATES) ?
					   ask(&conditions[i / 2], claim) :
					   NULL;

		if (lack && !warned)
			return lack;
		if (lack)
			record_warn(warned,
				    formatted("%s.", capitalised(series_qualify(after, lack))));
	}
	return NULL;
}

const char *conditions_lack(const struct gate *gate, const struct series *before,
			    const struct series *after)
{
	return go_through(gate, before, after, NULL);
}

/* Without a gate, the reader is likely to go by the bytes. */
void conditions_warn(struct record *record, const struct series *before, const struct series *after)
{
	go_through(&(struct gate){ .figure = figure_named("total_bytes", SCOPE_MACHINE) }, before,
		   after, record);
}
