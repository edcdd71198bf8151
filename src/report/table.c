#include "report/table.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"

enum {
	LEAST_NAME_WIDTH = 10,
	MOST_NAME_WIDTH = 30, /* beside a column of words, which needs room too */
	LEAST_WRAPPED_WIDTH = 40,
};

void table_add_row(struct table *table, double share, const char *const *cells)
{
	size_t count = table->rows * table->columns;

	while (table->rows == 0 && cells[table->columns])
		table->columns++;
	for (size_t i = 0; i < table->columns; i++)
		*APPEND(table->cells, count) = *cells ? printable(*cells++) : "";
	*APPEND(table->shares, table->rows) = share;
}

bool table_is_section(const struct table *table, size_t row)
{
	for (size_t column = 1; column < table->columns; column++)
		if (*table_cell(table, row, column))
			return false;
	return true;
}

bool table_uses_column(const struct table *table, size_t column)
{
	for (size_t row = 1; row < table->rows; row++)
		if (column == 0 || !text_equals(text_or(table_cell(table, row, column), "-"), "-"))
			return true;
	return false;
}

struct table_layout {
	const struct table *table;
	int width, gap;
	int *widths;  /* of each column with the gap before it; 0 if it is unused or holds words */
	size_t words; /* the last column, if it holds words; or else 0 */
	int words_width; /* the least in which they look well */
	struct placed_text *placed;
	size_t count;
	int line;
};

static void place(struct table_layout *layout, size_t row, size_t column, const char *text,
		  int left, int right)
{
	if (*text)
		*APPEND(layout->placed, layout->count) =
			(struct placed_text){ text, row, column, layout->line, left, right };
}

/* Places a cell on as many lines as it needs, and stays on the last of them. */
static void place_wrapped(struct table_layout *layout, size_t row, size_t column, int left)
{
	struct name_list lines = { 0 };

	wrap_text(&lines, "", table_cell(layout->table, row, column), layout->width - left);
	for (size_t i = 0; i < lines.count; i++) {
		layout->line += i > 0;
		place(layout, row, column, formatted("%s", lines.names[i]), left, layout->width);
	}
	name_list_free(&lines);
}

/* Places the names, the figures from `first` up to `end`, and then perhaps the words. */
static void place_part(struct table_layout *layout, size_t first, size_t end, int name_width,
		       bool has_words)
{
	const struct table *table = layout->table;

	for (size_t row = 0; row < table->rows; row++) {
		size_t count = layout->count;
		int x = name_width;

		if (first == end && row > 0 && !*table_cell(table, row, layout->words))
			continue;
		place_wrapped(layout, row, 0, 0);
		layout->line += text_width(table_cell(table, row, 0)) > name_width &&
				!table_is_section(table, row);
		for (size_t column = first; column < end; x += layout->widths[column++])
			if (layout->widths[column] > 0)
				place(layout, row, column, table_cell(table, row, column),
				      x + layout->gap, x + layout->widths[column]);
		if (has_words)
			place_wrapped(layout, row, layout->words, x + layout->gap);
		layout->line += layout->count > count;
	}
	layout->line++;
}

/* Returns the width of all the figures. */
static int measure(struct table_layout *layout)
{
	const struct table *table = layout->table;
	int total = 0;

	for (size_t column = 0; column < table->columns; column++) {
		int width = 0;

		if (!table_uses_column(table, column))
			continue;
		for (size_t row = 0; row < table->rows; row++)
			if (!table_is_section(table, row))
				width = MAX(width, text_width(table_cell(table, row, column)));
		if (column + 1 == table->columns && table_is_left_aligned(table, column)) {
			layout->words = column;
			layout->words_width = layout->gap + MIN(width, LEAST_WRAPPED_WIDTH);
		} else {
			layout->widths[column] = column ? layout->gap + width : width;
		}
		total += column ? layout->widths[column] : 0;
	}
	return total;
}

struct placed_text *table_lay_out(const struct table *table, int width, int gap)
{
	struct table_layout layout = { table, width, gap,
				       .widths = memory_zeroed(table->columns, sizeof(int)) };
	int left = measure(&layout), room = width - MIN(layout.widths[0], LEAST_NAME_WIDTH);
	int name_width = MIN(layout.widths[0], MOST_NAME_WIDTH);
	bool has_words = false;

	for (size_t first = 1, end; first < table->columns; first = end) {
		/* The parts of a table that must be split are about equally wide. */
		int wanted = left / MAX((left + room - 1) / room, 1), used = 0;

		for (end = first; end < table->columns; used += layout.widths[end++])
			if (used > 0 && layout.widths[end] > 0 &&
			    (used >= wanted || used + layout.widths[end] > room))
				break;
		left -= used;
		has_words = layout.words && left == 0 &&
			    name_width + used + layout.words_width <= width;
		place_part(&layout, first, end,
			   has_words ? name_width : MIN(layout.widths[0], width - used), has_words);
	}
	if (layout.words && !has_words)
		place_part(&layout, 0, 0, name_width, true);
	free(layout.widths);
	APPEND(layout.placed, layout.count);
	return layout.placed;
}

void table_free(struct table *table)
{
	free(table->cells);
	free(table->shares);
	*table = (struct table){ 0 };
}
