#include "cli/report.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

void report(const char *kind, const char *message)
{
	char *rest = formatted("%s", message);
	struct buffer text = { 0 };

	buffer_printf(&text, "imctop: %s", kind);
	while (rest)
		buffer_printf(&text, "%s\n", printable(strsep(&rest, "\n")));
	fputs(text.data, stderr);
	buffer_free(&text);
}
