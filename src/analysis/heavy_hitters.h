/* The sums of ranked rows of one scope, in bounded memory however many come and go. */
#pragma once

#include "model/record.h"

/* A zeroed struct is empty. */
struct heavy_hitters {
	struct hitter **list;
	size_t count;
	void *tree; /* the same entries, searchable by identity */
	struct hitter *others;
	double seconds; /* the time over which the bytes were counted */
};

void heavy_hitters_add(struct heavy_hitters *hitters, const struct record *sample,
		       enum scope scope);

/* Appends the rows, busiest first. No count is too low by more than 0.01% of all the events. */
void heavy_hitters_write(const struct heavy_hitters *hitters, struct record *record);
void heavy_hitters_free(struct heavy_hitters *hitters);
