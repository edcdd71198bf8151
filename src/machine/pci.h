/* The two things that libpci does for us. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "machine/platform/platform.h"

/* Names the memory controller, or gives "" if it is on no PCI bus. Takes about 10 ms. */
void pci_name_controller(const char *root, const struct platform *platform, char *name,
			 size_t size);

/* The raw MCHBAR register of this machine's host bridge: all ones if it cannot be read. */
uint64_t pci_read_mchbar(void);
