/*
 * A report is a sequence of paragraphs, tables and charts. What it says is decided once, and a
 * page lays it out as plain text, as Markdown or as a picture.
 */
#pragma once

#include "base/format.h"
#include "report/table.h"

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
