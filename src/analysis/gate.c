#include "analysis/gate.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/results.h"
#include "analysis/summary.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/limit.h"

/*
 * imctop shows utilization in percent, so a limit such as 70% probably means a level and not a
 * rise.
 */
#define LIKELY_SHARE_PERCENT 25

static const char *known_keys(enum scope scope)
{
	const char *keys = "";

	FOR_EACH_FIELD_OF(field, scope)
		if (field_is_figure(field) && field->presence != FIELD_OMITTED)
			keys = formatted("%s%s, ", keys, field->key);
	return keys;
}

static const char *parse_limit(char *limit, struct gate *gate)
{
	const char *key = gate->figure->key, *example;

	gate->is_relative = *limit && limit[strlen(limit) - 1] == '%';
	if (gate->is_relative) {
		limit[strlen(limit) - 1] = '\0';
		example = parse_decimal(limit + (*limit == '+'), &gate->limit) ? NULL : "5%";
		if (!example && *limit != '+' && figure_is(key, "utilization") &&
		    gate->limit >= LIKELY_SHARE_PERCENT)
			return formatted("%s=%g for a share of the peak, or %s=+%g%% for a rise",
					 key, gate->limit / 100, key, gate->limit);
		/* Changes are rounded to billionths too. */
		gate->limit = round(gate->limit * 1e7) / 1e9;
	} else {
		example = figure_parse(key, limit, &gate->limit);
	}
	return example ? formatted("a limit such as %s=%s", key, example) : NULL;
}

/* A phase's name may contain any character, so the text is split from the right. */
const char *gate_parse(const char *text, struct gate *gate)
{
	char *start = formatted("%s", text), *equals = strrchr(start, '='), *colon;
	enum scope scope = SCOPE_MACHINE;

	*gate = (struct gate){ .text = text };
	if (!equals)
		return "KEY=LIMIT or PHASE:KEY=LIMIT, such as total_bytes=2GB";
	*equals = '\0';
	colon = strrchr(start, ':');
	if (colon) {
		*colon = '\0';
		gate->phase = start;
		scope = SCOPE_PHASE;
	}
	if (colon == start)
		return "the name of a phase before its colon";
	gate->figure = figure_named(colon ? colon + 1 : start, scope);
	if (!gate->figure)
		return formatted("a key of %s: %sor another number in imctop-json(5)",
				 colon ? "a phase" : "the summary", known_keys(scope));
	return parse_limit(equals + 1, gate);
}

/* The highest value of the figure that passes. */
static double gate_ceiling(const struct gate *gate, const struct series_part *figure)
{
	return gate->is_relative ? figure->before.median * (1 + gate->limit) : gate->limit;
}

/*
 * Returns NULL if the median is within the limit. Otherwise describes the median or its rise, as
 * temporary text. The figure must be known; see doubt_about().
 */
static const char *gate_find_excess(const struct gate *gate, const struct series_part *figure)
{
	const char *key = gate->figure->key,
		   *after = figure_format(key, figure->after.median, UNIT_AUTO);
	double value = gate->is_relative ? figure->median_change : figure->after.median;

	if (value <= gate->limit)
		return NULL;
	if (!gate->is_relative)
		return formatted("%s is %s (%.12g)", key, after, value);
	if (isnan(value))
		return formatted("%s rose from 0 to %s", key, after);
	return formatted("%s rose by %.4g%%, from %s to %s", key, value * 100,
			 figure_format(key, figure->before.median, UNIT_AUTO), after);
}

/* Checks that a measurement is complete and comparable, before a gate's limit is applied to it. */

#define FAILED_RUN \
	"a COMMAND failed or was stopped, so its figures cannot be judged. Record it again"

#define RECORD_AGAIN "Record it again"
#define OR_CHOOSE RECORD_AGAIN ", or choose a complete part with --from and --to"
#define USE_OWN_READS "Measure again on a quiet machine, or limit command_read_bytes"

