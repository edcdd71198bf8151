#include "machine/dimm.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

enum { DIMM_LIMIT = 4096 };

enum { TABLE_LIMIT = 4 << 20 };

enum { SMBIOS_ARRAY = 16, SMBIOS_DEVICE = 17, SMBIOS_END = 127 };

/* Offsets within SMBIOS records. */
enum {
	AT_LENGTH = 0x01,
	AT_HANDLE = 0x02,
	AT_ARRAY_USE = 0x05,
	AT_ARRAY_HANDLE = 0x04,
	AT_DATA_WIDTH = 0x0a,
	AT_SIZE = 0x0c,
	AT_LOCATOR = 0x10,
	AT_BANK = 0x11,
	AT_TYPE = 0x12,
	AT_RATED_SPEED = 0x15,
	AT_EXTENDED_SIZE = 0x1c,
	AT_CONFIGURED_SPEED = 0x20,
	AT_TECHNOLOGY = 0x28,
	AT_EXTENDED_RATED_SPEED = 0x54,
	AT_EXTENDED_CONFIGURED_SPEED = 0x58,
};

enum { USE_SYSTEM_MEMORY = 3, FIRST_PERSISTENT = 4, LAST_PERSISTENT = 7, UNKNOWN_WORD = 0xffff };

/* The names are those that udev uses. */
static const struct memory_type memory_types[] = {
	{ "ROM", 0x08, MEMORY_FIRMWARE, false, 0 },
	{ "Flash", 0x09, MEMORY_FIRMWARE, false, 0 },
	{ "DDR3", 0x18, MEMORY_DRAM, false, 800 },
	{ "DDR4", 0x1a, MEMORY_DRAM, false, 1600 },
	{ "LPDDR3", 0x1d, MEMORY_DRAM, true, 0 },
	{ "LPDDR4", 0x1e, MEMORY_DRAM, true, 0 },
	{ "Logical non-volatile device", 0x1f, MEMORY_PERSISTENT, false, 0 },
	{ "HBM", 0x20, MEMORY_HBM, false, 0 },
	{ "HBM2", 0x21, MEMORY_HBM, false, 0 },
	{ "DDR5", 0x22, MEMORY_DRAM, false, 2000 },
	{ "LPDDR5", 0x23, MEMORY_DRAM, true, 0 },
	{ "HBM3", 0x24, MEMORY_HBM, false, 0 },
};

static void set_type(struct dimm *dimm, uint32_t code, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(memory_types); i++) {
		if (memory_types[i].code == code || strcmp(memory_types[i].name, name) == 0) {
			dimm->type = &memory_types[i];
			dimm->kind = MAX(dimm->kind, memory_types[i].kind);
		}
	}
}

bool dimm_is_low_power(const struct dimm *dimm)
{
	/*
	 * If the firmware or udev does not know the type, go by the width: only LPDDR has 16-bit
	 * channels.
	 */
	return dimm->type ? dimm->type->low_power : dimm->data_bits == 16;
}

bool dimm_table_is_low_power(const struct dimm_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (dimm_is_in_use(&table->slots[i]) && dimm_is_low_power(&table->slots[i]))
			return true;
	return false;
}

/* A little-endian field; 0 if the record is too old to have it. */
static uint32_t field(const uint8_t *record, size_t offset, size_t size)
{
	uint32_t value = 0;

	if (offset + size <= record[AT_LENGTH])
		while (size-- > 0)
			value = value << 8 | record[offset + size];
	return value;
}

static const char *string_field(const uint8_t *record, size_t offset)
{
	const char *text = (const char *)record + record[AT_LENGTH];
	uint32_t number = field(record, offset, 1);

	for (uint32_t i = 1; i < number && *text; i++)
		text += strlen(text) + 1;
	return number ? text : "";
}

