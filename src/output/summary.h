/* The end of a run, for people. */
#pragma once

#include "output/output.h"

void summary_write(const struct record *summary, const struct output_request *request,
		   struct buffer *out);

/* Such as "Measured DRAM traffic", as temporary text. */
const char *summary_subject(const struct record *summary);
