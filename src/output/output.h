/* The formats. Each has a file of its own, and a line in cli/option_table.c. */
#pragma once

#include "base/format.h"
#include "model/consumer.h"

#define ALL_SAMPLES UINT64_MAX

struct output_request {
	const char *path; /* it must outlive the output; NULL for the standard stream `fd` */
	int fd;
	uint64_t skipped_samples; /* so many go unwritten first, or ALL_SAMPLES */
	bool skips_summaries;
	enum unit unit;
	bool channels;	  /* plain text has them only with this, */
	bool no_channels; /* and JSON and CSV unless this is set */
	bool is_merged;	  /* by -d, in a replay */
	bool processes;
	bool is_top; /* the user has chosen how many of them to see */
};

/* Returns NULL on failure. */
typedef struct consumer *output_opener(const struct output_request *request, struct diag *diag);

output_opener lines_open, json_lines_open, recorder_open, csv_open, markdown_open, prometheus_open,
	folded_open, svg_open, trace_open;
