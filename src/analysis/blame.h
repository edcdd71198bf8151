/* The episodes near the limit, and who caused them. */
#pragma once

#include "model/record.h"

/* The one rule for who is causing the traffic of the machine, a socket or a node. */

/*
 * Finds who caused the traffic of `domain`. The result's strings belong to the sample, or are
 * temporary. If the sample lists an episode at this domain, it was merged or has lost rows, so the
 * episode's culprit is returned.
 */
struct culprit culprit_of(const struct record *sample, const struct row *domain);

/*
 * Text such as "61% is from postgres". If nobody stands out, it says what the traffic may be.
 * NULL if nothing is known.
 */
const char *culprit_text(const struct culprit *culprit);

/* Keeps the worst few episodes near the limit. The worst are those that moved the most bytes. */

enum { EPISODES_KEPT = 5 };

struct episode {
	struct row row;
	struct name_list texts; /* owns the row's strings */
};

/*
 * The list is in time order. Besides the worst episodes, it always keeps the first and the last,
 * since each may be part of a longer episode. A zeroed list is empty.
 */
struct episodes {
	struct episode list[EPISODES_KEPT + 2];
	size_t count;
};

/* Takes the episodes that the sample lists, or else the sample itself if it is near a limit. */
void episodes_add(struct episodes *episodes, const struct record *sample);

/* The episode with the highest utilization, or NULL. */
const struct row *episodes_fullest(const struct episodes *episodes);

/*
 * Appends a row for each episode. A sample gets all of them. A summary gets only the worst, worst
 * first.
 */
void episodes_write(const struct episodes *episodes, struct record *record);

/*
 * `shorter` is a copy of `record` that lacks some processes. If `record` is a sample near the
 * limit, this adds its episode to the copy, so that the remaining processes are not wrongly blamed.
 */
void episodes_keep_blame(struct record *shorter, const struct record *record);

/* Leaves the list empty. */
void episodes_free(struct episodes *episodes);

/* A summary's times and episodes in words, for its verdict and for every output. */

/* A local time within the summary, with the date if that spans several days. */
const char *summary_time_text(const struct record *summary, int64_t time_us);

/* When an episode was, where, and who caused it. */
const char *summary_episode_text(const struct record *summary, const struct row *episode);
