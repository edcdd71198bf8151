#include "recording/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

static inline int64_t position_offset(int64_t position)
{
	return position & LAST_OFFSET;
}

/* Takes ownership of the descriptor, which is -1 if opening it failed. */
static int add(struct inputs *inputs, int fd, const char *name, struct diag *diag)
{
	struct input *input;
	char start[2];

	if (fd < 0)
		return FAIL_ERRNO(diag, errno, "cannot read %s", name);
	input = APPEND(inputs->list, inputs->count);
	*input = (struct input){ .fd = fd, .length = reader_size_of(fd) };
	text_replace(&input->name, name);
	input->is_file = input->length >= 0 && lseek(fd, 0, SEEK_CUR) == 0;
	input->is_packed =
		input->is_file && pread(fd, start, 2, 0) == 2 && memcmp(start, GZIP_MAGIC, 2) == 0;
	if (input->is_packed)
		input->length = gzip_guess_length(fd, input->length);
	inputs->are_files &= input->is_file;
	if (inputs->count > INPUT_LIMIT)
		return FAIL(diag, PROBLEM_FAILURE,
			    "%s takes the replay over %d files, which is the limit. "
			    "Join some with cat",
			    name, INPUT_LIMIT);
	return 0;
}

void inputs_drop(struct inputs *inputs, size_t index)
{
	struct input *input = &inputs->list[index];

	close(input->fd);
	free(input->name);
	free(input->gzip_damage);
	index_free(&input->index);
	free(input->repeats);
	memmove(input, input + 1, (--inputs->count - index) * sizeof *input);
}

static int add_demo(struct inputs *inputs, struct diag *diag)
{
	int fd = memfd_create("demo", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, embedded_demo->text, embedded_demo->size, 0) !=
			       (ssize_t)embedded_demo->size) {
		close(fd);
		fd = -1;
	}
	return add(inputs, fd, "the demo", diag);
}

static void leave_out(struct inputs *inputs, const char *path, const char *message)
{
	report_warning(formatted("left out %s", message));
	text_replace(
		&inputs->left_out,
		formatted(
			"%s was left out of the replay. Repair it, or move it out of the directory",
			path));
}

/*
 * Returns false if the file has no time to be sorted by. It warns, unless the file is simply empty.
 */
static bool read_first_time(struct inputs *inputs, struct input *input)
{
	enum reader_step step;
	struct reader reader;
	struct diag diag;

	reader_open(&reader, input->fd, input->name, true);
	do
		step = reader_read(&reader, &diag);
	while (step == READER_RECORD && reader.record.type == RECORD_UNKNOWN);
	if (step == READER_FAILED)
		leave_out(inputs, input->name, diag.message);
	if (step == READER_ENDED && (reader.is_cut || (reader.gzip && !gzip_is_whole(reader.gzip))))
		leave_out(inputs, input->name,
			  formatted("%s: it is cut short within its first record", input->name));
	input->first_us = reader.record.time_us;
	reader_close(&reader);
	return step == READER_RECORD;
}

static int earliest_first(const void *left, const void *right)
{
	const struct input *a = left, *b = right;

	return a->first_us != b->first_us ? ORDER(a->first_us, b->first_us) :
					    strcmp(a->name, b->name);
}

/* A file is there twice while it is being compressed, and after gzip -k. */
static void drop_packed_copies(struct inputs *inputs, size_t first)
{
	for (size_t i = inputs->count; i-- > first + 1;)
		if (inputs->list[i].first_us == inputs->list[i - 1].first_us &&
		    text_equals(inputs->list[i].name, formatted("%s.gz", inputs->list[i - 1].name)))
			inputs_drop(inputs, i);
}

static int add_entry(struct inputs *inputs, const char *directory, const char *name,
		     struct diag *diag)
{
	const char *path = formatted("%s%s%s", directory, *basename(directory) ? "/" : "", name);
	struct input *input;
	struct stat status;