/* Allows for the rounding of each channel's figures. Any corruption that matters is far larger. */
#define ROUNDING_SHARE 1e-6
#define ROUNDING_BYTES 1e4

#define LONGER_SAMPLES_RATIO 2
#define UNLIKE_PEAK 0.001
#define SUPERSEDED_SHARE 0.1

static bool adds_up(double read, double write, double total)
{
	return isnan(read + write) ||
	       fabs(read + write - total) <= ROUNDING_SHARE * total + ROUNDING_BYTES;
}

/* This check is the only way to notice damage that leaves the JSON valid. */
static bool is_consistent(const struct flow *flow)
{
	return flow->quality >= QUALITY_PARTIAL ||
	       (adds_up(flow->rate[READ], flow->rate[WRITE], flow->rate[TOTAL]) &&
		(flow->bytes[READ] == UNKNOWN || flow->bytes[WRITE] == UNKNOWN ||
		 adds_up((double)flow->bytes[READ], (double)flow->bytes[WRITE],
			 (double)flow->bytes[TOTAL])));
}

static const char *doubt_about_figure(const struct gate *gate, const struct record *run,
				      const struct row *row)
{
	const char *key = gate->figure->key;

	if (figure_is(key, FIGURES_BY_PEAK) && summary_lacks_true_peak(run))
		return "the traffic exceeded the derived peak, so that peak is wrong. Give --peak, which --calibrate can find";
	if (figure_is(key, FIGURES_BY_PEAK) && record_is_estimate(run))
		return "an estimate of the traffic cannot show how far it is from the peak. Limit the bytes instead";
	if (isnan(figure_of(gate->figure, run, row)))
		return formatted(
			"%s is unknown. %s", key,
			figure_is(key, FIGURES_NET) ?
				"It needs --baseline" :
			figure_is(key, "command_read_bytes") ?
				"It needs core counters that see all of a COMMAND's work, and a recording by imctop 1.2 or later; see MEASURING A COMMAND in imctop(7)" :
				"The summary shows why");
	if (figure_needs_counters(gate->figure) && !figure_is(key, FIGURES_OF_COMMAND) &&
	    run->rows[MACHINE].flow.quality >= QUALITY_PARTIAL)
		return formatted(
			"%s is partial, since some traffic went uncounted. The summary shows where",
			key);
	if (figure_is(key, FIGURES_NET) && idle_changed_during(run))
		return "the idle traffic did not stay at the rate that --baseline measured. " USE_OWN_READS;
	return NULL;
}

static const char *doubt_about_run(const struct gate *gate, const struct record *run)
{
	const struct row *row = summary_find_phase(run, gate->phase);

	if (run->summary.unrecorded_seconds > 0)
		return "the recording lacks some samples of a run, as after a full disk. " OR_CHOOSE;
	if (!is_consistent(&run->rows[MACHINE].flow))
		return "the reads and the writes do not add up to the total, so the recording is damaged. " RECORD_AGAIN;
	if (run->summary.left_running == FLAG_TRUE)
		return "the command ended while work that it had started was still running. "
		       "Make it wait for its children";
	if (gate->phase && run->summary.marks_lost == FLAG_TRUE)
		return "some marks were lost or late, so the phases are wrong. See PHASES in imctop(1)";
	if (!row)
		return formatted("a run has no phase \"%s\". The run's summary lists its phases",
				 gate->phase);
	return doubt_about_figure(gate, run, row);
}

/* A failed single run is simply left out of a baseline, if a later one succeeded. */
static bool has_failed(const struct series *series, bool is_baseline)
{
	return is_baseline && !series->last->series.id ? record_is_failed_run(series->last) :
							 series->failures > 0;
}

