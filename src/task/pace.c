/*
 * The kernel can keep a frequency by itself, but it then samples an idle CPU as often as a busy
 * one, and its period follows a burst too late, which favours the lighter task.
 */
#include "task/pace.h"

#include <math.h>

#include "base/clock.h"

/*
 * These are shares of `most_hertz`. Each change loses the events since the last sample, so the
 * period is left alone over a wide range.
 */
#define AIMED_SHARE 0.7
#define LOW_SHARE 0.25

/* Far above the limit, the interrupts may be slowing the task, which hides its real rate. */
#define HELD_BACK_SHARE 1.5
#define HELD_BACK_FACTOR 3

/* A burst may soon be over, and must still have had this many samples at the new period. */
#define FEWEST_OF_A_BURST 32

#define LONGEST_WINDOW_SECONDS 1
#define SMALLEST_FACTOR 0.125 /* since a load that pauses may soon be back */
#define LONGEST_PERIOD 1e9

static double end_window(struct pace *pace, int64_t now_ns)
{
	double hertz = pace->samples / fmax(clock_seconds(now_ns - pace->window_start_ns), 1e-6);

	pace->samples = 0;
	pace->window_start_ns = now_ns;
	return hertz;
}

void pace_count(struct pace *pace, int64_t sample_ns)
{
	if (++pace->samples < PACE_WINDOW_SAMPLES)
		return;
	pace->highest_hertz = fmax(pace->highest_hertz, end_window(pace, sample_ns));
	pace->full_windows++;
}

bool pace_update(struct pace *pace, int64_t now_ns)
{
	double share = pace->highest_hertz / pace->most_hertz, factor;
	double largest_factor =
		fmax(pace->full_windows, 1) * PACE_WINDOW_SAMPLES / FEWEST_OF_A_BURST;
	uint64_t before = pace->period;

	pace->highest_hertz = 0;
	pace->full_windows = 0;
	if (share <= 1 && clock_seconds(now_ns - pace->window_start_ns) < LONGEST_WINDOW_SECONDS)
		return false;
	share = fmax(share, end_window(pace, now_ns) / pace->most_hertz);
	if (share >= LOW_SHARE && share <= 1)
		return false;
	factor = share / AIMED_SHARE * (share > HELD_BACK_SHARE ? HELD_BACK_FACTOR : 1);
	factor = fmin(fmax(factor, SMALLEST_FACTOR), largest_factor);
	/* An odd period is unlikely to alias with a loop. */
	pace->period = (uint64_t)fmax(fmin((double)before * factor, LONGEST_PERIOD),
				      (double)pace->shortest_period) |
		       1;
	return pace->period != before;
}
