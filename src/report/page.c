#include "report/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"

static inline const char *table_cell(const struct table *table, size_t row, size_t column)
{
	return table->cells[row * table->columns + column];
}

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

/* Whether any row has more than "-" in this column. Layouts leave the other columns out. */
static bool table_uses_column(const struct table *table, size_t column)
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
		if (first != 1 && table->has_ids) {
			place(layout, row, 1, table_cell(table, row, 1), x + layout->gap,
			      x + layout->widths[1]);
			x += layout->widths[1];
		}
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
		int ids = first > 1 && table->has_ids ? layout.widths[1] : 0;

		for (end = first; end < table->columns; used += layout.widths[end++])
			if (used > 0 && layout.widths[end] > 0 &&
			    (used >= wanted || ids + used + layout.widths[end] > room))
				break;
		left -= used;
		used += ids;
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

/* The layouts of plain text and of GitHub's Markdown. canvas.c has that of pictures. */

enum { TEXT_COLUMNS = 80, TEXT_GAP = 2 };

void page_say(struct page *page, enum text_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	page->put_text(page, style, printable(vformatted(format, arguments)));
	va_end(arguments);
	page->last_style = style;
	page->follows_table = false;
}

void page_table(struct page *page, const char *heading, struct table *table)
{
	if (table->rows > 1) {
		if (heading)
			page_say(page, TEXT_HEADING, "%s", heading);
		page->put_table(page, table);
		page->last_style = TEXT_BODY;
		page->follows_table = true;
	}
	free(table->cells);
	free(table->shares);
}

static void put_plain_text(struct page *page, enum text_style style, const char *text)
{
	int indent = style == TEXT_TITLE ? 0 : page->indent;
	struct name_list lines = { 0 };

	if (style == TEXT_TITLE || page->follows_table ||
	    (page->last_style != TEXT_HEADING && style != page->last_style && style != TEXT_ALERT &&
	     !(style == TEXT_NOTE && page->last_style == TEXT_TITLE)))
		buffer_puts(page->out, "\n");
	wrap_text(&lines, "", style == TEXT_HEADING ? formatted("%s:", text) : text,
		  TEXT_COLUMNS - indent);
	for (size_t i = 0; i < lines.count; i++)
		buffer_printf(page->out, "%*s%s\n", indent, "", lines.names[i]);
	name_list_free(&lines);
}

static void put_plain_table(struct page *page, const struct table *table)
{
	struct placed_text *cells = table_lay_out(table, TEXT_COLUMNS - page->indent, TEXT_GAP);
	int line = 0, x = -page->indent;

	buffer_puts(page->out, page->last_style == TEXT_HEADING ? "" : "\n");
	for (const struct placed_text *cell = cells; cell->text; cell++) {
		int width = text_width(cell->text),
		    left = table_is_left_aligned(table, cell->column) ? cell->left :
									cell->right - width;

		for (; line < cell->line; line++, x = -page->indent)
			buffer_puts(page->out, "\n");
		buffer_printf(page->out, "%*s%s", left - x, "", cell->text);
		x = left + width;
	}
	buffer_puts(page->out, "\n");
	free(cells);
}

struct page text_page(struct buffer *out, enum unit unit, int indent)
{
	return (struct page){ put_plain_text, put_plain_table,	out,
			      .unit = unit,   .indent = indent, .last_style = TEXT_HEADING };
}

/*
 * No backslash stops GitHub from linking @name or #1, or from making an emoji of :thread:, but a
 * zero-width space after the sign does.
 */
#define ZERO_WIDTH_SPACE "&#8203;"

static bool is_word(char letter)
{
	return isascii(letter) && isalnum(letter);
}

/* The minutes of a time have two digits, and no emoji has such a name. */
static bool may_begin_emoji(const char *sign)
{
	size_t length = strspn(sign + 1, "abcdefghijklmnopqrstuvwxyz0123456789_+-");

	return *sign == ':' && length > 0 && sign[1 + length] == ':' &&
	       !(length == 2 && strspn(sign + 1, "0123456789") == 2);
}

/*
 * Some signs are markup only in some places, and escaping them all would make the source hard to
 * read.
 */
static bool is_markup(const char *text, const char *sign)
{
	if (*sign == '_')
		return sign == text || !is_word(sign[-1]) || !is_word(sign[1]);
	if (*sign == ':')
		return sign[1] && sign[1] != ' ' && !isdigit((unsigned char)sign[1]);
	if (*sign == '.')
		return sign - text >= 3 && strncasecmp(sign - 3, "www", 3) == 0;
	return strchr("\\`*[]|~$#", *sign);
}

/* At the start of a paragraph, a dash, a plus or a number with a full stop would begin a list. */
static void put_escaped(struct buffer *out, const char *text, bool begins_paragraph)
{
	const char *list_sign;

	text += strspn(text, " ");
	list_sign = begins_paragraph ? text + strspn(text, "0123456789") : NULL;
	for (const char *next = text; *next; next++) {
		if (strchr("<>&", *next))
			buffer_puts(out, *next == '<' ? "&lt;" : *next == '>' ? "&gt;" : "&amp;");
		else if (is_markup(text, next) ||
			 (next == list_sign && strchr(next == text ? "-+=" : ".)", *next)))
			buffer_printf(out, "\\%c", *next);
		else
			buffer_append(out, next, 1);
		if (strchr("@#", *next) || may_begin_emoji(next))
			buffer_puts(out, ZERO_WIDTH_SPACE);
	}
}

static void put_markdown_text(struct page *page, enum text_style style, const char *text)
{
	buffer_puts(page->out, style == TEXT_TITLE   ? "### " :
			       style == TEXT_HEADING ? "#### " :
			       style == TEXT_ALERT   ? "> " :
						       "");
	put_escaped(page->out, text, true);
	buffer_puts(page->out, "\n\n");
}

static void put_markdown_table(struct page *page, const struct table *table)
{
	const char *rule = "";
	bool *is_used = memory_zeroed(table->columns, sizeof *is_used);

	for (size_t column = 0; column < table->columns; column++)
		if ((is_used[column] = table_uses_column(table, column)))
			rule = formatted("%s%s", rule,
					 table_is_left_aligned(table, column) ? "|:--" : "|--:");
	for (size_t row = 0; row < table->rows; row++) {
		for (size_t column = 0; column < table->columns; column++) {
			bool is_bold = column == 0 && row > 0 && table_is_section(table, row);

			if (!is_used[column])
				continue;
			buffer_puts(page->out, is_bold ? "| **" : "| ");
			put_escaped(page->out, table_cell(table, row, column), false);
			buffer_puts(page->out, is_bold ? "** " : " ");
		}
		buffer_puts(page->out, row == 0 ? formatted("|\n%s|\n", rule) : "|\n");
	}
	buffer_puts(page->out, "\n");
	free(is_used);
}

struct page markdown_page(struct buffer *out, enum unit unit)
{
	return (struct page){ put_markdown_text, put_markdown_table, out, .unit = unit };
}
