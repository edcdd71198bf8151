/* The keys that act on the list of processes, cgroups or groups. */
#pragma once

#include "tui/view.h"

/* Returns false if the key is not one of these. It may switch the list on. */
bool list_keys_handle(struct view *view, int key);

/* Moves the cursor and the rows on the screen together, as a page key or the wheel does. */
void list_keys_scroll(struct list *list, int rows);
