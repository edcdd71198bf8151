/* Growing text. A zeroed buffer is empty; `data` is NUL-terminated once anything was added. */
#pragma once

#include <stddef.h>
#include <string.h>

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

/* The slow path of buffer_reserve(). */
void buffer_enlarge(struct buffer *buffer, size_t size);

/*
 * Makes room for `size` more bytes and returns their address. Call buffer_grew() after filling
 * them.
 */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (!buffer->data || buffer->capacity - buffer->length <= size)
		buffer_enlarge(buffer, size);
	return buffer->data + buffer->length;
}

static inline void buffer_grew(struct buffer *buffer, size_t size)
{
	buffer->length += size;
	buffer->data[buffer->length] = '\0';
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	memcpy(buffer_reserve(buffer, size), bytes, size);
	buffer_grew(buffer, size);
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
							 ...);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

/* Appends a whole file. Returns 0 or -errno, which is -EFBIG past `limit` bytes. */
int buffer_read_file(struct buffer *buffer, const char *path, size_t limit);

/* The same for a file that another user controls. Anything but a regular file gives -EINVAL. */
int buffer_read_regular_file(struct buffer *buffer, const char *path, size_t limit);
