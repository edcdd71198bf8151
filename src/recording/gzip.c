#include "recording/gzip.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"

enum { ROOM = 65536, WITH_GZIP_HEADER = 16, USUAL_RATIO = 10, HIGHEST_RATIO = 1032 };
enum { USUAL_MEMORY_LEVEL = 8 };

struct gzip {
	z_stream stream;
	const char *damage;
	bool in_member;
};

struct gzip *gzip_open(void)
{
	struct gzip *gzip = memory_zeroed(1, sizeof *gzip);

	if (inflateInit2(&gzip->stream, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
		memory_exhausted();
	return gzip;
}

void gzip_close(struct gzip *gzip)
{
	if (gzip)
		inflateEnd(&gzip->stream);
	free(gzip);
}

static void unpack_some(struct gzip *gzip, struct buffer *out)
{
	z_stream *stream = &gzip->stream;
	int result;

	stream->next_out = (Bytef *)buffer_reserve(out, ROOM);
	stream->avail_out = ROOM;
	result = inflate(stream, Z_NO_FLUSH);
	buffer_grew(out, ROOM - stream->avail_out);
	gzip->in_member = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		inflateReset(stream);
	else if (result == Z_MEM_ERROR)
		memory_exhausted();
	else if (result != Z_OK && result != Z_BUF_ERROR)
		gzip->damage = stream->msg ? stream->msg : zError(result);
}

void gzip_unpack(struct gzip *gzip, const char *packed, size_t size, struct buffer *out)
{
	z_stream *stream = &gzip->stream;

	stream->next_in = (const Bytef *)packed;
	stream->avail_in = (uInt)size;
	while (!gzip->damage &&
	       (stream->avail_in > 0 || (gzip->in_member && stream->avail_out == 0))) {
		if (gzip->in_member || *stream->next_in) {
			unpack_some(gzip, out);
		} else { /* padding, as gzip(1) allows */
			stream->next_in++;
			stream->avail_in--;
		}
	}
}

const char *gzip_damage(const struct gzip *gzip)
{
	return gzip->damage;
}

bool gzip_is_whole(const struct gzip *gzip)
{
	return !gzip->in_member;
}

void gzip_pack(const struct buffer *bytes, struct buffer *out)
{
	z_stream stream = { .next_in = (const Bytef *)bytes->data,
			    .avail_in = (uInt)bytes->length };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
			 USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
	stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
	deflate(&stream, Z_FINISH);
	buffer_grew(out, stream.total_out);
	deflateEnd(&stream);
}

uint32_t gzip_crc(uint32_t crc, const char *bytes, size_t size)
{
	return (uint32_t)crc32_z(crc, (const Bytef *)bytes, size);
}

int64_t gzip_guess_length(int fd, int64_t size)
{
	uint32_t trailer = 0;
	int64_t length = pread(fd, &trailer, sizeof trailer, size - 4) > 0 ? le32toh(trailer) : 0;

	return length >= size && length / HIGHEST_RATIO <= size ? length : USUAL_RATIO * size;
}
