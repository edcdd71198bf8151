/* Laying a report out as text, Markdown or a picture. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/format.h"

/* A table for people, and its layout in a given number of columns. */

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
	bool has_ids;	/* the second column tells equal names apart, so a split table repeats it */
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

static inline bool table_is_left_aligned(const struct table *table, size_t column)
{
	return column == 0 || (column < 32 && table->left_aligned & COLUMN(column));
}

bool table_is_section(const struct table *table, size_t row);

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

/*
 * A report is a sequence of paragraphs, tables and charts. What it says is decided once, and a
 * page lays it out as plain text, as Markdown or as a picture.
 */

enum text_style { TEXT_TITLE, TEXT_HEADING, TEXT_BODY, TEXT_NOTE, TEXT_ALERT };

struct canvas;

struct page {
	void (*put_text)(struct page *page, enum text_style style, const char *text);
	void (*put_table)(struct page *page, const struct table *table);
	struct buffer *out;
	struct canvas *canvas; /* for charts; NULL unless the page is a picture */
	enum unit unit;

	/* The members below are for the layouts. */
	int indent;
	enum text_style last_style;
	bool follows_table;
};

enum { REPORT_INDENT = 2 };

/* The text fits in 80 columns. All but its titles are indented. */
struct page text_page(struct buffer *out, enum unit unit, int indent);
struct page markdown_page(struct buffer *out, enum unit unit);
struct page picture_page(struct canvas *canvas, enum unit unit);

/* Adds a paragraph. Text from outside needs no escaping. */
__attribute__((format(printf, 3, 4))) void page_say(struct page *page, enum text_style style,
						    const char *format, ...);

/* Adds a table, unless it has only its headings, and frees it. `heading` may be NULL. */
void page_table(struct page *page, const char *heading, struct table *table);
