#include "analysis/summary.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/diagnosis.h"
#include "analysis/score.h"
#include "analysis/totals.h"
#include "analysis/verdict.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/ranking.h"
#include "model/timeline.h"

#define TRIVIAL_SHARE 0.02
#define LATE_SHARE 0.1	/* of a run's work, at its end, in which a first mark may be late */
#define EXIT_SHARE 0.02 /* of a phase's work, which its program's exit may add */

enum { PHASE_NAME_LIMIT = 1024 };

struct phase {
	char name[PHASE_NAME_LIMIT + 1];
	int64_t count;
	struct row_totals *rows; /* NULL before its first sample */
};

/* A zeroed struct is empty. */
struct phases {
	struct phase *list; /* in the order in which they first came */
	size_t count;
	size_t current;
	char *run_id; /* the run in which the current phase began */
	bool has_marks;
	bool overflowed;
};

static size_t find(const struct phases *phases, const char *name)
{
	size_t i = 0;

	while (i < phases->count && !text_equals(phases->list[i].name, name))
		i++;
	return i;
}

static void begin(struct phases *phases, const char *name, const char *run_id)
{
	struct phase wanted = { 0 };

	TEXT_SET(wanted.name, name);
	if (find(phases, wanted.name) >= PHASE_LIMIT) {
		TEXT_SET(wanted.name, OTHERS);
		phases->overflowed = true;
	}
	phases->current = find(phases, wanted.name);
	if (phases->current == phases->count)
		*APPEND(phases->list, phases->count) = wanted;
	phases->list[phases->current].count++;
	text_replace(&phases->run_id, run_id);
}

/* All samples must have one layout. */
static void phases_add(struct phases *phases, const struct record *sample)
{
	struct phase *phase;

	if (phases->count == 0 || !text_equals(phases->run_id, sample->run.id))
		begin(phases, UNMARKED, sample->run.id);
	phase = &phases->list[phases->current];
	if (!phase->rows)
		phase->rows = row_totals_for_rows(sample);
	row_totals_add_rows(phase->rows, sample);
}

/* Counters that see only the COMMAND have its reads. `told` is from its ending, and may be NULL. */
static void adopt_own_figures(struct record *sum, const struct row *told)
{
	struct row *row = &sum->rows[MACHINE];

	row->command = told ? told->command : row_of(SCOPE_PHASE, MACHINE).command;
	row->score_unit = told ? record_keep(sum, told->score_unit) : NULL;
	if (told && sum->counts_only_command == FLAG_TRUE && row->flow.quality < QUALITY_PARTIAL)
		row->command.read_bytes = row->flow.bytes[READ];
}

static void add_row(const struct phase *phase, const struct record *ending, struct record *summary)
{
	const struct row *told =
		record_ends_command(summary) ? summary_find_phase(ending, phase->name) : NULL;
	struct row row = row_of(SCOPE_PHASE, MACHINE);
	struct record sum;
	double utilization;

	record_copy_layout(&sum, summary);
	row.verdict.reason = "The next mark came before the counters could be read";
	if (phase->rows) {
		if (quality_has_numbers(summary->rows[MACHINE].flow.quality) ||
		    record_is_probe_only(summary))
			row_totals_write_rows(phase->rows, &sum);
		sum.interval_seconds = to_billionths(phase->rows[MACHINE].seconds);
		adopt_own_figures(&sum, told);
		sum.rows[MACHINE].verdict = verdict_of(&sum, summary, phase->rows->usual_seconds);
		score_work_out(&sum, summary);
		row = sum.rows[MACHINE];
		row.scope = SCOPE_PHASE;
	} else if (told) {
		row.command.score = told->command.score;
		row.score_unit = told->score_unit;
	}
	utilization = row.limit.utilization;
	row.name = phase->name;
	row.phase = (struct phase_part){ phase->rows ? sum.interval_seconds : 0, phase->count };
	row.limit = limit_of_peak(NAN, NULL, FLAG_UNKNOWN);
	row.limit.utilization = utilization;
	record_add_copy(summary, &row);
	record_free(&sum);
}

