#include "analysis/gate.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/results.h"
#include "analysis/summary.h"
#include "base/clock.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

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

/* Takes a key, or the name that tables show, with any sign between its words. */
static const char *key_of(char *name)
{
	const char *key = formatted("%s", name);

	for (char *sign = name; (sign = strpbrk(sign, "_-"));)
		*sign = ' ';
	for (const struct figure_name *figure = figure_names; figure->key; figure++)
		if (strcasecmp(name, figure->name + strspn(figure->name, " ")) == 0)
			return figure->key;
	return key;
}

/* A phase's name may contain any character, so the text is split from the right. */
const char *gate_parse(const char *text, struct gate *gate)
{
	char *start = formatted("%s", text), *equals = strrchr(start, '='), *colon;
	enum scope scope = SCOPE_MACHINE;
	const char *key;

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
	key = key_of(colon ? colon + 1 : start);
	/* A higher score is a better one, so a gate limits how much slower it may get. */
	if (figure_is(key, "*score") && !(strcmp(key, "score") == 0 && strchr(equals + 1, '%')))
		return "a figure for which lower is better, such as seconds_per_unit=50ms; or score=5% for a slowdown";
	gate->figure = figure_named(strcmp(key, "score") == 0 ? "seconds_per_unit" : key, scope);
	if (!gate->figure)
		return formatted("a key of %s: %sor another number in imctop-json(5)",
				 colon ? "a phase" : "the summary", known_keys(scope));
	return parse_limit(equals + 1, gate);
}

struct judge {
	struct consumer consumer;
	struct consumer *next; /* NULL while the recording to compare with is read */
	struct judge_request request;
	struct run_log baseline, own;
	struct selection before, after; /* chosen from those logs when the stream ends */
	struct record held; /* the last summary, so that the outcome can come before it */
	struct record outcome;
	bool has_recorded_result; /* since the last summary */
};

static struct run_log *current_log(struct judge *judge)
{
	return judge->next ? &judge->own : &judge->baseline;
}

static void give(struct judge *judge, struct record *record)
{
	if (record->rows)
		judge->next->take(judge->next, record);
	record_free(record);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct judge *judge = (struct judge *)consumer;

	if (!record->repeated)
		run_log_add(current_log(judge), record);
	if (record_is(record, OF_SUMMARIES | OF_SERIES))
		judge->has_recorded_result = record->type != RECORD_SUMMARY;
	/* Our own comparison and outcome replace recorded ones. */
	if (!judge->next || record->type == RECORD_GATE ||
	    (record->type == RECORD_COMPARISON && judge->request.compares))
		return;
	if (record->type != RECORD_PROFILE)
		give(judge, &judge->held);
	if (record->type == RECORD_SUMMARY && judge->request.gates.count > 0)
		record_copy(&judge->held, record);
	else
		judge->next->take(judge->next, record);
}

static bool has_success(const struct record *summaries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!record_is_failed_run(&summaries[i]))
			return true;
	return false;
}

/* A gate on a replay uses the medians of its runs, which it shows unless a recorded result does. */
static bool lacks_result(const struct judge *judge)
{
	const struct selection *after = &judge->after;

	return !judge->request.compares && after->count > 1 &&
	       record_ends_command(after->summaries) && !judge->has_recorded_result;
}

/* What one gate has found in the jobs so far. The worst of them speaks for all. */
struct finding {
	struct gate gate;
	enum outcome outcome;
	double value;
	const char *text;
};

static const char *describe_value(const struct gate *gate, const struct series_part *figure)
{
	const char *key = gate->figure->key,
		   *after = figure_format(key, figure->after.median, UNIT_AUTO);
	double value = gate_value(gate, figure);

	if (!gate->is_relative)
		return formatted("%s is %s (%.12g)", key, after, value);
	if (isnan(value))
		return formatted("%s rose from 0 to %s", key, after);
	return formatted("%s %s by %.4g%%, from %s to %s", key, value < 0 ? "fell" : "rose",
			 fabs(value) * 100, figure_format(key, figure->before.median, UNIT_AUTO),
			 after);
}

static void check_job(const struct series *before, const struct series *after, void *context)
{
	struct finding *worst = context, found = { worst->gate, GATE_REFUSED, .value = NAN };
	const struct gate *gate = &worst->gate;
	const char *lack = conditions_lack(gate, before, after);
	const struct series_part figure =
		series_figure(before, after, gate->phase, gate->figure->key);

	if (lack) {
		found.text = formatted("--fail-above %s cannot pass: %s", gate->text,
				       series_qualify(after, lack));
	} else {
		found.value = gate_value(gate, &figure);
		found.outcome = found.value <= gate->limit ? GATE_PASSED : GATE_FAILED;
		found.text = formatted(
			"%s%s, which is %s --fail-above %s",
			series_qualify(after, describe_value(gate, &figure)),
			record_is_estimate(after->last) && figure_needs_counters(gate->figure) ?
				" by an estimate" :
				"",
			found.outcome == GATE_PASSED ? "within" : "above", gate->text);
	}
	if (found.outcome > worst->outcome ||
	    (found.outcome == worst->outcome && found.value > worst->value))
		*worst = found;
}

static void mark_as_gated(struct record *comparison, const struct gate *gate)
{
	for (struct row *row = comparison->rows;
	     row && row < comparison->rows + comparison->row_count; row++)
		if (scopes[row->scope].is_keyed && text_equals(row->name, gate->figure->key) &&
		    text_equals(gate->phase, row->scope == SCOPE_PHASE_FIGURE ?
						     comparison->rows[row->parent].name :
						     NULL))
			row->series.is_gated = FLAG_TRUE;
}