/* Where the next record starts, or NULL if this one is cut short or the last. */
static const uint8_t *record_end(const uint8_t *record, const uint8_t *end)
{
	size_t left = (size_t)(end - record);
	const uint8_t *nuls;

	if (left < 4 || record[AT_LENGTH] < 4 || record[AT_LENGTH] > left ||
	    record[0] == SMBIOS_END)
		return NULL;
	nuls = memmem(record + record[AT_LENGTH], left - record[AT_LENGTH], "\0", 2);
	return nuls ? nuls + 2 : NULL;
}

static uint64_t device_bytes(const uint8_t *record)
{
	uint64_t size = field(record, AT_SIZE, 2);

	if (size == UNKNOWN_WORD)
		return 0;
	if (size == 0x7fff)
		return (uint64_t)field(record, AT_EXTENDED_SIZE, 4) << 20;
	return size & 0x8000 ? (size & 0x7fff) << 10 : size << 20;
}

static uint32_t speed_field(const uint8_t *record, size_t offset, size_t extended_offset)
{
	uint32_t speed = field(record, offset, 2);

	return speed == UNKNOWN_WORD ? field(record, extended_offset, 4) : speed;
}

static void read_device(struct dimm *dimm, const uint8_t *record)
{
	uint32_t width = field(record, AT_DATA_WIDTH, 2);
	uint32_t technology = field(record, AT_TECHNOLOGY, 1);

	TEXT_SET(dimm->locator, string_field(record, AT_LOCATOR));
	TEXT_SET(dimm->bank, string_field(record, AT_BANK));
	dimm->present = field(record, AT_SIZE, 2) != 0;
	if (technology >= FIRST_PERSISTENT && technology <= LAST_PERSISTENT)
		dimm->kind = MEMORY_PERSISTENT;
	set_type(dimm, field(record, AT_TYPE, 1), "");
	dimm->bytes = device_bytes(record);
	dimm->data_bits = width == UNKNOWN_WORD ? 0 : width;
	dimm->megatransfers =
		speed_field(record, AT_CONFIGURED_SPEED, AT_EXTENDED_CONFIGURED_SPEED);
	dimm->rated_megatransfers = speed_field(record, AT_RATED_SPEED, AT_EXTENDED_RATED_SPEED);
}

void dimm_parse_smbios(struct dimm_table *table, const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size, *record, *next;
	/* A bit for each handle of an array of flash, video memory and so on. */
	uint8_t other_use[(UINT16_MAX + 1) / 8] = { 0 };

	for (record = bytes; (next = record_end(record, end)); record = next) {
		uint32_t handle = field(record, AT_HANDLE, 2);

		if (record[0] == SMBIOS_ARRAY &&
		    field(record, AT_ARRAY_USE, 1) != USE_SYSTEM_MEMORY)
			other_use[handle / 8] |= (uint8_t)(1U << handle % 8);
	}
	/* A truncated table would give too few channels, and so too low a peak. */
	if (record < end && record[0] != SMBIOS_END)
		return;
	for (record = bytes; (next = record_end(record, end)); record = next) {
		uint32_t array = field(record, AT_ARRAY_HANDLE, 2);

		if (record[0] == SMBIOS_DEVICE && !(other_use[array / 8] >> array % 8 & 1) &&
		    table->count < DIMM_LIMIT)
			read_device(APPEND(table->slots, table->count), record);
	}
}

static void read_udev_property(struct dimm *dimm, const char *key, const char *value)
{
	uint64_t number;

	if (!parse_unsigned(value, UINT64_MAX, &number))
		number = 0;
	if (strcmp(key, "LOCATOR") == 0)
		TEXT_SET(dimm->locator, value);
	else if (strcmp(key, "BANK_LOCATOR") == 0)
		TEXT_SET(dimm->bank, value);
	else if (strcmp(key, "TYPE") == 0)
		set_type(dimm, 0, value);
	else if (strcmp(key, "PRESENT") == 0)
		dimm->present = number != 0;
	else if (strcmp(key, "SIZE") == 0)
		dimm->bytes = number;
	else if (strcmp(key, "DATA_WIDTH") == 0 && number < UNKNOWN_WORD)
		dimm->data_bits = (unsigned)number;
	/* Early udev passes on the mark that means "see the extended field". */
	else if (strcmp(key, "CONFIGURED_SPEED_MTS") == 0 && number < UNKNOWN_WORD)
		dimm->megatransfers = (unsigned)number;
	else if (strcmp(key, "SPEED_MTS") == 0 && number < UNKNOWN_WORD)
		dimm->rated_megatransfers = (unsigned)number;
}

