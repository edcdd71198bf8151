#include "probe/uncached.h"

#include "probe/burst.h"

enum { CHAINS = 3 };

bool uncached_is_possible(char *step)
{
	struct burst_buffer buffer;
	int reached_dram = 0;

	burst_prepare(&buffer, step);
	for (int i = 0; i < CHAINS; i++) {
		struct chain_times times = burst_time_chain(&buffer);

		reached_dram += chain_reached_dram(&times);
	}
	return 2 * reached_dram > CHAINS;
}

void uncached_move(char *step, enum direction direction)
{
	for (char *part = step; part < step + UNCACHED_STEP_BYTES; part += STEP_BYTES) {
		if (direction == READ)
			loops_read(part);
		else
			loops_write(part);
		burst_flush(part);
	}
}
