/* Episodes: the times near the limit or, with only the probe, the times of contention. */
#pragma once

#include "model/record.h"

enum { EPISODES_KEPT = 5, VICTIMS_KEPT = 3 };

/* The scopes of the rows that episodes_write() adds. */
#define EPISODE_LISTS (SCOPE_BIT(SCOPE_EPISODE) | SCOPE_BIT(SCOPE_VICTIM))

/*
 * Each socket has a track of its own, since two can be full at once for different reasons. A track
 * is in time order, and consists of pieces that each have one culprit. Which pieces make up an
 * episode depends on what follows them, so it is settled as late as possible. Cutting time
 * differently therefore gives the same episodes. A zeroed struct is empty.
 */
struct episodes {
	struct piece_track *tracks;
	size_t count;
};

/* Takes the episodes that the sample lists, or else the sample itself if it is part of one. */
void episodes_add(struct episodes *episodes, const struct record *sample);

struct episode_starts {
	int64_t episode_us; /* as far as the pieces so far tell */
	int64_t culprit_us; /* of its latest culprit */
};

/* `piece` is a row of the sample that was added last. */
struct episode_starts episodes_starts_of(struct episodes *episodes, const struct row *piece);

/*
 * Appends the rows of episodes and their victims. A summary gets the worst episodes, worst first. A
 * sample gets them in time order, and also the pieces at its ends, which other samples may
 * continue.
 */
void episodes_write(const struct episodes *episodes, struct record *record);

/* Leaves the struct empty. */
void episodes_free(struct episodes *episodes);

/*
 * `copy` was made from `record`, and may lack some processes. If `record` is a sample that is part
 * of an episode, the copy now lists that, so that its remaining processes are not wrongly blamed.
 */
void episodes_keep_blame(struct record *copy, const struct record *record);

/* The worst listed episode at a domain, on another episode's socket, or else anywhere; or NULL. */
const struct row *record_worst_episode(const struct record *record, const struct row *place);

/* Such as "socket 1", as temporary text. */
const char *episode_place(const struct row *row);
