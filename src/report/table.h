/* A table for people, and its layout in a given number of columns. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define COLUMN(index) (1U << (index))

/*
 * The first row has the headings, and the first column the names. A zeroed table is empty. The
 * cells are temporary text.
 */
struct table {
	const char **cells; /* row after row */
	size_t columns, rows;
	/* The columns of text, besides the first. If the last is one of them, it may be wrapped. */
	unsigned left_aligned;
	double *shares; /* for each row, the length of a bar in a picture; or NAN */
};

/*
 * `cells` ends with NULL. The first row sets the number of columns, and shorter rows are padded. A
 * row that has only a name is a heading for the rows below it.
 */
void table_add_row(struct table *table, double share, const char *const *cells);

#define TABLE_BAR(table, share, ...) \
	table_add_row(table, share, (const char *[]){ __VA_ARGS__, NULL })
#define TABLE_ROW(table, ...) TABLE_BAR(table, NAN, __VA_ARGS__)

static inline const char *table_cell(const struct table *table, size_t row, size_t column)
{
	return table->cells[row * table->columns + column];
}

static inline bool table_is_left_aligned(const struct table *table, size_t column)
{
	return column == 0 || (column < 32 && table->left_aligned & COLUMN(column));
}

bool table_is_section(const struct table *table, size_t row);

/* Whether any row has more than "-" in this column. Layouts leave the other columns out. */
bool table_uses_column(const struct table *table, size_t column);

/* A cell, or one line of it, at its position. */
struct placed_text {
	const char *text;
	size_t row, column;
	int line, left, right; /* the text is aligned to `left` or to `right`, as its column is */
};

/*
 * Lays the table out in `width` columns, with `gap` between the cells. A long name gets lines of
 * its own, and columns that do not fit go to a second table below. Returns the cells in reading
 * order, in an array that ends with a NULL text and that the caller frees.
 */
struct placed_text *table_lay_out(const struct table *table, int width, int gap);

void table_free(struct table *table); /* leaves it empty */
