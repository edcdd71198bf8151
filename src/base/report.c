#include "base/report.h"

#include <stdio.h>
#include <string.h>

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

void report_through(struct sink *sink)
{
	through = sink;
}
