/* What --list prints. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "machine/machine.h"

struct listing {
	const struct machine *machine;
	const char *controller;	    /* its PCI name, or NULL */
	const struct diag *problem; /* or NULL */
};

void listing_write_text(const struct listing *listing, enum unit unit, struct buffer *out);
void listing_write_json(const struct listing *listing, struct buffer *out);