/* Appends a row for each phase, if there was any mark. */
static void phases_write(const struct phases *phases, const struct record *ending,
			 struct record *summary)
{
	summary->lists |= SCOPE_BIT(SCOPE_PHASE);
	for (size_t i = 0; i < phases->count && phases->has_marks; i++)
		add_row(&phases->list[i], ending, summary);
	if (phases->overflowed)
		record_warn(summary,
			    formatted("Phases past the first %d names are added up as (others).",
				      PHASE_LIMIT));
}

bool phase_is_trivial(const char *name, double share_of_time)
{
	return text_equals(name, UNMARKED) && share_of_time < TRIVIAL_SHARE;
}

/* A phase's bytes, or its time where none were counted. A slow exit moves few bytes. */
static double work_in(const struct record *summary, const struct row *phase)
{
	return summary->rows[MACHINE].flow.bytes[TOTAL] > 0 ?
		       fmax(count_or_nan(phase->flow.bytes[TOTAL]), 0) :
		       phase->phase.seconds;
}

/*
 * Marks that a program does not flush all arrive as it exits. They show as a tiny end of the run,
 * which begins at the first mark, or at one that came together with the next. If a wrapper's
 * earlier mark was in time, the wrapper's phase gets the work, and the late one is tiny beside it.
 */
bool phase_is_timely(const struct record *summary, const struct row *phase)
{
	double all = 0, before_suspect = 0, previous = 0;
	bool follows_mark = false;

	FOR_EACH_ROW(row, summary, SCOPE_PHASE) {
		if (row <= phase && (!follows_mark || row->phase.seconds == 0))
			before_suspect = all;
		if (row < phase && row->phase.seconds > 0)
			previous = work_in(summary, row);
		follows_mark |= !text_equals(row->name, UNMARKED);
		all += work_in(summary, row);
	}
	return summary->summary.marks_lost != FLAG_TRUE &&
	       before_suspect <= (1 - LATE_SHARE) * all &&
	       work_in(summary, phase) >= EXIT_SHARE * previous;
}

/* Leaves the struct empty. */
static void phases_free(struct phases *phases)
{
	for (size_t i = 0; i < phases->count; i++)
		free(phases->list[i].rows);
	free(phases->list);
	free(phases->run_id);
	*phases = (struct phases){ 0 };
}

#define NOTABLE_SHARE 0.05

/* Fills in the summary's net figures, if it has a baseline. */
static void idle_subtract(struct record *summary)
{
	const struct flow *flow = &summary->rows[MACHINE].flow;
	struct summary *figures = &summary->summary;

	for (enum direction d = 0; d < DIRECTIONS; d++) {
		double rate = flow->rate[d], idle = figures->baseline_rate[d], net_bytes = 0;

		figures->net_rate[d] = NAN;
		figures->net_bytes[d] = UNKNOWN;
		if (isnan(rate) || isnan(idle))
			continue;
		figures->net_rate[d] = fmax(rate - idle, 0);
		if (rate > 0)
			net_bytes = fmax((double)flow->bytes[d], 0) * figures->net_rate[d] / rate;
		figures->net_bytes[d] = llround(fmin(net_bytes, 0x1p61));
	}
	if (figures->net_bytes[READ] != UNKNOWN && figures->net_bytes[WRITE] != UNKNOWN) {
		figures->net_bytes[TOTAL] = figures->net_bytes[READ] + figures->net_bytes[WRITE];
		figures->net_rate[TOTAL] = figures->net_rate[READ] + figures->net_rate[WRITE];
	}
}

bool idle_changed_during(const struct record *summary)
{
	double rate = summary->rows[MACHINE].flow.rate[TOTAL];
	double before = summary->summary.baseline_rate[TOTAL],
	       after = summary->summary.baseline_after_rate;
	double highest = fmax(before, after), lowest = fmin(fmin(before, after), rate);

	if (isnan(before) || isnan(rate))
		return false;
	/*
	 * With no baseline after the run, a fall shows only if the run's rate is below the
	 * baseline.
	 */
	if (isnan(after))
		return rate < before;
	return highest - lowest > NOTABLE_SHARE * fmax(highest, rate - lowest);
}