static const char *doubt_about_selection(const struct selection *selection)
{
	const struct record *last = &selection->summaries[selection->count - 1];

	if (selection->has_strays || (last->during_command == FLAG_TRUE &&
				      !record_ends_command(last) && !selection->log->is_window))
		return "the recording has samples that belong to no finished command. " OR_CHOOSE;
	if (selection->is_ambiguous)
		return "the recording has runs of different commands. Give each its own file, or choose one with --from and --to";
	if (!record_ends_command(last) && selection->count > 1)
		return "the recording has parts that cannot be added up. Choose one with --from and --to";
	return NULL;
}

static bool lacks_runs(const struct series *series, bool is_baseline)
{
	const struct selection *selection = series->selection;
	const struct series_position *position = &series->last->series;

	if (position->id && (int64_t)series->count < position->runs)
		return true;
	return !is_baseline && position->name &&
	       (position->points > SWEEP_VALUE_LIMIT ||
		(double)selection->count != (double)position->points * (double)position->runs);
}

static const char *doubt_about_side(const struct gate *gate, const struct series *series,
				    bool is_baseline)
{
	const char *doubt;

	if (series->selection->log->loss)
		return series->selection->log->loss;
	if (!series->last)
		return is_baseline ?
			       "no run matches: a sweep is compared value by value, with a sweep of the same name. " RECORD_AGAIN :
			       "nothing was measured. " RECORD_AGAIN;
	if (has_failed(series, is_baseline))
		return FAILED_RUN;
	if (series_is_mixed(series))
		return "the runs are from different hosts or sources. Record them again, as one series with --runs";
	doubt = doubt_about_selection(series->selection);
	for (size_t i = 0; i < series->count && !doubt; i++)
		doubt = doubt_about_run(gate, &series->runs[i]);
	if (!doubt && lacks_runs(series, is_baseline))
		return "the series lacks some of its runs. " RECORD_AGAIN;
	return doubt;
}

/* Longer samples flatten a spike. A run that is merely longer has no fewer of them. */
static bool has_longer_samples(const struct series *before, const struct series *after)
{
	const struct record *a = series_typical_run(before), *b = series_typical_run(after);

	return record_seconds_per_sample(b) > LONGER_SAMPLES_RATIO * record_seconds_per_sample(a) &&
	       b->merged.samples < a->merged.samples;
}

/*
 * A baseline's single runs are pooled, but the user may have meant a newer and better run to
 * replace the others.
 */
static bool may_be_superseded(const struct gate *gate, const struct series *before,
			      const struct series_part *figure)
{
	double latest = figure_of(gate->figure, before->last,
				  summary_find_phase(before->last, gate->phase));

	return !before->last->series.id &&
	       latest < (1 - SUPERSEDED_SHARE) * figure->before.median &&
	       figure->after.median > latest * (1 + gate->limit);
}

static bool has_earlier_excess(const struct gate *gate, const struct series *after, double ceiling)
{
	const struct run_log *log = after->selection->log;
	const struct series_position *own = &after->last->series;

	for (const struct record *run = log->summaries; run < log->summaries + log->count; run++) {
		const struct row *row = summary_find_phase(run, gate->phase);

		if (row && !text_equals(run->series.id, own->id) &&
		    text_equals(run->series.value, own->value) && !record_is_failed_run(run) &&
		    figure_of(gate->figure, run, row) > ceiling)
			return true;
	}
	return false;
}

/*
 * These doubts could only have made the figure look better, so they matter only if it is within the
 * limit.
 */
static const char *doubt_about_pass(const struct gate *gate, const struct series *before,
				    const struct series *after)
{
	const char *key = gate->figure->key;
	const struct series_part figure = series_figure(before, after, gate->phase, key);
	double ceiling = gate_ceiling(gate, &figure);

	if (gate_find_excess(gate, &figure))
		return NULL;
	if (has_earlier_excess(gate, after, ceiling))
		return "the recording's last series is within the limit, but an earlier run is above it. Choose one series with --from and --to";
	if (before && may_be_superseded(gate, before, &figure))
		return "the baseline's single runs count together, but the latest is much lower "
		       "than the rest. Record the baseline with --runs, which replaces "
		       "earlier runs";
	if (before && figure.before.median + idle_rise_without(before, after, gate->phase, key) >
			      (1 + ROUNDING_SHARE) * ceiling)
		return "the command's own traffic rose above the limit, but a fall in other "
		       "traffic hides that. " USE_OWN_READS;
	return NULL;
}

