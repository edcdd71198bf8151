#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <json.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json_parse.h"
#include "base/text.h"
#include "recording/decode.h"
#include "recording/foreign.h"

#define RECORD_LIMIT ((int64_t)RECORD_LIMIT_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK = 65536 };

int reader_borrow(struct reader *reader, int fd, const char *name, struct diag *diag)
{
	struct stat status;

	*reader = (struct reader){ .fd = fd, .name = name, .size = -1, .line = 1 };
	if (fd < 0 || fstat(fd, &status) < 0)
		return FAIL_ERRNO(diag, errno, "cannot read %s", name);
	if (S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		reader->size = status.st_size;
	reader->tokener = memory_require(json_tokener_new_ex(RECORD_DEPTH_LIMIT));
	json_tokener_set_flags(reader->tokener,
			       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	buffer_append(&reader->input, "", 0);
	return 0;
}

static int own(struct reader *reader, int fd, const char *name, struct diag *diag)
{
	int result = reader_borrow(reader, fd, name, diag);

	reader->owns_fd = fd >= 0;
	return result;
}

int reader_open(struct reader *reader, const char *path, struct diag *diag)
{
	if (strcmp(path, "-") == 0)
		return own(reader, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "standard input", diag);
	return own(reader, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), path, diag);
}

int reader_open_text(struct reader *reader, const char *name, const char *text, size_t size,
		     struct diag *diag)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, text, size, 0) != (ssize_t)size) {
		close(fd);
		fd = -1;
	}
	return own(reader, fd, name, diag);
}

void reader_close(struct reader *reader)
{
	if (reader->owns_fd)
		close(reader->fd);
	if (reader->tokener)
		json_tokener_free(reader->tokener);
	free(reader->foreign);
	buffer_free(&reader->input);
	record_free(&reader->record);
}

int reader_fill(struct reader *reader, struct diag *diag)
{
	struct buffer *input = &reader->input;
	ssize_t size;

	buffer_drop_front(input, reader->used);
	reader->used = 0;
	size = read(reader->fd, buffer_reserve(input, CHUNK), CHUNK);
	if (size < 0 && errno != EAGAIN && errno != EINTR)
		return FAIL_ERRNO(diag, errno, "cannot read %s", reader->name);
	buffer_grew(input, size > 0 ? (size_t)size : 0);
	reader->at_end = size == 0;
	return 0;
}

static const char *unused(const struct reader *reader)
{
	return reader->input.data + reader->used;
}

static size_t unused_size(const struct reader *reader)
{
	return reader->input.length - reader->used;
}

static void consume(struct reader *reader, size_t size)
{
	if (size > 0 && unused(reader)[size - 1] == '\n' && reader->line > 0)
		reader->line++;
	reader->used += size;
	reader->offset += (int64_t)size;
}

/* Puts the place in front of the diag's message. */
static enum reader_step reject(const struct reader *reader, int64_t line, struct diag *diag)
{
	if (reader->foreign)
		diag_set(diag, PROBLEM_FAILURE, "not an imctop recording: %s", reader->foreign);
	if (line > 0)
		diag_prefix(diag, "%s: line %" PRId64 ": ", reader->name, line);
	else
		diag_prefix(diag, "%s: byte %" PRId64 ": ", reader->name, reader->record_offset);
	return READER_FAILED;
}

/*
 * Joined files have their byte-order marks in the middle. A crash can leave NULs at a file's end,
 * and truncating a shell's redirection leaves them at its start.
 */
static void skip_blanks(struct reader *reader)
{
	while (unused_size(reader) > 0) {
		const char *next = unused(reader);

		if (text_starts_with(next, BYTE_ORDER_MARK))
			consume(reader, strlen(BYTE_ORDER_MARK));
		else if (*next ? strchr(" \t\r\n", *next) != NULL :
				 reader->has_record || reader->size >= 0)
			consume(reader, 1);
		else
			return;
	}
}

static enum reader_step begin_record(struct reader *reader, struct diag *diag)
{
	const char *newline;

	skip_blanks(reader);
	newline = memchr(unused(reader), '\n', unused_size(reader));
	if (!newline && !reader->at_end && unused_size(reader) < CHUNK)
		return READER_NEEDS_INPUT;
	if (unused_size(reader) == 0)
		return READER_ENDED;
	reader->record_offset = reader->offset;
	reader->record_line = reader->line;
	/* A line that is cut at its head can begin with a brace, but only the first is likely to
	 * be. */
	if (*unused(reader) != '{' || !reader->has_record) {
		text_replace(&reader->foreign,
			     foreign_explain(unused(reader),
					     newline ? (size_t)(newline - unused(reader)) :
						       unused_size(reader)));
		if (*unused(reader) != '{')
			return reject(reader, reader->line, diag);
	}
	json_tokener_reset(reader->tokener);
	reader->values = 0;
	reader->in_record = true;
	return READER_RECORD;
}

