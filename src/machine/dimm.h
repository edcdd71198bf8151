/* The DIMMs: their slots, channels and speed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "machine/platform.h"

/* The memory slots, as the firmware describes them. */

enum memory_kind { MEMORY_DRAM, MEMORY_HBM, MEMORY_PERSISTENT, MEMORY_FIRMWARE };

struct memory_type {
	const char *name; /* "DDR4" and so on */
	uint8_t code;
	enum memory_kind kind;
	bool low_power;
	unsigned slowest_megatransfers; /* the lowest speed at which CPUs run this type, or 0 */
};

struct dimm {
	char locator[64];
	char bank[64];
	const struct memory_type *type; /* NULL if unknown */
	enum memory_kind kind;
	bool present;
	uint64_t bytes;		/* this and the next three are 0 if unknown */
	unsigned data_bits;	/* without ECC */
	unsigned megatransfers; /* as configured */
	unsigned rated_megatransfers;
};

struct dimm_table {
	struct dimm *slots;
	size_t count;
	const char *source; /* "smbios" or "udev"; NULL if there are no slots */
	int smbios_error;   /* the errno from reading the SMBIOS table, or 0 */
};

static inline bool dimm_is_in_use(const struct dimm *dimm)
{
	return dimm->present && dimm->kind == MEMORY_DRAM;
}

/* Whether a DIMM is LPDDR, and whether any DIMM in use is. */
bool dimm_is_low_power(const struct dimm *dimm);
bool dimm_table_is_low_power(const struct dimm_table *table);

/*
 * Reads SMBIOS, which needs root, or else udev's copy. The table is empty if neither can be read.
 */
void dimm_table_load(struct dimm_table *table, const char *root);
void dimm_table_free(struct dimm_table *table);

void dimm_parse_smbios(struct dimm_table *table, const uint8_t *bytes, size_t size);
void dimm_parse_udev(struct dimm_table *table, char *text);

/* Reads a slot's socket and channel from its free-text labels. No SMBIOS field names either. */

enum { LOCATOR_SOCKET_LIMIT = 1000 };

struct location {
	int socket;	   /* in the firmware's own numbering, or -1 */
	char channel[160]; /* equal for the slots of one channel; empty if the labels do not tell */
	int slot;	   /* the number in a label such as "B2", or -1 */
};

struct location locator_parse(const struct dimm *dimm);

/* The rate at which the memory runs, from firmware that often misreports it. */

struct speed {
	unsigned megatransfers; /* 0 if unknown */
	const char *assumption; /* in words, or NULL if the firmware was believed */
};

struct speed speed_find(const struct dimm_table *dimms, struct cpu_traits cpu);
