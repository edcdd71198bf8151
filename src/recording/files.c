#include "recording/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/gzip.h"
#include "recording/reader.h"

static inline int64_t place_offset(int64_t place)
{
	return place & LAST_OFFSET;
}

/* Takes ownership of the descriptor, which is -1 if opening it failed. */
static int add(struct volumes *volumes, int fd, const char *name, struct diag *diag)
{
	struct volume *volume;
	char start[2];

	if (fd < 0)
		return FAIL_ERRNO(diag, errno, "cannot read %s", name);
	volume = APPEND(volumes->list, volumes->count);
	*volume = (struct volume){ .fd = fd, .length = reader_size_of(fd) };
	text_replace(&volume->name, name);
	volume->is_file = volume->length >= 0 && lseek(fd, 0, SEEK_CUR) == 0;
	volume->is_packed =
		volume->is_file && pread(fd, start, 2, 0) == 2 && memcmp(start, GZIP_MAGIC, 2) == 0;
	if (volume->is_packed)
		volume->length = gzip_guess_length(fd, volume->length);
	volumes->are_files &= volume->is_file;
	if (volumes->count > VOLUME_LIMIT)
		return FAIL(diag, PROBLEM_FAILURE,
			    "%s takes the replay over %d files, which is the limit. "
			    "Join some with cat",
			    name, VOLUME_LIMIT);
	return 0;
}

void volumes_drop(struct volumes *volumes, size_t index)
{
	struct volume *volume = &volumes->list[index];

	close(volume->fd);
	free(volume->name);
	free(volume->gzip_damage);
	index_free(&volume->index);
	free(volume->repeats);
	memmove(volume, volume + 1, (--volumes->count - index) * sizeof *volume);
}

static int add_demo(struct volumes *volumes, struct diag *diag)
{
	int fd = memfd_create("demo", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, embedded_demo->text, embedded_demo->size, 0) !=
			       (ssize_t)embedded_demo->size) {
		close(fd);
		fd = -1;
	}
	return add(volumes, fd, "the demo", diag);
}

static void leave_out(struct volumes *volumes, const char *path, const char *message)
{
	report_warning(formatted("left out %s", message));
	text_replace(
		&volumes->left_out,
		formatted(
			"%s was left out of the replay. Repair it, or move it out of the directory",
			path));
}

/*
 * Returns false if the file has no time to be sorted by. It warns, unless the file is simply empty.
 */
static bool read_first_time(struct volumes *volumes, struct volume *volume)
{
	enum reader_step step;
	struct reader reader;
	struct diag diag;

	reader_open(&reader, volume->fd, volume->name, true);
	do
		step = reader_read(&reader, &diag);
	while (step == READER_RECORD && reader.record.type == RECORD_UNKNOWN);
	if (step == READER_FAILED)
		leave_out(volumes, volume->name, diag.message);
	if (step == READER_ENDED && reader_is_cut_short(&reader))
		leave_out(volumes, volume->name,
			  formatted("%s: it is cut short within its first record", volume->name));
	volume->first_us = reader.record.time_us;
	reader_close(&reader);
	return step == READER_RECORD;
}

static int earliest_first(const void *left, const void *right)
{
	const struct volume *a = left, *b = right;

	return a->first_us != b->first_us ? ORDER(a->first_us, b->first_us) :
					    strcmp(a->name, b->name);
}

/* A file is there twice while it is being compressed, and after gzip -k. */
static void drop_packed_copies(struct volumes *volumes, size_t first)
{
	for (size_t i = volumes->count; i-- > first + 1;)
		if (volumes->list[i].first_us == volumes->list[i - 1].first_us &&
		    text_equals(volumes->list[i].name,
				formatted("%s.gz", volumes->list[i - 1].name)))
			volumes_drop(volumes, i);
}

static int add_entry(struct volumes *volumes, const char *directory, const char *name,
		     struct diag *diag)
{
	const char *path = formatted("%s%s%s", directory, *basename(directory) ? "/" : "", name);
	struct volume *volume;
	struct stat status;

