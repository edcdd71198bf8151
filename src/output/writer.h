/* The streaming formats. A writer turns samples and summaries into text, and does no I/O. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "sample/stats.h"

struct writer {
	void (*write)(struct writer *writer, const struct sample *sample, struct buffer *out);
	void (*free)(struct writer *writer);
};

struct text_style {
	enum unit unit;
	bool channels;
	bool processes;
	bool unicode;
};

struct writer *json_writer_new(void);
struct writer *csv_writer_new(void);

/* Plain lines. It passes over summaries, which summary_write() lays out. */
struct writer *text_writer_new(struct text_style style);

/* `trend` and `command` are NULL where they are not known. */
void summary_write(const struct sample *summary, const struct trend *trend, const char *command,
		   struct text_style style, struct buffer *out);

/* The busiest `most` processes, as lines that begin with `indent`. */
void processes_write(const struct attribution *attribution, size_t most, const char *indent,
		     struct buffer *out);

void warning_write(const char *text, const char *prefix, struct buffer *out);
