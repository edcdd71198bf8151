/* Making summaries from samples. */
#pragma once

#include "analysis/series.h"
#include "analysis/totals.h"
#include "model/stream.h"
#include "model/timeline.h"

/* The phases into which marks divide a run. Phases with the same name are added together. */

enum { PHASE_NAME_LIMIT = 1024 };

/* A zeroed struct is empty. */
struct phases {
	struct phase *list; /* in the order in which they first came */
	size_t count;
	size_t current;
	char *run_id; /* the run in which the current phase began */
	bool has_marks;
	bool overflowed;
};

/*
 * Whether the phase is only the short time before the first mark, which is not worth showing to
 * people.
 */
bool phase_is_trivial(const char *name, double share_of_time);

/* Whether the phase's marks are shown to have arrived while its work went on. */
bool phase_is_timely(const struct record *summary, const struct row *phase);

/*
 * Idle traffic is the traffic that is not the COMMAND's. This subtracts it, and detects changes in
 * it.
 */

/* Whether the idle traffic moved far enough from the baseline to spoil the net figures. */
bool idle_changed_during(const struct record *summary);

/*
 * How much higher the idle traffic was in `after` than in `before`, in bytes per second. 0 unless
 * that is shown to be a significant part of the total traffic.
 */
double idle_change_between(const struct series *before, const struct series *after);

/*
 * The rise in a traffic figure from `before` to `after`, leaving out the idle traffic. NAN if
 * unknown.
 */
double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key);

/* A sentence on the idle processes that a COMMAND has left, as temporary text. */
const char *remained_text(const struct record *summary);

/* A summary under construction: the block, and the figures that only a summary has. */

/* A zeroed maker is empty. */
struct summary_maker {
	struct block block;
	struct phases phases;
	struct timeline timeline;
};

/* Takes a sample or a mark. */
void summary_add(struct summary_maker *maker, const struct record *record);

/*
 * Fills in a summary for the caller to free. At least one sample must have been added. `ending` is
 * the record that ended the run of a COMMAND, or NULL.
 */
void summary_make(const struct summary_maker *maker, const struct record *ending,
		  struct record *summary);

/* Leaves the maker empty. */
void summary_free(struct summary_maker *maker);

/*
 * The stage that makes summaries from the samples. They replace any summaries of the same runs in
 * the stream.
 */

struct consumer *summariser_open(struct consumer *next);
