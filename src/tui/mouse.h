/* What a click or a turn of the wheel does, by the part of the screen that it points at. */
#pragma once

#include "tui/view.h"

/* Changes the view, and returns what the source should do about it. */
struct request mouse_handle(struct view *view, int press, struct area pointer);
