/* Drawing in SVG. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "model/row.h"

/* An SVG picture that grows downwards. It escapes any text that it is given. */

enum { PAGE_WIDTH = 960, MARGIN = 24, LINE_HEIGHT = 18, LETTER_WIDTH = 7 };

/* Blue and orange, which most colour-blind people can tell apart. */
#define COLOUR_READ "#2f7ebc"
#define COLOUR_WRITE "#ee9b3a"
#define COLOUR_URGENT "#c62828"
#define COLOUR_TEXT "#1f2328"
#define COLOUR_FAINT "#59636e"
#define COLOUR_RULE "#d8dee4"

/* Attributes of text, which may be joined. */
#define STRONG " font-weight='bold'"
#define FAINT " fill='" COLOUR_FAINT "'"
#define URGENT " fill='" COLOUR_URGENT "'"
#define SMALL " font-size='11'"
#define TO_THE_LEFT " text-anchor='end'"
#define CENTRED " text-anchor='middle'"

/* A zeroed canvas is blank. */
struct canvas {
	struct buffer body;
	double y; /* the bottom of what has been drawn */
	bool is_full;
};

/* `y` is the baseline. */
void canvas_text(struct canvas *canvas, double x, double y, const char *attributes,
		 const char *text);

/* These two draw below everything so far. */
void canvas_paragraph(struct canvas *canvas, const char *attributes, const char *text);
void canvas_heading(struct canvas *canvas, const char *text);

void canvas_box(struct canvas *canvas, double x, double y, double width, double height,
		const char *colour);

/* `path` is in SVG's notation. */
void canvas_line(struct canvas *canvas, const char *path, const char *colour, bool is_dashed);

/* Writes the whole document, and leaves the canvas blank. */
void canvas_write(struct canvas *canvas, const char *title, struct buffer *out);
