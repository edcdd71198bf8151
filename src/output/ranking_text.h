/* Who is using the memory, as text for people. */
#pragma once

#include "base/format.h"
#include "model/record.h"

enum { FUNCTIONS_SHOWN = 10 };

/* Says what the shares of a summary's functions are of. The text is temporary. */
const char *ranking_functions_title(const struct record *summary);

/* At most so many rows of each list. Writes nothing if the record has none. */
void ranking_write(const struct record *record, enum unit unit, size_t most, const char *indent,
		   struct buffer *out);
