/*
 * The consumer that writes records to a sink as text. A format supplies only the conversion to
 * text.
 */
#pragma once

#include "base/sink.h"
#include "output/output.h"

struct stream {
	struct consumer consumer;
	const struct format *format;
	struct output_request request;
	struct sink sink;
	bool needs_heading; /* at the start of each file, until the format clears it */
	bool told_to_stop;
	int64_t sync_at_ns;  /* when a recording is next forced to the disk */
	struct diag problem; /* set while taking a record, and reported when next served */
};
