#include "recording/reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/document.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/format.h"
#include "recording/gzip.h"

/* Recognises input that is not a recording. */

#define UNPACK(format, command) \
	"it is compressed with " format ". Use: " command " FILE | imctop --replay -"
#define UTF16 "it is in UTF-16. Use: iconv -f UTF-16 -t UTF-8 FILE | imctop --replay -"
#define ONE_WAY(format) \
	"it is imctop's " format ", which cannot be replayed. --json and --record make recordings"

static const struct {
	const char *start;
	const char *explanation;
} kinds[] = {
	{ "\x1f\x8b", UNPACK("gzip", "zcat") },
	{ "\x28\xb5\x2f\xfd", UNPACK("zstd", "zstdcat") },
	{ "\xfd\x37zXZ", UNPACK("xz", "xzcat") },
	{ "BZh", UNPACK("bzip2", "bzcat") },
	{ "\x04\x22\x4d\x18", UNPACK("lz4", "lz4cat") },
	{ "PK\x03\x04", UNPACK("zip", "unzip -p") },
	{ "\xff\xfe", UTF16 },
	{ "\xfe\xff", UTF16 },
	{ "type,time,", ONE_WAY("CSV") },
	{ "# HELP imctop_", ONE_WAY("metrics") },
	{ "# synthetic (", ONE_WAY("plain lines") },
	{ "time    ", ONE_WAY("plain lines") },
};

static bool is_binary(const char *line, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)line[i] < '\a')
			return true;
	return false;
}

/* A whole record closes only as many brackets as it opens. */
static bool is_tail_of_record(const char *line, size_t size)
{
	long open = 0;

	for (size_t i = 0; i < size; i++)
		open += (line[i] == '{' || line[i] == '[') - (line[i] == '}' || line[i] == ']');
	return open < 0 && !text_starts_with(line, "{\"version\"");
}

/* Says what the line is and what to do, as temporary text. NULL if the line may begin a record. */
static const char *wrong_format_explain(const char *line, size_t size)
{
	char start[44];

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_starts_with(line, kinds[i].start))
			return kinds[i].explanation;
	if (is_binary(line, size) && *line != '{')
		return "it is binary data. --json and --record make recordings";
	if (is_tail_of_record(line, size))
		return "it is the end of a record whose start was cut off. Delete that line; if it "
		       "is the first, use: tail -n +2 FILE | imctop --replay -";
	if (*line == '{')
		return NULL;
	if (*line == '[' && strchr("{]", line[1 + strspn(line + 1, " \t\r\n")]))
		return "it is a JSON array, as jq -s makes. Use: jq -c '.[]' FILE | imctop --replay -";
	TEXT_SET(start, printable(formatted("%.*s", (int)strcspn(line, "\r\n"), line)));
	return formatted(
		"it is the text \"%s\". If that is a banner or a message among records, use: "
		"grep '^{' FILE | imctop --replay -",
		start);
}

/* There is room for ROW_LIMIT processes and cgroups, each with a path of PATH_MAX. */
enum { RECORD_LIMIT_MIB = 48, RECORD_DEPTH_LIMIT = 32, RECORD_VALUE_LIMIT = 400000 };

#define RECORD_LIMIT ((int64_t)RECORD_LIMIT_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK = 65536, PACKED_CHUNK = 4096 /* which may unpack to 4 MB */ };

int64_t reader_size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

void reader_open(struct reader *reader, int fd, const char *name, bool is_file)
{
	*reader = (struct reader){
		.fd = fd, .name = name, .is_file = is_file, .line = 1, .sought = -1
	};
	reader->tokener = memory_require(json_tokener_new_ex(RECORD_DEPTH_LIMIT));
	buffer_append(&reader->input, "", 0);
}

void reader_close(struct reader *reader)
{
	if (reader->tokener)
		json_tokener_free(reader->tokener);
	gzip_close(reader->gzip);
	free(reader->wrong_format);
	buffer_free(&reader->input);
	record_free(&reader->record);
	*reader = (struct reader){ 0 };
}

