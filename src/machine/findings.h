/*
 * What checks have shown about this machine's counters. The findings outlast a plan, so that
 * discovery can pass over refuted counters, and so that a series of runs checks only once.
 */
#pragma once

#include "base/names.h"
#include "machine/plan.h"

/* Each list has ids of counters. A zeroed struct is empty. */
struct findings {
	struct name_list checked, verified, refuted;
	struct name_list refutations; /* for each of `refuted`, a sentence with the evidence */
};

/*
 * An id names the counters and their scale, so it changes with their description. A saved
 * calibration stores ids. Both return temporary text. `family` is NULL for the registers.
 */
const char *counters_id(const struct platform *platform, const struct family *family);
const char *core_event_id(const struct platform *platform);

void findings_note(struct findings *findings, const char *id, enum flag outcome,
		   const char *refutation);

/* The evidence against these counters, or NULL. `findings` may be NULL. */
const char *findings_refutation(const struct findings *findings, const char *id);

void findings_free(struct findings *findings);
