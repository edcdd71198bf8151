/* Builds the timeline of a replay for the dashboard, in the background while the replay plays. */
#pragma once

#include "recording/block_reader.h"
#include "recording/window.h"

/* The struct must not be moved in memory. */
struct survey {
	struct timeline timeline;
	struct tape tape;
	struct block_reader blocks;
	const struct window *window;
	double peak;	    /* the user's, or 0 */
	int64_t last_place; /* the place of the last sample read so far */
	bool has_ended;
	char *problem; /* the error that ended the survey, or NULL */
};

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window, double peak);
void survey_close(struct survey *survey); /* accepts a zeroed survey */

/* Works for a few milliseconds. */
void survey_step(struct survey *survey);

/* Goes on if the last file has grown. */
void survey_resume(struct survey *survey);

/* From 0 to 1. It is 1 only when the survey has ended. */
double survey_progress(const struct survey *survey);
