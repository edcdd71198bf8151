/* The one rule for who is causing the traffic of the machine, a socket or a node. */
#pragma once

#include "model/record.h"

/* The values of a culprit's `cause`. With the first three, somebody stands out and is named. */
#define CAUSE_PROGRAM "program"
#define CAUSE_CGROUP "cgroup"
#define CAUSE_GROUP "group"
#define CAUSE_MANY_TASKS "many_tasks"
#define CAUSE_WRITES "writes"
#define CAUSE_UNSEEN "unseen"
#define CAUSE_UNPLACED "unplaced"

/*
 * Its text is the sample's, or temporary. A sample that lists an episode at this place was merged
 * or has lost rows, so the episode's culprit is given.
 */
struct culprit culprit_of(const struct record *sample, const struct row *place);

/* As in "61% is from postgres", or what the traffic may be instead. NULL if nothing is known. */
const char *culprit_text(const struct culprit *culprit);
