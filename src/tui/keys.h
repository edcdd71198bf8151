/* The dashboard's keys and mouse. */
#pragma once

#include "tui/view.h"

/* Changes the view for a key or the mouse, and returns what the source should do about it. */
struct request keys_handle(struct view *view, int key);