/*
 * Reads that are not counted as the COMMAND's have two sources. Other work grows with the run's
 * length. Prefetches that the COMMAND's events miss grow with its reads. Only what neither source
 * explains counts as a change.
 */
static double change_in_other_reads(const struct series *before, const struct series *after)
{
	struct series_part all = series_figure(before, after, NULL, "read_bytes"),
			   own = series_figure(before, after, NULL, "command_read_bytes"),
			   time = series_figure(before, after, NULL, "interval_seconds");
	double was = all.before.median - own.before.median,
	       is = all.after.median - own.after.median;
	double by_time = was * (1 + time.median_change), by_reads = was * (1 + own.median_change);
	double explained = fmax(fmin(is, fmax(by_time, by_reads)), fmin(by_time, by_reads));

	return isnan(was) ? NAN : (is - explained) / time.after.median;
}

static struct series_part baseline_of(const struct series *before, const struct series *after,
				      enum direction direction)
{
	return series_figure(before, after, NULL,
			     formatted("baseline_%s_bytes_per_second", direction_names[direction]));
}

double idle_change_between(const struct series *before, const struct series *after)
{
	struct series_part idle = baseline_of(before, after, TOTAL);
	double change = idle.after.median - idle.before.median;
	double notable_bytes = NOTABLE_SHARE * series_median(before, "total_bytes");

	if (isnan(change))
		change = change_in_other_reads(before, after);
	return fabs(change) * series_median(after, "interval_seconds") > notable_bytes ? change : 0;
}

/*
 * The rise in the median, after multiplying each side by its time raised to `power`. A power of 1
 * turns rates into bytes, and -1 turns bytes into rates.
 */
static double rise_of(struct series_part figure, struct series_part time, int power)
{
	return figure.after.median * pow(time.after.median, power) -
	       figure.before.median * pow(time.before.median, power);
}

double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key)
{
	enum direction direction = figure_direction(key);
	int is_bytes = figure_is(key, FIGURES_THAT_ADD_UP);
	struct series_part time = series_figure(before, after, phase, "interval_seconds");
	double rise = rise_of(series_figure(before, after, phase, key), time, 0), idle, own, fall;

	if (direction == DIRECTIONS)
		return NAN;
	idle = rise_of(baseline_of(before, after, direction), time, is_bytes);
	if (!isnan(idle) || direction == WRITE)
		return rise - idle;
	own = rise_of(series_figure(before, after, phase, "command_read_bytes"), time,
		      is_bytes - 1);
	if (!isnan(own))
		return own;
	/*
	 * Before version 1.3, a phase has no reads of its own. Its rise is then bounded by the rise
	 * in the whole run's own reads, and by its visible rise plus the fall in the idle traffic.
	 */
	own = rise_of(series_figure(before, after, NULL, "command_read_bytes"), time, is_bytes - 1);
	fall = fmax(-change_in_other_reads(before, after), 0) * pow(time.after.median, is_bytes);
	return isnan(own) ? NAN : fmin(own, rise + fall);
}

/* Consecutive runs share a summary, but a COMMAND's run has its own. */
struct summariser {
	struct consumer consumer;
	struct consumer *next;
	struct record early_mark; /* a mark that came before any sample of its run */

	/* The summary under construction. */
	struct block block;
	struct phases phases;
	struct timeline timeline;
	bool has_several_runs;
};

/* A phase ends with its run. */
static void add_to_timeline(struct summariser *summariser, const struct record *record)
{
	struct timeline *timeline = &summariser->timeline;

	if (timeline->mark_count > 0 && !text_equals(summariser->phases.run_id, record->run.id))
		timeline_mark(timeline, timeline->span.last_us, NULL);
	timeline_add(timeline, record);
}

