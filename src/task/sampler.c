#include "task/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/perf_event.h"
#include "machine/diagnosis.h"

enum {
	/* Primes, so as not to beat with a loop or a timer. */
	DEFAULT_HERTZ = 499,
	DEFAULT_SOFTWARE_PERIOD = 19,
	SMALL_RING_BYTES = 128 * 1024,
	LARGE_RING_BYTES = 512 * 1024, /* what any user may lock for each CPU */
};

#define LBR_CALL_STACK (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK)

/* In the order of preference. The two NO_ flags spare the kernel the LBR_INFO registers at each
 * switch. */
static const struct stack_method {
	const char *name;
	uint64_t branch_sample_type;
} stack_methods[] = {
	{ "the LBR call stack",
	  LBR_CALL_STACK | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "the LBR call stack, with flags and cycles", LBR_CALL_STACK },
	{ "frame pointers", 0 },
};

struct ring {
	int fd;
	struct perf_event_mmap_page *page; /* the data follows it */
};

/* A record that has been copied out of its ring. */
struct waiting {
	uint64_t time_ns;
	size_t offset;
	size_t size;
};

struct sampler {
	int epoll;
	struct ring *rings;
	size_t ring_count;
	size_t ring_bytes;
	struct record_format format;
	const struct stack_method *stack_method;
	struct buffer copies;
	struct waiting *waiting;
	size_t waiting_count;
};

static bool counts_occurrences(const struct task_event_part *part)
{
	return part->type == PERF_TYPE_SOFTWARE && part->config.words[0] > PERF_COUNT_SW_TASK_CLOCK;
}

static struct perf_event_attr describe(const struct sampler *sampler,
				       const struct sampler_request *request,
				       const struct task_event_part *part)
{
	struct perf_event_attr attr = perf_event_describe(part->type, part->config);

	attr.sample_type = sampler->format.sample_type;
	attr.freq = sampler->format.period == 0;
	attr.sample_period = attr.freq ? DEFAULT_HERTZ : sampler->format.period;
	attr.sample_id_all = attr.task = attr.comm = attr.comm_exec = 1;
	attr.cgroup = (attr.sample_type & PERF_SAMPLE_CGROUP) != 0;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)sampler->ring_bytes / 4;
	/*
	 * A sample names the task that was running. Counts read from inherited events would not do:
	 * the kernel swaps the contexts of forked siblings when it switches between them.
	 */
	attr.inherit = attr.disabled = attr.enable_on_exec = request->command >= 0;
	if (request->stacks) {
		attr.mmap = attr.exclude_callchain_kernel = 1;
		attr.branch_sample_type = sampler->stack_method->branch_sample_type;
	}
	return attr;
}

static size_t mapping_bytes(const struct sampler *sampler)
{
	return (size_t)getpagesize() + sampler->ring_bytes;
}

static void close_rings(struct sampler *sampler)
{
	for (; sampler->ring_count > 0; sampler->ring_count--) {
		const struct ring *ring = &sampler->rings[sampler->ring_count - 1];

		if (ring->page != MAP_FAILED)
			munmap(ring->page, mapping_bytes(sampler));
		close(ring->fd);
	}
}

/* Returns 0 or -errno, with ENOMEM for any failure to map. */
static int open_rings(struct sampler *sampler, const struct sampler_request *request)
{
	for (size_t i = 0; i < request->event->part_count; i++) {
		struct perf_event_attr attr = describe(sampler, request, &request->event->parts[i]);

		FOR_EACH_CPU(cpu, &request->event->parts[i].cpus) {
			int fd = perf_event_open(&attr, request->command, cpu, -1);
			struct ring *ring;

			if (fd < 0)
				return fd;
			ring = APPEND(sampler->rings, sampler->ring_count);
			ring->fd = fd;
			ring->page = mmap(NULL, mapping_bytes(sampler), PROT_READ | PROT_WRITE,
					  MAP_SHARED, fd, 0);
			if (ring->page == MAP_FAILED)
				return -ENOMEM;
			if (epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, fd,
				      &(struct epoll_event){ .events = EPOLLIN }))
				return -errno;
		}
	}
	return 0;
}

