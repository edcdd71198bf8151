#include "base/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sink.h"
#include "base/text.h"

#define SHOW_PROGRESS_EVERY_NS (500 * NS_PER_MS)

static struct sink *through;
static int progress_width;
static int64_t progress_due_ns; /* 0 before the first call, and after the line was erased */

void report(const char *kind, const char *message)
{
	const char *text = formatted("imctop: %s", kind);
	struct diag ignored;

	report_progress_erase();
	for (char *rest = formatted("%s", message); rest;)
		text = formatted("%s%s\n", text, printable(strsep(&rest, "\n")));
	if (through) {
		buffer_puts(&through->pending, text);
		sink_flush(through, &ignored);
	} else {
		fputs(text, stderr);
	}
}

void report_progress(const char *what, double share)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < progress_due_ns)
		return;
	if (progress_due_ns && isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp())
		progress_width = fprintf(stderr, "\rimctop: %s: %3d%%", what, (int)(100 * share));
	progress_due_ns = now + SHOW_PROGRESS_EVERY_NS;
}

void report_progress_erase(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
	progress_due_ns = 0;
}

void report_through(struct sink *sink)
{
	through = sink;
}
