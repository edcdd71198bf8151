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

/* Adds whatever there is of HBM, RAPL's DRAM energy and, with `detail`, links between sockets. */
void plan_extras(struct plan *plan, const struct name_list *pmus, bool detail);

void plan_mmio(struct plan *plan, const struct mmio_layout *layout);
