/* Reads a slot's socket and channel from its free-text labels. No SMBIOS field names either. */
#pragma once

#include "machine/memory/dimm.h"

enum { LOCATOR_SOCKET_LIMIT = 1000 };

struct location {
	int socket;	   /* in the firmware's own numbering, or -1 */
	char channel[160]; /* equal for the slots of one channel; empty if the labels do not tell */
	int slot;	   /* the number in a label such as "B2", or -1 */
};

struct location locator_parse(const struct dimm *dimm);
