#include "analysis/judge.h"

#include <stdlib.h>

#include "analysis/doubt.h"
#include "analysis/results.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"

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
struct hearing {
	struct gate gate;
	bool has_doubt, is_above;
};

static void hear(const struct series *before, const struct series *after, void *context)
{
	struct hearing *hearing = context;
	const struct gate *gate = &hearing->gate;
	const struct series_place *place = after->last ? &after->last->series : NULL;
	const char *job = place && place->value ?
				  formatted(" with %s", series_setting(place->name, place->value)) :
				  "";
	const char *doubt = doubt_about(gate, before, after), *excess;
	struct series_part figure;

	if (doubt) {
		if (!hearing->has_doubt)
			report("", printable(formatted("--fail-above %s cannot pass%s: %s",
						       gate->text, job, doubt)));
		hearing->has_doubt = true;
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
	hearing->is_above |= excess != NULL;
}

int judge_gates(const struct judge *judge)
{
	const struct words *gates = &judge->request.gates;
	const struct selection *after = &judge->after;
	int failure = (int)problem_exit_status(PROBLEM_FAILURE, judge->request.is_command);
	struct hearing hearing = { 0 };
	bool has_doubt = false;

	if (gates->count == 0 && after->count > 0 && !has_success(after->summaries, after->count)) {
		report("", FAILED_RUN);
		return failure;
	}
	for (size_t i = 0; i < gates->count; i++) {
		gate_parse(gates->items[i], &hearing.gate);
		hearing.has_doubt = false;
		if (after->count == 0)
			hear(NULL, &(struct series){ .selection = after }, &hearing);
		series_for_each_job(hearing.gate.is_relative ? &judge->before : NULL, after, hear,
				    &hearing);
		has_doubt |= hearing.has_doubt;
	}
	return has_doubt ? failure : hearing.is_above ? STATUS_ABOVE_LIMIT : STATUS_OK;
}

void judge_close(struct judge *judge)
{
	selection_free(&judge->before);
	selection_free(&judge->after);
	run_log_free(&judge->baseline);
	run_log_free(&judge->own);
	free(judge);
}
