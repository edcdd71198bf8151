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

/* What all charts share: a scale, its grid lines, and the peak. */

enum { LEFT = MARGIN + 44, WIDTH = PAGE_WIDTH - MARGIN - LEFT };

struct plot {
	struct canvas *canvas;
	double y, height;
	double top;	  /* bytes per second, or seconds */
	double axis_unit; /* what 1 on the axis stands for */
	double bottom;
};

/* Sets the scale for rates up to `highest`. `unit` is not UNIT_AUTO. */
void plot_fit_rates(struct plot *plot, double highest, double peak, enum unit unit);

/* A value outside of the scale is at its edge, so 0 gives the foot. */
double plot_y(const struct plot *plot, double value);

/* Draws a horizontal line across the plot. */
void plot_draw_level(const struct plot *plot, double value, const char *colour, bool is_dashed);
void plot_draw_scale(const struct plot *plot);

/*
 * Draws the peak. Its label, and then `remark`, go beside the heading, which must be the last thing
 * on the canvas.
 */
void plot_draw_peak(const struct plot *plot, const struct limit *limit, enum unit unit,
		    const char *remark);
