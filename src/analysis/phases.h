/* The phases into which marks divide a run. Phases with the same name are added together. */
#pragma once

#include "analysis/row_totals.h"

enum { PHASE_LIMIT = 256, PHASE_NAME_LIMIT = 1024 };

/* A zeroed struct is empty. */
struct phases {
	struct phase *list; /* in the order in which they first came */
	size_t count;
	size_t current;
	char *run_id; /* the run in which the current phase began */
	bool has_marks;
	bool overflowed;
};

void phases_mark(struct phases *phases, const struct record *mark);

/* All samples must have one layout. */
void phases_add(struct phases *phases, const struct record *sample);

/* Appends a row for each phase, if there was any mark. */
void phases_write(const struct phases *phases, struct record *summary);

/*
 * Whether the phase is only the short time before the first mark, which is not worth showing to
 * people.
 */
bool phase_is_trivial(const char *name, double share_of_time);

/* Leaves the struct empty. */
void phases_free(struct phases *phases);
