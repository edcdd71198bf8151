/* Makes the timeline of a replay that is being watched, while that plays. */
#pragma once

#include "recording/block_reader.h"
#include "recording/window.h"

/* It must not be moved. */
struct survey {
	struct timeline timeline;
	struct tape tape;
	struct block_reader blocks;
	const struct window *window;
	double peak;	    /* the user's, or 0 */
	int64_t last_place; /* of a sample, so far */
	bool has_ended;
	char *problem; /* that ended it, or NULL */
};

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window, double peak);
void survey_close(struct survey *survey); /* a zeroed one too */

/* Works for a few milliseconds. */
void survey_step(struct survey *survey);

/* Goes on if the last file has grown. */
void survey_resume(struct survey *survey);

/* It is 1 only at the end. */
double survey_progress(const struct survey *survey);
