/* A quick way to read the times of a sample, for an index that is only to find a window. */
#pragma once

#include "model/record.h"

/*
 * Replaces `record` with a sample that has only the line's times and run id, without parsing the
 * rest. Returns false unless the line is one sample that begins exactly as imctop writes it, and is
 * close in time to the old `record`.
 */
bool skim_times(const char *line, size_t size, struct record *record);
