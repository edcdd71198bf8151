/* Builds the timeline of a replay for the dashboard, in the background while the replay plays. */
#pragma once

#include "model/timeline.h"
#include "recording/block_reader.h"
#include "recording/indexer.h"
#include "recording/window.h"

/* The struct must not be moved in memory. */
struct survey {
	struct timeline timeline;
	struct indexer indexer; /* zeroed once it has finished, or if it is not needed */
	struct tape tape;
	struct block_reader blocks;
	const struct window *window;
	double peak;	    /* the user's, or 0 */
	int64_t last_place; /* the place of the last sample read so far */
	double progress;    /* from 0 to 1, which it is only when the survey has ended */
	bool has_ended;
	char *problem; /* the error that ended the survey, or NULL */
};

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window, double peak);
void survey_close(struct survey *survey); /* accepts a zeroed survey */

/* Works for a few milliseconds. Returns when to call it again, as a deadline for the loop. */
int64_t survey_step(struct survey *survey);

/* Goes on if the last file has grown. */
void survey_resume(struct survey *survey);
