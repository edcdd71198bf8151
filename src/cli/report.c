#include "cli/report.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

void report(const char *kind, const char *message)
{
	char copy[sizeof((struct diag *)0)->message], line[sizeof copy], *rest = copy;

	TEXT_SET(copy, message);
	fprintf(stderr, "imctop: %s%s\n", kind,
		text_printable(line, sizeof line, strsep(&rest, "\n")));
	while (rest)
		fprintf(stderr, "%s\n", text_printable(line, sizeof line, strsep(&rest, "\n")));
}
