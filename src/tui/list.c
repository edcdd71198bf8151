#include "tui/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/ranking.h"

/*
 * Sampling makes equally busy processes differ by several percent, so a row passes another only
 * if it leads by this share of its own figure, plus this share of the list's largest.
 */
#define LEAD_TO_PASS 0.1
#define LEAD_OF_LARGEST 0.005

enum { SHORTEST_ID = 6 };

/* A row on its way into the list. */
struct candidate {
	struct row row;
	struct cell key; /* of the sorted column */
	int direction;	 /* 1 to sort upwards, or -1 */
	int old_index;	 /* or the old count, for a new row */
};

static void free_rows(struct list *list)
{
	free(list->rows);
	list->rows = NULL;
	list->count = 0;
	name_list_free(&list->texts);
}

void list_free(struct list *list)
{
	free_rows(list);
	text_replace(&list->cursor_cgroup, NULL);
}

void list_start(struct list *list, enum scope scope)
{
	list_free(list);
	list_release_cursor(list);
	list->scope = scope;
	list->columns = columns_of(scope, false);
	list->is_open = false;
	if (!(list->columns & COLUMN_BIT(list->sorted)))
		list_sort_by(list, scope == SCOPE_GROUP ? COLUMN_TOTAL : COLUMN_SHARE, false);
}

static bool matches(const char *filter, const struct record *sample, const struct row *row)
{
	/* A few letters or digits would match the id in the path of many a container by chance. */
	bool is_short_hex =
		strlen(filter) < SHORTEST_ID && !filter[strspn(filter, "0123456789abcdefABCDEF")];
	const char *texts[] = { row->name, row->user.command, row->user.owner,
				is_short_hex ? NULL : row->user.cgroup,
				row->number != UNKNOWN ? format_count(row->number) : NULL };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (texts[i] && strcasestr(texts[i], filter))
			return true;
	return row->user.cgroup && strcasestr(cgroup_label(sample, row->user.cgroup), filter);
}

static void note_columns(struct list *list, const struct record *sample, const struct row *row)
{
	unsigned missing = columns_of(list->scope, true) & ~list->columns;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (missing & COLUMN_BIT(id)) {
			struct cell cell = column_cell(id, sample, row);

			list->columns |= cell.text || !isnan(cell.number) ? COLUMN_BIT(id) : 0;
		}
	}
}

static bool lacks_key(const struct candidate *candidate)
{
	return !candidate->key.text && isnan(candidate->key.number);
}

/* In either direction, rows with no value go to the end, and the row of the others goes last. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = ORDER(row_is_others(&a->row), row_is_others(&b->row));

	if (!order)
		order = ORDER(lacks_key(a), lacks_key(b));
	if (!order && !lacks_key(a))
		order = a->direction * (a->key.text ? strverscmp(a->key.text, b->key.text) :
						      ORDER(a->key.number, b->key.number));
	if (!order)
		order = ORDER(a->old_index, b->old_index);
	if (!order)
		order = ORDER(row_weight(&b->row), row_weight(&a->row));
	return order ? order : row_compare_identity(&a->row, &b->row);
}

/* A candidate begins with its row, so row_compare_identity() can compare candidates too. */
static void find_old_indexes(const struct list *list, struct candidate *candidates, int count)
{
	memory_sort(candidates, (size_t)count, sizeof *candidates, row_compare_identity);
	for (int i = 0; i < list->count && count > 0; i++) {
		struct candidate *same = bsearch(&list->rows[i], candidates, (size_t)count,
						 sizeof *candidates, row_compare_identity);

		if (same)
			same->old_index = i;
	}
}

/* Of the sorted rows that nearly tie for each place, gives it to the one that stood highest. */
static void keep_near_ties(struct candidate *candidates, int count)
{
	double largest = 0;

	for (int i = 0; i < count; i++)
		largest = fmax(largest, candidates[i].key.number);
	for (struct candidate *first = candidates; first < candidates + count; first++) {
		double margin = LEAD_TO_PASS * first->key.number + LEAD_OF_LARGEST * largest;
		struct candidate *best = first, moved;

		for (struct candidate *next = first + 1;
		     next < candidates + count && !row_is_others(&next->row) &&
		     fabs(next->key.number - first->key.number) <= margin;
		     next++)
			if (next->old_index < best->old_index)
				best = next;
		moved = *best;
		memmove(first + 1, first, (size_t)(best - first) * sizeof *first);
		*first = moved;
	}
}

