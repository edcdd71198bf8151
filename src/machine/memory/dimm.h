/* The memory slots, as the firmware describes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DIMM_LIMIT = 4096 };

struct dimm {
	char locator[64];
	char bank[64];
	const char *type; /* "DDR4" and so on; NULL if unknown */
	bool present;
	bool is_dram;		/* not flash, persistent memory or HBM */
	uint64_t bytes;		/* this and the next two are 0 if unknown */
	unsigned data_bits;	/* without ECC */
	unsigned megatransfers; /* as configured, never as rated */
};

struct dimm_table {
	struct dimm *slots;
	size_t count;
	const char *source; /* "smbios" or "udev"; NULL if there are no slots */
};

/* From SMBIOS, which needs root, or else udev's copy. A table that cannot be had stays empty. */
void dimm_table_load(struct dimm_table *table, const char *root);
void dimm_table_free(struct dimm_table *table);

void dimm_parse_smbios(struct dimm_table *table, const uint8_t *bytes, size_t size);
void dimm_parse_udev(struct dimm_table *table, char *text);
