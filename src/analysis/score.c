#include "analysis/score.h"

#include <string.h>

#include "analysis/summary.h"
#include "base/text.h"
#include "model/limit.h"

#define MOSTLY_OWN_SHARE 0.8 /* of the traffic */

/* A phase whose mean rate is below this share of its highest also held other work, or none. */
#define STEADY_SHARE 0.8
#define FEWEST_UNMARKED_SAMPLES 3 /* of which the last is cut short */

/* The period of a score's unit in seconds, such as 60 for "tokens/min". NAN if it has none. */
static double period_of(const char *unit)
{
	static const struct {
		const char *pattern;
		double seconds;
	} periods[] = { { "@(!(*/*)|*/s?(ec?(ond)))", 1 },
			{ "*/min?(ute)", 60 },
			{ "*/h?(our)", 3600 },
			{ "*/day", 86400 } };

	for (size_t i = 0; i < COUNT_OF(periods); i++)
		if (figure_is(unit, periods[i].pattern))
			return periods[i].seconds;
	return NAN;
}

/*
 * The command's part of the traffic, or NAN if much of it may be somebody else's. Writes are taken
 * to be as much its own as the reads are, unless they went on after it had ended. Ordinary stores
 * read first, so more writes than reads are not accounted for.
 */
static double own_rate(const struct record *sum, const struct record *whole)
{
	const struct row *row = &sum->rows[MACHINE];
	const double *rate = row->flow.rate;
	double rate_after_end = whole->summary.baseline_after_rate;
	double share = count_or_nan(row->command.read_bytes) / sum->interval_seconds /
		       fmin(rate[READ], rate[TOTAL]);

	if (rate[WRITE] > 0 && sum->counts_only_command != FLAG_TRUE) {
		if (rate[WRITE] > rate[READ] || isnan(rate_after_end) || isnan(share))
			share = NAN;
		else
			share = fmin(share, 1 - fmin(rate_after_end, rate[WRITE]) / rate[TOTAL]);
	}
	if (sum->summary.baseline_seconds > 0 && !(share >= MOSTLY_OWN_SHARE) &&
	    !idle_changed_during(whole))
		share = 1 - sum->summary.baseline_rate[TOTAL] / rate[TOTAL];
	return share >= MOSTLY_OWN_SHARE && row->flow.quality < QUALITY_PARTIAL ?
		       fmin(share, 1) * rate[TOTAL] :
		       NAN;
}

/*
 * An unmarked run may include a start-up that the score does not describe. So it also needs enough
 * samples to show a change, and may spend at most a tenth of its time below half of its mean rate.
 */
static bool is_steady(const struct record *sum, const struct record *whole)
{
	const struct row *row = &sum->rows[MACHINE];

	return row->flow.rate[TOTAL] >= STEADY_SHARE * row->max_rate &&
	       (sum != whole ||
		(sum->merged.samples >= FEWEST_UNMARKED_SAMPLES &&
		 histogram_percentile(&sum->merged.rates, 0.1) >= row->flow.rate[TOTAL] / 2));
}

void score_work_out(struct record *sum, const struct record *whole)
{
	struct row *row = &sum->rows[MACHINE];
	struct command_part *own = &row->command;
	double period = period_of(text_or(row->score_unit, ""));

	own->seconds_per_unit = own->score > 0 ? period / own->score : NAN;
	own->bytes_per_unit = own->most_score = NAN;
	if (is_steady(sum, whole))
		own->bytes_per_unit = own_rate(sum, whole) * own->seconds_per_unit;
	if (own->bytes_per_unit > 0 && !record_is_estimate(sum) && !summary_lacks_true_peak(sum) &&
	    (row->verdict.bound == BOUND_BANDWIDTH || row->verdict.bound == NO_BOUND) &&
	    limit_most_rate(row) > 0)
		own->most_score =
			fmax(period * limit_most_rate(row) / own->bytes_per_unit, own->score);
}

void score_settle(struct record *summary)
{
	struct row *run = &summary->rows[MACHINE];

	score_work_out(summary, summary);
	if (record_count(summary, run, SCOPE_PHASE) > 0 || summary->summary.marks_lost == FLAG_TRUE)
		run->command.bytes_per_unit = run->command.most_score = NAN;
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE) {
		if (!phase_is_timely(summary, phase))
			phase->command.bytes_per_unit = phase->command.most_score = NAN;
		if (phase->command.score == run->command.score &&
		    text_equals(phase->score_unit, run->score_unit)) {
			run->command.bytes_per_unit = phase->command.bytes_per_unit;
			run->command.most_score = phase->command.most_score;
		}
	}
}

/* Makes "token" of "tokens/s", and "query" of "queries/s". */
static const char *unit_of_work(const char *unit)
{
	int length = (int)strcspn(unit, "/");

	if (!figure_is(unit, "?*/*"))
		return "unit";
	if (figure_is(unit, "+([!/])ies/*"))
		return formatted("%.*sy", length - (int)strlen("ies"), unit);
	return formatted("%.*s", length - figure_is(unit, "+([!/])[a-rt-z]s/*"), unit);
}

const char *score_text(const struct record *record, const struct row *row, enum unit unit)
{
	const struct limit *limit = &record->rows[MACHINE].limit;
	const char *name = text_or(row->score_unit, "");
	double score = figure_typical(record, row, "score"),
	       bytes = figure_typical(record, row, "bytes_per_unit"),
	       most = figure_typical(record, row, "most_score");
	const char *text = formatted("The score was %s%s%s", figure_format("score", score, unit),
				     *name ? " " : "", name);

	if (isnan(score))
		return NULL;
	if (isnan(bytes))
		return formatted("%s. Its bytes are not known: see SCORES in imctop(7)", text);
	text = formatted("%s, at %s per %s", text, figure_format("bytes_per_unit", bytes, unit),
			 unit_of_work(name));
	if (isnan(most))
		return text;
	return formatted(
		limit_is_achievable(limit) ?
			"%s. This memory allows about %s, by its %s peak" :
			"%s. This memory allows less than %s, by its %s peak, which it never reaches",
		text, figure_format("score", most, unit), limit_origin(limit->source));
}
