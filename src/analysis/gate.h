/* Gates, and the stage that applies them and compares runs. */
#pragma once

#include "analysis/conditions.h"
#include "model/stream.h"

/*
 * Parses [PHASE:]KEY=LIMIT. Returns NULL on success, and otherwise what was expected, as temporary
 * text.
 */
const char *gate_parse(const char *text, struct gate *gate);

/* The stage for --runs, --sweep, --compare and --fail-above, which works on summaries. */

struct judge_request {
	struct words gates;
	bool is_series;	 /* give the result of the runs or of the sweep at the end */
	bool compares;	 /* compare with a baseline; see judge_stage() */
	bool is_command; /* imctop runs a COMMAND, which changes the exit status of a failure */
};

struct judge *judge_open(const struct judge_request *request);

/*
 * Without a `next`, the stage takes the summaries to compare with, which must come first. Finishing
 * the stage does not free the judge.
 */
struct consumer *judge_stage(struct judge *judge, struct consumer *next);

/* Whether the baseline has any run that succeeded. */
bool judge_has_baseline(const struct judge *judge);

/*
 * Before the stage is finished: notes why the stream that it has just read lacks some records, or
 * NULL, and the length of the window that was asked for, or 0.
 */
void judge_note_input(struct judge *judge, const char *loss, double window_seconds);

/* Once the stage is finished: reports why the gates did not pass, and returns the exit status. */
int judge_gates(const struct judge *judge);

void judge_close(struct judge *judge);
