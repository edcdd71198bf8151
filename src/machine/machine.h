/* Discovery: from what is here to a plan, or to a diagnosis. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/plan.h"

struct machine_request {
	const char *root;
	const char *platform_file; /* or NULL */
	enum source source;
	bool detail;
	double peak_bytes_per_second; /* the user's, or 0 */
};

struct machine {
	char host[256];
	struct cpu_identity cpu;
	struct catalogue catalogue;
	struct dimm_table dimms;
	char misfit[512]; /* why the user's description is not used */
	struct plan plan; /* empty after a failure, but for the platform that names the CPU */
};

/* Needs no privilege and opens no counter. The machine needs machine_free() in every case. */
int machine_discover(struct machine *machine, const struct machine_request *request,
		     struct diag *diag);
void machine_free(struct machine *machine);
