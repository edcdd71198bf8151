/* Traffic over time, for the machine and each part that has a track. */
#pragma once

#include "analysis/timeline.h"
#include "base/format.h"
#include "output/picture/canvas.h"

/* The rows and their limits are those of the summary. */
void charts_draw(struct canvas *canvas, const struct timeline *timeline, struct span span,
		 const struct record *summary, enum unit unit);
