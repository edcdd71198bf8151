#include "recording/cache.h"

#include <endian.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/sysfs.h"
#include "base/text.h"

enum {
	WORTH_KEEPING_BYTES = 1 << 20,
	CACHE_BYTES = 256 << 20,
	DISK_BLOCK = 4096,
	/* Some file systems keep times only to 2 s, so a change soon after the last may not show.
	 */
	SETTLED_SECONDS = 2,
};

/* secure_getenv() gives NULL under file capabilities, which must not write where a user says. */
static const char *cache_directory(void)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	struct stat status;

	if (cache && *cache == '/')
		return formatted("%s/imctop", cache);
	/* sudo may keep HOME, where directories of root's would lock their owner out. */
	if (home && *home == '/' && stat(home, &status) == 0 && status.st_uid == geteuid())
		return formatted("%s/.cache/imctop", home);
	return NULL;
}

const char *cache_beside(const char *path)
{
	const char *directory = formatted("%s/.index", dirname(formatted("%s", path)));
	struct stat status;

	if (getauxval(AT_SECURE) || stat(directory, &status) < 0 || !S_ISDIR(status.st_mode))
		return NULL;
	return directory;
}

/*
 * The index is named after the time of the file's first record, which survives renaming and
 * compressing.
 */
static const char *recorders_path(const struct volume *volume)
{
	const char *directory = cache_beside(volume->name);
	struct diag ignored;
	int64_t first_us;

	if (!directory || volume_read_first_time(volume, &first_us, &ignored) != READER_RECORD)
		return NULL;
	return formatted("%s/index-%" PRId64, directory, first_us);
}

/*
 * Any write changes a file's ctime, but so does logrotate's daily renaming. A gzip file is
 * therefore identified by its mtime and its trailer, which has the checksum and the length of the
 * content.
 */
static uint64_t stamp_of(const struct cache_entry *entry, const struct volume *volume)
{
	const struct stat *status = &entry->status;
	struct timespec changed = volume->is_packed ? status->st_mtim : status->st_ctim;
	const char *state = formatted("%jx %jd %jd.%ld %" PRIx64, (uintmax_t)status->st_ino,
				      (intmax_t)status->st_size, (intmax_t)changed.tv_sec,
				      (long)changed.tv_nsec, entry->gzip_trailer);

	return changed.tv_sec < time(NULL) - SETTLED_SECONDS ? hash_text(state) : 0;
}

void cache_entry_open(struct cache_entry *entry, const struct volume *volume,
		      const struct stat *status, bool is_recorders)
{
	const char *directory = cache_directory();
	uint64_t trailer = 0;

	*entry = (struct cache_entry){ .is_recorders = is_recorders, .status = *status };
	if (pread(volume->fd, &trailer, sizeof trailer, status->st_size - (off_t)sizeof trailer) <
	    0)
		return;
	entry->gzip_trailer = le64toh(trailer);
	entry->stamp = stamp_of(entry, volume);
	text_replace(is_recorders ? &entry->path : &entry->spare_path, recorders_path(volume));
	if (!is_recorders && directory && status->st_nlink > 0 &&
	    (entry->stamp || !volume->is_packed))
		text_replace(&entry->path,
			     formatted("%s/index-%jx-%jx", directory, (uintmax_t)status->st_dev,
				       (uintmax_t)status->st_ino));
}

void cache_entry_close(struct cache_entry *entry)
{
	free(entry->path);
	free(entry->spare_path);
}

/*
 * Whoever can write an index can change the results, so it must belong to us, the recording's owner
 * or root.
 */
static bool read_index(const struct cache_entry *entry, const char *path, struct index *index)
{
	struct buffer bytes = { 0 };
	struct stat status;
	bool is_read = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		       (status.st_uid == geteuid() || status.st_uid == entry->status.st_uid ||
			status.st_uid == 0) &&
		       buffer_read_file(&bytes, path, CACHE_BYTES) == 0 &&
		       index_decode(index, &bytes);

	buffer_free(&bytes);
	return is_read;
}

/*
 * The recorder indexed its file before the file was compressed. gzip keeps the mtime, so a
 * different mtime means that the content may have changed since, even if the trailer matches.
 */
