/* The worst few stretches of time near the limit: those that moved the most bytes. */
#pragma once

#include "model/record.h"

enum { EPISODES_KEPT = 5 };

struct episode {
	struct row row;
	struct name_list texts; /* the row's */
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

/* The one with the highest utilization, or NULL. */
const struct row *episodes_fullest(const struct episodes *episodes);

/* Appends their rows: to a summary the worst, from the worst down; to a sample, all. */
void episodes_write(const struct episodes *episodes, struct record *record);

/*
 * `shorter` is a copy of the record that lacks some processes. If the record is a sample near the
 * limit, this lists its episode in the copy, so that the blame cannot fall on those that are left.
 */
void episodes_keep_blame(struct record *shorter, const struct record *record);

/* Leaves it empty. */
void episodes_free(struct episodes *episodes);
