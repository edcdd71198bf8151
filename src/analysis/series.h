/* Which runs belong together, and their statistics. */
#pragma once

#include "model/fields.h"
#include "model/record.h"
#include "model/row.h"

#define FAILED_RUN "a COMMAND failed or was stopped, so its figures are left out. Record it again"

/* The summaries of a recording or of a live run, and the choice of those that belong together. */

/* A zeroed log is empty. */
struct run_log {
	struct record *summaries; /* each has only the machine's row and the phases */
	size_t count;
	char *loss; /* why some of the input never arrived, with the remedy; or NULL */
	/* The length of the part that the user chose, which may end within a run; or 0. */
	double window_seconds;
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
	struct record *summaries; /* shallow copies of the log's, in its order; free the array */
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

/* The statistics of one figure over several runs. */

/*
 * The p-value of Welch's two-sided t-test: the chance of means this far apart if nothing had
 * changed.
 */
double welch_p_value(const struct spread *a, const struct spread *b);

/* Several runs of one job, and the statistics of their figures. */

struct series {
	const struct selection *selection;
	struct record *runs; /* shallow copies of the summaries of the runs that succeeded */
	size_t count;
	size_t failures;	   /* the number of runs whose COMMAND failed or was stopped */
	const struct record *last; /* the last run, even if it failed; NULL if there is none */
};

/*
 * Calls `visit` for each job in `after`. A sweep has a job for each value, and any other selection
 * has one job. The visitor's `before` has the runs of the same job from the `before` selection, or
 * is NULL if that selection is NULL.
 */
typedef void job_visitor(const struct series *before, const struct series *after, void *context);
void series_for_each_job(const struct selection *before, const struct selection *after,
			 job_visitor *visit, void *context);

/* The text, after the sweep's value if the series has one. The result is temporary. */
const char *series_qualify(const struct series *series, const char *text);

/* The summary's row of this phase, or NULL. A NULL phase means the whole run, here and below. */
const struct row *summary_find_phase(const struct record *summary, const char *phase);

double series_median(const struct series *series, const char *key);

/* Both spreads, with the changes and their significance. `before` may be NULL. */
struct series_part series_figure(const struct series *before, const struct series *after,
				 const char *phase, const char *key);

/* The run of the median length, whose verdict stands for all. NULL if none succeeded. */
const struct record *series_typical_run(const struct series *series);

enum quality series_worst_quality(const struct series *series);
