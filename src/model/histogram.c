#include "model/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/rounding.h"

#define BIN_RATIO 1.005

static double bin_of(double rate)
{
	return floor(log(rate + 1) / log(BIN_RATIO));
}

/* The index of the first bin whose rate is not below this one. */
static size_t place_of(const struct histogram *histogram, double rate)
{
	size_t low = 0, high = histogram->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (histogram->bins[middle].highest < rate)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct rate_bin *bin_for(struct histogram *histogram, double rate)
{
	size_t place = place_of(histogram, rate);
	double bin = bin_of(rate);
	struct rate_bin *bins = histogram->bins;

	if (place < histogram->count && bin_of(bins[place].highest) == bin)
		return &bins[place];
	if (place > 0 && bin_of(bins[place - 1].highest) == bin)
		return &bins[place - 1];
	bins = histogram->bins = memory_resize(bins, histogram->count + 1, sizeof *bins);
	memmove(bins + place + 1, bins + place, (histogram->count++ - place) * sizeof *bins);
	bins[place] = (struct rate_bin){ 0 };
	return &bins[place];
}

void histogram_add(struct histogram *histogram, double rate, double seconds)
{
	struct rate_bin *bin;

	if (!isfinite(rate))
		return;
	bin = bin_for(histogram, rate);
	bin->highest = fmax(bin->highest, rate);
	bin->seconds = to_billionths(bin->seconds + seconds);
}

double histogram_percentile(const struct histogram *histogram, double share)
{
	double seconds = 0, all = 0;

	for (size_t i = 0; i < histogram->count; i++)
		all += histogram->bins[i].seconds;
	for (size_t i = 0; i < histogram->count; i++) {
		seconds += histogram->bins[i].seconds;
		if (seconds > 0 && seconds >= share * all * (1 - 1e-9))
			return histogram->bins[i].highest;
	}
	return NAN;
}

struct histogram histogram_copy(const struct histogram *histogram)
{
	return (struct histogram){ memory_copy(histogram->bins, histogram->count,
					       sizeof *histogram->bins),
				   histogram->count };
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->bins);
	*histogram = (struct histogram){ 0 };
}
