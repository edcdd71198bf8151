#include "output/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <json.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json_parse.h"
#include "base/text.h"
#include "output/json_reader.h"

#define RECORD_LIMIT ((int64_t)RECORD_LIMIT_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK = 65536 };

static int start(struct recording *recording, int fd, const char *name, struct diag *diag)
{
	struct stat status;

	*recording = (struct recording){ .fd = fd, .name = name, .size = -1, .line = 1 };
	sample_init(&recording->sample);
	if (fd < 0 || fstat(fd, &status) < 0)
		return FAIL_ERRNO(diag, errno, "cannot read %s", name);
	if (S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		recording->size = status.st_size;
	recording->tokener = memory_require(json_tokener_new_ex(RECORD_DEPTH_LIMIT));
	json_tokener_set_flags(recording->tokener,
			       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	buffer_append(&recording->input, "", 0);
	return 0;
}

int recording_open(struct recording *recording, const char *path, struct diag *diag)
{
	if (strcmp(path, "-") == 0)
		return start(recording, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "standard input",
			     diag);
	return start(recording, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), path, diag);
}

int recording_open_text(struct recording *recording, const char *name, const char *text,
			size_t size, struct diag *diag)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, text, size, 0) != (ssize_t)size) {
		close(fd);
		fd = -1;
	}
	return start(recording, fd, name, diag);
}

void recording_close(struct recording *recording)
{
	if (recording->fd >= 0)
		close(recording->fd);
	if (recording->tokener)
		json_tokener_free(recording->tokener);
	buffer_free(&recording->input);
	sample_free(&recording->sample);
}

int recording_fill(struct recording *recording, struct diag *diag)
{
	struct buffer *input = &recording->input;
	ssize_t size;

	buffer_drop_front(input, recording->used);
	recording->used = 0;
	size = read(recording->fd, buffer_reserve(input, CHUNK), CHUNK);
	if (size < 0 && errno != EAGAIN && errno != EINTR)
		return FAIL_ERRNO(diag, errno, "cannot read %s", recording->name);
	buffer_grew(input, size > 0 ? (size_t)size : 0);
	recording->at_end = size == 0;
	return 0;
}

static const char *unused(const struct recording *recording)
{
	return recording->input.data + recording->used;
}

static size_t unused_size(const struct recording *recording)
{
	return recording->input.length - recording->used;
}

static void consume(struct recording *recording, size_t size)
{
	if (size > 0 && unused(recording)[size - 1] == '\n' && recording->line > 0)
		recording->line++;
	recording->used += size;
	recording->offset += (int64_t)size;
}

/* Puts the place in front of the diag's message. */
static enum recording_step reject(const struct recording *recording, int64_t line,
				  struct diag *diag)
{
	if (line > 0)
		diag_prefix(diag, "%s: line %" PRId64 ": ", recording->name, line);
	else
		diag_prefix(diag, "%s: byte %" PRId64 ": ", recording->name,
			    recording->record_offset);
	return RECORDING_FAILED;
}

/* Joined files have their byte-order marks in the middle, and a crash can leave NULs at the end. */
static void skip_blanks(struct recording *recording)
{
	while (unused_size(recording) > 0) {
		const char *next = unused(recording);

		if (text_starts_with(next, BYTE_ORDER_MARK))
			consume(recording, strlen(BYTE_ORDER_MARK));
		else if (*next ? strchr(" \t\r\n", *next) != NULL : recording->has_record)
			consume(recording, 1);
		else
			return;
	}
}

static enum recording_step begin_record(struct recording *recording, struct diag *diag)
{
	skip_blanks(recording);
	if (unused_size(recording) < strlen(BYTE_ORDER_MARK) && !recording->at_end)
		return RECORDING_HUNGRY;
	if (unused_size(recording) == 0)
		return RECORDING_ENDED;
	recording->record_offset = recording->offset;
	recording->record_line = recording->line;
	if (*unused(recording) != '{') {
		diag_set(diag, PROBLEM_FAILURE,
			 "not an imctop recording: expected a JSON object in UTF-8, as --json and "
			 "--record write.\nIf it is compressed: zcat FILE | imctop --replay -");
		return reject(recording, recording->line, diag);
	}
	json_tokener_reset(recording->tokener);
	recording->values = 0;
	recording->in_record = true;
	return RECORDING_SAMPLE;
}

/* json-c spends up to a kilobyte on a value, so the size of a record alone bounds too little. */
static bool exceeds_limits(struct recording *recording, size_t size, struct diag *diag)
{
	const char *text = unused(recording);

	for (size_t i = 0; i < size; i++)
		recording->values += text[i] == ',' || text[i] == '{' || text[i] == '[';
	if (recording->offset + (int64_t)size - recording->record_offset > RECORD_LIMIT)
		diag_set(diag, PROBLEM_FAILURE, "a record of over %d MiB, which is the limit",
			 RECORD_LIMIT_MIB);
	else if (recording->values > RECORD_VALUE_LIMIT)
		diag_set(diag, PROBLEM_FAILURE, "a record of over %d values, which is the limit",
			 RECORD_VALUE_LIMIT);
	else
		return false;
	return true;
}

