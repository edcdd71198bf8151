/* The worst few stretches of time near the limit: those that moved the most bytes. */
#pragma once

#include "model/record.h"

enum { EPISODES_KEPT = 5 };

struct episode {
	struct row row;
	char *name; /* the row's */
};

/*
 * They are in the order of time. Besides the worst, the first and the last are always kept, since
 * each may be part of a longer one. A zeroed list is empty.
 */
struct episodes {
	struct episode list[EPISODES_KEPT + 2];
	size_t count;
};

/* Takes the episodes that the sample lists, or else the sample itself if it is near a limit. */
void episodes_add(struct episodes *episodes, const struct record *sample);

/* Appends their rows: to a summary the worst, from the worst down; to a sample, all. */
void episodes_write(const struct episodes *episodes, struct record *record);

/* Leaves it empty. */
void episodes_free(struct episodes *episodes);
