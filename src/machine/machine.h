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
	struct machine_request request;
	char host[256];
	struct cpu_identity cpu;
	struct catalogue catalogue;
	struct dimm_table dimms;
	struct name_list pmus;
	size_t *families; /* which of the platform's fit, the best first */
	size_t family_count;
	char misfit[512]; /* why the user's description is not used */
	struct plan plan; /* empty after a failure, but for the platform that names the CPU */
};

/* Needs no privilege and opens no counter. The machine needs machine_free() in every case. */
int machine_discover(struct machine *machine, const struct machine_request *request,
		     struct diag *diag);
void machine_free(struct machine *machine);

/* Replaces the plan with that of one of the families that fit. Discovery chose the first. */
int machine_use_family(struct machine *machine, size_t choice, struct diag *diag);
