/* All uses of libpci. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "machine/platform.h"

/* The memory controller's name as temporary text, or NULL if it is on no PCI bus. Takes 10 ms. */
const char *pci_name_controller(const char *root, const struct platform *platform);

/* The raw MCHBAR register of this machine's host bridge: all ones if it cannot be read. */
uint64_t pci_read_mchbar(void);

/*
 * True if the bus can be listed, and none of Intel's devices on it offers the table from which the
 * uncore driver of recent Xeons finds its PMUs.
 */
bool pci_lacks_discovery_table(const char *root);
