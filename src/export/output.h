/* The formats, and what those that write text share. */
#pragma once

#include "base/sink.h"
#include "model/stream.h"
#include "report/report.h"

/* Each format is a struct format, and has a line in cli/options.c. */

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

struct stream;

/* Only `write` or `open` is required. */
struct format {
	void (*write)(struct stream *stream, const struct record *record, struct buffer *out);
	size_t size;				/* of a struct that begins with the stream */
	void (*release)(struct stream *stream); /* frees what that struct holds */
	/* Writes what comes last. */
	void (*finish)(struct stream *stream, enum ending ending, struct buffer *out);
	/* For an output that is no stream of text. Returns NULL on failure. */
	struct consumer *(*open)(const struct output_request *request, struct diag *diag);

	bool is_recording; /* the file is repaired and appended to, and not emptied */
	bool cannot_skip;  /* the file would be invalid if some of the text were dropped */
	bool keeps_file;   /* the format empties the file itself, once it has something to write */

	bool is_for_people;
	bool shows_only_summaries;
	bool has_charts;
	bool needs_stacks;
	bool is_service;    /* beside it, nobody wants a line for each sample */
	bool is_conversion; /* a replay writes it at full speed, without the dashboard */
};

extern const struct format text_format, markdown_format, json_format, recording_format, csv_format,
	prometheus_format, folded_format, svg_format, trace_format;

/* Returns NULL on failure. */
struct consumer *output_open(const struct format *format, const struct output_request *request,
			     struct diag *diag);

/*
 * The consumer that writes records to a sink as text. A format supplies only the conversion to
 * text.
 */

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