/* What a reader of a pass would otherwise miss, as sentences that each begin with a full stop. */
static const char *describe_rest(const struct judge *judge, const struct record *comparison)
{
	const struct record *last = &judge->after.summaries[judge->after.count - 1];
	const char *text = "";

	for (const struct figure_name *name = figure_names; comparison->rows && name->key; name++) {
		const struct row *figure = comparison_shown(comparison, comparison->rows, name);

		if (figure && figure->series.is_gated != FLAG_TRUE &&
		    text_starts_with(comparison_judgement(figure), "worse"))
			text = formatted(
				"%s. But %s got worse, from %s to %s", text, name->key,
				figure_format(name->key, figure->series.before.median, UNIT_AUTO),
				figure_format(name->key, figure->series.after.median, UNIT_AUTO));
	}
	return last->summary.remained ? formatted("%s. %s", text, remained_text(last)) : text;
}

static void add_limit(struct record *outcome, const struct finding *finding)
{
	const struct gate *gate = &finding->gate;
	struct row *row = record_add_row(outcome, SCOPE_LIMIT, MACHINE);

	row->name = record_keep(outcome, formatted("%s%s%s", text_or(gate->phase, ""),
						   gate->phase ? ":" : "", gate->figure->key));
	row->gate = (struct limit_part){ gate->limit, finding->value,
					 gate->is_relative ? FLAG_TRUE : FLAG_FALSE,
					 finding->outcome == GATE_PASSED ? FLAG_TRUE : FLAG_FALSE };
	outcome->outcome = MAX(outcome->outcome, finding->outcome);
}

/* `comparison` may be zeroed. The reason begins with the gates that decided the outcome. */
static void decide(struct judge *judge, struct record *comparison)
{
	const struct selection *after = &judge->after;
	struct record *outcome = &judge->outcome;
	const char *texts[GATE_REFUSED + 1] = { "", "", "", "" }, *reason;

	record_init(outcome, RECORD_GATE);
	outcome->time_us = after->count ? after->summaries[after->count - 1].time_us :
					  clock_instant().wall_ns / NS_PER_US;
	outcome->lists = SCOPE_BIT(SCOPE_LIMIT);
	for (size_t i = 0; i < judge->request.gates.count; i++) {
		struct finding finding = { .value = NAN };

		gate_parse(judge->request.gates.items[i], &finding.gate);
		assert(finding.gate.figure); /* the options were checked */
		if (after->count == 0)
			check_job(NULL, &(struct series){ .selection = after }, &finding);
		series_for_each_job(finding.gate.is_relative ? &judge->before : NULL, after,
				    check_job, &finding);
		mark_as_gated(comparison, &finding.gate);
		add_limit(outcome, &finding);
		texts[finding.outcome] = formatted("%s. %s", texts[finding.outcome], finding.text);
	}
	reason = formatted("%s%s%s%s", texts[GATE_REFUSED], texts[GATE_FAILED], texts[GATE_PASSED],
			   outcome->outcome == GATE_PASSED ? describe_rest(judge, comparison) : "");
	outcome->rows[MACHINE].verdict.reason = record_keep(outcome, reason + strlen(". "));
}

/* The outcome comes before the last summary or result, so that a script still finds that last. */
static void finish(struct consumer *consumer, enum ending ending)
{
	struct judge *judge = (struct judge *)consumer;
	const struct selection *after = &judge->after;
	struct record result = { 0 }, comparison = { 0 };

	if (!judge->next)
		return;
	judge->after = run_log_select_latest(&judge->own);
	judge->before = run_log_select_baseline(&judge->baseline, after);
	if (ending != ENDING_FAILED && after->count > 0) {
		bool has_figures = has_success(after->summaries, after->count);

		if ((judge->request.is_series || lacks_result(judge)) &&
		    (has_figures || after->summaries->series.name))
			results_write(after, &result);
		if (judge->request.compares && has_figures)
			results_compare(&judge->before, after, &comparison);
	}
	if (judge->request.gates.count > 0) {
		decide(judge, &comparison);
		judge->next->take(judge->next, &judge->outcome);
	}
	give(judge, &judge->held);
	give(judge, &result);
	give(judge, &comparison);
	consumer_finish(judge->next, ending);
}

struct judge *judge_open(const struct judge_request *request)
{
	struct judge *judge = memory_zeroed(1, sizeof *judge);

	judge->consumer = (struct consumer){ take, .finish = finish };
	judge->request = *request;
	return judge;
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

void judge_note_input(struct judge *judge, const char *loss, double window_seconds)
{
	if (loss)
		text_replace(&current_log(judge)->loss, loss);
	current_log(judge)->window_seconds = window_seconds;
}

int judge_gates(const struct judge *judge)
{
	const struct selection *after = &judge->after;
	enum outcome outcome = judge->outcome.outcome;

	if (outcome == GATE_PASSED ||
	    (!outcome && (after->count == 0 || has_success(after->summaries, after->count))))
		return STATUS_OK;
	report("", outcome ? printable(judge->outcome.rows[MACHINE].verdict.reason) : FAILED_RUN);
	return outcome == GATE_FAILED ?
		       STATUS_ABOVE_LIMIT :
		       (int)problem_exit_status(PROBLEM_FAILURE, judge->request.is_command);
}

void judge_close(struct judge *judge)
{
	record_free(&judge->outcome);
	free(judge->before.summaries);
	free(judge->after.summaries);
	run_log_free(&judge->baseline);
	run_log_free(&judge->own);
	free(judge);
}
