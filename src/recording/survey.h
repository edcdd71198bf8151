/*
 * Reads ahead of a replay that is being watched, for a picture of the whole. It gives each sample
 * and mark once: first a few from all over, and then the rest in order.
 */
#pragma once

#include "recording/search.h"
#include "recording/tape.h"
#include "recording/window.h"

enum { SKETCH_POINTS = 1024 };

struct survey {
	struct tape tape;
	struct range range;
	const struct window *window;
	int64_t sketch[SKETCH_POINTS + 1]; /* the places of those few */
	size_t sketched;
	size_t passed; /* of those, by the reading in order */
	int points_tried;
	int64_t last_place; /* of a sample, so far */
	bool has_ended;
	char *problem; /* that ended it, or NULL */
};

void survey_open(struct survey *survey, struct volumes *volumes, struct range range,
		 const struct window *window);
void survey_close(struct survey *survey); /* a zeroed one too */

/* Does a little. Returns a record that lasts until the next call, or NULL. */
struct record *survey_next(struct survey *survey);

/* Goes on if the last file has grown. */
void survey_resume(struct survey *survey);

/* It is 1 only at the end. */
double survey_progress(const struct survey *survey);
