/* The least that a monitor can do: bare TYPE INTERVAL_MS COUNT waits, reads one group and writes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "counter/perf_event.h"

static int open_member(uint32_t type, int leader)
{
	struct perf_event_attr attr = perf_event_describe(type, (struct pmu_config){ { 0 } });

	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leader < 0;
	return perf_event_open(&attr, -1, 0, leader);
}

int main(int argc, char **argv)
{
	uint32_t type;
	struct timespec period;
	int timer = timerfd_create(CLOCK_MONOTONIC, 0), leader;

	if (argc != 4)
		return 2;
	type = (uint32_t)strtoul(argv[1], NULL, 10);
	period = clock_timespec(strtol(argv[2], NULL, 10) * NS_PER_MS);
	leader = open_member(type, -1);
	if (leader < 0 || open_member(type, leader) < 0 ||
	    open_member(PERF_TYPE_SOFTWARE, leader) < 0 ||
	    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) ||
	    timerfd_settime(timer, 0, &(struct itimerspec){ period, period }, NULL))
		return 1;
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
		unsigned long long ticks, data[6];

		if (read(timer, &ticks, sizeof ticks) < 0 || read(leader, data, sizeof data) < 0)
			return 1;
		printf("%llu %llu %llu\n", data[3], data[4], data[5]);
		fflush(stdout);
	}
	return 0;
}