static const char *doubt_about_comparison(const struct gate *gate, const struct series *before,
					  const struct series *after)
{
	const char *key = gate->figure->key;

	if (record_ends_command(before->last) != record_ends_command(after->last))
		return "one side is a command's run, and the other has samples that belong to no "
		       "finished command. Record both in the same way";
	if (figure_needs_counters(gate->figure) &&
	    !summaries_count_alike(before->last, after->last))
		return formatted(
			"the baseline is %s, and this is %s. Record the baseline again here",
			summary_describe_traffic(before->last),
			summary_describe_traffic(after->last));
	if (figure_is(key, FIGURES_THAT_ADD_UP) && series_differ_in_length(before, after))
		return "the two sides differ in length. Limit a rate, such as total_bytes_per_second";
	if (figure_is(key, FIGURES_BY_PEAK) &&
	    fabs(series_figure(before, after, NULL, "peak_bytes_per_second").median_change) >
		    UNLIKE_PEAK)
		return "the two sides have different peaks. Give --peak, which applies to both";
	if (figure_is(key, FIGURES_BY_SAMPLE) && has_longer_samples(before, after))
		return "the samples are longer than the baseline's, and so hide more of a spike. Give both sides the same -d";
	return NULL;
}

static const char *doubt_about_baseline(const struct gate *gate, const struct series *before,
					const struct series *after)
{
	const char *doubt = doubt_about_side(gate, before, true);

	return doubt ? formatted("in the baseline, %s", doubt) :
		       doubt_about_comparison(gate, before, after);
}

/*
 * Returns NULL if the gate's figure can be trusted. Otherwise returns the reason and the remedy, as
 * temporary text. `before` is NULL unless the gate limits a change.
 */
static const char *doubt_about(const struct gate *gate, const struct series *before,
			       const struct series *after)
{
	const char *doubt = doubt_about_side(gate, after, false);

	if (!doubt && before)
		doubt = doubt_about_baseline(gate, before, after);
	return doubt ? doubt : doubt_about_pass(gate, before, after);
}

struct judge {
	struct consumer consumer;
	struct consumer *next; /* NULL while the recording to compare with is read */
	struct judge_request request;
	struct run_log baseline, own;
	struct selection before, after; /* chosen from those logs when the stream ends */
};

static struct run_log *current_log(struct judge *judge)
{
	return judge->next ? &judge->own : &judge->baseline;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct judge *judge = (struct judge *)consumer;

	if (!record->repeated)
		run_log_add(current_log(judge), record);
	/* Our own comparison replaces a recorded one. */
	if (judge->next && !(record->type == RECORD_COMPARISON && judge->request.compares))
		judge->next->take(judge->next, record);
}

static bool has_success(const struct record *summaries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!record_is_failed_run(&summaries[i]))
			return true;
	return false;
}

/* A gate on a replay's single runs uses their medians, which no recorded result shows. */
static bool lacks_result(const struct judge *judge)
{
	const struct selection *after = &judge->after;

	return !judge->request.compares && after->count > 1 &&
	       record_ends_command(after->summaries) && !after->summaries->series.id;
}

static void give(struct judge *judge, struct record *result)
{
	judge->next->take(judge->next, result);
	record_free(result);
}

