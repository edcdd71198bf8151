/* Turns a description and what sysfs holds into counters to open. */
#pragma once

#include "base/sysfs.h"
#include "machine/plan.h"

/* Why these PMUs cannot count with this family, beginning with the key to look at; or NULL. */
const char *family_mismatch(const struct family *family, const char *root,
			    const struct name_list *pmus);

/* Fills in an empty plan, whose root and platform are set, from a family that fits. */
int plan_family(struct plan *plan, const struct family *family, const struct name_list *pmus,
		bool detail, struct diag *diag);

/* Adds RAPL's DRAM energy, if the machine has it. */
void plan_energy(struct plan *plan);

void plan_mmio(struct plan *plan, const struct mmio_layout *layout);

/* Adds the platform's HBM, if this machine has it. */
void plan_hbm(struct plan *plan, const struct name_list *pmus);

/* Adds the links between sockets, if this machine has PMUs for them. */
void plan_links(struct plan *plan, const struct name_list *pmus);
