/*
 * Small files under /sys, /proc and /run. Everywhere, `root` is the --sysroot
 * directory, or "" for this machine.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "base/text.h"

/*
 * One byte more than the kernel accepts, so that the kernel rejects a path that we had to truncate.
 */
enum { SYSFS_PATH_SIZE = PATH_MAX + 1 };

struct sysfs_file {
	char path[SYSFS_PATH_SIZE];
	char text[4097]; /* without trailing white space; a sysfs attribute is at most a page */
};

/* Reads the first page of the file at the formatted path. Returns 0 or -errno. */
__attribute__((format(printf, 2, 3))) int sysfs_read(struct sysfs_file *file, const char *format,
						     ...);
__attribute__((format(printf, 1, 2))) bool sysfs_exists(const char *format, ...);

/*
 * The whole number that follows `key` and any blanks in the file at `path`, or with an empty key
 * begins the file. Returns -1 if there is none.
 */
int64_t sysfs_number(const char *path, const char *key);

/*
 * Explains an error from sysfs_read(). If `error` is 0, says that the content is not what was
 * `expected`.
 */
void sysfs_explain(const struct sysfs_file *file, int error, const char *expected,
		   struct diag *diag);

#define FAIL_SYSFS(...) (sysfs_explain(__VA_ARGS__), -1)

/* A directory's entries in numeric order; none if it does not exist. Returns 0 or -errno. */
__attribute__((format(printf, 2, 3))) int sysfs_list(struct name_list *list, const char *format,
						     ...);

bool sysfs_has_entry(const char *directory, const char *glob);
