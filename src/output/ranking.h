/* The busiest processes, for people. */
#pragma once

#include "base/buffer.h"
#include "model/record.h"

/* At most so many, as lines that begin with `indent`. */
void ranking_write(const struct record *record, size_t most, const char *indent,
		   struct buffer *out);