static enum cached judge(const struct cache_entry *entry, const struct volume *volume,
			 const struct index_header *header, bool is_recorders)
{
	if (entry->stamp && header->stamp == entry->stamp)
		return CACHED_WHOLE;
	if (header->crc < 0)
		return CACHED_NOTHING;
	if (!volume->is_packed)
		return header->length <= entry->status.st_size ? CACHED_START : CACHED_NOTHING;
	if (entry->gzip_trailer != ((uint64_t)header->length << 32 | (uint64_t)header->crc))
		return CACHED_NOTHING;
	return is_recorders && header->modified == entry->status.st_mtime ? CACHED_WHOLE :
									    CACHED_START;
}

enum cached cache_load(const struct cache_entry *entry, const struct volume *volume,
		       bool needs_blocks, struct index *index)
{
	const char *const paths[] = { entry->path, entry->spare_path };
	enum cached best = CACHED_NOTHING;

	*index = (struct index){ 0 };
	for (size_t i = 0; i < COUNT_OF(paths) && best != CACHED_WHOLE; i++) {
		struct index found = { 0 };
		enum cached cached = CACHED_NOTHING;

		if (read_index(entry, paths[i], &found) &&
		    (found.header.has_blocks || !needs_blocks))
			cached = judge(entry, volume, &found.header, i > 0);
		if (cached == CACHED_WHOLE ||
		    (cached == CACHED_START && found.header.length > index->header.length)) {
			index_free(index);
			*index = found;
			best = cached;
		} else {
			index_free(&found);
		}
	}
	return best;
}

struct cached_file {
	const char *path;
	struct stat status;
};

static int newest_first(const void *left, const void *right)
{
	const struct cached_file *a = left, *b = right;

	return ORDER(b->status.st_mtime, a->status.st_mtime);
}

/*
 * Removes the indexes that were written before this time, and then the oldest ones until the rest
 * are within the limit. That includes any that were left half written.
 */
static void trim(const char *directory, time_t oldest)
{
	struct name_list names = { 0 };
	struct cached_file *files = NULL;
	size_t count = 0;
	int64_t bytes = 0;

	sysfs_list(&names, "%s", directory);
	for (size_t i = 0; i < names.count; i++) {
		struct cached_file file = { .path = formatted("%s/%s", directory, names.names[i]) };

		if (text_starts_with(names.names[i], "index-") &&
		    lstat(file.path, &file.status) == 0)
			*APPEND(files, count) = file;
	}
	memory_sort(files, count, sizeof *files, newest_first);
	for (size_t i = 0; i < count; i++) {
		bytes += files[i].status.st_size + DISK_BLOCK;
		if (bytes > CACHE_BYTES || files[i].status.st_mtime < oldest)
			unlink(files[i].path);
	}
	free(files);
	name_list_free(&names);
}

/*
 * A recorder finishes an index after its last write to the file, so an index that is older than
 * every recording belongs to one that was deleted. Opening the files would drop our locks on them.
 */
static time_t oldest_recording(const char *index_directory)
{
	const char *directory = dirname(formatted("%s", index_directory));
	struct name_list names = { 0 };
	time_t oldest = time(NULL);

	sysfs_list(&names, "%s", directory);
	for (size_t i = 0; i < names.count; i++) {
		struct stat status;

		if (stat(formatted("%s/%s", directory, names.names[i]), &status) == 0 &&
		    S_ISREG(status.st_mode))
			oldest = MIN(oldest, status.st_mtime);
	}
	name_list_free(&names);
	return oldest - SETTLED_SECONDS;
}

bool cache_can_store(const struct cache_entry *entry)
{
	if (!entry->path)
		return false;
	sink_make_directories(entry->path, 0700);
	return access(dirname(formatted("%s", entry->path)), W_OK | X_OK) == 0;
}

/* An index has the names of processes, so it is private unless anybody may read its recording. */
void cache_store(const struct cache_entry *entry, const struct index *index)
{
	struct buffer bytes = { 0 };
	const char *directory;
	struct diag ignored;

	if ((index->header.length < WORTH_KEEPING_BYTES && !entry->is_recorders) ||
	    !cache_can_store(entry))
		return;
	directory = dirname(formatted("%s", entry->path));
	index_encode(index, &bytes);
	if (sink_replace(entry->path,
			 entry->is_recorders && entry->status.st_mode & S_IROTH ? READABLE_BY_ALL :
										  0600,
			 &bytes, &ignored) == 0)
		trim(directory, entry->is_recorders ? oldest_recording(directory) : 0);
}