static enum recording_step end_cut(struct recording *recording)
{
	consume(recording, unused_size(recording));
	recording->in_record = false;
	recording->is_cut = true;
	return RECORDING_ENDED;
}

/* A cut line stops parsing if an editor or a crash added a line end or NULs to it. */
static enum recording_step reject_syntax(struct recording *recording, size_t line_size,
					 struct diag *diag)
{
	enum json_tokener_error error = json_tokener_get_error(recording->tokener);
	const char *stop = unused(recording) + json_tokener_get_parse_end(recording->tokener);
	size_t rest = (size_t)(unused(recording) + line_size - stop);
	bool is_last =
		recording->at_end || recording->offset + (int64_t)line_size == recording->size;

	if (is_last && (!*stop || strspn(stop, " \r\n") >= rest))
		return end_cut(recording);
	if (error == json_tokener_error_depth)
		diag_set(diag, PROBLEM_FAILURE, "nested more than %d deep, which is the limit",
			 RECORD_DEPTH_LIMIT);
	else
		diag_set(diag, PROBLEM_FAILURE,
			 "not valid JSON (%s). Delete or mend that record to read on",
			 json_tokener_error_desc(error));
	return reject(recording, recording->record_line, diag);
}

/* Feeds whole lines to json-c, which keeps the count of lines and never splits a token. */
static enum recording_step parse_record(struct recording *recording, struct json_object **record,
					struct diag *diag)
{
	while (!*record) {
		const char *newline = memchr(unused(recording), '\n', unused_size(recording));
		size_t size = newline ? (size_t)(newline - unused(recording)) + 1 :
					unused_size(recording);

		if (!newline && !recording->at_end && (int64_t)size <= RECORD_LIMIT)
			return RECORDING_HUNGRY;
		if (size == 0)
			return end_cut(recording);
		if (exceeds_limits(recording, size, diag))
			return reject(recording, recording->record_line, diag);
		*record = json_parse(recording->tokener, unused(recording), size);
		if (!*record && json_tokener_get_error(recording->tokener) != json_tokener_continue)
			return reject_syntax(recording, size, diag);
		consume(recording, json_tokener_get_parse_end(recording->tokener));
	}
	recording->in_record = false;
	return RECORDING_SAMPLE;
}

enum recording_step recording_next(struct recording *recording, struct diag *diag)
{
	for (;;) {
		struct json_object *record = NULL;
		enum recording_step step =
			recording->in_record ? RECORDING_SAMPLE : begin_record(recording, diag);
		int found;

		if (step == RECORDING_SAMPLE)
			step = parse_record(recording, &record, diag);
		if (step != RECORDING_SAMPLE)
			return step;
		found = json_read_sample(record, &recording->sample, diag);
		json_object_put(record);
		if (found < 0)
			return reject(recording, recording->record_line, diag);
		recording->has_record = true;
		if (found)
			return RECORDING_SAMPLE;
	}
}

enum recording_step recording_read(struct recording *recording, struct diag *diag)
{
	enum recording_step step;

	while ((step = recording_next(recording, diag)) == RECORDING_HUNGRY) {
		/* We may have been handed a pipe that does not block. */
		if (recording->size < 0)
			poll(&(struct pollfd){ recording->fd, POLLIN, 0 }, 1, -1);
		if (recording_fill(recording, diag))
			return RECORDING_FAILED;
	}
	return step;
}

/* Pretty-printers indent inner objects, so a brace in the first column begins a record. */
static int64_t find_record(const struct recording *recording, int64_t offset)
{
	char block[CHUNK];

	while (offset > 0) {
		int64_t from = offset >= CHUNK ? offset - CHUNK + 1 : 0;
		ssize_t size = pread(recording->fd, block, (size_t)(offset - from + 1), from);

		for (ssize_t i = size - 1; i > 0; i--)
			if (block[i] == '{' && block[i - 1] == '\n')
				return from + i;
		offset = from;
	}
	return 0;
}

int recording_seek(struct recording *recording, int64_t offset, struct diag *diag)
{
	offset = find_record(recording, offset < recording->size ? offset : recording->size);
	if (lseek(recording->fd, offset, SEEK_SET) < 0)
		return FAIL_ERRNO(diag, errno, "cannot seek in %s", recording->name);
	consume(recording, unused_size(recording));
	recording->offset = offset;
	recording->line = offset == 0;
	recording->in_record = recording->at_end = recording->is_cut = false;
	return 0;
}
