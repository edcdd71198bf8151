/* What --list prints. */
#pragma once

#include "machine/machine.h"
#include "report/page.h"

struct listing {
	const struct machine *machine;
	const char *controller;	    /* its PCI name, or NULL */
	const struct diag *problem; /* or NULL */
};

void listing_report(struct page *page, const struct listing *listing);
void listing_write_json(const struct listing *listing, struct buffer *out);
