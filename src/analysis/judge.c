#include "analysis/judge.h"

#include <stdlib.h>

#include "analysis/gate.h"
#include "analysis/series.h"
#include "base/memory.h"
#include "base/report.h"

struct judge {
	struct consumer consumer;
	struct consumer *next; /* NULL while the recording to compare with is read */
	struct judge_request request;
	struct series before, after;
	struct record runs, comparison; /* at the end, if they can be made */
};

static void take(struct consumer *consumer, const struct record *record)
{
	struct judge *judge = (struct judge *)consumer;

	if (record->type == RECORD_SUMMARY && !record->repeated)
		series_add(judge->next ? &judge->after : &judge->before, record);
	/* Ours takes the place of a recorded one. */
	if (judge->next && !(record->type == RECORD_COMPARISON && judge->request.compares))
		judge->next->take(judge->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct judge *judge = (struct judge *)consumer;

	if (ending == ENDING_FAILED || judge->after.runs == 0)
		return;
	series_write(&judge->after, &judge->runs);
	if (judge->request.is_series)
		judge->next->take(judge->next, &judge->runs);
	if (judge->request.compares) {
		series_compare(&judge->before, &judge->after, &judge->comparison);
		judge->next->take(judge->next, &judge->comparison);
	}
}

static int close_stage(struct consumer *consumer, struct diag *diag)
{
	(void)consumer, (void)diag;
	return 0;
}

struct judge *judge_open(const struct judge_request *request)
{
	struct judge *judge = memory_zeroed(1, sizeof *judge);

	judge->consumer = (struct consumer){ take, finish, .close = close_stage };
	judge->request = *request;
	return judge;
}

struct consumer *judge_baseline(struct judge *judge)
{
	return &judge->consumer;
}

bool judge_has_baseline(const struct judge *judge)
{
	return judge->before.runs > 0;
}

struct consumer *judge_stage(struct judge *judge, struct consumer *next)
{
	judge->next = next;
	return &judge->consumer;
}

/* Why a figure that is within its limit still proves nothing, or NULL. */
static const char *doubt_about(const struct judge *judge, const struct gate *gate)
{
	const struct series *after = &judge->after;

	if (after->has_holes || (gate->is_relative && judge->before.has_holes))
		return "a recording lacks some samples of a run, as after a full disk. Record it again, or choose a whole part with --from and --to";
	if (after->strays > 0 ||
	    (gate->is_relative && judge->before.is_of_commands && !after->is_of_commands))
		return "the recording has samples of no finished command. Record it again, or choose a part with --from and --to";
	if (!gate->is_relative && !after->is_of_commands && after->runs > 1)
		return "the recording has parts that cannot be added up. Choose one with --from and --to";
	return NULL;
}

int judge_gates(const struct judge *judge, bool saw_everything)
{
	const struct words *gates = &judge->request.gates;
	int failure = (int)problem_exit_status(PROBLEM_FAILURE, judge->request.is_command),
	    status = STATUS_OK;
	struct diag diag;

	if (judge->after.failures > 0 && (gates->count > 0 || judge->after.runs == 0)) {
		report("",
		       "a COMMAND failed or was stopped, so its figures cannot be judged. Record it again");
		return failure;
	}
	if (gates->count > 0 && (!saw_everything || !judge->runs.rows)) {
		report("",
		       "--fail-above cannot pass, since -n or a signal stopped imctop before it had seen everything");
		return failure;
	}
	for (size_t i = 0; i < gates->count; i++) {
		struct gate gate;
		int outcome;

		gate_parse(gates->items[i], &gate);
		outcome = gate_check(&gate, gate.is_relative ? &judge->comparison : &judge->runs,
				     &diag);
		if (outcome == 0 && doubt_about(judge, &gate))
			outcome = FAIL(&diag, PROBLEM_FAILURE, "--fail-above %s cannot pass: %s",
				       gate.text, doubt_about(judge, &gate));
		if (outcome != 0)
			report("", diag.message);
		if (outcome != 0 && status != failure)
			status = outcome < 0 ? failure : STATUS_ABOVE_LIMIT;
	}
	return status;
}

void judge_close(struct judge *judge)
{
	series_free(&judge->before);
	series_free(&judge->after);
	record_free(&judge->runs);
	record_free(&judge->comparison);
	free(judge);
}
