/* The formats. Each has a file of its own, and a line in cli/option_table.c. */
#pragma once

#include "model/consumer.h"
#include "report/report.h"

#define ALL_SAMPLES UINT64_MAX

struct output_request {
	const char *path; /* it must outlive the output; NULL for the standard stream `fd` */
	int fd;
	uint64_t skipped_samples; /* how many samples to skip at the start, or ALL_SAMPLES */
	bool skips_summaries;
	enum unit unit;
	struct report_request report;
	bool no_channels; /* omit the channels from JSON and CSV */
	bool is_merged;	  /* by -d, in a replay */
	bool processes;
};

/* Returns NULL on failure. */
typedef struct consumer *output_opener(const struct output_request *request, struct diag *diag);

output_opener lines_open, json_lines_open, recorder_open, csv_open, markdown_open, prometheus_open,
	folded_open, svg_open, trace_open;
