/* The stage for --runs, --sweep, --compare and --fail-above, which works on summaries. */
#pragma once

#include "base/names.h"
#include "model/consumer.h"

struct judge_request {
	struct words gates;
	bool is_series;	 /* it gives the result of the runs, or of the sweep, at the end */
	bool compares;	 /* with the summaries that judge_baseline() was given */
	bool is_command; /* which changes the exit status of a failure */
	bool is_window;	 /* of a recording, by the user's choice */
};

struct judge *judge_open(const struct judge_request *request);

/* Takes the summaries to compare with. Use it before judge_stage(), and do not close it. */
struct consumer *judge_baseline(struct judge *judge);

/* Whether any of those was of a run that succeeded. */
bool judge_has_baseline(const struct judge *judge);

/* Closing the stage leaves the judge alone. */
struct consumer *judge_stage(struct judge *judge, struct consumer *next);

/* Tells it why the stream that it has just taken lacks records. NULL means that it lacks none. */
void judge_note_loss(struct judge *judge, const char *loss);

/* Reports each gate that does not pass, and returns the exit status. */
int judge_gates(const struct judge *judge);

void judge_close(struct judge *judge);
