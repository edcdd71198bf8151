#include "report/canvas.h"

#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/text.h"
#include "report/page.h"

enum { PARAGRAPH_COLUMNS = 120, PARAGRAPH_LETTERS = 600, LINE_LETTERS = 140 };
enum { TITLE_COLUMNS = 72, MOST_LINES = 120, FULL_AT_BYTES = 950000 };

/* Digits are wider than the average letter. */
enum { DIGIT_WIDTH = 8, TABLE_GAP = 3, BAR_WIDTH = 120, BAR_GAP = 12 };

static void put_escaped(struct buffer *out, const char *text)
{
	for (const char *next = printable(shortened(text, LINE_LETTERS)); *next;) {
		const char *start = next;
		uint32_t letter = text_next(&next);

		if (letter == '<' || letter == '>' || letter == '&')
			buffer_puts(out, letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;");
		else if (letter == 0xfffe || letter == 0xffff) /* XML forbids these */
			buffer_puts(out, "?");
		else
			buffer_append(out, start, (size_t)(next - start));
	}
}

void canvas_text(struct canvas *canvas, double x, double y, const char *attributes,
		 const char *text)
{
	buffer_printf(&canvas->body, "<text x='%.0f' y='%.0f'%s>", x, y, attributes);
	put_escaped(&canvas->body, text);
	buffer_puts(&canvas->body, "</text>\n");
}

void canvas_paragraph(struct canvas *canvas, const char *attributes, const char *text)
{
	struct name_list lines = { 0 };

	wrap_text(&lines, "", shortened(text, PARAGRAPH_LETTERS), PARAGRAPH_COLUMNS);
	for (size_t i = 0; i < lines.count; i++)
		canvas_text(canvas, MARGIN, canvas->y += LINE_HEIGHT, attributes, lines.names[i]);
	name_list_free(&lines);
}

void canvas_heading(struct canvas *canvas, const char *text)
{
	canvas_text(canvas, MARGIN, canvas->y += 2 * LINE_HEIGHT, STRONG " font-size='15'", text);
	canvas->y += 4;
}

/* This keeps a picture under 1 MB. */
static bool has_room(struct canvas *canvas)
{
	if (canvas->body.length > FULL_AT_BYTES && !canvas->is_full)
		canvas_heading(canvas, "The rest would not fit in the picture.");
	canvas->is_full = canvas->body.length > FULL_AT_BYTES;
	return !canvas->is_full;
}

static void put_text(struct page *page, enum text_style style, const char *text)
{
	struct canvas *canvas = page->canvas;

	if (!has_room(canvas))
		return;
	if (style == TEXT_TITLE) {
		canvas_text(canvas, MARGIN, canvas->y += 44, STRONG " font-size='20'",
			    shortened(text, TITLE_COLUMNS));
		canvas->y += 4;
	} else if (style == TEXT_HEADING) {
		canvas_heading(canvas, shortened(text, PARAGRAPH_COLUMNS - 20));
	} else {
		canvas->y += style != page->last_style || page->follows_table ? 6 : 0;
		canvas_paragraph(canvas,
				 style == TEXT_NOTE  ? FAINT :
				 style == TEXT_ALERT ? URGENT :
						       "",
				 text);
	}
}

static bool has_bars(const struct table *table)
{
	for (size_t row = 0; row < table->rows; row++)
		if (!isnan(table->shares[row]))
			return true;
	return false;
}

static void put_table(struct page *page, const struct table *table)
{
	struct canvas *canvas = page->canvas;
	int left = MARGIN + (has_bars(table) ? BAR_WIDTH + BAR_GAP : 0);
	struct placed_text *cells =
		table_lay_out(table, (PAGE_WIDTH - MARGIN - left) / DIGIT_WIDTH, TABLE_GAP);
	const struct placed_text *cell = cells;
	size_t last_bar = 0;
	double top = canvas->y + (page->last_style == TEXT_HEADING ? 1 : 2) * LINE_HEIGHT;

	for (; cell->text && cell->line < MOST_LINES && has_room(canvas); cell++) {
		bool is_left = table_is_left_aligned(table, cell->column);
		int indent = (int)strspn(cell->text, " ");
		double share = table->shares[cell->row];

		canvas->y = top + cell->line * LINE_HEIGHT;
		if (!isnan(share) && cell->row > last_bar) {
			last_bar = cell->row;
			canvas_box(canvas, MARGIN, canvas->y - 11, BAR_WIDTH, 12, COLOUR_RULE);
			canvas_box(canvas, MARGIN, canvas->y - 11,
				   BAR_WIDTH * fmin(fmax(share, 0), 1), 12, COLOUR_READ);
		}
		canvas_text(canvas,
			    left + DIGIT_WIDTH * (is_left ? cell->left + indent : cell->right),
			    canvas->y,
			    formatted("%s%s", is_left ? "" : TO_THE_LEFT,
				      cell->row == 0			 ? FAINT :
				      table_is_section(table, cell->row) ? STRONG :
									   ""),
			    cell->text + indent);
	}
	if (cell->text && !canvas->is_full)
		canvas_paragraph(
			canvas, FAINT,
			formatted("%zu more rows would not fit.", table->rows - cell->row));
	free(cells);
}

struct page picture_page(struct canvas *canvas, enum unit unit)
{
	return (struct page){ put_text, put_table, &canvas->body, canvas, .unit = unit };
}

void canvas_box(struct canvas *canvas, double x, double y, double width, double height,
		const char *colour)
{
	buffer_printf(&canvas->body,
		      "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n", x, y,
		      width, height, colour);
}

void canvas_line(struct canvas *canvas, const char *path, const char *colour, bool is_dashed)
{
	buffer_printf(&canvas->body, "<path fill='none' stroke='%s'%s d='%s'/>\n", colour,
		      is_dashed ? " stroke-dasharray='5 4'" : "", path);
}

/* The picture has its own white background, so that it looks the same on a dark page. */
void canvas_write(struct canvas *canvas, const char *title, struct buffer *out)
{
	double height = canvas->y + MARGIN;

	buffer_printf(
		out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' viewBox='0 0 %d %.0f'"
		" font-family='Helvetica, Arial, sans-serif' font-size='13' fill='" COLOUR_TEXT
		"'>\n<title>",
		PAGE_WIDTH, height, PAGE_WIDTH, height);
	put_escaped(out, title);
	buffer_printf(
		out,
		"</title>\n<rect width='100%%' height='100%%' rx='8' fill='#ffffff'/>\n%s</svg>\n",
		text_or(canvas->body.data, ""));
	buffer_free(&canvas->body);
	canvas->y = 0;
}
