/*
 * Unpacks gzip data as it arrives, and compresses the blocks of an index. Only this file uses zlib.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define GZIP_MAGIC "\x1f\x8b"

struct gzip *gzip_open(void);
void gzip_close(struct gzip *gzip); /* accepts NULL */

/*
 * Unpacks the bytes, up to any damage, and appends the result. The result is at most 1032 times
 * `size`.
 */
void gzip_unpack(struct gzip *gzip, const char *packed, size_t size, struct buffer *out);

/* What was wrong with the bytes so far, or NULL. */
const char *gzip_damage(const struct gzip *gzip);

/* Whether the bytes so far form a complete gzip file. */
bool gzip_is_whole(const struct gzip *gzip);

/* Compresses the bytes and appends them to `out`. It favours speed over size. */
void gzip_pack(const struct buffer *bytes, struct buffer *out);

/* The checksum that ends a gzip file. `crc` is that of the bytes before these, or 0. */
uint32_t gzip_crc(uint32_t crc, const char *bytes, size_t size);

/* The unpacked size. It is exact for a whole file of one member and under 4 GiB. */
int64_t gzip_guess_length(int fd, int64_t size);
