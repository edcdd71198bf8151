#include "recording/skim.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/format.h"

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
	if (fabs((double)(time_us - record->time_us) / 1e6) > 2 * interval_seconds)
		return false;
	record_free(record);
	record_init(record, RECORD_SAMPLE);
	record->time_us = time_us;
	record->interval_seconds = interval_seconds;
	record->elapsed_seconds = elapsed_seconds;
	record->run.id = record_keep(record, run);
	return true;
}