static void replace_rows(struct list *list, const struct candidate *candidates, int count)
{
	const struct row *followed = list->follows ? list_cursor_row(list) : NULL;
	struct row *rows = memory_zeroed((size_t)count + 1, sizeof *rows);
	struct name_list texts = { 0 };
	int cursor = followed ? UNKNOWN : 0;

	for (int i = 0; i < count; i++) {
		rows[i] = candidates[i].row;
		if (followed && row_compare_identity(followed, &rows[i]) == 0)
			cursor = i;
	}
	if (cursor == UNKNOWN) {
		cursor = MIN(list->cursor, count);
		memmove(&rows[cursor + 1], &rows[cursor],
			(size_t)(count++ - cursor) * sizeof *rows);
		rows[cursor] = row_without_figures(followed);
	}
	for (int i = 0; i < count; i++)
		row_keep_texts(&rows[i], &texts);
	free_rows(list);
	list->rows = rows;
	list->count = count;
	list->texts = texts;
	list->cursor = cursor;
}

/* A task's row, and the path of the cgroup's row that it belongs to. */
struct relative {
	const char *path;
	const struct row *row;
};

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct relative *)a)->path, ((const struct relative *)b)->path);
}

/* Returns the sample's ranked rows, with each cgroup's next to each other. A NULL row ends them. */
static struct relative *sort_by_cgroup(const struct record *sample)
{
	struct relative *all = memory_zeroed(sample->row_count, sizeof *all);
	size_t count = 0;

	for (const struct row *row = sample->rows + record_layout_size(sample);
	     row < sample->rows + sample->row_count; row++)
		all[count++] =
			(struct relative){ scopes[row->scope].is_sampled && row->user.cgroup ?
						   cgroup_owner(row->user.cgroup).path :
						   "",
					   row };
	memory_sort(all, count, sizeof *all, by_path);
	return all;
}

/*
 * A row's cells refer only to the rows of its own cgroup. So we look them up in `part`, a view of
 * the sample with just those rows, which keeps the time linear. Returns the next cgroup's rows.
 */
static const struct relative *take_cgroup(struct record *part, const struct relative *first)
{
	const struct relative *next = first;

	for (part->row_count = 1; next->row && by_path(first, next) == 0; next++)
		part->rows[part->row_count++] = *next->row;
	return next;
}

void list_update(struct list *list, const struct record *sample, const struct row *cgroup)
{
	struct candidate *candidates = memory_zeroed(sample->row_count, sizeof *candidates);
	struct cgroup_owner owner = cgroup_owner(cgroup ? cgroup->user.cgroup : "/");
	int direction = list_is_descending(list) ? -1 : 1, count = 0;
	struct relative *relatives = sort_by_cgroup(sample);
	struct record part = *sample;

	part.rows = memory_copy(sample->rows, sample->row_count, sizeof *part.rows);
	for (const struct relative *each = relatives, *end = each; each->row; each++) {
		const struct row *row = each->row;

		end = each == end ? take_cgroup(&part, each) : end;
		if (row->scope != list->scope)
			continue;
		note_columns(list, &part, row);
		if ((!cgroup || cgroup_owner_has(&owner, row->user.cgroup)) &&
		    (!*list->filter || matches(list->filter, &part, row)))
			candidates[count++] =
				(struct candidate){ *row, column_cell(list->sorted, &part, row),
						    direction, list->count };
	}
	free(part.rows);
	free(relatives);
	if (record_count(sample, sample->rows, SCOPE_SOCKET) < 2)
		list->columns &= ~COLUMN_BIT(COLUMN_SOCKET);
	if (list->has_order)
		find_old_indexes(list, candidates, count);
	memory_sort(candidates, (size_t)count, sizeof *candidates, compare_candidates);
	if (column_is_amount(list->sorted))
		keep_near_ties(candidates, count);
	replace_rows(list, candidates, count);
	list->has_order = true;
	if (list_cursor_row(list) && record_find_same(sample, list_cursor_row(list)))
		text_replace(&list->cursor_cgroup,
			     column_cell(COLUMN_CGROUP, sample, list_cursor_row(list)).text);
	free(candidates);
}

const struct row *list_cursor_row(const struct list *list)
{
	return list->cursor < list->count ? &list->rows[list->cursor] : NULL;
}

void list_select(struct list *list, int index)
{
	list->cursor = MAX(MIN(index, list->count - 1), 0);
	list->follows = list->count > 0;
}

void list_release_cursor(struct list *list)
{
	list->follows = false;
	list->cursor = list->scroll.first = 0;
}

void list_sort_by(struct list *list, enum column_id id, bool is_reversed)
{
	list->sorted = id;
	list->is_reversed = is_reversed;
	list->has_order = false;
}

void list_sort_beside(struct list *list, int step)
{
	int id = (int)list->sorted;

	do
		id = (id + step + COLUMN_COUNT) % COLUMN_COUNT;
	while (!(list->columns & COLUMN_BIT(id)));
	list_sort_by(list, (enum column_id)id, false);
}
