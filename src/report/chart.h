/* Traffic over time, for the machine and each part that has a track. */
#pragma once

#include "model/record.h"
#include "model/timeline.h"
#include "report/canvas.h"

/* The summary must have a timeline. */
void charts_draw(struct canvas *canvas, const struct record *summary, enum unit unit);
