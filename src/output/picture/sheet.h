/* One summary, comparison or sweep as a page: its title, its charts and its figures. */
#pragma once

#include "output/picture/chart.h"

/* The title is temporary text. */
const char *sheet_title(const struct record *summary);

/* The charts are left out if the summary has no timeline. */
void sheet_draw(struct canvas *canvas, const struct record *summary, enum unit unit);

/* For a comparison or a sweep. */
void sheet_draw_result(struct canvas *canvas, const struct record *result, enum unit unit);
