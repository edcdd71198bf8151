/*
 * The consumer that writes records to a sink as text. A format supplies only the conversion to
 * text.
 */
#pragma once

#include "base/sink.h"
#include "output/output.h"

struct stream;

struct stream_format {
	void (*write)(struct stream *stream, const struct record *record, struct buffer *out);

	/* The members below are optional. */
	size_t size;				/* of a struct that begins with the stream */
	void (*release)(struct stream *stream); /* frees what that struct holds */
	/* Writes what comes last. */
	void (*finish)(struct stream *stream, enum ending ending, struct buffer *out);
	bool reads_file;
	bool cannot_skip; /* the file would be invalid if some of the text were dropped */
	bool keeps_file;  /* the format empties the file itself, once it has something to write */

	/* Takes the place of emptying the file at the start. */
	int (*prepare)(struct stream *stream, struct diag *diag);
};

struct stream {
	struct consumer consumer;
	const struct stream_format *format;
	struct output_request request;
	struct sink sink;
	bool needs_heading; /* at the start of each file, until the format clears it */
	bool told_to_stop;
	int64_t sync_at_ns;  /* when a recording is next forced to the disk */
	struct diag problem; /* set while taking a record, and reported when next served */
};

struct consumer *stream_open(const struct stream_format *format,
			     const struct output_request *request, struct diag *diag);
