#include "task/reads.h"

void reads_estimate(struct record *sample, double bytes_per_event)
{
	const struct flow *all = &sample->rows[MACHINE].flow;
	enum direction bound = all->bytes[READ] != UNKNOWN ? READ : TOTAL;
	int64_t left = all->bytes[bound];
	double events = 0;

	if (left == UNKNOWN || !isfinite(bytes_per_event))
		return;
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		events += (double)process->events;
	bytes_per_event = fmin(bytes_per_event, (double)left / events);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		int64_t bytes =
			(int64_t)fmin((double)process->events * bytes_per_event, (double)left);

		process->flow.bytes[READ] = bytes;
		/* By the controller's clock, so that the rates keep within its rate as well. */
		process->flow.rate[READ] = bytes ? floor(all->rate[bound] * (double)bytes /
							 (double)all->bytes[bound]) :
						   0;
		left -= bytes;
	}
	sample->attribution.unattributed_bytes = all->bytes[TOTAL] - (all->bytes[bound] - left);
}
