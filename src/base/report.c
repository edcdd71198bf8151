#include "base/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static struct sink *through;

void report(const char *kind, const char *message)
{
	const char *text = formatted("imctop: %s", kind);
	struct diag ignored;

	for (char *rest = formatted("%s", message); rest;)
		text = formatted("%s%s\n", text, printable(strsep(&rest, "\n")));
	if (through) {
		buffer_puts(&through->pending, text);
		sink_flush(through, &ignored);
	} else {
		fputs(text, stderr);
	}
}

static int progress_width;

void report_progress(const char *what, double share)
{
	if (isatty(STDERR_FILENO))
		progress_width = fprintf(stderr, "\rimctop: %s: %3d%%", what, (int)(100 * share));
}

void report_progress_erase(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}

void report_through(struct sink *sink)
{
	through = sink;
}