	if (stat(path, &status) < 0) {
		leave_out(inputs, path, formatted("%s: %s", path, strerror(errno)));
		return 0;
	}
	if (!S_ISREG(status.st_mode))
		return 0;
	if (add(inputs, open(path, O_RDONLY | O_CLOEXEC), path, diag))
		return -1;
	input = &inputs->list[inputs->count - 1];
	input->is_in_directory = true;
	input->modified_us = MAX(MIN(status.st_mtime, YEAR_10000), 0) * US_PER_SECOND +
			     status.st_mtim.tv_nsec / NS_PER_US;
	if (!read_first_time(inputs, input))
		inputs_drop(inputs, inputs->count - 1);
	return 0;
}

static int add_directory(struct inputs *inputs, const char *path, struct diag *diag)
{
	size_t first = inputs->count;
	struct name_list entries;
	int error = sysfs_list(&entries, "%s", path);
	int result = error ? FAIL_ERRNO(diag, -error, "cannot read %s", path) : 0;

	for (size_t i = 0; i < entries.count && result == 0; i++)
		result = add_entry(inputs, path, entries.names[i], diag);
	name_list_free(&entries);
	if (result)
		return -1;
	if (inputs->count == first)
		return FAIL(diag, PROBLEM_FAILURE,
			    "the directory %s holds no recording. imctop --record FILE makes one, "
			    "and imctop-recorder.service starts its recording 10 s after it starts",
			    path);
	memory_sort(inputs->list + first, inputs->count - first, sizeof *inputs->list,
		    earliest_first);
	drop_packed_copies(inputs, first);
	return 0;
}

static int add_path(struct inputs *inputs, const char *path, struct diag *diag)
{
	struct stat status;

	if (strcmp(path, "-") == 0)
		return add(inputs, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "standard input", diag);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return add_directory(inputs, path, diag);
	return add(inputs, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), path, diag);
}

int inputs_open(struct inputs *inputs, const char *const *paths, size_t count, struct diag *diag)
{
	int result;

	*inputs = (struct inputs){ .are_files = true };
	result = count == 0 ? add_demo(inputs, diag) : 0;
	for (size_t i = 0; i < count && result == 0; i++)
		result = add_path(inputs, paths[i], diag);
	if (result == 0)
		text_replace(&inputs->title, inputs->count == 1 ? inputs->list->name :
					     count == 1		? *paths :
								  "the replay");
	return result;
}

void inputs_close(struct inputs *inputs)
{
	while (inputs->count > 0)
		inputs_drop(inputs, inputs->count - 1);
	free(inputs->list);
	free(inputs->title);
	free(inputs->left_out);
}

bool inputs_may_overlap(const struct inputs *inputs)
{
	for (size_t i = 1; i < inputs->count; i++) {
		const struct input *before = &inputs->list[i - 1], *next = &inputs->list[i];

		if (before->is_in_directory && next->is_in_directory &&
		    before->modified_us > next->first_us)
			return true;
	}
	return false;
}

void inputs_measure(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		if (!inputs->list[i].is_packed)
			inputs->list[i].length = reader_size_of(inputs->list[i].fd);
}

static int64_t bytes_before(const struct inputs *inputs, int64_t position)
{
	int64_t bytes =
		MIN(position_offset(position), inputs->list[position_input(position)].length);

	for (size_t i = 0; i < position_input(position); i++)
		bytes += inputs->list[i].length;
	return bytes;
}

int64_t inputs_distance(const struct inputs *inputs, int64_t from, int64_t to)
{
	return bytes_before(inputs, to) - bytes_before(inputs, from);
}

int64_t inputs_shift(const struct inputs *inputs, int64_t position, int64_t distance)
{
	int64_t bytes = bytes_before(inputs, position) + distance;
	size_t i = 0;

	while (i + 1 < inputs->count && bytes >= inputs->list[i].length)
		bytes -= inputs->list[i++].length;
	return position_at(i, MAX(MIN(bytes, inputs->list[i].length - 1), 0));
}

enum { FILLS_AT_ONCE = 64 };

static void load(struct cursor *cursor, size_t index)
{
	const struct input *input = &cursor->inputs->list[index];

	reader_close(&cursor->reader);
	reader_open(&cursor->reader, input->fd, input->name, input->is_file);
	cursor->index = index;
}

