#include "probe/medians.h"

#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/median.h"

/* After this long without a good burst, the old ones are out of date. */
#define STALE_NS NS_PER_SECOND

/* Keeps every second value, so that the log still covers the whole interval evenly. */
static void thin(struct burst_log *log)
{
	const double *fresh = log->values + log->count - log->fresh;

	log->count = log->fresh /= 2;
	for (size_t i = 0; i < log->count; i++)
		log->values[i] = fresh[2 * i + 1];
	log->stride = 2 * log->stride + 1;
}

void burst_log_add(struct burst_log *log, double value, int64_t now_ns)
{
	if (isnan(value))
		return;
	if (log->fresh == 0 && now_ns - log->last_ns > STALE_NS)
		log->count = 0;
	log->last_ns = now_ns;
	if (log->skipped++ < log->stride)
		return;
	log->skipped = 0;
	if (log->count == BURST_LOG_LIMIT)
		thin(log);
	log->values[log->count++] = value;
	log->fresh++;
}

double burst_log_take(struct burst_log *log, size_t least, int64_t now_ns)
{
	bool is_stale = log->fresh == 0 && now_ns - log->last_ns > STALE_NS;
	size_t used = is_stale ? 0 : MIN(MAX(log->fresh, least), log->count);
	size_t kept = MIN(used, least);
	double sorted[BURST_LOG_LIMIT];

	memcpy(sorted, log->values + log->count - used, used * sizeof *sorted);
	memmove(log->values, log->values + log->count - kept, kept * sizeof *sorted);
	log->count = kept;
	log->fresh = log->stride = log->skipped = 0;
	return 2 * used >= least ? median_of(sorted, used) : NAN;
}
