/*
 * Finds times in files without reading them all. It looks at a few hundred places, trusts what lies
 * between two that are in order, and reads the rest.
 */
#pragma once

#include "base/typed_time.h"
#include "recording/tape.h"

struct search {
	struct tape tape;
	struct stretch *stretches;
	size_t count;
	struct diag problem; /* set if a file could not be read, which voids the results */
	struct span span;    /* of the whole; it ends before it begins if there is no sample */
};

/* Records from the first place on, and before the second. */
struct range {
	int64_t begin, end;
};

/* A bad record is left for the replay to report. */
void search_open(struct search *search, struct volumes *volumes);
void search_close(struct search *search);

/* One that holds every sample of that span, with a margin. */
struct range search_range(struct search *search, struct span wanted);