	if (*name == '.')
		return 0;
	if (stat(path, &status) < 0) {
		leave_out(volumes, path, formatted("%s: %s", path, strerror(errno)));
		return 0;
	}
	if (!S_ISREG(status.st_mode))
		return 0;
	if (add(volumes, open(path, O_RDONLY | O_CLOEXEC), path, diag))
		return -1;
	volume = &volumes->list[volumes->count - 1];
	volume->is_in_directory = true;
	volume->modified_us = MAX(MIN(status.st_mtime, YEAR_10000), 0) * US_PER_SECOND +
			      status.st_mtim.tv_nsec / NS_PER_US;
	if (!read_first_time(volumes, volume))
		volumes_drop(volumes, volumes->count - 1);
	return 0;
}

static int add_directory(struct volumes *volumes, const char *path, struct diag *diag)
{
	size_t first = volumes->count;
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort), result = 0;

	if (count < 0)
		return FAIL_ERRNO(diag, errno, "cannot read %s", path);
	for (int i = 0; i < count; i++) {
		result = result ? result : add_entry(volumes, path, entries[i]->d_name, diag);
		free(entries[i]);
	}
	free(entries);
	if (result)
		return -1;
	if (volumes->count == first)
		return FAIL(diag, PROBLEM_FAILURE,
			    "the directory %s holds no recording. imctop --record FILE makes one, "
			    "and imctop-recorder.service starts its recording 10 s after it starts",
			    path);
	memory_sort(volumes->list + first, volumes->count - first, sizeof *volumes->list,
		    earliest_first);
	drop_packed_copies(volumes, first);
	return 0;
}

static int add_path(struct volumes *volumes, const char *path, struct diag *diag)
{
	struct stat status;

	if (strcmp(path, "-") == 0)
		return add(volumes, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "standard input",
			   diag);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return add_directory(volumes, path, diag);
	return add(volumes, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), path, diag);
}

int volumes_open(struct volumes *volumes, const char *const *paths, size_t count, struct diag *diag)
{
	int result;

	*volumes = (struct volumes){ .are_files = true };
	result = count == 0 ? add_demo(volumes, diag) : 0;
	for (size_t i = 0; i < count && result == 0; i++)
		result = add_path(volumes, paths[i], diag);
	if (result == 0)
		text_replace(&volumes->title, volumes->count == 1 ? volumes->list->name :
					      count == 1	  ? *paths :
								    "the replay");
	return result;
}

void volumes_close(struct volumes *volumes)
{
	while (volumes->count > 0)
		volumes_drop(volumes, volumes->count - 1);
	free(volumes->list);
	free(volumes->title);
	free(volumes->left_out);
}

bool volumes_may_overlap(const struct volumes *volumes)
{
	for (size_t i = 1; i < volumes->count; i++) {
		const struct volume *before = &volumes->list[i - 1], *next = &volumes->list[i];

		if (before->is_in_directory && next->is_in_directory &&
		    before->modified_us > next->first_us)
			return true;
	}
	return false;
}

void volumes_measure(struct volumes *volumes)
{
	for (size_t i = 0; i < volumes->count; i++)
		if (!volumes->list[i].is_packed)
			volumes->list[i].length = reader_size_of(volumes->list[i].fd);
}

static int64_t bytes_before(const struct volumes *volumes, int64_t place)
{
	int64_t bytes = MIN(place_offset(place), volumes->list[place_volume(place)].length);

	for (size_t i = 0; i < place_volume(place); i++)
		bytes += volumes->list[i].length;
	return bytes;
}

int64_t volumes_distance(const struct volumes *volumes, int64_t from, int64_t to)
{
	return bytes_before(volumes, to) - bytes_before(volumes, from);
}

int64_t volumes_shift(const struct volumes *volumes, int64_t place, int64_t distance)
{
	int64_t bytes = bytes_before(volumes, place) + distance;
	size_t i = 0;

	while (i + 1 < volumes->count && bytes >= volumes->list[i].length)
		bytes -= volumes->list[i++].length;
	return place_at(i, MAX(MIN(bytes, volumes->list[i].length - 1), 0));
}

int64_t volumes_find_time(const struct volumes *volumes, int64_t time_us)
{
	int64_t nearest = 0, nearest_us = INT64_MIN;

	for (size_t v = 0; v < volumes->count; v++) {
		for (size_t i = 0; i < volumes->list[v].index.count; i++) {
			const struct segment *segment = &volumes->list[v].index.segments[i];

			if (segment->span.first_us >= time_us || segment->span.last_us < nearest_us)
				continue;
			nearest = place_at(v, segment->offset);
			nearest_us = segment->span.last_us;
			if (nearest_us >= time_us)
				return nearest;
		}
	}
	return nearest;
}

