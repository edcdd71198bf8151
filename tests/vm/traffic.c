/* The guest's "traffic": reads and writes of no task, like DMA. It prints the totals so far. */
#include "load.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 64 };

static uint64_t request(enum load_kind kind, uint64_t value)
{
	return load_request(kind, value, LOAD_OWN_NODE);
}

/* An Arm board takes a burst in steps, so that its driver sees each overflow, as at any real rate.
 */
static void burst(uint64_t reads, uint64_t writes)
{
	for (;;) {
		reads -= request(TRAFFIC_READS, reads);
		writes -= request(TRAFFIC_WRITES, writes);
		if (reads + writes == 0)
			return;
		usleep(1000);
	}
}

int main(int count, char **words)
{
	if (count == 4 && !strcmp(words[1], "rate")) {
		request(TRAFFIC_READ_RATE, (uint64_t)atof(words[2]));
		request(TRAFFIC_WRITE_RATE, (uint64_t)atof(words[3]));
	} else if (count == 4 && !strcmp(words[1], "burst")) {
		burst((uint64_t)atof(words[2]) / LINE_BYTES, (uint64_t)atof(words[3]) / LINE_BYTES);
	} else if (count != 2 || strcmp(words[1], "total") != 0) {
		fputs("usage: traffic rate|burst READ WRITE, or traffic total\n", stderr);
		return 2;
	}
	printf("%" PRIu64 " %" PRIu64 "\n", request(TRAFFIC_TOTAL, 0), request(TRAFFIC_TOTAL, 1));
	return 0;
}
