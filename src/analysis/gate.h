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
	bool compares;	 /* compare with the summaries given to judge_baseline() */
	bool is_command; /* imctop runs a COMMAND, which changes the exit status of a failure */
	bool is_window;	 /* the user chose only a part of a recording */
};

struct judge *judge_open(const struct judge_request *request);

/* Returns a consumer for the summaries to compare with. Use it before judge_stage(). */
struct consumer *judge_baseline(struct judge *judge);

/* Whether the baseline has any run that succeeded. */
bool judge_has_baseline(const struct judge *judge);

/* Finishing the stage does not free the judge. */
struct consumer *judge_stage(struct judge *judge, struct consumer *next);

/*
 * Notes why the stream that the judge has just read lacks some records. `loss` is NULL if it is
 * complete.
 */
void judge_note_loss(struct judge *judge, const char *loss);

/* Notes the length of the window that was asked for. Call both before the stage is finished. */
void judge_note_window(struct judge *judge, double seconds);

/* Once the stage is finished: reports why the gates did not pass, and returns the exit status. */
int judge_gates(const struct judge *judge);

void judge_close(struct judge *judge);
