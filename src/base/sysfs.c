#include "base/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"

#define FORMAT_PATH(path, format)                                 \
	do {                                                      \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		vsnprintf(path, sizeof(path), format, arguments); \
		va_end(arguments);                                \
	} while (0)

int sysfs_read(struct sysfs_file *file, const char *format, ...)
{
	ssize_t length;
	int fd, error;

	FORMAT_PATH(file->path, format);
	file->text[0] = '\0';
	/* A captured tree may hold anything, and a FIFO must not hang us. */
	fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return -errno;
	length = read(fd, file->text, sizeof file->text - 1);
	error = errno;
	close(fd);
	if (length < 0)
		return -error;
	while (length > 0 && isspace((unsigned char)file->text[length - 1]))
		length--;
	file->text[length] = '\0';
	return 0;
}

bool sysfs_exists(const char *format, ...)
{
	char path[SYSFS_PATH_SIZE];

	FORMAT_PATH(path, format);
	return access(path, F_OK) == 0;
}

int64_t sysfs_number(const char *path, const char *key)
{
	struct sysfs_file file;
	char *found = sysfs_read(&file, "%s", path) ? NULL : strstr(file.text, key);
	uint64_t number;

	if (!found)
		return -1;
	found += strlen(key) + strspn(found + strlen(key), " \t");
	return parse_unsigned(strsep(&found, " \n"), INT64_MAX, &number) ? (int64_t)number : -1;
}

void sysfs_explain(const struct sysfs_file *file, int error, const char *expected,
		   struct diag *diag)
{
	if (error) {
		diag_set_errno(diag, -error, "cannot read %s", file->path);
		if (error != -ENOENT)
			return;
	} else {
		char start[84];

		TEXT_SET(start, printable(file->text));
		diag_set(diag, PROBLEM_FAILURE, "%s holds \"%s\", which is not %s", file->path,
			 start, expected);
	}
	diag->problem = PROBLEM_MALFORMED_SYSFS;
	diag_append(diag, ".\nUnder --sysroot, correct that file. Otherwise please report this, "
			  "with the archive made by:\n    sudo imctop-capture");
}

static int by_number(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int sysfs_list(struct name_list *list, const char *format, ...)
{
	char path[SYSFS_PATH_SIZE];
	const struct dirent *entry;
	DIR *directory;
	int error;

	*list = (struct name_list){ 0 };
	FORMAT_PATH(path, format);
	directory = opendir(path);
	if (!directory)
		return errno == ENOENT ? 0 : -errno;
	while (errno = 0, (entry = readdir(directory)))
		if (entry->d_name[0] != '.')
			name_list_add(list, entry->d_name);
	error = errno;
	closedir(directory);
	memory_sort(list->names, list->count, sizeof *list->names, by_number);
	return -error;
}

bool sysfs_has_entry(const char *directory, const char *glob)
{
	struct name_list entries;
	bool found;

	sysfs_list(&entries, "%s", directory);
	found = name_list_matches(&entries, glob);
	name_list_free(&entries);
	return found;
}
