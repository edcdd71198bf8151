/* Several runs of one job, and the statistics of their figures. */
#pragma once

#include "analysis/run_log.h"
#include "analysis/spread.h"
#include "model/figure.h"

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

/* The summary's row of this phase, or NULL. A NULL phase stands for the whole run, here and below.
 */
const struct row *summary_find_phase(const struct record *summary, const char *phase);

/* The figure's value in each run in which the phase occurred. The caller frees the array. */
struct values series_values(const struct series *series, const char *phase, const char *key);

double series_median(const struct series *series, const char *phase, const char *key);

/* `before` may be NULL. */
struct series_part series_figure(const struct series *before, const struct series *after,
				 const char *phase, const char *key);

/* The run of the median length, whose verdict stands for all. NULL if none succeeded. */
const struct record *series_typical_run(const struct series *series);

enum quality series_worst_quality(const struct series *series);

/* Whether the runs differ in their host, or in what was counted. */
bool series_is_mixed(const struct series *series);

/*
 * True if at least one side is not a COMMAND's run, and the lengths differ too much for bytes to be
 * compared.
 */
bool series_differ_in_length(const struct series *before, const struct series *after);

/* What the summary's traffic is a measurement of, for people, as temporary text. */
const char *summary_describe_traffic(const struct record *summary);

/* Whether two summaries count the same traffic in the same way. */
bool summaries_count_alike(const struct record *a, const struct record *b);
