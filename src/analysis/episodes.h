/* Episodes: the times near the limit or, with only the probe, the times of contention. */
#pragma once

#include "model/record.h"

enum { EPISODES_KEPT = 5, VICTIMS_KEPT = 3 };

/* The scopes of the rows that episodes_write() adds. */
#define EPISODE_LISTS (SCOPE_BIT(SCOPE_EPISODE) | SCOPE_BIT(SCOPE_VICTIM))

/*
 * The list is in time order, and consists of pieces that each have one culprit. Which pieces make
 * up an episode depends on what follows them, so it is settled as late as possible. Cutting time
 * differently therefore gives the same episodes. A zeroed list is empty.
 */
struct episodes {
	struct piece *list;
	size_t count;
};

/* Takes the episodes that the sample lists, or else the sample itself if it is part of one. */
void episodes_add(struct episodes *episodes, const struct record *sample);

/* When the latest episode began, as far as the pieces so far tell. The list must not be empty. */
int64_t episodes_latest_start_us(const struct episodes *episodes);

/*
 * Appends the rows of episodes and their victims. A summary gets the worst episodes, worst first. A
 * sample gets them in time order, and also the pieces at its ends, which other samples may
 * continue.
 */
void episodes_write(const struct episodes *episodes, struct record *record);

/* Leaves the list empty. */
void episodes_free(struct episodes *episodes);

/*
 * `copy` was made from `record`, and may lack some processes. If `record` is a sample that is part
 * of an episode, the copy now lists that, so that its remaining processes are not wrongly blamed.
 */
void episodes_keep_blame(struct record *copy, const struct record *record);

/* The worst episode that the record lists at this domain, or anywhere if that is NULL; or NULL. */
const struct row *record_worst_episode(const struct record *record, const struct row *domain);
