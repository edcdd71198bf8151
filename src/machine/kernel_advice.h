/* Where to get a newer kernel. An ordinary upgrade never changes the series. */
#pragma once

#include <stdbool.h>

#include "base/diag.h"

/* The running kernel's KERNEL_SERIES(), or 0 if it is unknown. */
unsigned kernel_series(const char *root);

/* Whether /etc/os-release has this ID, such as "ubuntu", or says that it is like it. */
bool distribution_is(const char *root, const char *id);

/* Appends how to install at least the series `needed`, or if that is 0 or running, a later one. */
void kernel_advise_upgrade(const char *root, unsigned needed, struct diag *diag);