void dimm_parse_udev(struct dimm_table *table, char *text)
{
	static const char prefix[] = "E:MEMORY_DEVICE_";

	for (char *line; (line = strsep(&text, "\r\n"));) {
		const char *key;
		uint64_t slot;

		if (!text_starts_with(line, prefix))
			continue;
		line += strlen(prefix);
		if (!parse_unsigned(strsep(&line, "_"), DIMM_LIMIT - 1, &slot))
			continue;
		key = strsep(&line, "=");
		if (!line)
			continue;
		/* Only empty slots are marked: there is no PRESENT=1. */
		while (table->count <= slot)
			*APPEND(table->slots, table->count) = (struct dimm){ .present = true };
		read_udev_property(&table->slots[slot], key, line);
	}
}

/* Returns 0 or an errno. */
static int read_table(struct buffer *file, const char *root, const char *name)
{
	buffer_free(file);
	return -buffer_read_file(file, formatted("%s%s", root, name), TABLE_LIMIT);
}

void dimm_table_load(struct dimm_table *table, const char *root)
{
	struct buffer file = { 0 };

	*table = (struct dimm_table){ .source = "smbios" };
	table->smbios_error = read_table(&file, root, "/sys/firmware/dmi/tables/DMI");
	/*
	 * Containers hide /sys/firmware, even from bind mounts, so the table may be mounted here
	 * instead.
	 */
	if (table->smbios_error && read_table(&file, root, "/run/imctop/dmi/DMI") == 0)
		table->smbios_error = 0;
	if (table->smbios_error == 0)
		dimm_parse_smbios(table, (const uint8_t *)file.data, file.length);
	if (table->count == 0 && read_table(&file, root, "/run/udev/data/+dmi:id") == 0) {
		table->source = "udev";
		dimm_parse_udev(table, file.data);
	}
	if (table->count == 0)
		table->source = NULL;
	buffer_free(&file);
}

void dimm_table_free(struct dimm_table *table)
{
	free(table->slots);
	*table = (struct dimm_table){ 0 };
}

#define SEPARATORS " _-#"

/* What follows `word` and any separators, if a word of the label at `at` begins with it. */
static const char *after_word(const char *label, const char *at, const char *word)
{
	if ((at > label && isalpha((unsigned char)at[-1])) ||
	    strncasecmp(at, word, strlen(word)) != 0)
		return NULL;
	at += strlen(word);
	return at + strspn(at, SEPARATORS);
}

static int number_after(const char *label, const char *word)
{
	for (const char *at = label; *at; at++) {
		const char *rest = after_word(label, at, word);

		if (rest && isdigit((unsigned char)*rest))
			return (int)(strtoul(rest, NULL, 10) % LOCATOR_SOCKET_LIMIT);
	}
	return -1;
}

static int socket_of(const struct dimm *dimm)
{
	/* NODE is last because some boards have two to a socket. */
	static const char *const words[] = { "CPU", "PROC", "SOCKET", "P", "NODE" };
	int socket = -1;

	for (size_t i = 0; i < COUNT_OF(words) && socket < 0; i++) {
		socket = number_after(dimm->locator, words[i]);
		if (socket < 0)
			socket = number_after(dimm->bank, words[i]);
	}
	return socket;
}