/* Takes a sample or a mark. */
static void summary_add(struct summariser *summariser, const struct record *record)
{
	add_to_timeline(summariser, record);
	if (record->type == RECORD_MARK) {
		begin(&summariser->phases, record->mark, record->run.id);
		summariser->phases.has_marks = true;
		return;
	}
	block_add(&summariser->block, record);
	phases_add(&summariser->phases, record);
}

/* Recordings before version 1.3 show dead counters as 0 for their first ten seconds. */
static void disbelieve(struct record *summary)
{
	FOR_EACH_IN_LAYOUT(row, summary) {
		row_drop_flow(row, QUALITY_MISSING);
		row->limit.utilization = row->near_limit_seconds = NAN;
	}
	summary->summary.p95_rate = NAN;
	summary->attribution.unattributed_bytes = UNKNOWN;
	record_warn(summary, "The counters stand still, so nothing was measured.");
}

const char *remained_text(const struct record *summary)
{
	return formatted("When the command ended, %s remained. Its later work is not counted",
			 summary->summary.remained);
}

static void warn_of_ending(struct record *summary)
{
	const struct summary *figures = &summary->summary;

	if (figures->stopped_early == FLAG_TRUE)
		record_warn(
			summary,
			"The command was told to stop by a signal, so it may not have finished.");
	if (figures->left_running == FLAG_TRUE)
		record_warn(
			summary,
			"The command ended while work that it had started was still running, so "
			"the figures miss that work. Make it wait for its children.");
	else if (figures->remained)
		record_warn(summary, formatted("%s.", remained_text(summary)));
	if (figures->bad_score)
		record_warn(
			summary,
			formatted(
				"The line \"%s\" is no score. Write a rate and its unit, as in: score 15.3 tokens/s",
				figures->bad_score));
	if (figures->marks_lost == FLAG_TRUE && !name_list_has(&summary->warnings, MARK_FLOOD))
		record_warn(
			summary,
			"Some marks may be missing or late, because the file in $IMCTOP_MARK was removed or replaced, or a mark had no newline.");
	if (idle_changed_during(summary))
		record_warn(
			summary,
			"The idle traffic did not stay at the rate that --baseline measured, so the net figures are wrong.");
}

/* Copies the facts about a command that its samples do not hold. */
static void adopt_command(struct record *summary, const struct record *ending)
{
	const struct summary sampled = summary->summary;
	struct summary *figures = &summary->summary;

	name_list_free(&summary->run.command);
	summary->run.command = name_list_copy(&ending->run.command);
	summary->series = ending->series;
	*figures = ending->summary;
	figures->p95_rate = sampled.p95_rate;
	figures->unrecorded_seconds = sampled.unrecorded_seconds;
	figures->stall_kind = figures->stall_kind ? figures->stall_kind : sampled.stall_kind;
	record_keep_texts(summary);
	adopt_own_figures(summary, ending->rows);
	summary->lists |= ending->lists & SCOPE_BIT(SCOPE_FUNCTION);
	record_add_list(summary, ending, SCOPE_FUNCTION);
	idle_subtract(summary);
	warn_of_ending(summary);
}

/* A recorded summary covers more time than our samples do if the start of its run was cut off. */
static void take_ending(struct record *summary, const struct record *ending)
{
	double more = ending->interval_seconds - summary->interval_seconds;

	if (!(fabs(more) > 1e-4))
		adopt_command(summary, ending);
	else if (more > 0)
		summary->summary.unrecorded_seconds = to_billionths(more);
}

static void summary_make(const struct summariser *summariser, const struct record *ending,
			 struct record *summary)
{
	struct summary *figures = &summary->summary;

