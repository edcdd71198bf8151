/* Turns a description and what sysfs holds into counters to open. */
#pragma once

#include "machine/plan.h"
#include "machine/sysfs.h"

/*
 * Fills in an empty plan, whose root is set, from one family. `pmus` are the machine's.
 * Returns 1, or 0 if the machine does not have the family, or -1.
 */
int plan_family(struct plan *plan, const struct family *family, const struct name_list *pmus,
		bool detail, struct diag *diag);

/* Adds RAPL's DRAM energy, if the machine has it. */
void plan_energy(struct plan *plan);

void plan_mmio(struct plan *plan, const struct mmio_layout *layout);

bool family_has_detail(const struct family *family);

/* Why plan_family() did not find it, beginning with the key to look at. */
void family_explain_misfit(const struct family *family, const char *root,
			   const struct name_list *pmus, char *text, size_t size);
