/*
 * The command writes to the terminal whenever it likes, so the line cannot share the cursor with
 * it. The terminal's last row is taken out of its scrolling region instead, as apt does.
 */
#include "tui/progress.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "tui/terminal.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MAKE_ROOM "\033D\033[A" /* down, which scrolls at the bottom, and up again */
#define ERASE_BELOW "\033[J"
#define SCROLL_UP_TO_ROW "\033[1;%dr"
#define SCROLL_ALL "\033[r"
#define ERASE_ROW "\033[%d;1H\033[m\033[2K"

/* A command that is over sooner gets no line. */
#define REDRAW_NS (500 * NS_PER_MS)

enum { FEWEST_ROWS = 4 };

struct progress {
	struct consumer consumer;
	const struct playback *playback;
	enum unit unit;
	struct terminal terminal;
	char *reading; /* from the latest sample, or NULL */
	int64_t began_ns, due_ns;
	struct winsize size; /* for which the row is taken; zeroed while it is not */
	bool is_finished;
};

static const char *describe_sample(const struct record *sample, enum unit unit)
{
	const struct row *machine = &sample->rows[MACHINE];
	const char *share =
		isnan(machine->limit.utilization) ?
			"" :
			formatted(", %s of the peak", format_percent(machine->limit.utilization));

	if (record_is_probe_only(sample))
		return formatted("latency %s",
				 format_latency(machine->gauges[GAUGE_PROBE_LATENCY]));
	return formatted("%s%s%s",
			 sample->run.synthetic == FLAG_TRUE ? "synthetic " :
			 record_is_estimate(sample)	    ? "estimated " :
							      "",
			 format_rate(machine->flow.rate[TOTAL], unit), share);
}

/* The short interval that a mark or the end cuts off says little about the present rate. */
static void take(struct consumer *consumer, const struct record *record)
{
	struct progress *progress = (struct progress *)consumer;

	if (record->type == RECORD_SAMPLE &&
	    !interval_is_brief(record->interval_seconds, progress->playback->interval_seconds))
		text_replace(&progress->reading, describe_sample(record, progress->unit));
}

/* A program that has turned line editing off, such as a pager, uses the whole screen. */
static struct winsize size_if_free(void)
{
	struct winsize size;
	struct termios modes;

	if (terminal_is_ours(STDERR_FILENO) && tcgetattr(STDERR_FILENO, &modes) == 0 &&
	    modes.c_lflag & ICANON && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 &&
	    size.ws_row >= FEWEST_ROWS && size.ws_col > 0)
		return size;
	return (struct winsize){ 0 };
}

static void erase(struct progress *progress)
{
	if (progress->size.ws_row)
		buffer_printf(&progress->terminal.sink.pending,
			      SAVE_CURSOR SCROLL_ALL ERASE_ROW RESTORE_CURSOR,
			      progress->size.ws_row);
	progress->size = (struct winsize){ 0 };
}

/* Only ASCII is sure to take one column a byte, and the line must not wrap. */
static const char *line_of(const struct progress *progress, int64_t now)
{
	const char *run = progress->playback->progress;
	char *line =
		printable(formatted("imctop: %s%s%s%s%s",
				    format_duration(round(clock_seconds(now - progress->began_ns))),
				    progress->reading ? ", " : "", text_or(progress->reading, ""),
				    run ? "; " : "", text_or(run, "")));

	for (char *letter = line; *letter; letter++)
		*letter = (char)(isascii(*letter) ? *letter : '?');
	return line;
}

static void draw(struct progress *progress, int64_t now)
{
	struct buffer *out = &progress->terminal.sink.pending;
	struct winsize size = size_if_free();

	if (size.ws_row == 0) {
		erase(progress);
		return;
	}
	/* After a resize, the old line may be anywhere below the command's output. */
	if (size.ws_row != progress->size.ws_row || size.ws_col != progress->size.ws_col)
		buffer_puts(out, progress->size.ws_row ? ERASE_BELOW MAKE_ROOM : MAKE_ROOM);
	progress->size = size;
	buffer_printf(out, SAVE_CURSOR SCROLL_UP_TO_ROW ERASE_ROW "%.*s" RESTORE_CURSOR,
		      size.ws_row - 1, size.ws_row, size.ws_col - 1, line_of(progress, now));
}

static void flush(struct progress *progress)
{
	struct diag ignored; /* the measurement does not depend on the line */

	sink_flush(&progress->terminal.sink, &ignored);
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct progress *progress = (struct progress *)consumer;
	bool has_signal = waits_found(&consumer->waits, progress->terminal.signals);
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)diag;
	if (has_signal && terminal_take_signal(&progress->terminal)) {
		erase(progress);
		flush(progress);
		terminal_suspend();
	} else if ((has_signal || now >= progress->due_ns) && !progress->is_finished) {
		if (!sink_is_behind(&progress->terminal.sink))
			draw(progress, now);
		progress->due_ns = now + REDRAW_NS;
	}
	flush(progress);
	consumer->behind = progress->is_finished && sink_is_behind(&progress->terminal.sink);
	consumer->waits = (struct waits){ .until_ns = progress->is_finished ? now + REDRAW_NS :
									      progress->due_ns };
	waits_add(&consumer->waits, progress->terminal.signals, POLLIN);
	return 0;
}

static void finish(struct consumer *consumer, enum ending ending)
{
	(void)ending;
	((struct progress *)consumer)->is_finished = true;
	erase((struct progress *)consumer);
}

static int close_progress(struct consumer *consumer, struct diag *diag)
{
	struct progress *progress = (struct progress *)consumer;

	(void)diag;
	terminal_close(&progress->terminal);
	free(progress->reading);
	free(progress);
	return 0;
}

struct consumer *progress_open(const struct playback *playback, enum unit unit)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	struct progress *progress;

	if (!isatty(STDERR_FILENO) || terminal_is_dumb())
		return NULL;
	progress = memory_zeroed(1, sizeof *progress);
	*progress = (struct progress){ { take, finish, serve, .close = close_progress,
					 .is_quiet = true },
				       playback,
				       unit,
				       .began_ns = now,
				       .due_ns = now + REDRAW_NS };
	terminal_open_errors(&progress->terminal);
	return &progress->consumer;
}
