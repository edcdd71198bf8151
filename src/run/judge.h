/* The stage for --runs, --compare and --fail-above, which works on summaries. */
#pragma once

#include "model/consumer.h"
#include "run/settings.h"

struct judge;

/* Reads the recording to compare with, if there is one. Returns NULL on failure. */
struct judge *judge_open(const struct settings *settings, struct diag *diag);

/* Closing the stage leaves the judge alone. */
struct consumer *judge_stage(struct judge *judge, struct consumer *next);

/* Reports each gate that does not pass, and returns the exit status. */
int judge_gates(const struct judge *judge, bool saw_everything);

void judge_close(struct judge *judge);
