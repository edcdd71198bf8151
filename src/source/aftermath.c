#include "source/aftermath.h"

#include <math.h>

/* A daemon that waits for requests stays below these. */
#define BUSY_SHARE_OF_CPU 0.1
#define BUSY_SHARE_OF_READS 0.01
#define FEW_BYTES 1e8 /* about what starting a few programs reads */

#define AT_ONCE_SECONDS 0.1

struct usage usage_so_far(struct offspring *offspring, const struct command_reads *reads)
{
	struct census census = offspring_census(offspring);

	return (struct usage){ census, command_reads_bytes(reads, census.cpu_seconds) };
}

bool usage_lacks_daemon(struct usage usage)
{
	return usage.census.daemon_seconds >
	       BUSY_SHARE_OF_CPU * fmax(usage.census.cpu_seconds, clock_seconds(AFTERMATH_NS));
}

bool usage_shows_work_left(struct usage at_end, struct usage later, double seconds)
{
	double bytes = fmax(at_end.read_bytes, 0);

	if (!at_end.census.any_left)
		return false;
	if (later.census.cpu_seconds - at_end.census.cpu_seconds >
		    BUSY_SHARE_OF_CPU * clock_seconds(AFTERMATH_NS) ||
	    later.read_bytes - bytes > fmax(BUSY_SHARE_OF_READS * bytes, FEW_BYTES))
		return true;
	/* A command that did nothing itself can only have handed its work on, even if that now
	 * waits. */
	return later.census.any_left && seconds < AT_ONCE_SECONDS && bytes < FEW_BYTES;
}
