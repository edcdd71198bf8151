/* One summary as a page: its title, its charts, its figures and its busiest users. */
#pragma once

#include "output/picture/chart.h"

/* As temporary text. */
const char *sheet_title(const struct record *summary);

/* An empty span leaves the charts out. */
void sheet_draw(struct canvas *canvas, const struct record *summary,
		const struct timeline *timeline, struct span span, enum unit unit);
