/* The key bar and the help screen, both from one table. */
#pragma once

#include "tui/view.h"

void draw_keys(struct view *view, struct area area);
void draw_help(struct view *view, struct area area);
