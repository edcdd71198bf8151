#include "recording/skim.h"

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

static bool follows_bulky_key(const char *line, const char *bracket)
{
	static const char *const keys[] = { "\"channels\":", "\"processes\":", "\"cgroups\":",
					    "\"groups\":" };
	size_t before = (size_t)(bracket - line) - (bracket > line && bracket[-1] == ' ');

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (before >= strlen(keys[i]) &&
		    memcmp(line + before - strlen(keys[i]), keys[i], strlen(keys[i])) == 0)
			return true;
	return false;
}

void skim_line(const char *line, size_t size, struct buffer *out)
{
	const char *end = line + size, *kept = line;

	buffer_drop_front(out, out->length);
	for (const char *at = line; (at = memchr(at, '[', (size_t)(end - at))); at++) {
		const char *closing = at + 1 < end && at[1] == '{' && follows_bulky_key(line, at) ?
					      memmem(at, (size_t)(end - at), "}]", 2) :
					      NULL;

		if (closing) {
			buffer_append(out, kept, (size_t)(at + 1 - kept));
			kept = at = closing + 1;
		}
	}
	buffer_append(out, kept, (size_t)(end - kept));
}
