/* The results of several runs. */
#pragma once

#include "analysis/series.h"
#include "model/record.h"
#include "model/stream.h"

/* The conclusion of a sweep: which value is enough, and what holds it back. */

/* Whether all runs of this point succeeded. Only such points count in the conclusion. */
static inline bool point_succeeded(const struct row *point)
{
	return point->point.runs > 0 && point->point.exit_status == UNKNOWN &&
	       point->point.left_running != FLAG_TRUE;
}

/*
 * Fills in the points' speed-ups and `enough`. The conclusion becomes the reason of the sweep's
 * verdict.
 */
void sweep_conclude(struct record *sweep);

/* The records that several runs end with: a series, a sweep, or a comparison of either. */

/* Each fills in a record for the caller to free. No selection may be empty. */
void results_write(const struct selection *selection, struct record *result);
void results_compare(const struct selection *before, const struct selection *after,
		     struct record *comparison);

/*
 * The figure's row if people should see it in a comparison, or else NULL. They see what is gated,
 * the score or the time, and once each whatever else changed enough to matter.
 */
const struct row *comparison_shown(const struct record *comparison, const struct row *subject,
				   const struct figure_name *name);

double comparison_change(const struct series_part *figure);

/* Such as "worse" or "noise", as temporary text. */
const char *comparison_judgement(const struct row *figure);

/*
 * The stage in front of an output for people. It drops the records that a series, a sweep or a
 * comparison sums up, and removes warnings that would be shown twice.
 */

struct consumer *result_filter_open(struct consumer *next, bool has_charts);
