#include "recording/cache.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sink.h"
#include "base/sysfs.h"
#include "base/text.h"

enum {
	LAYOUT_VERSION = 1, /* raise it when struct segment, or the way it is made, changes */
	WORTH_KEEPING_BYTES = 1 << 20,
	CACHE_BYTES = 64 << 20,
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

/*
 * Any write changes a file's ctime, but so does logrotate's daily renaming. A gzip file therefore
 * goes by its mtime and its trailer, which has the length and checksum of the content.
 */
void cache_entry_open(struct cache_entry *entry, const struct volume *volume)
{
	const char *directory = cache_directory();
	struct timespec changed;
	struct stat status;
	uint64_t trailer = 0;

	*entry = (struct cache_entry){ 0 };
	if (!directory || fstat(volume->fd, &status) < 0 || status.st_nlink == 0 ||
	    pread(volume->fd, &trailer, sizeof trailer, status.st_size - (off_t)sizeof trailer) < 0)
		return;
	changed = volume->is_packed ? status.st_mtim : status.st_ctim;
	if (changed.tv_sec >= time(NULL) - SETTLED_SECONDS)
		return;
	text_replace(&entry->path, formatted("%s/index-%jx-%jx", directory,
					     (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
	text_replace(&entry->stamp,
		     formatted("imctop index %d %jd %jd.%09ld %" PRIx64 "\n", LAYOUT_VERSION,
			       (intmax_t)status.st_size, (intmax_t)changed.tv_sec,
			       (long)changed.tv_nsec, trailer));
}

void cache_entry_close(struct cache_entry *entry)
{
	free(entry->path);
	free(entry->stamp);
}

bool cache_load(const struct cache_entry *entry, struct index *index)
{
	struct buffer bytes = { 0 };
	bool is_loaded = entry->path && buffer_read_file(&bytes, entry->path, CACHE_BYTES) == 0 &&
			 index_decode(index, entry->stamp, bytes.data, bytes.length);

	buffer_free(&bytes);
	return is_loaded;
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

/* Removes the oldest indexes, and any that were left half written, to stay within the limit. */
static void trim(const char *directory)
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
		if (bytes > CACHE_BYTES)
			unlink(files[i].path);
	}
	free(files);
	name_list_free(&names);
}

void cache_store(const struct cache_entry *entry, const struct index *index)
{
	struct buffer bytes = { 0 };
	struct diag ignored;

	if (!entry->path || index->length < WORTH_KEEPING_BYTES)
		return;
	index_encode(index, entry->stamp, &bytes);
	sink_make_directories(entry->path, 0700);
	if (sink_replace(entry->path, &bytes, &ignored) == 0)
		trim(dirname(formatted("%s", entry->path)));
}
