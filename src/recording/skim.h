/* Quick ways to read part of a sample's line, for the index and the dashboard's overview. */
#pragma once

#include "base/buffer.h"
#include "model/record.h"

/*
 * Replaces `out` with the line, less its channels, processes, cgroups and groups. It goes by the
 * first "}]", so a name with that in it leaves text that is no JSON, and the whole line must be
 * parsed after all.
 */
void skim_line(const char *line, size_t size, struct buffer *out);

/*
 * Replaces the record with a sample that has only the line's times and run, without parsing the
 * rest. Returns false unless the line is one sample that begins just as imctop writes it.
 */
bool skim_times(const char *line, size_t size, struct record *record);
