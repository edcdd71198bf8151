/* The end of a run, for people. */
#pragma once

#include "output/output.h"

void summary_write(const struct record *summary, const struct output_request *request,
		   struct buffer *out);

/* "Measured", or what it is instead. */
const char *summary_origin(const struct record *summary);
