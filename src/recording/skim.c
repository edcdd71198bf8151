#include "recording/skim.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/format.h"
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

static bool read_seconds(const char *text, double *seconds)
{
	char *end;

	*seconds = strtod(text, &end);
	return *end == '\0' && *seconds >= 0 && *seconds < 1e12;
}

bool skim_times(const char *line, size_t size, struct record *record)
{
	static const char version[] = "\"version\"";
	char head[256] = "", time[32], interval[32], run[64], elapsed[32];
	double interval_seconds, elapsed_seconds;
	int64_t time_us;
	int used = 0;

	memcpy(head, line, MIN(size, sizeof head - 1));
	if (sscanf(head,
		   "{\"version\":1,\"type\":\"sample\",\"time\":\"%31[^\"]\",\"interval_seconds\":%31[^,],"
		   "\"run_id\":\"%63[-0-9a-z]\",\"elapsed_seconds\":%31[^,],%n",
		   time, interval, run, elapsed, &used) != 4 ||
	    used == 0)
		return false;
	/* Files that were joined without a line end have two records on one line. */
	if (line[size - 2] != '}' ||
	    memmem(line + used, size - (size_t)used, version, strlen(version)) ||
	    !parse_time(time, &time_us) || !read_seconds(interval, &interval_seconds) ||
	    !read_seconds(elapsed, &elapsed_seconds))
		return false;
	record_free(record);
	record_init(record, RECORD_SAMPLE);
	record->time_us = time_us;
	record->interval_seconds = interval_seconds;
	record->elapsed_seconds = elapsed_seconds;
	record->run.id = record_keep(record, run);
	return true;
}
