/* The summaries of a recording or of a live run, and the choice of those that belong together. */
#pragma once

#include "model/record.h"

/* A zeroed log is empty. */
struct run_log {
	struct record *summaries; /* each has only the machine's row and the phases */
	size_t count;
	char *loss;	/* why some of the input never arrived, with the remedy; or NULL */
	bool is_window; /* the user chose a part, which may well end within a COMMAND's run */
};

/* Takes every record of the stream. */
void run_log_add(struct run_log *log, const struct record *record);
void run_log_free(struct run_log *log);

/*
 * One series, one sweep, or the single runs of one COMMAND. If the log has no COMMAND, it is all of
 * its summaries.
 */
struct selection {
	const struct run_log *log;
	struct record *summaries; /* shallow copies of the log's, in its order */
	size_t count;
	size_t other_runs; /* the number of COMMAND runs that were not selected */
	bool has_strays;   /* the log also has samples that belong to no finished COMMAND */
	bool is_ambiguous; /* runs of another COMMAND might have been meant */
};

struct selection run_log_select_latest(const struct run_log *log);

/*
 * Selects the latest runs of the same COMMAND as `after`. If there are none, selects the latest
 * runs.
 */
struct selection run_log_select_baseline(const struct run_log *log, const struct selection *after);

void selection_free(struct selection *selection);