/* The length of the label up to the end of "ChannelA", "CHANNEL 3" or "CH0"; 0 without one. */
static size_t through_channel(const char *label)
{
	static const char *const words[] = { "CHANNEL", "CHAN", "CH" };

	for (const char *at = label; *at; at++) {
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			const char *name = after_word(label, at, words[i]);

			if (name && isdigit((unsigned char)name[0]))
				return (size_t)(name - label) + strspn(name, "0123456789");
			if (name && isalpha((unsigned char)name[0]) &&
			    (!isalpha((unsigned char)name[1]) ||
			     strncasecmp(name + 1, "DIMM", 4) == 0))
				return (size_t)(name - label) + 1;
		}
	}
	return 0;
}

/* The same for a label that ends in a letter and a slot, as "CPU1_DIMM_A1" and "P1-DIMMB2" do. */
static size_t through_letter(const char *label, int *slot)
{
	size_t end = strlen(label), digits = 0;

	for (; end > 0 && isdigit((unsigned char)label[end - 1]); end--)
		digits++;
	if (end == 0 || digits == 0 || digits > 2 || !isupper((unsigned char)label[end - 1]))
		return 0;
	if (end > 1 && !strchr(SEPARATORS, label[end - 2]) &&
	    !(end > 4 && strncasecmp(label + end - 5, "DIMM", 4) == 0))
		return 0;
	*slot = (int)strtol(label + end, NULL, 10);
	return end;
}

struct location locator_parse(const struct dimm *dimm)
{
	struct location location = { .socket = socket_of(dimm), .slot = -1 };
	const char *label = dimm->locator;
	size_t length = through_channel(label);

	if (length == 0) {
		label = dimm->bank;
		length = through_channel(label);
	}
	if (length == 0) {
		label = dimm->locator;
		length = through_letter(label, &location.slot);
	}
	/* In "DIMM1_ChannelA", the slot comes first. */
	if (length > 0 && location.slot < 0 && after_word(label, label, "DIMM")) {
		const char *slot = after_word(label, label, "DIMM");
		size_t skipped = (size_t)(slot - label) + strspn(slot, "0123456789");

		label += skipped;
		length -= skipped;
	}
	if (length > 0)
		TEXT_SET(location.channel,
			 formatted("%d %.*s", location.socket, (int)length, label));
	return location;
}

/* Slower than any DDR3, and faster than any memory that is planned. */
enum { SLOWEST = 400, FASTEST = 20000 };

static bool is_possible(unsigned megatransfers)
{
	return megatransfers >= SLOWEST && megatransfers <= FASTEST;
}

/* The slowest DIMM sets the pace. */
static unsigned slower(unsigned known, unsigned megatransfers)
{
	return is_possible(megatransfers) && (known == 0 || megatransfers < known) ? megatransfers :
										     known;
}

struct speed speed_find(const struct dimm_table *dimms, struct cpu_traits cpu)
{
	unsigned configured = 0, rated = 0, least = cpu.slowest_megatransfers;
	bool all_configured = true;

	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (!dimm_is_in_use(dimm))
			continue;
		configured = slower(configured, dimm->megatransfers);
		rated = slower(rated, dimm->rated_megatransfers);
		least = MAX(least, dimm->type ? dimm->type->slowest_megatransfers : 0);
		all_configured &= is_possible(dimm->megatransfers);
	}
	if (configured > 0 && configured < least)
		return (struct speed){
			2 * configured,
			"the firmware gives the clock, which is half the transfer rate"
		};
	if (configured > 0)
		return (struct speed){ configured,
				       all_configured ? NULL : "all DIMMs run at the same speed" };
	if (rated > 0 && rated < least)
		rated *= 2;
	if (cpu.fastest_megatransfers && rated > cpu.fastest_megatransfers)
		return (struct speed){ cpu.fastest_megatransfers,
				       "the memory runs as fast as the CPU is rated for" };
	return (struct speed){ rated, rated ? "the memory runs as fast as it is rated for" : NULL };
}
