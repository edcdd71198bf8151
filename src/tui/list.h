/* A list of processes, cgroups or resctrl's groups: its filter, its order and its cursor. */
#pragma once

#include "report/columns.h"

enum { TYPED_SIZE = 64 };

/* Drawing fills in `page`, and brings `first` within the list. */
struct scroll {
	int first;
	int page;
};

struct list {
	enum scope scope;
	unsigned
		columns; /* those that have had a value; they stay, so that the others hold still */
	enum column_id sorted;
	bool is_reversed;
	char filter[TYPED_SIZE];

	struct row *rows; /* as of the last update, in the order in which they are shown */
	int count;
	struct name_list texts; /* the strings of the rows */
	bool has_order;		/* the rows are in the order that is asked for now */

	int cursor;
	bool follows; /* the cursor stays on its row; until the user moves it, it stays at the top
		       */
	char *cursor_cgroup; /* the last known name of its row's cgroup, since a sample may lack it
			      */
	bool is_open;	     /* the cursor's row has been opened */
	struct scroll scroll;
};

/* Empties the list, which may be a zeroed one, for rows of this scope. The filter stays. */
void list_start(struct list *list, enum scope scope);
void list_free(struct list *list);

/*
 * Takes the rows from a sample. With `cgroup`, which may be NULL, only its processes are taken. If
 * the sample lacks the row that the cursor follows, that row stays in the list with unknown
 * figures.
 */
void list_update(struct list *list, const struct record *sample, const struct row *cgroup);

/* NULL if the list is empty. It lasts until the next update. */
const struct row *list_cursor_row(const struct list *list);

/* Puts the cursor on the row nearest to this index. */
void list_select(struct list *list, int index);

/* Sends the cursor back to the top, as is due when the filter has changed. */
void list_release_cursor(struct list *list);

static inline bool list_is_descending(const struct list *list)
{
	return column_is_amount(list->sorted) != list->is_reversed;
}

void list_sort_by(struct list *list, enum column_id id, bool is_reversed);

/* Sorts by the next column to the right, or with -1 to the left. */
void list_sort_beside(struct list *list, int step);