	block_write(&summariser->block, RECORD_SUMMARY, summary);
	if (summariser->block.unrecorded_seconds > 0)
		figures->unrecorded_seconds = to_billionths(summariser->block.unrecorded_seconds);
	figures->p95_rate = histogram_percentile(&summariser->block.rates, 0.95);
	if (summary->rows[MACHINE].flow.bytes[TOTAL] == 0)
		disbelieve(summary);
	if (ending)
		take_ending(summary, ending);
	summary->rows[MACHINE].verdict =
		verdict_of(summary, summary, summariser->block.rows->usual_seconds);
	row_keep_texts(&summary->rows[MACHINE], &summary->texts);
	phases_write(&summariser->phases, ending, summary);
	diagnose_by_phases(summary);
	score_settle(summary);
	/* If the peak is wrong, the time near the limit is unknown. */
	for (size_t i = 0; i < summary->row_count && summary_lacks_true_peak(summary); i++)
		summary->rows[i].near_limit_seconds = NAN;
	record_set_timeline(summary, &summariser->timeline);
}

static void summary_free(struct summariser *summariser)
{
	block_free(&summariser->block);
	phases_free(&summariser->phases);
	timeline_free(&summariser->timeline);
	summariser->block.usual_seconds = 0;
	summariser->has_several_runs = false;
}

/* `ending` is NULL unless the samples are those of a COMMAND's run. */
static void conclude(struct summariser *summariser, const struct record *ending)
{
	struct record summary;

	if (summariser->block.samples == 0)
		return;
	summary_make(summariser, ending, &summary);
	summariser->next->take(summariser->next, &summary);
	record_free(&summary);
	summary_free(summariser);
}

static bool is_of_last_run(const struct summariser *summariser, const struct record *record)
{
	const struct block *block = &summariser->block;

	return block->samples > 0 && text_equals(block->last.run.id, record->run.id);
}

static void take_mark(struct summariser *summariser, const struct record *mark)
{
	if (is_of_last_run(summariser, mark)) {
		summary_add(summariser, mark);
	} else {
		record_free(&summariser->early_mark);
		record_copy(&summariser->early_mark, mark);
	}
}

static void take_sample(struct summariser *summariser, const struct record *sample)
{
	if (continuity_ends_summary(&summariser->block.last, sample))
		conclude(summariser, NULL);
	summariser->has_several_runs |=
		summariser->block.samples > 0 && !is_of_last_run(summariser, sample);
	if (summariser->early_mark.rows &&
	    text_equals(summariser->early_mark.run.id, sample->run.id))
		summary_add(summariser, &summariser->early_mark);
	record_free(&summariser->early_mark);
	summary_add(summariser, sample);
}

/*
 * Returns whether our own summary takes the place of this one. It cannot if the samples are
 * missing, or if they were added to earlier runs: before version 1.2, only a run's end said that
 * it was a COMMAND's.
 */
static bool replaces(struct summariser *summariser, const struct record *summary)
{
	bool is_replaced = is_of_last_run(summariser, summary) &&
			   !(record_ends_command(summary) && summariser->has_several_runs);

	if (!is_replaced || record_ends_command(summary))
		conclude(summariser, is_replaced ? summary : NULL);
	return is_replaced;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct summariser *summariser = (struct summariser *)consumer;

	if (record->type == RECORD_SAMPLE && !record->repeated)
		take_sample(summariser, record);
	if (record->type == RECORD_MARK && !record->repeated)
		take_mark(summariser, record);
	if (record_is(record, OF_SERIES) && !record->repeated)
		conclude(summariser, NULL);
	if (record->type != RECORD_SUMMARY || record->repeated || !replaces(summariser, record))
		summariser->next->take(summariser->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct summariser *summariser = (struct summariser *)consumer;

	/* After a failure, the samples so far are still written, but are not summarised. */
	if (ending != ENDING_FAILED)
		conclude(summariser, NULL);
	consumer_finish(summariser->next, ending);
	summary_free(summariser);
	record_free(&summariser->early_mark);
	free(summariser);
}

struct consumer *summariser_open(struct consumer *next)
{
	struct summariser *summariser = memory_zeroed(1, sizeof *summariser);

	*summariser = (struct summariser){ { take, .finish = finish }, .next = next };
	return &summariser->consumer;
}