void cursor_open(struct cursor *cursor, struct inputs *inputs)
{
	*cursor = (struct cursor){ .inputs = inputs };
	load(cursor, 0);
}

void cursor_close(struct cursor *cursor)
{
	reader_close(&cursor->reader);
	name_list_free(&cursor->cuts);
	text_replace(&cursor->damage, NULL);
}

static void note_cut(struct cursor *cursor)
{
	const struct reader *reader = &cursor->reader;

	if (reader->gzip && gzip_damage(reader->gzip))
		return;
	if (reader->gzip && !gzip_is_whole(reader->gzip))
		name_list_add_once(
			&cursor->cuts,
			formatted("%s: its gzip data is cut short, so its end is missing",
				  reader->name));
	else if (reader->is_cut)
		name_list_add_once(
			&cursor->cuts,
			formatted("%s: the last record%s is cut short, and was left out",
				  reader->name,
				  reader->record_line ?
					  formatted(", on line %" PRId64 ",", reader->record_line) :
					  ""));
}

/* Returns false if the reader's failure is not one that can be skipped. */
static bool skip_damage(struct cursor *cursor, const struct diag *diag)
{
	bool is_in_gzip = cursor->reader.gzip && gzip_damage(cursor->reader.gzip);

	if (!cursor->reader.is_damaged)
		return false;
	if (is_in_gzip)
		text_replace(&cursor->inputs->list[cursor->index].gzip_damage, diag->message);
	if (!cursor->damage)
		text_replace(&cursor->damage,
			     is_in_gzip ? diag->message :
					  formatted("%s. That record is skipped.", diag->message));
	reader_skip_damage(&cursor->reader);
	return true;
}

enum reader_step cursor_next(struct cursor *cursor, struct diag *diag)
{
	struct reader *reader = &cursor->reader;

	for (int fills = 0;;) {
		enum reader_step step = reader_next(reader, diag);
		struct input *input = &cursor->inputs->list[cursor->index];

		if (step == READER_FAILED && skip_damage(cursor, diag))
			continue;
		if (step == READER_ENDED || reader->offset > input->length)
			input->length = reader->offset;
		if (step == READER_RECORD)
			reader->record.position = position_at(cursor->index, reader->record_offset);
		if (step == READER_ENDED)
			note_cut(cursor);
		input->was_read_whole |= step == READER_ENDED;
		if (step == READER_ENDED && cursor->index + 1 < cursor->inputs->count)
			load(cursor, cursor->index + 1);
		else if (step != READER_NEEDS_INPUT || !reader->is_file || fills++ == FILLS_AT_ONCE)
			return step;
		else if (reader_fill(reader, diag) && !skip_damage(cursor, diag))
			return READER_FAILED;
	}
}

void cursor_verify_checksum(struct input *input)
{
	struct inputs alone = { .list = input, .count = 1 };
	enum reader_step step;
	struct diag ignored;
	struct cursor cursor;

	if (!input->is_packed || input->was_read_whole)
		return;
	cursor_open(&cursor, &alone);
	cursor_seek(&cursor, LAST_OFFSET);
	do
		step = cursor_next(&cursor, &ignored);
	while (step == READER_RECORD || step == READER_NEEDS_INPUT);
	cursor_close(&cursor);
}

void cursor_go_to(struct cursor *cursor, int64_t position, int64_t line)
{
	if (position_input(position) != cursor->index)
		load(cursor, position_input(position));
	if (position_offset(position) > 0)
		reader_go_to(&cursor->reader, position_offset(position), line,
			     cursor->inputs->list[cursor->index].is_packed);
}

bool cursor_take_damage(struct cursor *cursor)
{
	bool had_damage = cursor->damage;

	text_replace(&cursor->damage, NULL);
	return had_damage;
}

void cursor_seek(struct cursor *cursor, int64_t position)
{
	cursor_take_damage(cursor);
	if (position_input(position) != cursor->index)
		load(cursor, position_input(position));
	reader_seek(&cursor->reader, position_offset(position),
		    cursor->inputs->list[cursor->index].is_packed);
}
