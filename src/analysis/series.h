/* Several runs of one job, from their summaries. */
#pragma once

#include "analysis/spread.h"
#include "model/fields.h"

/* A zeroed one is empty. */
struct series {
	struct record last;	  /* the layout of the latest summary that counts */
	struct subject *subjects; /* the whole run, and then each phase */
	size_t subject_count;
	int64_t runs;
	int64_t failures; /* runs that are left out, because their COMMAND failed or was stopped */
	int64_t strays;	  /* summaries of no COMMAND, which are left out beside those that are */
	enum quality worst;
	bool is_of_commands;
	bool has_holes; /* some run lacks samples in its middle */
	bool is_mixed;
};

void series_add(struct series *series, const struct record *summary);

/* Each fills in a record for the caller to free. Every series must have a run. */
void series_write(const struct series *series, struct record *runs);
void series_compare(const struct series *before, const struct series *after,
		    struct record *comparison);

/* Leaves it empty. */
void series_free(struct series *series);
