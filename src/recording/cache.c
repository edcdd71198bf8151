#include "recording/cache.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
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

/*
 * Any write changes a file's ctime, but so does logrotate's daily renaming. A gzip file is
 * therefore identified by its mtime and its trailer, which has the checksum and the length of the
 * content. Those also survive a copy to another machine.
 */
uint64_t cache_stamp(const struct volume *volume)
{
	struct stat status;
	uint64_t trailer;

	if (fstat(volume->fd, &status) < 0 || status.st_nlink == 0 ||
	    pread(volume->fd, &trailer, sizeof trailer, status.st_size - (off_t)sizeof trailer) < 0)
		return 0;
	if (volume->is_packed)
		return hash_text(formatted("%jd %jd %" PRIx64, (intmax_t)status.st_size,
					   (intmax_t)status.st_mtime, trailer));
	if (status.st_ctime >= time(NULL) - SETTLED_SECONDS)
		return 0;
	return hash_text(formatted("%jd %jd.%ld", (intmax_t)status.st_size,
				   (intmax_t)status.st_ctime, (long)status.st_ctim.tv_nsec));
}

/* secure_getenv() gives NULL under file capabilities, which must not write where a user says. */
static const char *users_directory(void)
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

static const char *directory_beside(const struct volume *volume)
{
	return getauxval(AT_SECURE) ?
		       NULL :
		       formatted("%s/.index", dirname(formatted("%s", volume->name)));
}

/* A plain file's index is named after its inode, so that a file that grows has only one. */
static const char *path_in(const char *directory, const struct volume *volume,
			   const struct stat *status, uint64_t stamp)
{
	return volume->is_packed ? formatted("%s/index-%" PRIx64, directory, stamp) :
				   formatted("%s/index-%jx-%jx", directory,
					     (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* Whoever can write an index can change the results. */
static bool is_trusted(const char *path, const struct stat *recording)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (status.st_uid == geteuid() || status.st_uid == recording->st_uid ||
		status.st_uid == 0);
}

bool cache_load(const struct volume *volume, struct index *index)
{
	const char *const directories[] = { directory_beside(volume), users_directory() };
	uint64_t stamp = cache_stamp(volume);
	struct stat status;

	if (!stamp || fstat(volume->fd, &status) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		const char *path =
			directories[i] ? path_in(directories[i], volume, &status, stamp) : "";
		struct buffer bytes = { 0 };
		bool is_found = is_trusted(path, &status) &&
				buffer_read_regular_file(&bytes, path, CACHE_BYTES) == 0 &&
				index_decode(index, &bytes) && index->header.stamp == stamp;

		buffer_free(&bytes);
		if (is_found)
			return true;
		index_free(index);
	}
	return false;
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
 * An index is younger than its file, so one that is older than every recording belongs to a file
 * that was deleted.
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

/* An index has the names of processes, so it is private unless anybody may read its recording. */
void cache_store(const struct volume *volume, const struct index *index)
{
	const char *beside = directory_beside(volume), *path;
	bool is_beside = beside && access(beside, W_OK | X_OK) == 0;
	const char *directory = is_beside ? beside : users_directory();
	struct buffer bytes = { 0 };
	struct diag ignored;
	struct stat status;

	if (!directory || !index->header.stamp || index->header.length < WORTH_KEEPING_BYTES ||
	    fstat(volume->fd, &status) < 0)
		return;
	path = path_in(directory, volume, &status, index->header.stamp);
	sink_make_directories(path, 0700);
	index_encode(index, &bytes);
	if (sink_replace(path, is_beside && status.st_mode & S_IROTH ? READABLE_BY_ALL : 0600,
			 &bytes, &ignored) == 0)
		trim(directory, is_beside ? oldest_recording(directory) : 0);
}
