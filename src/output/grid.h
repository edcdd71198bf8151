/* A table for people, independent of the output format. A zeroed grid is empty. */
#pragma once

#include "base/buffer.h"
#include "base/names.h"

/* The first row has the headings, and the first column the names. */
struct grid {
	struct name_list cells; /* row after row */
	size_t columns;
	bool ends_in_words; /* the last column is text, and is left-aligned like the first */
};

/* `cells` ends with NULL. The first row sets the number of columns, and shorter rows are padded. */
void grid_add_row(struct grid *grid, const char *const *cells);

#define GRID_ROW(grid, ...) grid_add_row(grid, (const char *[]){ __VA_ARGS__, NULL })

static inline size_t grid_rows(const struct grid *grid)
{
	return grid->columns ? grid->cells.count / grid->columns : 0;
}

static inline const char *grid_cell(const struct grid *grid, size_t row, size_t column)
{
	return grid->cells.names[row * grid->columns + column];
}

static inline bool grid_is_left_aligned(const struct grid *grid, size_t column)
{
	return column == 0 || (grid->ends_in_words && column + 1 == grid->columns);
}

/* Whether the row has only a name, which makes it a heading for the rows below. */
bool grid_is_section(const struct grid *grid, size_t row);

void grid_write_text(const struct grid *grid, struct buffer *out);
void grid_free(struct grid *grid);