enum { FILLS_AT_ONCE = 64 };

static void load(struct tape *tape, size_t index)
{
	const struct volume *volume = &tape->volumes->list[index];

	reader_close(&tape->reader);
	reader_open(&tape->reader, volume->fd, volume->name, volume->is_file);
	tape->index = index;
}

void tape_open(struct tape *tape, struct volumes *volumes)
{
	*tape = (struct tape){ .volumes = volumes };
	load(tape, 0);
}

void tape_close(struct tape *tape)
{
	reader_close(&tape->reader);
	name_list_free(&tape->cuts);
	text_replace(&tape->damage, NULL);
}

static void note_cut(struct tape *tape)
{
	const struct reader *reader = &tape->reader;

	if (reader->gzip && gzip_damage(reader->gzip))
		return;
	if (reader->gzip && !gzip_is_whole(reader->gzip))
		name_list_add_once(
			&tape->cuts,
			formatted("%s: its gzip data is cut short, so its end is missing",
				  reader->name));
	else if (reader->is_cut)
		name_list_add_once(
			&tape->cuts,
			formatted("%s: the last record%s is cut short, and was left out",
				  reader->name,
				  reader->record_line ?
					  formatted(", on line %" PRId64 ",", reader->record_line) :
					  ""));
}

/* Returns false if the reader's failure is not one that can be skipped. */
static bool skip_damage(struct tape *tape, const struct diag *diag)
{
	bool is_in_gzip = tape->reader.gzip && gzip_damage(tape->reader.gzip);

	if (!tape->reader.is_damaged)
		return false;
	if (is_in_gzip)
		text_replace(&tape->volumes->list[tape->index].gzip_damage, diag->message);
	if (!tape->damage)
		text_replace(&tape->damage,
			     is_in_gzip ? diag->message :
					  formatted("%s. That record is skipped.", diag->message));
	reader_skip_damage(&tape->reader);
	return true;
}

enum reader_step tape_next(struct tape *tape, struct diag *diag)
{
	struct reader *reader = &tape->reader;

	for (int fills = 0;;) {
		enum reader_step step = reader_next(reader, diag);
		struct volume *volume = &tape->volumes->list[tape->index];

		if (step == READER_FAILED && skip_damage(tape, diag))
			continue;
		if (step == READER_ENDED || reader->offset > volume->length)
			volume->length = reader->offset;
		if (step == READER_RECORD)
			reader->record.place = place_at(tape->index, reader->record_offset);
		if (step == READER_ENDED)
			note_cut(tape);
		volume->was_read_whole |= step == READER_ENDED;
		if (step == READER_ENDED && tape->index + 1 < tape->volumes->count)
			load(tape, tape->index + 1);
		else if (step != READER_NEEDS_INPUT || !reader->is_file || fills++ == FILLS_AT_ONCE)
			return step;
		else if (reader_fill(reader, diag) && !skip_damage(tape, diag))
			return READER_FAILED;
	}
}

enum reader_step tape_read(struct tape *tape, struct diag *diag)
{
	enum reader_step step;

	while ((step = tape_next(tape, diag)) == READER_NEEDS_INPUT)
		if (reader_await(&tape->reader, diag))
			return READER_FAILED;
	return step;
}

void tape_verify_checksum(struct volume *volume)
{
	struct volumes alone = { .list = volume, .count = 1 };
	struct diag ignored;
	struct tape tape;

	if (!volume->is_packed || volume->was_read_whole)
		return;
	tape_open(&tape, &alone);
	tape_seek(&tape, LAST_OFFSET);
	while (tape_read(&tape, &ignored) == READER_RECORD)
		continue;
	tape_close(&tape);
}

void tape_go_to(struct tape *tape, int64_t place, int64_t line)
{
	if (place_volume(place) != tape->index)
		load(tape, place_volume(place));
	if (place_offset(place) > 0)
		reader_go_to(&tape->reader, place_offset(place), line,
			     tape->volumes->list[tape->index].is_packed);
}

bool tape_take_damage(struct tape *tape)
{
	bool had_damage = tape->damage;

	text_replace(&tape->damage, NULL);
	return had_damage;
}

void tape_seek(struct tape *tape, int64_t place)
{
	tape_take_damage(tape);
	if (place_volume(place) != tape->index)
		load(tape, place_volume(place));
	reader_seek(&tape->reader, place_offset(place), tape->volumes->list[tape->index].is_packed);
}
