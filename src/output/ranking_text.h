/* Who is using the memory, as text for people. */
#pragma once

#include "base/format.h"
#include "model/record.h"

enum { FUNCTIONS_SHOWN = 10 };

/* The heading for a summary's functions, which names the sampled event. The text is temporary. */
const char *ranking_functions_title(const struct record *summary);

/* Writes at most `most` rows of each list. Writes nothing if the record has no lists. */
void ranking_write(const struct record *record, enum unit unit, size_t most, const char *indent,
		   struct buffer *out);
