#include "output/grid.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"

void grid_add_row(struct grid *grid, const char *const *cells)
{
	while (grid->cells.count == 0 && cells[grid->columns])
		grid->columns++;
	for (size_t i = 0; i < grid->columns; i++)
		name_list_add(&grid->cells, *cells ? printable(*cells++) : "");
}

bool grid_is_section(const struct grid *grid, size_t row)
{
	for (size_t column = 1; column < grid->columns; column++)
		if (*grid_cell(grid, row, column))
			return false;
	return true;
}

static int letters_in(const char *text)
{
	int count = 0;

	for (; *text; count++)
		text_next(&text);
	return count;
}

static void put_row(const struct grid *grid, size_t row, const int *widths, struct buffer *out)
{
	int blanks = 0; /* written only before text, so that no line ends in spaces */

	for (size_t column = 0; column < grid->columns; column++) {
		const char *cell = grid_cell(grid, row, column);
		int spare = MAX(widths[column] - letters_in(cell), 0);
		int after = grid_is_left_aligned(grid, column) ? spare : 0;

		blanks += 2 + spare - after;
		if (*cell)
			buffer_printf(out, "%*s%s", blanks, "", cell);
		blanks = (*cell ? 0 : blanks) + after;
	}
	buffer_puts(out, "\n");
}

void grid_write_text(const struct grid *grid, struct buffer *out)
{
	int *widths = memory_zeroed(grid->columns, sizeof *widths);

	for (size_t row = 0; row < grid_rows(grid); row++)
		for (size_t column = 0; column < grid->columns && !grid_is_section(grid, row);
		     column++)
			widths[column] =
				MAX(widths[column], letters_in(grid_cell(grid, row, column)));
	for (size_t row = 0; row < grid_rows(grid); row++)
		put_row(grid, row, widths, out);
	free(widths);
}

void grid_free(struct grid *grid)
{
	name_list_free(&grid->cells);
}
