/* The dashboard's keys and mouse. */
#pragma once

#include "tui/view.h"

/* What each key does. */

/* Changes the view, and returns what the source should do about it. */
struct request keys_handle(struct view *view, int key);

/* What a click or a turn of the wheel does, by the part of the screen that it points at. */

/* Changes the view, and returns what the source should do about it. */
struct request mouse_handle(struct view *view, int press, struct area pointer);
