/*
 * The charts of a comparison or a sweep: medians, with a line from the lowest run to the highest.
 */
#pragma once

#include "model/record.h"
#include "report/canvas.h"

void series_charts_draw(struct canvas *canvas, const struct record *record, enum unit unit);
