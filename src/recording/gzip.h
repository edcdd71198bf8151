/* Unpacks gzip as it arrives, and compresses the blocks of an index. This is the only part that
 * speaks to zlib. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define GZIP_MAGIC "\x1f\x8b"

struct gzip *gzip_open(void);
void gzip_close(struct gzip *gzip); /* NULL too */

/* Appends all that these bytes give, up to any damage. That is at most 1032 times their size. */
void gzip_unpack(struct gzip *gzip, const char *packed, size_t size, struct buffer *out);

/* What was wrong with the bytes so far, or NULL. */
const char *gzip_damage(const struct gzip *gzip);

/* Whether they would make a whole file. */
bool gzip_is_whole(const struct gzip *gzip);

/* Appends the bytes, compressed with more regard for time than for size. */
void gzip_pack(const struct buffer *bytes, struct buffer *out);

/* The reverse. Returns false if the data is damaged, or has more than about `limit` bytes. */
bool gzip_unpack_whole(const char *packed, size_t size, size_t limit, struct buffer *out);

/* The checksum that ends a gzip file. `crc` is that of the bytes before these, or 0. */
uint32_t gzip_crc(uint32_t crc, const char *bytes, size_t size);

/* The unpacked size. It is exact for a whole file of one member and under 4 GiB. */
int64_t gzip_guess_length(int fd, int64_t size);
