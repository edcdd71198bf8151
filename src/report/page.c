/* The layouts of plain text and of GitHub's Markdown. canvas.c has that of pictures. */
#include "report/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"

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
	table_free(table);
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
