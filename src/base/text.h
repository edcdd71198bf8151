/* Text from outside: host names, process names, firmware strings and whatever a file holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

/* Decodes one UTF-8 character and moves past it. A byte that begins none gives U+FFFD. */
uint32_t text_next(const char **cursor);

/* Whether a terminal would act on the character, or reorder the text around it. */
bool text_is_control(uint32_t character);

/* Copies as valid UTF-8, cut between characters if need be. Returns false if it was cut. */
bool text_copy(char *to, size_t size, const char *from);

/* The same, with '?' for each control character. */
const char *text_printable(char *to, size_t size, const char *from);

#define TEXT_SET(array, from) text_copy(array, sizeof(array), from)

/* A printable copy that lasts to the end of the enclosing block. */
#define PRINTABLE(from) text_printable((char[256]){ 0 }, 256, from)

/* Appends all of the text, with the same question marks. */
void buffer_put_printable(struct buffer *to, const char *from);

bool text_starts_with(const char *text, const char *prefix);

/* snprintf(3) for text that may be cut short. Returns `to`. */
__attribute__((format(printf, 3, 4))) const char *text_format(char *to, size_t size,
							      const char *format, ...);

#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)

/* Formatted text that lasts to the end of the enclosing block. */
#define FORMATTED(...) text_format((char[512]){ 0 }, 512, __VA_ARGS__)

static inline const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}
