/* One summary as a page: its title, its charts, its figures and its busiest users. */
#pragma once

#include "output/picture/chart.h"

/* As temporary text. */
const char *sheet_title(const struct record *summary);

/* The charts are left out if the summary has no timeline. */
void sheet_draw(struct canvas *canvas, const struct record *summary, enum unit unit);
