/* Where to get a newer kernel. An ordinary upgrade never changes the series. */
#pragma once

#include <stdbool.h>

#include "base/diag.h"

/* The running kernel's KERNEL_SERIES(), or 0 if it is unknown. */
unsigned kernel_series(const char *root);

/* Whether /etc/os-release has this name, such as "ubuntu", in ID or ID_LIKE. */
bool distribution_is(const char *root, const char *id);

/*
 * Appends advice on installing the series `needed` or later. If `needed` is 0, or the running
 * kernel is already that new, the advice is for any later series than the running one.
 */
void kernel_advise_upgrade(const char *root, unsigned needed, struct diag *diag);
