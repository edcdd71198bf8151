#include "output/picture/canvas.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"

enum { PARAGRAPH_COLUMNS = 120, PARAGRAPH_LETTERS = 600, LINE_LETTERS = 140 };
enum { NAME_LETTERS = 31, CELL_WIDTH = 102, MOST_ROWS = 120 };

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

void canvas_table(struct canvas *canvas, const struct grid *table)
{
	for (size_t row = 0; row < grid_rows(table) && row < MOST_ROWS; row++) {
		const char *name = grid_cell(table, row, 0), *style = row == 0 ? FAINT : "";
		size_t indent = strspn(name, " ");
		bool is_section = grid_is_section(table, row);

		canvas_text(
			canvas, MARGIN + (double)indent * LETTER_WIDTH, canvas->y += LINE_HEIGHT,
			is_section ? STRONG : style,
			shortened(name + indent, is_section ? PARAGRAPH_COLUMNS : NAME_LETTERS));
		for (size_t column = 1; column < table->columns && !is_section; column++) {
			double right = PAGE_WIDTH - MARGIN -
				       (double)(table->columns - 1 - column) * CELL_WIDTH;

			canvas_text(canvas, right, canvas->y, formatted("%s" TO_THE_LEFT, style),
				    grid_cell(table, row, column));
		}
	}
	if (grid_rows(table) > MOST_ROWS)
		canvas_paragraph(
			canvas, FAINT,
			formatted("%zu more rows would not fit.", grid_rows(table) - MOST_ROWS));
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
