/* The parts into which marks cut a run. Those of one name are added together. */
#pragma once

#include "analysis/row_totals.h"

enum { PHASE_LIMIT = 256, PHASE_NAME_LIMIT = 1024 };

/* A zeroed one is empty. */
struct phases {
	struct phase *list; /* in the order in which they first came */
	size_t count;
	size_t current;
	char *run_id; /* in which that began */
	bool has_marks;
	bool overflowed;
};

void phases_mark(struct phases *phases, const struct record *mark);

/* All samples must have one layout. */
void phases_add(struct phases *phases, const struct record *sample);

/* Appends a row for each, if there was any mark. */
void phases_write(const struct phases *phases, struct record *summary);

/* Whether it is only the moment before the first mark, which people need not hear of. */
bool phase_is_trivial(const char *name, double share_of_time);

/* Leaves it empty. */
void phases_free(struct phases *phases);
