#include "recording/wrong_format.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define UNPACK(format, command) \
	"it is compressed with " format ". Use: " command " FILE | imctop --replay -"
#define UTF16 "it is in UTF-16. Use: iconv -f UTF-16 -t UTF-8 FILE | imctop --replay -"
#define ONE_WAY(format) \
	"it is imctop's " format ", which cannot be replayed. --json and --record make recordings"

static const struct {
	const char *start;
	const char *explanation;
} kinds[] = {
	{ "\x1f\x8b", UNPACK("gzip", "zcat") },
	{ "\x28\xb5\x2f\xfd", UNPACK("zstd", "zstdcat") },
	{ "\xfd\x37zXZ", UNPACK("xz", "xzcat") },
	{ "BZh", UNPACK("bzip2", "bzcat") },
	{ "\x04\x22\x4d\x18", UNPACK("lz4", "lz4cat") },
	{ "PK\x03\x04", UNPACK("zip", "unzip -p") },
	{ "\xff\xfe", UTF16 },
	{ "\xfe\xff", UTF16 },
	{ "type,time,", ONE_WAY("CSV") },
	{ "# HELP imctop_", ONE_WAY("metrics") },
	{ "# synthetic (", ONE_WAY("plain lines") },
	{ "time    ", ONE_WAY("plain lines") },
};

static bool is_binary(const char *line, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)line[i] < '\a')
			return true;
	return false;
}

/* A whole record closes only as many brackets as it opens. */
static bool is_tail_of_record(const char *line, size_t size)
{
	long open = 0;

	for (size_t i = 0; i < size; i++)
		open += (line[i] == '{' || line[i] == '[') - (line[i] == '}' || line[i] == ']');
	return open < 0 && !text_starts_with(line, "{\"version\"");
}

const char *wrong_format_explain(const char *line, size_t size)
{
	char start[44];

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_starts_with(line, kinds[i].start))
			return kinds[i].explanation;
	if (is_binary(line, size) && *line != '{')
		return "it is binary data. --json and --record make recordings";
	if (is_tail_of_record(line, size))
		return "it is the end of a record whose start was cut off. Delete that line; if it "
		       "is the first, use: tail -n +2 FILE | imctop --replay -";
	if (*line == '{')
		return NULL;
	if (*line == '[' && strchr("{]", line[1 + strspn(line + 1, " \t\r\n")]))
		return "it is a JSON array, as jq -s makes. Use: jq -c '.[]' FILE | imctop --replay -";
	TEXT_SET(start, printable(formatted("%.*s", (int)strcspn(line, "\r\n"), line)));
	return formatted(
		"it is the text \"%s\". If that is a banner or a message among records, use: "
		"grep '^{' FILE | imctop --replay -",
		start);
}
