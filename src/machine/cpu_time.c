/* Idle time is what the kernel times exactly. The other columns only count the timer's ticks. */
#include "machine/cpu_time.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

enum { IDLE_COLUMN = 3, WAITING_COLUMN = 4, STAT_LIMIT = 16 << 20 };

struct cpu_times cpu_times_read(void)
{
	struct cpu_times times = { clock_ns(CLOCK_MONOTONIC),
				   .idle_seconds = memory_zeroed(CPU_LIMIT, sizeof(double)) };
	struct buffer file = { 0 };

	buffer_read_file(&file, "/proc/stat", STAT_LIMIT);
	for (char *rest = file.data, *line; (line = strsep(&rest, "\n"));) {
		long cpu = text_starts_with(line, "cpu") && isdigit((unsigned char)line[3]) ?
				   strtol(line + 3, &line, 10) :
				   CPU_LIMIT;

		if (cpu >= CPU_LIMIT)
			continue;
		cpu_list_add(&times.cpus, (int)cpu);
		for (int column = 0; column <= WAITING_COLUMN; column++) {
			double ticks = strtod(line, &line);

			if (column >= IDLE_COLUMN)
				times.idle_seconds[cpu] += ticks / (double)sysconf(_SC_CLK_TCK);
		}
	}
	buffer_free(&file);
	return times;
}

double cpu_times_busy(const struct cpu_times *before, const struct cpu_times *after, int cpu)
{
	if (!cpu_list_has(&before->cpus, cpu) || !cpu_list_has(&after->cpus, cpu))
		return 0;
	return fmax(clock_seconds(after->taken_ns - before->taken_ns) -
			    (after->idle_seconds[cpu] - before->idle_seconds[cpu]),
		    0);
}
