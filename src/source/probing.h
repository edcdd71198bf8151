/* When the probe runs, and what it adds to a live sample. */
#pragma once

#include "probe/probe.h"

struct probe_request {
	bool is_wanted;		      /* --probe: run even if there are counters */
	bool may_run_alone;	      /* run without counters if none can be opened */
	bool replaces_still_counters; /* run in place of the counters until they count a byte */
};

struct probing {
	struct probe_request request;
	const struct machine *machine;
	struct probe *probe; /* NULL while it does not run */
	char *problem;	     /* a warning from its start, or NULL */
	bool has_counted;
};

/* Begins a run. Earlier bursts do not enter its figures. */
int probing_start(struct probing *probing, struct diag *diag);
void probing_stop(struct probing *probing);

/* Adds the probe's gauges and warnings to the meter's sample. */
void probing_take(struct probing *probing, struct record *sample);
