/* The worst few stretches of time near the limit: those that moved the most bytes. */
#pragma once

#include "model/record.h"

enum { EPISODES_KEPT = 5 };

struct episode {
	struct row row;
	char *name; /* the row's */
	double bytes;
	double dip_seconds; /* since it was last near */
	int64_t end_us;
};

/* A zeroed one is empty. */
struct episodes {
	struct episode list[EPISODES_KEPT + 1]; /* the one that may still go on is last */
	size_t count;
};

void episodes_add(struct episodes *episodes, const struct record *sample);

/* Appends their rows, the worst first. */
void episodes_write(const struct episodes *episodes, struct record *summary);

/* Leaves it empty. */
void episodes_free(struct episodes *episodes);
