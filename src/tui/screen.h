/* Drawing and keys. This is the only part that speaks to ncurses. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "tui/layout.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_BAR, /* the header and the keys */
	STYLE_BAR_STRONG,
	STYLE_READ,
	STYLE_WRITE,
	STYLE_READ_UNDER_WRITE,
	STYLE_CALM,
	STYLE_NOTABLE,
	STYLE_URGENT,
	STYLE_COUNT,
};

/* Without colour, reads and writes differ in their characters. */
struct glyphs {
	bool has_eighths; /* needs colour too; one cell can then show both reads and writes */
	const char *read, *write, *track;
	const char *rule, *axis, *tick, *corner, *time_tick, *cursor;
	const char *separator, *arrows, *above, *below;
	const char *maximum, *gap, *mark;
};

/* Keys that are not characters. */
enum {
	PRESS_NONE = -1,
	PRESS_ESCAPE = 27,
	PRESS_UP = 0x1000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_BACKSPACE,
	PRESS_CLICK, /* screen_pointer() says where these three happened */
	PRESS_WHEEL_UP,
	PRESS_WHEEL_DOWN,
	PRESS_IGNORED, /* such as the release of a button */
	PRESS_OTHER,
};

/* `keyboard` may be NULL. Returns false if TERM has no addressable cursor. */
bool screen_open(FILE *drawing, FILE *keyboard);
void screen_close(void);

int screen_key(void);

/* The cell in which the mouse was last used. */
struct area screen_pointer(void);

/* Reads the terminal's size again, and makes the next frame repaint everything. */
void screen_refit(void);

/* Leaves the dashboard's screen until the next screen_show(). */
void screen_release(void);

/* Starts a frame, and returns the area of the whole screen. */
struct area screen_begin(void);
void screen_show(void);

const struct glyphs *screen_glyphs(void);

/* Fills an area with one of the glyphs of a graph, far faster than a pen would. */
void screen_fill(struct area area, enum style style, const char *glyph);

/* Writes along one line, and never past `end`. Any text is safe to give it. */
struct pen {
	int x, y, end;
};

static inline struct pen pen_at(struct area area, int row)
{
	return (struct pen){ area.x, area.y + row, area.x + area.width };
}

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

int text_columns(const char *text);
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count);

/* Writes in a field of `width` columns; a negative width aligns left, as in printf(3). */
void pen_field(struct pen *pen, enum style style, int width, const char *text);

/* Where the text does not fit, these keep its start, both ends or its end, with "..". */
void pen_write_start(struct pen *pen, enum style style, const char *text);
void pen_write_ends(struct pen *pen, enum style style, const char *text);
void pen_write_end(struct pen *pen, enum style style, const char *text);

/* Writes at the right end, and moves `end` to before the text. Does nothing if it does not fit. */
void pen_write_last(struct pen *pen, enum style style, const char *text);
