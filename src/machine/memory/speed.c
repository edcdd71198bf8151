#include "machine/memory/speed.h"

#include "base/compare.h"

/* Slower than any DDR3, and faster than any memory that is planned. */
enum { SLOWEST = 400, FASTEST = 20000 };

static bool is_possible(unsigned megatransfers)
{
	return megatransfers >= SLOWEST && megatransfers <= FASTEST;
}

/* The slowest DIMM sets the pace. */
static unsigned slower(unsigned known, unsigned megatransfers)
{
	return is_possible(megatransfers) && (known == 0 || megatransfers < known) ? megatransfers :
										     known;
}

struct speed speed_find(const struct dimm_table *dimms, struct cpu_traits cpu)
{
	unsigned configured = 0, rated = 0, least = cpu.slowest_megatransfers;
	bool all_configured = true;

	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (!dimm_is_in_use(dimm))
			continue;
		configured = slower(configured, dimm->megatransfers);
		rated = slower(rated, dimm->rated_megatransfers);
		least = MAX(least, dimm->type ? dimm->type->slowest_megatransfers : 0);
		all_configured &= is_possible(dimm->megatransfers);
	}
	if (configured > 0 && configured < least)
		return (struct speed){
			2 * configured,
			"the firmware gives the clock, which is half the transfer rate"
		};
	if (configured > 0)
		return (struct speed){ configured,
				       all_configured ? NULL : "all DIMMs run at the same speed" };
	if (rated > 0 && rated < least)
		rated *= 2;
	if (cpu.fastest_megatransfers && rated > cpu.fastest_megatransfers)
		return (struct speed){ cpu.fastest_megatransfers,
				       "the memory runs as fast as the CPU is rated for" };
	return (struct speed){ rated, rated ? "the memory runs as fast as it is rated for" : NULL };
}
