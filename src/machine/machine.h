/* Discovery: examines the machine, and gives either a plan or a diagnosis. */
#pragma once

#include <sys/types.h>

#include "machine/dimm.h"
#include "machine/plan.h"
#include "machine/topology.h"

struct machine_request {
	const char *root;
	const char *platform_file; /* or NULL */
	const char *source;	   /* the name of a back end in counter/ */
	bool detail;
	bool is_calibrating;	      /* if set, the saved calibration is ignored */
	pid_t command;		      /* a child that has yet to exec, or 0 */
	double peak_bytes_per_second; /* from --peak, or 0 */
	bool may_use_cores;	      /* the cores' event may be needed beside the controller's */
	/* Discovery adds a saved calibration's findings to these, unless they are NULL. */
	struct findings *findings;
};

struct machine {
	struct machine_request request;
	char host[256];
	struct cpu_identity cpu;
	struct catalogue catalogue;
	struct dimm_table dimms;
	const struct topology *topology;
	struct name_list pmus;
	size_t *families; /* indices of the platform's families that fit, the best first */
	size_t family_count;
	char *mismatch;	  /* why the user's description is not used, or NULL */
	struct plan plan; /* after a failure it holds only the platform that lists this CPU */
};

/* Finds the CPU and the memory. Call machine_free() even after a failure. */
int machine_survey(struct machine *machine, const struct machine_request *request,
		   struct diag *diag);
void machine_free(struct machine *machine);

/* The ways to make a surveyed machine's plan. They need no privilege, and open no counter. */
int machine_plan_pmus(struct machine *machine, struct diag *diag);
int machine_plan_registers(struct machine *machine, struct diag *diag);

/*
 * For a back end that makes its own plan. The first empties the plan. The second completes it with
 * the peak and the caveats.
 */
void machine_begin_plan(struct machine *machine, const struct platform *platform);
void machine_finish_plan(struct machine *machine);

/* Whether each socket of the plan has exactly one NUMA node. */
bool machine_has_one_node_per_socket(const struct machine *machine);

/* The description that has this CPU's core events, or NULL. */
const struct platform *machine_find_cores(const struct machine *machine);

/* The id of the plan's counters, as temporary text; NULL if no description has them. */
const char *machine_counters_id(const struct machine *machine);

/* The evidence against the cores' event, or NULL. */
const char *machine_core_refutation(const struct machine *machine);

/* Sets the plan's `is_verified` from the findings, and adds their warnings. */
void machine_apply_findings(struct machine *machine);

/* Replaces the plan with that of one of the families that fit. Discovery chose the first. */
int machine_use_family(struct machine *machine, size_t choice, struct diag *diag);