/* json-c spends up to a kilobyte on a value, so the size of a record alone bounds too little. */
static bool exceeds_limits(struct reader *reader, size_t size, struct diag *diag)
{
	const char *text = unused(reader);
	bool in_string = false;

	for (size_t i = 0; i < size; i++) {
		in_string ^= text[i] == '"';
		reader->values +=
			!in_string && (text[i] == ',' || text[i] == '{' || text[i] == '[');
		i += text[i] == '\\';
	}
	if (reader->offset + (int64_t)size - reader->record_offset > RECORD_LIMIT)
		diag_set(diag, PROBLEM_FAILURE, "a record of over %d MiB, which is the limit",
			 RECORD_LIMIT_MIB);
	else if (reader->values > RECORD_VALUE_LIMIT)
		diag_set(diag, PROBLEM_FAILURE, "a record of over %d values, which is the limit",
			 RECORD_VALUE_LIMIT);
	else
		return false;
	return true;
}

static enum reader_step end_cut(struct reader *reader)
{
	consume(reader, unused_size(reader));
	reader->in_record = false;
	reader->is_cut = true;
	return READER_ENDED;
}

/* A cut line stops parsing if an editor or a crash added a line end or NULs to it. */
static enum reader_step reject_syntax(struct reader *reader, size_t line_size, struct diag *diag)
{
	enum json_tokener_error error = json_tokener_get_error(reader->tokener);
	const char *stop = unused(reader) + json_tokener_get_parse_end(reader->tokener);
	size_t rest = (size_t)(unused(reader) + line_size - stop);
	bool is_last = reader->at_end || reader->offset + (int64_t)line_size == reader->size;

	if (is_last && (!*stop || strspn(stop, " \r\n") >= rest))
		return end_cut(reader);
	if (error == json_tokener_error_depth)
		diag_set(diag, PROBLEM_FAILURE, "nested more than %d deep, which is the limit",
			 RECORD_DEPTH_LIMIT);
	else
		diag_set(diag, PROBLEM_FAILURE,
			 "not valid JSON (%s). Delete or mend that record to read on",
			 json_tokener_error_desc(error));
	return reject(reader, reader->record_line, diag);
}

/* Feeds whole lines to json-c, which keeps the count of lines and never splits a token. */
static enum reader_step parse_record(struct reader *reader, struct json_object **object,
				     struct diag *diag)
{
	while (!*object) {
		const char *newline = memchr(unused(reader), '\n', unused_size(reader));
		size_t size =
			newline ? (size_t)(newline - unused(reader)) + 1 : unused_size(reader);

		if (!newline && !reader->at_end && (int64_t)size <= RECORD_LIMIT)
			return READER_NEEDS_INPUT;
		if (size == 0)
			return end_cut(reader);
		if (exceeds_limits(reader, size, diag))
			return reject(reader, reader->record_line, diag);
		*object = json_parse(reader->tokener, unused(reader), size);
		if (!*object && json_tokener_get_error(reader->tokener) != json_tokener_continue)
			return reject_syntax(reader, size, diag);
		consume(reader, json_tokener_get_parse_end(reader->tokener));
	}
	reader->in_record = false;
	return READER_RECORD;
}

enum reader_step reader_next(struct reader *reader, struct diag *diag)
{
	for (;;) {
		struct json_object *object = NULL;
		enum reader_step step =
			reader->in_record ? READER_RECORD : begin_record(reader, diag);
		int found;

		if (step == READER_RECORD)
			step = parse_record(reader, &object, diag);
		if (step != READER_RECORD)
			return step;
		found = decode_record(object, &reader->record, diag);
		json_object_put(object);
		if (found < 0)
			return reject(reader, reader->record_line, diag);
		reader->has_record = true;
		text_replace(&reader->foreign, NULL);
		if (found)
			return READER_RECORD;
	}
}

enum reader_step reader_read(struct reader *reader, struct diag *diag)
{
	enum reader_step step;

	while ((step = reader_next(reader, diag)) == READER_NEEDS_INPUT) {
		/* We may have been handed a pipe that does not block. */
		if (reader->size < 0)
			poll(&(struct pollfd){ reader->fd, POLLIN, 0 }, 1, -1);
		if (reader_fill(reader, diag))
			return READER_FAILED;
	}
	return step;
}

/* Pretty-printers indent inner objects, so a brace in the first column begins a record. */
static int64_t find_record(const struct reader *reader, int64_t offset)
{
	char block[CHUNK];

	while (offset > 0) {
		int64_t from = offset >= CHUNK ? offset - CHUNK + 1 : 0;
		ssize_t size = pread(reader->fd, block, (size_t)(offset - from + 1), from);

		for (ssize_t i = size - 1; i > 0; i--)
			if (block[i] == '{' && block[i - 1] == '\n')
				return from + i;
		offset = from;
	}
	return 0;
}

void reader_measure(struct reader *reader)
{
	struct stat status;

	if (reader->size >= 0 && fstat(reader->fd, &status) == 0)
		reader->size = status.st_size;
}

int reader_seek(struct reader *reader, int64_t offset, struct diag *diag)
{
	offset = find_record(reader, offset < reader->size ? offset : reader->size);
	if (lseek(reader->fd, offset, SEEK_SET) < 0)
		return FAIL_ERRNO(diag, errno, "cannot seek in %s", reader->name);
	consume(reader, unused_size(reader));
	reader->offset = offset;
	reader->line = offset == 0;
	reader->in_record = reader->at_end = reader->is_cut = false;
	return 0;
}