int reader_fill(struct reader *reader, struct diag *diag)
{
	size_t wanted = reader->gzip || reader->bytes_read == 0 ? PACKED_CHUNK : CHUNK;
	char chunk[CHUNK];
	ssize_t size;

	reader->is_damaged = reader->gzip && gzip_damage(reader->gzip);
	if (reader->is_damaged)
		return FAIL(
			diag, PROBLEM_FAILURE,
			"%s: its gzip data is damaged (%s), so the last records may be wrong. Get another copy",
			reader->name, gzip_damage(reader->gzip));
	size = reader->is_file ? pread(reader->fd, chunk, wanted, reader->bytes_read) :
				 read(reader->fd, chunk, wanted);
	reader->cannot_read = size < 0 && errno != EAGAIN && errno != EINTR;
	if (size < 0)
		return reader->cannot_read ?
			       FAIL_ERRNO(diag, errno, "cannot read %s", reader->name) :
			       0;
	if (reader->bytes_read == 0 && size >= 2 && memcmp(chunk, GZIP_MAGIC, 2) == 0)
		reader->gzip = gzip_open();
	buffer_drop_front(&reader->input, reader->used);
	reader->used = 0;
	if (reader->gzip)
		gzip_unpack(reader->gzip, chunk, (size_t)size, &reader->input);
	else
		buffer_append(&reader->input, chunk, (size_t)size);
	reader->bytes_read += size;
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
	const char *next = unused(reader), *end = next + size;

	if (size > 0)
		reader->is_mid_line = end[-1] != '\n';
	for (; reader->line > 0 && (next = memchr(next, '\n', (size_t)(end - next))); next++)
		reader->line++;
	reader->searched = 0;
	reader->used += size;
	reader->offset += (int64_t)size;
}

/* Prefixes the diag's message with the file name and the line or offset. */
static enum reader_step reject(const struct reader *reader, int64_t line, struct diag *diag)
{
	if (reader->wrong_format)
		diag_set(diag, PROBLEM_FAILURE, "not an imctop recording: %s",
			 reader->wrong_format);
	if (line > 0)
		diag_prefix(diag, "%s: line %" PRId64 ": ", reader->name, line);
	else
		diag_prefix(diag, "%s: byte %" PRId64 ": ", reader->name, reader->record_offset);
	return READER_FAILED;
}

/*
 * Before the first good record, a failure does not count as damage: the file may be in another
 * format.
 */
static enum reader_step reject_as_damage(struct reader *reader, int64_t line, struct diag *diag)
{
	reader->is_damaged = reader->has_record || reader->line == 0;
	return reject(reader, line, diag);
}

/*
 * Joined files have their byte-order marks in the middle. A crash can leave NULs at a file's end,
 * and truncating a shell's redirection leaves them at its start.
 */
