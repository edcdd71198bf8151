/* One whole screen: lays the panels out and has each drawn. */
#pragma once

#include "tui/view.h"

void draw_frame(struct view *view);
