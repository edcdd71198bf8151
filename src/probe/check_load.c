#include "probe/check_load.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/compare.h"
#include "machine/affinity.h"
#include "machine/budget.h"
#include "probe/burst.h"
#include "probe/uncached.h"

/*
 * Flushing defeats the CPU's caches, and the buffer's size defeats those on the memory's side.
 * Mapping takes time, so the buffers of many nodes are smaller.
 */
#define LARGEST_BUFFER (INT64_C(64) << 20)
#define SMALLEST_BUFFER (INT64_C(16) << 20)
#define ALL_BUFFERS (INT64_C(192) << 20)

enum { SHARE_OF_TIME_FOR_FILLING = 3 };

struct bench {
	struct check_bench base;
	const struct check_request *request;
	char *buffer;
	size_t size, offset;
};

static bool run_window(struct check_bench *base, enum direction load, int64_t ns,
		       struct check_window *window)
{
	struct bench *bench = (struct bench *)base;
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC), now;

	if (start_ns + ns > bench->request->deadline_ns)
		return false;
	window->known_bytes = 0;
	/* An idle window spins too. If it slept, another task would get the CPU and add traffic. */
	do {
		if (load != NO_LOAD) {
			uncached_move(bench->buffer + bench->offset, load);
			bench->offset = (bench->offset + UNCACHED_STEP_BYTES) % bench->size;
			window->known_bytes += (int64_t)UNCACHED_STEP_BYTES;
		}
		now = clock_ns(CLOCK_MONOTONIC);
	} while (now < start_ns + ns);
	window->seconds = clock_seconds(now - start_ns);
	window->flow = bench->request->take(bench->request->context, &window->is_near_limit);
	return true;
}

/* Returns the bytes that were filled by `until_ns`, or the smallest buffer's if that is more. */
static size_t fill(const struct bench *bench, size_t mapped, int64_t until_ns)
{
	size_t size = 0;

	for (; size < mapped; size += UNCACHED_STEP_BYTES) {
		if (clock_ns(CLOCK_MONOTONIC) >
		    (size < SMALLEST_BUFFER ? bench->request->deadline_ns : until_ns))
			break;
		uncached_move(bench->buffer + size, WRITE);
	}
	return size;
}

static enum flag check_at(const struct check_request *request, const struct check_site *site,
			  size_t mapped, int64_t filling_ns, struct check *check)
{
	struct bench bench = { { run_window }, request, .size = 0 };
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	enum flag outcome = FLAG_UNKNOWN;
	bool ignored;

	if (start_ns > request->deadline_ns || !affinity_pin(site->cpu))
		return FLAG_UNKNOWN;
	bench.buffer =
		mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bench.buffer == MAP_FAILED)
		return FLAG_UNKNOWN;
	/* Huge pages avoid page walks, which would add unknown traffic. */
	madvise(bench.buffer, mapped, MADV_HUGEPAGE);
	if (site->node >= 0 && budget_may_bind("", site->node, (int64_t)mapped))
		affinity_bind(bench.buffer, mapped, site->node);
	if (uncached_is_possible(bench.buffer) &&
	    (site->node < 0 || affinity_node_of(bench.buffer, site->node) == site->node))
		bench.size = fill(&bench, mapped, start_ns + filling_ns);
	if (bench.size >= SMALLEST_BUFFER) {
		request->take(request->context, &ignored);
		outcome = check_on_one_cpu(check, &bench.base);
	}
	munmap(bench.buffer, mapped);
	return outcome;
}

enum flag check_run(const struct check_request *request, struct check *check,
		    const struct check_site **site)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC), sites = MAX((int64_t)request->site_count, 1);
	int64_t size = MIN(MIN(MAX(ALL_BUFFERS / sites, SMALLEST_BUFFER), LARGEST_BUFFER),
			   budget_spare_bytes(budget_available_bytes("")));
	int64_t filling_ns = (request->deadline_ns - now) / sites / SHARE_OF_TIME_FOR_FILLING;
	enum flag all = FLAG_TRUE;
	struct cpu_list allowed;
	struct diag ignored;

	*check = (struct check){ request->site_count, .seed = (unsigned)now };
	if (!CAN_FLUSH_CACHES || request->site_count == 0 || size < SMALLEST_BUFFER ||
	    affinity_allowed_cpus(&allowed, &ignored))
		return FLAG_UNKNOWN;
	size -= size % (int64_t)UNCACHED_STEP_BYTES;
	/* The first site goes last, which leaves us near the CPU that serves the first counters. */
	for (size_t i = request->site_count; i-- > 0 && all != FLAG_FALSE;) {
		enum flag outcome;

		*site = &request->sites[i];
		outcome = (*site)->cpu >= 0 ?
				  check_at(request, *site, (size_t)size, filling_ns, check) :
				  FLAG_UNKNOWN;
		all = outcome == FLAG_TRUE ? all : outcome;
	}
	affinity_allow(&allowed);
	return all;
}