static void skip_blanks(struct reader *reader)
{
	while (unused_size(reader) > 0) {
		const char *next = unused(reader);
		size_t blanks = strspn(next, " \t\r\n");

		if (blanks > 0)
			consume(reader, blanks);
		else if (text_starts_with(next, BYTE_ORDER_MARK))
			consume(reader, strlen(BYTE_ORDER_MARK));
		else if (!*next && (reader->has_record || reader->is_file))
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
	/*
	 * A line whose start was cut off can also begin with a brace, but that is likely only for
	 * the first line.
	 */
	if (*unused(reader) != '{' || !reader->has_record) {
		text_replace(&reader->wrong_format,
			     wrong_format_explain(unused(reader),
						  newline ? (size_t)(newline - unused(reader)) :
							    unused_size(reader)));
		if (*unused(reader) != '{')
			return reject_as_damage(reader, reader->line, diag);
	}
	json_tokener_reset(reader->tokener);
	reader->values = 0;
	reader->in_record = true;
	return READER_RECORD;
}

/* json-c uses up to a kilobyte for each value, so limiting the size of a record is not enough. */
static bool exceeds_limits(struct reader *reader, size_t size, struct diag *diag)
{
	const char *text = unused(reader);
	bool in_string = false;

	/* A normal line is too short to have too many values. */
	if (reader->offset == reader->record_offset && size < RECORD_VALUE_LIMIT)
		return false;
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

/* A cut last line gives a syntax error if an editor or a crash added a newline or NULs to it. */
static enum reader_step reject_syntax(struct reader *reader, size_t line_size, size_t parsed,
				      struct diag *diag)
{
	enum json_tokener_error error = json_tokener_get_error(reader->tokener);
	const char *stop = unused(reader) + parsed;
	size_t rest = (size_t)(unused(reader) + line_size - stop);
	bool is_last = reader->at_end || (reader->is_file && line_size == unused_size(reader) &&
					  reader->bytes_read == reader_size_of(reader->fd));

	if (is_last && (!*stop || strspn(stop, " \r\n") >= rest))
		return end_cut(reader);
	if (error == json_tokener_error_depth) {
		diag_set(diag, PROBLEM_FAILURE, "nested more than %d deep, which is the limit",
			 RECORD_DEPTH_LIMIT);
		return reject(reader, reader->record_line, diag);
	}
	diag_set(diag, PROBLEM_FAILURE, "not valid JSON (%s)", json_tokener_error_desc(error));
	return reject_as_damage(reader, reader->record_line, diag);
}

/*
 * Sets `parsed` to the number of bytes used. In strict mode, json-c 0.18 takes every byte outside
 * ASCII for a control character, so those bytes are passed separately, with strict mode off.
 */
static struct json_object *parse_line(struct reader *reader, const char *line, size_t size,
				      size_t *parsed)
{
	struct json_object *object;

	*parsed = 0;
	do {
		bool is_ascii = isascii(line[*parsed]);
		size_t end = *parsed;

		while (end < size && (bool)isascii(line[end]) == is_ascii)
			end++;
		json_tokener_set_flags(
			reader->tokener,
			is_ascii ? JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS : 0);
		object = json_parse(reader->tokener, line + *parsed, end - *parsed);
		*parsed += (size_t)reader->tokener->char_offset;
	} while (!object && *parsed < size &&
		 json_tokener_get_error(reader->tokener) == json_tokener_continue);
	return object;
}

/* Feeds whole lines to json-c, so that we can count lines and never split a token. */
static enum reader_step parse_record(struct reader *reader, struct json_object **object,
				     struct diag *diag)
{
	while (!*object) {
		const char *newline = memchr(unused(reader) + reader->searched, '\n',
					     unused_size(reader) - reader->searched);
		size_t size =
			newline ? (size_t)(newline - unused(reader)) + 1 : unused_size(reader);
		size_t parsed;

		reader->searched = newline ? 0 : size;
		if (!newline && !reader->at_end && (int64_t)size <= RECORD_LIMIT)
			return READER_NEEDS_INPUT;
		if (size == 0)
			return end_cut(reader);
		if (exceeds_limits(reader, size, diag))
			return reject(reader, reader->record_line, diag);
		*object = parse_line(reader, unused(reader), size, &parsed);
		if (!*object && json_tokener_get_error(reader->tokener) != json_tokener_continue)
			return reject_syntax(reader, size, parsed, diag);
		consume(reader, parsed);
	}
	reader->in_record = false;
	return READER_RECORD;
}

/* Pretty-printers indent inner objects, so a brace in the first column begins a record. */
static size_t last_beginning(const char *text, size_t size)
{
	while (size-- > 1)
		if (text[size] == '{' && text[size - 1] == '\n')
			return size;
	return 0;
}

/*
 * A seek in gzip data has to unpack everything before the target. Returns whether the seek is done.
 */
static bool pass_over(struct reader *reader)
{
	int64_t distance = reader->sought - reader->offset;
	bool is_within_reach = distance < (int64_t)unused_size(reader);

	if (reader->sought_line >= 0) {
		consume(reader, is_within_reach ? (size_t)distance : unused_size(reader));
		reader->line = reader->sought_line;
	} else {
		consume(reader,
			last_beginning(unused(reader), is_within_reach ? (size_t)distance + 1 :
									 unused_size(reader)));
	}
	if (is_within_reach || reader->at_end || (int64_t)unused_size(reader) > RECORD_LIMIT)
		reader->sought = -1;
	return reader->sought < 0;
}

void reader_skip_damage(struct reader *reader)
{
	reader->is_damaged = reader->in_record = false;
	reader->is_skipping = true;
	reader->at_end |= reader->gzip && gzip_damage(reader->gzip);
}

/* A record that was cut in the middle of a file fails only on the next line, which may be good. */
static bool skip_to_next_record(struct reader *reader)
{
	while (unused_size(reader) > 0 && reader->is_skipping) {
		const char *newline = memchr(unused(reader), '\n', unused_size(reader));

		if (!reader->is_mid_line && *unused(reader) == '{' &&
		    reader->offset > reader->record_offset)
			reader->is_skipping = false;
		else
			consume(reader, newline ? (size_t)(newline - unused(reader)) + 1 :
						  unused_size(reader));
	}
	return !reader->is_skipping || reader->at_end;
}

enum reader_step reader_next(struct reader *reader, struct diag *diag)
{
	if ((reader->sought >= 0 && !pass_over(reader)) || !skip_to_next_record(reader))
		return READER_NEEDS_INPUT;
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
		if (found == DECODE_REFUSED)
			return reject(reader, reader->record_line, diag);
		if (found < 0)
			return reject_as_damage(reader, reader->record_line, diag);
		reader->has_record = true;
		text_replace(&reader->wrong_format, NULL);
		if (found)
			return READER_RECORD;
	}
}

int reader_await(struct reader *reader, struct diag *diag)
{
	/* We may have been handed a pipe that does not block. */
	poll(&(struct pollfd){ reader->fd, POLLIN, 0 }, 1, -1);
	return reader_fill(reader, diag);
}

enum reader_step reader_read(struct reader *reader, struct diag *diag)
{
	enum reader_step step;

	while ((step = reader_next(reader, diag)) == READER_NEEDS_INPUT)
		if (reader_fill(reader, diag))
			return READER_FAILED;
	return step;
}

static int64_t find_record(const struct reader *reader, int64_t offset)
{
	char block[CHUNK];

	while (offset > 0) {
		int64_t from = offset >= CHUNK ? offset - CHUNK + 1 : 0;
		ssize_t size = pread(reader->fd, block, (size_t)(offset - from + 1), from);
		size_t found = size > 0 ? last_beginning(block, (size_t)size) : 0;

		if (found)
			return from + (int64_t)found;
		offset = from;
	}
	return 0;
}

/* Gzip data is unpacked from its start again, unless the offset still lies ahead. */
static void restart(struct reader *reader, int64_t offset, bool is_packed, bool is_ahead)
{
	if (!is_packed || !is_ahead || reader->in_record || reader->at_end) {
		consume(reader, unused_size(reader));
		reader->offset = reader->bytes_read = is_packed ? 0 : offset;
		gzip_close(reader->gzip);
		reader->gzip = NULL;
	}
	reader->sought = is_packed ? offset : -1;
	reader->in_record = reader->at_end = reader->is_cut = reader->is_skipping = false;
}

void reader_seek(struct reader *reader, int64_t offset, bool is_packed)
{
	if (!is_packed)
		offset = find_record(reader, MIN(offset, reader_size_of(reader->fd)));
	restart(reader, offset, is_packed, offset > reader->offset);
	reader->sought_line = -1;
	reader->line = offset == 0;
}

void reader_go_to(struct reader *reader, int64_t offset, int64_t line, bool is_packed)
{
	restart(reader, offset, is_packed, offset >= reader->offset);
	reader->line = reader->sought_line = line;
	reader->has_record = true;
}

/*
 * If the file has no complete record, we truncate it only if it begins as imctop's own records do.
 */
static bool begins_as_ours(const struct reader *reader)
{
	static const char opening[] = "{\"version\":1,\"type\":\"s";
	char start[sizeof opening - 1];
	ssize_t size = pread(reader->fd, start, sizeof start, 0);

	/* An editor saves an empty file with a line end. */
	return size > 0 && (memcmp(start, opening, (size_t)size) == 0 ||
			    (!reader->is_cut && size <= 5 && *start));
}

/* Returns how much of the file to keep, or -1. */
static int64_t whole_length(struct reader *reader, int64_t size, struct diag *diag)
{
	enum reader_step step = reader_read(reader, diag);

	if (reader->gzip)
		return FAIL(diag, PROBLEM_FAILURE,
			    "%s: it is compressed with gzip, which cannot be appended to",
			    reader->name);
	if (step == READER_RECORD)
		reader_seek(reader, size, false);
	while (step == READER_RECORD)
		step = reader_read(reader, diag);
	if (step == READER_FAILED)
		return -1;
	if (!reader->has_record && !begins_as_ours(reader))
		return FAIL(diag, PROBLEM_FAILURE, "%s: line 1: not an imctop recording",
			    reader->name);
	return reader->is_cut ? reader->record_offset : size;
}

static int cut_and_end_line(const struct sink *sink, int64_t length, struct diag *diag)
{
	char last = '\n';

	if (ftruncate(sink->fd, length) < 0 ||
	    (length > 0 && pread(sink->fd, &last, 1, length - 1) != 1) ||
	    (last != '\n' && write(sink->fd, "\n", 1) != 1))
		return FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
	return 0;
}

int recording_repair(const struct sink *sink, struct diag *diag)
{
	struct reader reader;
	int64_t size = reader_size_of(sink->fd), length, dropped;

	if (size <= 0)
		return 0;
	/* Closing a descriptor of our own would end the lock. */
	reader_open(&reader, sink->fd, sink->name, true);
	length = whole_length(&reader, size, diag);
	dropped = size - length;
	reader_close(&reader);
	if (length < 0) {
		diag_append(diag,
			    "\nThe file is unchanged. Give --record a recording, or a new name.");
		return -1;
	}
	if (cut_and_end_line(sink, length, diag))
		return -1;
	if (dropped > 0)
		report_warning(formatted("%s ended in a cut record, whose %" PRId64
					 " bytes were removed",
					 sink->name, dropped));
	return 0;
}
