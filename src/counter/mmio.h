/* The back end that needs no driver: free-running registers, in a read-only map of /dev/mem. */
#pragma once

#include <stdint.h>

/* The address of the registers, or 0 if MCHBAR is disabled or reads all ones. */
uint64_t mmio_base_address(uint64_t mchbar, uint64_t address_mask);
