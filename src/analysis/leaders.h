/* The sums of ranked rows of one scope, in bounded memory however many come and go. */
#pragma once

#include "model/record.h"

/* A zeroed one is empty. */
struct leaders {
	struct leader **list;
	size_t count;
	void *tree; /* of the same, by identity */
	struct leader *others;
	double seconds; /* in which their bytes were counted */
};

void leaders_add(struct leaders *leaders, const struct record *sample, enum scope scope);

/* Appends their rows, in order. No count is short by more than 0.01% of all the events. */
void leaders_write(const struct leaders *leaders, struct record *record);
void leaders_free(struct leaders *leaders);
