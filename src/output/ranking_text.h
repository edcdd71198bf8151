/* Who is using the memory, as text for people. */
#pragma once

#include "base/format.h"
#include "model/record.h"

/* At most so many rows of each list. Writes nothing if the record has none. */
void ranking_write(const struct record *record, enum unit unit, size_t most, const char *indent,
		   struct buffer *out);
