#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { USUAL_LINE = 256, READ_CHUNK = 16384 };

void buffer_enlarge(struct buffer *buffer, size_t size)
{
	buffer->capacity = 2 * (buffer->length + size) + 1;
	buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room, needed = USUAL_LINE;

	do {
		va_list arguments;

		room = needed;
		va_start(arguments, format);
		needed = (size_t)vsnprintf(buffer_reserve(buffer, room), room + 1, format,
					   arguments);
		va_end(arguments);
	} while (needed > room);
	buffer_grew(buffer, needed);
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
	if (size == 0)
		return;
	buffer->length -= size;
	memmove(buffer->data, buffer->data + size, buffer->length + 1);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

int buffer_read_file(struct buffer *buffer, const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;
	int error;

	if (fd < 0)
		return -errno;
	do {
		size = read(fd, buffer_reserve(buffer, READ_CHUNK), READ_CHUNK);
		error = size < 0 ? errno : 0;
		buffer_grew(buffer, size > 0 ? (size_t)size : 0);
	} while (size > 0 && buffer->length <= limit);
	close(fd);
	return buffer->length > limit ? -EFBIG : -error;
}

/*
 * O_PATH finds the file without opening it. Opening a device or a FIFO could have side effects, or
 * block.
 */
int buffer_read_regular_file(struct buffer *buffer, const char *path, size_t limit)
{
	int fd = open(path, O_PATH | O_CLOEXEC), error = -EINVAL;
	char link[32];
	struct stat status;

	if (fd < 0)
		return -errno;
	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	/* Files in /proc are regular, and some of them block. Their size of 0 rules them out. */
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
		error = buffer_read_file(buffer, link, limit);
	close(fd);
	return error;
}