/* Tries each way of taking stacks, and each with and then without the cgroup that 5.7 added. */
static int open_best(struct sampler *sampler, const struct sampler_request *request)
{
	const uint64_t basics = sampler->format.sample_type;
	int error = -EINVAL;

	for (size_t attempt = 0; attempt < 2 * (request->stacks ? COUNT_OF(stack_methods) : 1) &&
				 (error == -EINVAL || error == -EOPNOTSUPP);
	     attempt++) {
		sampler->stack_method = &stack_methods[attempt / 2];
		sampler->format.sample_type = basics | (attempt % 2 ? 0 : PERF_SAMPLE_CGROUP);
		if (request->stacks && sampler->stack_method->branch_sample_type)
			sampler->format.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		close_rings(sampler);
		error = open_rings(sampler, request);
	}
	return error;
}

struct sampler *sampler_open(const struct sampler_request *request, struct diag *diag)
{
	struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
	struct record_format *format = &sampler->format;
	int error;

	format->period = request->period;
	if (format->period == 0 && counts_occurrences(&request->event->parts[0]))
		format->period = DEFAULT_SOFTWARE_PERIOD;
	/* Asked for a fixed period's PERF_SAMPLE_PERIOD, the kernel samples every software event.
	 */
	format->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			      (format->period ? 0 : PERF_SAMPLE_PERIOD) |
			      (request->stacks ? PERF_SAMPLE_CALLCHAIN : 0);
	sampler->ring_bytes =
		request->period || request->stacks ? LARGE_RING_BYTES : SMALL_RING_BYTES;
	sampler->epoll = epoll_create1(EPOLL_CLOEXEC);
	error = sampler->epoll < 0 ? -errno : open_best(sampler, request);
	if (error == 0)
		return sampler;
	if (error == -ENOMEM)
		diag_set(diag, PROBLEM_FAILURE,
			 "cannot lock memory for the sample buffers. Allow more:\n"
			 "    sudo sysctl kernel.perf_event_mlock_kb=2048");
	else
		diagnose_perf_error(request->root, PRINTABLE(request->event->name), -error, diag);
	diag_prefix(diag, "cannot rank processes: ");
	sampler_close(sampler);
	return NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_rings(sampler);
	if (sampler->epoll >= 0)
		close(sampler->epoll);
	free(sampler->rings);
	free(sampler->waiting);
	buffer_free(&sampler->copies);
	free(sampler);
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll;
}

const char *sampler_stack_method(const struct sampler *sampler)
{
	return sampler->stack_method->name;
}

static void copy_out(const struct sampler *sampler, const struct ring *ring, uint64_t position,
		     void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t start = (size_t)(position % sampler->ring_bytes);
	size_t first = size < sampler->ring_bytes - start ? size : sampler->ring_bytes - start;

	memcpy(mempcpy(to, data + start, first), data, size - first);
}

static void collect(struct sampler *sampler, const struct ring *ring, uint64_t horizon_ns)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail;

	while (tail < head) {
		struct perf_event_header header;
		struct record record;
		char *copy;

		copy_out(sampler, ring, tail, &header, sizeof header);
		if (header.size < sizeof header) {
			tail = head;
			break;
		}
		copy = buffer_reserve(&sampler->copies, header.size);
		copy_out(sampler, ring, tail, copy, header.size);
		if (record_decode(copy, header.size, &sampler->format, &record)) {
			/* One far ahead means that a time namespace has shifted our clock. */
			if (record.time_ns > horizon_ns &&
			    record.time_ns - horizon_ns < NS_PER_SECOND)
				break;
			*APPEND(sampler->waiting, sampler->waiting_count) =
				(struct waiting){ record.time_ns, sampler->copies.length,
						  header.size };
			buffer_grew(&sampler->copies, header.size);
		}
		tail += header.size;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

static int by_time(const void *left, const void *right)
{
	const struct waiting *a = left, *b = right;

	return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) :
					  ORDER(a->offset, b->offset);
}

/*
 * A process can be forked on one CPU, named on another and sampled on a third. Records newer than
 * the start of the drain wait for the next, since an older one may yet reach a ring already read.
 */
void sampler_drain(struct sampler *sampler, record_handler *handle, void *context)
{
	uint64_t horizon_ns = (uint64_t)clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < sampler->ring_count; i++)
		collect(sampler, &sampler->rings[i], horizon_ns);
	memory_sort(sampler->waiting, sampler->waiting_count, sizeof *sampler->waiting, by_time);
	for (size_t i = 0; i < sampler->waiting_count; i++) {
		struct record record;

		record_decode(sampler->copies.data + sampler->waiting[i].offset,
			      sampler->waiting[i].size, &sampler->format, &record);
		handle(&record, context);
	}
	sampler->waiting_count = 0;
	buffer_drop_front(&sampler->copies, sampler->copies.length);
}