static void give_results(struct judge *judge, enum ending ending)
{
	const struct selection *after = &judge->after;
	struct record result;
	bool has_figures;

	judge->after = run_log_select_latest(&judge->own);
	judge->before = run_log_select_baseline(&judge->baseline, after);
	if (ending == ENDING_FAILED || after->count == 0)
		return;
	has_figures = has_success(after->summaries, after->count);
	if ((judge->request.is_series || lacks_result(judge)) &&
	    (has_figures || after->summaries->series.name)) {
		results_write(after, &result);
		give(judge, &result);
	}
	if (judge->request.compares && has_figures) {
		results_compare(&judge->before, after, &result);
		give(judge, &result);
	}
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct judge *judge = (struct judge *)consumer;

	if (judge->next) {
		give_results(judge, ending);
		consumer_finish(judge->next, ending);
	}
}

struct judge *judge_open(const struct judge_request *request)
{
	struct judge *judge = memory_zeroed(1, sizeof *judge);

	judge->consumer = (struct consumer){ take, .finish = finish };
	judge->request = *request;
	judge->own.is_window = request->is_window;
	return judge;
}

struct consumer *judge_baseline(struct judge *judge)
{
	return &judge->consumer;
}

bool judge_has_baseline(const struct judge *judge)
{
	return has_success(judge->baseline.summaries, judge->baseline.count);
}

struct consumer *judge_stage(struct judge *judge, struct consumer *next)
{
	judge->next = next;
	return &judge->consumer;
}

void judge_note_loss(struct judge *judge, const char *loss)
{
	if (loss)
		text_replace(&current_log(judge)->loss, loss);
}

/* What one gate has found in the jobs so far. */
struct gate_check {
	struct gate gate;
	bool has_doubt, is_above;
};

static void check_job(const struct series *before, const struct series *after, void *context)
{
	struct gate_check *gate_check = context;
	const struct gate *gate = &gate_check->gate;
	const struct series_position *position = after->last ? &after->last->series : NULL;
	const char *job =
		position && position->value ?
			formatted(" with %s", series_setting(position->name, position->value)) :
			"";
	const char *doubt = doubt_about(gate, before, after), *excess;
	struct series_part figure;

	if (doubt) {
		if (!gate_check->has_doubt)
			report("", printable(formatted("--fail-above %s cannot pass%s: %s",
						       gate->text, job, doubt)));
		gate_check->has_doubt = true;
		return;
	}
	figure = series_figure(before, after, gate->phase, gate->figure->key);
	excess = gate_find_excess(gate, &figure);
	if (excess)
		report("",
		       printable(formatted("%s%s%s, which is above --fail-above %s", excess, job,
					   record_is_estimate(after->last) &&
							   figure_needs_counters(gate->figure) ?
						   " by an estimate" :
						   "",
					   gate->text)));
	gate_check->is_above |= excess != NULL;
}

int judge_gates(const struct judge *judge)
{
	const struct words *gates = &judge->request.gates;
	const struct selection *after = &judge->after;
	int failure = (int)problem_exit_status(PROBLEM_FAILURE, judge->request.is_command);
	struct gate_check gate_check = { 0 };
	bool has_doubt = false;

	if (gates->count == 0 && after->count > 0 && !has_success(after->summaries, after->count)) {
		report("", FAILED_RUN);
		return failure;
	}
	for (size_t i = 0; i < gates->count; i++) {
		gate_parse(gates->items[i], &gate_check.gate);
		gate_check.has_doubt = false;
		if (after->count == 0)
			check_job(NULL, &(struct series){ .selection = after }, &gate_check);
		series_for_each_job(gate_check.gate.is_relative ? &judge->before : NULL, after,
				    check_job, &gate_check);
		has_doubt |= gate_check.has_doubt;
	}
	return has_doubt ? failure : gate_check.is_above ? STATUS_ABOVE_LIMIT : STATUS_OK;
}

void judge_close(struct judge *judge)
{
	selection_free(&judge->before);
	selection_free(&judge->after);
	run_log_free(&judge->baseline);
	run_log_free(&judge->own);
	free(judge);
}
