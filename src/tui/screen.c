#include "tui/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

enum { ESCAPE_WAIT_MS = 25, OLD_MOUSE_REPORT_BYTES = 3 };

static const struct glyphs ascii = {
	false, "#", "=", ".", "-", "|", "+", "+", "+", "^", " | ", "<>", "^", "v", ":", "!", "v",
};
static const struct glyphs unicode = {
	false, "█", "▒", "·", "─", "│", "┤", "└", "┬", "▲", " · ", "←→", "↑", "↓", "░", "╎", "▼",
};

/* ncurses has one terminal at a time, and so do we. */
static struct {
	SCREEN *handle;
	bool has_keyboard;
	bool is_unicode;
	struct glyphs glyphs;
	attr_t attributes[STYLE_COUNT];
	MEVENT mouse;
} screen;

static void choose_styles(void)
{
	const char *no_color = getenv("NO_COLOR");
	attr_t *attributes = screen.attributes;
	bool rich;

	screen.is_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	/* A terminal from before colour is from before UTF-8 too, whatever the locale says. */
	screen.glyphs = screen.is_unicode && has_colors() ? unicode : ascii;
	attributes[STYLE_STRONG] = attributes[STYLE_NOTABLE] = attributes[STYLE_URGENT] = A_BOLD;
	attributes[STYLE_FAINT] = A_DIM;
	attributes[STYLE_BAR] = A_REVERSE;
	attributes[STYLE_BAR_STRONG] = A_REVERSE | A_BOLD;
	if ((no_color && *no_color) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return;
	/* Mid tones, which stand out from white as well as from black. */
	rich = COLORS >= 256;
	init_pair(STYLE_READ, rich ? 32 : COLOR_CYAN, -1);
	init_pair(STYLE_WRITE, rich ? 172 : COLOR_MAGENTA, -1);
	init_pair(STYLE_READ_UNDER_WRITE, rich ? 32 : COLOR_CYAN, rich ? 172 : COLOR_MAGENTA);
	init_pair(STYLE_CALM, rich ? 34 : COLOR_GREEN, -1);
	init_pair(STYLE_NOTABLE, rich ? 134 : -1, -1);
	init_pair(STYLE_URGENT, rich ? 196 : COLOR_RED, -1);
	for (enum style style = STYLE_READ; style < STYLE_COUNT; style++)
		attributes[style] |= COLOR_PAIR(style);
	if (screen.is_unicode) {
		screen.glyphs.has_eighths = true;
		screen.glyphs.write = screen.glyphs.read;
	}
}

/* Terminals send these whatever TERM says of them. */
static void add_common_keys(void)
{
	static const struct {
		const char *sequence;
		int key;
	} keys[] = {
		{ "\033[A", KEY_UP },	{ "\033[B", KEY_DOWN },	  { "\033[C", KEY_RIGHT },
		{ "\033[D", KEY_LEFT }, { "\033[5~", KEY_PPAGE }, { "\033[6~", KEY_NPAGE },
		{ "\033[H", KEY_HOME }, { "\033[1~", KEY_HOME },  { "\033[F", KEY_END },
		{ "\033[4~", KEY_END },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (key_defined(keys[i].sequence) == 0)
			define_key(keys[i].sequence, keys[i].key);
}

/* After ssh to a server, TERM often names a terminal that is newer than the server's database. */
static SCREEN *open_as_xterm(FILE *drawing, FILE *keyboard)
{
	const char *hex = strstr(embedded_terminal->text, "hex:"), *users = getenv("TERMINFO");
	SCREEN *handle;

	users = users ? formatted("%s", users) : NULL;
	setenv("TERMINFO", formatted("%.*s", (int)strcspn(hex, "\n"), hex), 1);
	handle = newterm("xterm-256color", drawing, keyboard);
	/* A COMMAND inherits the environment. */
	if (users)
		setenv("TERMINFO", users, 1);
	else
		unsetenv("TERMINFO");
	return handle;
}

bool screen_open(FILE *drawing, FILE *keyboard)
{
	static const char *const search_paths[] = { "TERMINFO", "TERMINFO_DIRS", "TERMCAP",
						    "HOME" };
	sighandler_t on_stop;

	/* With file capabilities, do not parse terminal descriptions of the user's making. */
	for (size_t i = 0; i < COUNT_OF(search_paths) && getauxval(AT_SECURE); i++)
		unsetenv(search_paths[i]);
	screen.has_keyboard = keyboard != NULL;
	/*
	 * ncurses leaves SIGTSTP alone only if it finds it in use. Otherwise it ignores the signal
	 * during each update, which discards a Ctrl-Z that we have not read yet.
	 */
	on_stop = signal(SIGTSTP, SIG_IGN);
	screen.handle = newterm(NULL, drawing, keyboard ? keyboard : drawing);
	if (!screen.handle)
		screen.handle = open_as_xterm(drawing, keyboard ? keyboard : drawing);
	signal(SIGTSTP, on_stop);
	if (!screen.handle || !tigetstr("cup")) {
		screen_close();
		return false;
	}
	noecho();
	meta(stdscr, TRUE); /* ncurses has no terminal to ask, and would strip UTF-8 to 7 bits */
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	add_common_keys();
	mouseinterval(0); /* or ncurses would wait to see whether a click is a double one */
	/* After an event that is not in the mask, getch() blocks until the next one. */
	if (keyboard)
		mousemask(ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION, NULL);
	leaveok(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_WAIT_MS);
	curs_set(0);
	choose_styles();
	screen_refit();
	return true;
}

void screen_close(void)
{
	if (screen.handle) {
		endwin();
		delscreen(screen.handle);
	}
	memset(&screen, 0, sizeof screen);
}

/*
 * Call this after an Esc. Returns whether that began a sequence which ncurses does not know. The
 * rest of such a sequence must not be taken for keys: it begins with [, which seeks.
 */
static bool skip_sequence(void)
{
	int key = getch(), length = 0;

	if (key == PRESS_ESCAPE || key >= KEY_MIN) {
		ungetch(key);
		return false;
	}
	if (key != '[' && key != 'O')
		return key != ERR;
	while (key = getch(), key >= ' ' && key < '@')
		length++;
	/* A terminal that lacks the mouse reports which TERM promises sends the old kind. */
	for (int i = 0; key == 'M' && length == 0 && i < OLD_MOUSE_REPORT_BYTES; i++)
		getch();
	return true;
}

/* One KEY_MOUSE can stand for several events, such as a press and its release. */
static int mouse_press(void)
{
	while (getmouse(&screen.mouse) == OK) {
		if (screen.mouse.bstate &
		    (BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED))
			return PRESS_CLICK;
		if (screen.mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
			return screen.mouse.bstate & BUTTON4_PRESSED ? PRESS_WHEEL_UP :
								       PRESS_WHEEL_DOWN;
	}
	return PRESS_IGNORED;
}

struct area screen_pointer(void)
{
	return (struct area){ screen.mouse.x, screen.mouse.y, 1, 1 };
}

int screen_key(void)
{
	static const int names[][2] = {
		{ ERR, PRESS_NONE },
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },
		{ '\n', PRESS_ENTER },
		{ '\r', PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
		{ 0x7f, PRESS_BACKSPACE },
	};
	int key;

	do
		key = screen.has_keyboard ? getch() : ERR;
	while (key == KEY_RESIZE);
	if (key == KEY_MOUSE)
		return mouse_press();
	if (key == PRESS_ESCAPE && skip_sequence())
		return PRESS_OTHER;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (key == names[i][0])
			return names[i][1];
	return key < KEY_MIN ? key : PRESS_OTHER;
}

void screen_refit(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

void screen_release(void)
{
	endwin();
}

struct area screen_begin(void)
{
	erase();
	return (struct area){ 0, 0, COLS, LINES };
}

void screen_show(void)
{
	refresh();
}

const struct glyphs *screen_glyphs(void)
{
	return &screen.glyphs;
}

/* The next character as it will be shown, and the columns that it takes. */
static wchar_t next_character(const char **text, int *columns)
{
	uint32_t character = text_next(text);

	*columns = character < 0x80 || screen.is_unicode ? character_width(character) : -1;
	if (*columns > 0 && !text_is_control(character))
		return (wchar_t)character;
	*columns = 1;
	return L'?';
}

void screen_fill(struct area area, enum style style, const char *glyph)
{
	attr_t attributes = screen.attributes[style];
	int columns;
	cchar_t cell;

	setcchar(&cell, (wchar_t[]){ next_character(&glyph, &columns), 0 }, attributes & ~A_COLOR,
		 (short)PAIR_NUMBER((int)attributes), NULL);
	attrset(A_NORMAL);
	for (int x = area.x; x < area.x + area.width && area.height > 0; x++)
		mvvline_set(area.y, x, &cell, area.height);
}

int text_columns(const char *text)
{
	int total = 0, columns;

	for (; *text; total += columns)
		next_character(&text, &columns);
	return total;
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count)
{
	attrset((int)screen.attributes[style]);
	move(pen->y, pen->x);
	for (; count > 0; count--) {
		for (const char *text = glyph; *text;) {
			int columns;
			wchar_t character = next_character(&text, &columns);

			if (columns > pen_room(pen))
				return;
			addnwstr(&character, 1);
			pen->x += columns;
		}
	}
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
	pen_repeat(pen, style, text, 1);
}

void pen_field(struct pen *pen, enum style style, int width, const char *text)
{
	struct pen field = { pen->x, pen->y, pen->x + abs(width) };

	if (field.end > pen->end)
		field.end = pen->end;
	if (width > 0)
		pen_repeat(&field, style, " ", width - text_columns(text));
	pen_write(&field, style, text);
	pen_repeat(&field, style, " ", pen_room(&field));
	pen->x = field.end;
}

void pen_write_start(struct pen *pen, enum style style, const char *text)
{
	int dots = text_columns(text) > pen_room(pen) ? 2 : 0;

	pen->end -= dots;
	pen_write(pen, style, text);
	pen->end += dots;
	pen_repeat(pen, style, ".", dots);
}

void pen_write_ends(struct pen *pen, enum style style, const char *text)
{
	struct pen start = { pen->x, pen->y, pen->x + (pen_room(pen) - 2) * 3 / 5 };

	if (text_columns(text) > pen_room(pen)) {
		pen_write(&start, style, text);
		pen->x = start.x;
	}
	pen_write_end(pen, style, text);
}

void pen_write_end(struct pen *pen, enum style style, const char *text)
{
	int excess = text_columns(text) - pen_room(pen), columns;

	if (excess > 0) {
		pen_write(pen, style, "..");
		for (excess += 2; excess > 0 && *text; excess -= columns)
			next_character(&text, &columns);
	}
	pen_write(pen, style, text);
}

void pen_write_last(struct pen *pen, enum style style, const char *text)
{
	struct pen last = { pen->end - text_columns(text), pen->y, pen->end };

	if (last.x < pen->x)
		return;
	pen->end = last.x;
	pen_write(&last, style, text);
}
