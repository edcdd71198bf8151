/* What each key does. */
#pragma once

#include "tui/view.h"

/* Changes the view, and returns what the source should do about it. */
struct request keys_handle(struct view *view, int key);
