#include "task/sampler.h"

#include <stdlib.h>

#include <math.h>
#include <sys/epoll.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/cores.h"
#include "counter/perf_event.h"
#include "machine/diagnosis.h"

enum {
	/* Primes, to avoid aliasing with a loop or a timer. */
	DEFAULT_HERTZ = 499,
	DEFAULT_SOFTWARE_PERIOD = 19,
	CYCLES_HERTZ =
		200, /* the part of DEFAULT_HERTZ that is left to the cycles and the stalls */
	DEFAULT_LINES_PERIOD = 50021,
	MOST_LINES_PER_SECOND = 500000000, /* 32 GB/s, about the most that one core reads */
	SHORTEST_CLOCK_PERIOD_NS = 10000,  /* the kernel silently lengthens any shorter */
	SAMPLE_BYTES = 48,		   /* at most, without a stack */
	SMALL_RING_BYTES = 128 * 1024,
	LARGE_RING_BYTES = 512 * 1024, /* what any user may lock for each CPU */
};

#define UNEVEN_SHARE 0.25

/*
 * The remote reads need only a short turn, since they are compared with the reads of the same
 * time. The cycle is no simple multiple of the 100 ms in which a CPU quota stops and starts tasks.
 */
#define TURN_CYCLE_NS (162 * NS_PER_MS)
#define REMOTE_TURN_SHARE (1.0 / 3)

#define LBR_CALL_STACK (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK)

/* These flags spare the kernel the LBR_INFO registers at each switch. */
#define LBR_NO_INFO (PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)

/*
 * Recent kernels wipe a task's saved LBR when they swap the perf contexts of forked tasks. They do
 * not swap them if an inherited event has PERF_SAMPLE_READ. Kernels before 6.12 refuse that, and
 * do not need it.
 */
#define LBR_WITHOUT_SWAP (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_READ)

/* In the order of preference. */
static const struct stack_method {
	const char *name;
	uint64_t sample_type;
	uint64_t branch_sample_type;
} stack_methods[] = {
	{ "the LBR call stack", LBR_WITHOUT_SWAP, LBR_CALL_STACK | LBR_NO_INFO },
	{ "the LBR call stack, with flags and cycles", LBR_WITHOUT_SWAP, LBR_CALL_STACK },
	{ "the LBR call stack", PERF_SAMPLE_BRANCH_STACK, LBR_CALL_STACK | LBR_NO_INFO },
	{ "the LBR call stack, with flags and cycles", PERF_SAMPLE_BRANCH_STACK, LBR_CALL_STACK },
	{ "frame pointers", 0, 0 },
};

/* From the newest kernels down: 6.0 added the count of lost samples, and 5.7 the cgroup. */
static const struct abilities {
	uint64_t read_format;
	uint64_t sample_type;
} abilities[] = { { RING_FORMAT_LOST, RING_SAMPLE_CGROUP },
		  { 0, RING_SAMPLE_CGROUP },
		  { RING_FORMAT_LOST, 0 },
		  { 0, 0 } };

/* An entry that has been copied out of its ring. */
struct waiting {
	uint64_t time_ns;
	size_t offset;
	size_t size;
	struct ring *ring;
};

/*
 * The most samples a second that the kernel allows on one CPU. It refuses a higher frequency, and
 * throttles an event whose period leads to one. It lowers the limit by itself if interrupts are
 * slow.
 */
static uint64_t max_sample_rate(void)
{
	int64_t hertz = sysfs_number("/proc/sys/kernel/perf_event_max_sample_rate", "");

	return hertz > 0 ? (uint64_t)hertz : INT_MAX;
}

/* The first period, if the rings are paced. 0 asks for a frequency instead. */
static uint64_t choose_period(const struct sampler_request *request, uint64_t max_hertz)
{
	const struct core_event_part *part = &request->event->parts[0];
	uint64_t lines_period = MAX(DEFAULT_LINES_PERIOD, MOST_LINES_PER_SECOND / max_hertz | 1);

	if (part->type != PERF_TYPE_SOFTWARE)
		return request->period || !request->event->counts_lines ? request->period :
									  lines_period;
	if (part->terms[0].config.words[0] > PERF_COUNT_SW_TASK_CLOCK)
		return request->period ? request->period : DEFAULT_SOFTWARE_PERIOD;
	return request->period && request->period < SHORTEST_CLOCK_PERIOD_NS ?
		       SHORTEST_CLOCK_PERIOD_NS :
		       request->period;
}

static struct perf_event_attr describe(const struct sampler *sampler,
				       const struct core_event_part *part)
{
	const struct sampler_request *request = &sampler->request;
	struct perf_event_attr attr =
		core_event_describe(request->root, part->type, part->terms[0].config);

	attr.sample_type = sampler->sample_type;
	attr.read_format = sampler->read_format;
	attr.freq = sampler->period == 0;
	attr.sample_period = attr.freq ? MIN(DEFAULT_HERTZ, sampler->max_hertz) : sampler->period;
	attr.sample_id_all = attr.task = attr.comm = attr.comm_exec = 1;
	attr.exclude_kernel = sampler->excludes_kernel;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.watermark = 1;
	attr.wakeup_watermark = sampler->is_paced && !request->stacks ?
					PACE_WINDOW_SAMPLES * SAMPLE_BYTES :
					(uint32_t)sampler->ring_bytes / 4;
	/*
	 * A sample names the task that was running. Counts read from inherited events would not do:
	 * the kernel swaps the contexts of forked siblings when it switches between them.
	 */
	attr.inherit = attr.disabled = attr.enable_on_exec = sampler->pid >= 0;
	if (request->stacks) {
		attr.mmap = attr.exclude_callchain_kernel = 1;
		attr.branch_sample_type = sampler->branch_sample_type;
	}
	return attr;
}

static void close_rings(struct sampler *sampler)
{
	while (sampler->ring_count > 0)
		ring_close(&sampler->rings[--sampler->ring_count]);
}

/* Returns 0 or -errno. */
static int add_ring(struct sampler *sampler, const struct core_event_part *part, int cpu)
{
	uint64_t period = sampler->is_paced ? sampler->period : 0;
	double hertz = (double)MIN(DEFAULT_HERTZ, sampler->max_hertz);
	struct ring ring = {
		describe(sampler, part),
		*part,
		sampler->pid,
		cpu,
		.size = sampler->ring_bytes,
		.socket = socket_of_cpu(sampler->request.root, cpu),
		.times_command = sampler->pid >= 0 && sampler->may_lack_cpus,
		.pace = { period, period, hertz, .window_start_ns = clock_ns(CLOCK_MONOTONIC) },
		.cycles_period = sampler->request.cycles_period,
		.resting = sampler->request.event->takes_turns ? TERM_REMOTE : TERM_ROLES,
	};
	int error;

	if (core_event_count_terms(part, TERM_CYCLES) > 0 && !sampler->request.stacks)
		ring.pace.most_hertz = fmin(hertz, DEFAULT_HERTZ - CYCLES_HERTZ);
	error = ring_open(&ring, sampler->epoll);
	if (!error)
		*APPEND(sampler->rings, sampler->ring_count) = ring;
	return error;
}

/* The kernel's list also has the empty places for more CPUs, and there can be hundreds. */
static struct cpu_list offline_cpus(void)
{
	struct cpu_list offline, present;

	cpu_list_read(CPU_DIRECTORY "/offline", &offline);
	cpu_list_read(CPU_DIRECTORY "/present", &present);
	cpu_list_intersect(&offline, &present);
	return offline;
}

/* Returns 0 or -errno. */
static int open_rings(struct sampler *sampler)
{
	const struct core_event *event = sampler->request.event;
	struct cpu_list offline = offline_cpus();

	for (size_t i = 0; i < event->part_count; i++) {
		struct cpu_list cpus = event->parts[i].cpus;

		cpu_list_keep_online("", &cpus);
		FOR_EACH_CPU(cpu, &cpus) {
			int error = add_ring(sampler, &event->parts[i], cpu);

			if (error)
				return error;
			cpu_list_add(&sampler->ready, cpu);
		}
	}
	/*
	 * A command's children inherit only the events that it has at its start, so it gets those
	 * of the offline CPUs now. Errors are ignored: a PMU refuses the CPUs that it does not know
	 * as its own, and we may not be allowed to lock so many rings.
	 */
	for (size_t i = 0; i < event->part_count && sampler->pid >= 0; i++)
		FOR_EACH_CPU(cpu, &offline)
			add_ring(sampler, &event->parts[i], cpu);
	return 0;
}

/* Tries each way of taking stacks, each with as much as the kernel can do. */
static int open_best(struct sampler *sampler)
{
	const struct sampler_request *request = &sampler->request;
	/* With a fixed period, PERF_SAMPLE_PERIOD makes the kernel sample every software event. */
	const uint64_t basics = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				(sampler->period && !sampler->is_paced ? 0U : PERF_SAMPLE_PERIOD) |
				(request->stacks ? PERF_SAMPLE_CALLCHAIN : 0U);
	const size_t attempts =
		COUNT_OF(abilities) * (request->stacks ? COUNT_OF(stack_methods) : 1);
	int error = -EINVAL;

	for (size_t i = 0; i < attempts && (error == -EINVAL || error == -EOPNOTSUPP); i++) {
		const struct stack_method *method = &stack_methods[i / COUNT_OF(abilities)];
		const struct abilities *tried = &abilities[i % COUNT_OF(abilities)];

		sampler->stack_method = method->name;
		sampler->branch_sample_type = method->branch_sample_type;
		sampler->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING | tried->read_format;
		sampler->sample_type = basics | tried->sample_type;
		if (request->stacks)
			sampler->sample_type |= method->sample_type;
		close_rings(sampler);
		error = open_rings(sampler);
	}
	return error;
}

int sampler_open(struct sampler *sampler, const struct sampler_request *request, struct diag *diag)
{
	bool covers_machine = core_event_covers_machine(request->event);
	struct cpu_list offline = offline_cpus();
	int error;

	*sampler = (struct sampler){ .request = *request };
	sampler->may_lack_cpus = !covers_machine || !cpu_list_is_empty(&offline);
	sampler->max_hertz = max_sample_rate();
	sampler->period = choose_period(request, sampler->max_hertz);
	sampler->ring_bytes =
		request->period || request->stacks ? LARGE_RING_BYTES : SMALL_RING_BYTES;
	sampler->is_paced = !request->period && request->event->counts_lines &&
			    request->event->parts[0].type != PERF_TYPE_SOFTWARE;
	/*
	 * A new period reaches none of a command's threads that have inherited the event, so whole
	 * CPUs are sampled where that is allowed. But the LBR's call stack follows only a task, and
	 * forks are seen only on the CPUs that have the event.
	 */
	sampler->pid =
		sampler->is_paced && !request->stacks && covers_machine ? -1 : request->command;
	sampler->epoll = epoll_create1(EPOLL_CLOEXEC);
	error = sampler->epoll < 0 ? -errno : open_best(sampler);
	if (error == -EACCES && sampler->pid != request->command) {
		sampler->pid = request->command;
		error = open_best(sampler);
	}
	/* At paranoid 2, anybody may sample the user space of their own tasks. */
	if (error == -EACCES && request->command >= 0) {
		sampler->excludes_kernel = true;
		error = open_best(sampler);
	}
	if (error == 0)
		return 0;
	if (error == -ENOMEM)
		diag_set(diag, PROBLEM_FAILURE,
			 "cannot lock memory for the sample buffers. Allow more:\n"
			 "    sudo sysctl kernel.perf_event_mlock_kb=2048");
	else
		diagnose_perf_error(request->root, printable(request->event->name), -error, diag);
	sampler_close(sampler);
	return -1;
}

void sampler_close(struct sampler *sampler)
{
	close_rings(sampler);
	if (sampler->epoll >= 0)
		close(sampler->epoll);
	free(sampler->rings);
	buffer_free(&sampler->waiting);
	buffer_free(&sampler->copies);
}

struct cpu_list sampler_new_cpus(struct sampler *sampler)
{
	struct cpu_list cpus;
	struct diag ignored;

	if (cpu_list_online("", &cpus, &ignored))
		return (struct cpu_list){ 0 };
	cpu_list_intersect(&sampler->ready, &cpus);
	cpu_list_subtract(&cpus, &sampler->ready);
	return cpus;
}

static bool start_cpu(struct sampler *sampler, int cpu)
{
	const struct core_event *event = sampler->request.event;

	for (size_t i = 0; i < sampler->ring_count; i++) {
		struct ring *ring = &sampler->rings[i];

		if (ring->cpu != cpu)
			continue;
		/* sysfs does not tell the socket of an offline CPU. */
		ring->socket = socket_of_cpu(sampler->request.root, cpu);
		return ring_resume(ring, sampler->epoll);
	}
	for (size_t i = 0; i < event->part_count; i++)
		if (cpu_list_has(&event->parts[i].cpus, cpu))
			return sampler->pid < 0 && add_ring(sampler, &event->parts[i], cpu) == 0;
	return true;
}

bool sampler_add_cpu(struct sampler *sampler, int cpu)
{
	if (!start_cpu(sampler, cpu))
		return false;
	cpu_list_add(&sampler->ready, cpu);
	return true;
}

static void collect(struct sampler *sampler, struct ring *ring, uint64_t horizon_ns)
{
	struct buffer *copies = &sampler->copies;
	/* At most one ringful, since our own work can keep filling it. */
	size_t limit = copies->length + ring->size;

	for (size_t size; copies->length < limit && (size = ring_peek(ring, copies));
	     ring_skip(ring, size)) {
		struct ring_entry entry;
		struct waiting waiting;

		if (!entry_decode(copies->data + copies->length, size, &ring->attr, &entry))
			continue;
		/* An entry far in the future means that a time namespace has shifted our clock. */
		if (entry.time_ns > horizon_ns && entry.time_ns - horizon_ns < NS_PER_SECOND)
			return;
		/* Where the kernel counts lost samples, sampler_check() has them already. */
		if (entry.type == ENTRY_OVERFLOW && sampler->read_format & RING_FORMAT_LOST)
			continue;
		ring_describe(ring, &entry);
		if (entry.type == ENTRY_SAMPLE && entry.role < TERM_CYCLES)
			pace_count(&ring->pace, (int64_t)MIN(entry.time_ns, horizon_ns));
		waiting = (struct waiting){ entry.time_ns, copies->length, size, ring };
		buffer_append(&sampler->waiting, &waiting, sizeof waiting);
		buffer_grew(copies, size);
	}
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
void sampler_drain(struct sampler *sampler, entry_handler *handle, void *context)
{
	uint64_t horizon_ns = (uint64_t)clock_ns(CLOCK_MONOTONIC);
	struct epoll_event ready[64];
	struct waiting *waiting;
	size_t count;

	/* This only clears the ready events: every ring is read anyway. */
	epoll_wait(sampler->epoll, ready, COUNT_OF(ready), 0);

	for (size_t i = 0; i < sampler->ring_count; i++) {
		collect(sampler, &sampler->rings[i], horizon_ns);
		ring_keep_pace(&sampler->rings[i], (int64_t)horizon_ns);
	}
	waiting = (void *)sampler->waiting.data;
	count = sampler->waiting.length / sizeof *waiting;
	memory_sort(waiting, count, sizeof *waiting, by_time);
	for (size_t i = 0; i < count; i++) {
		struct ring_entry entry;

		entry_decode(sampler->copies.data + waiting[i].offset, waiting[i].size,
			     &waiting[i].ring->attr, &entry);
		ring_describe(waiting[i].ring, &entry);
		handle(&entry, context);
	}
	buffer_drop_front(&sampler->waiting, sampler->waiting.length);
	buffer_drop_front(&sampler->copies, sampler->copies.length);
}

int64_t sampler_take_turns(struct sampler *sampler, int64_t interval_ns)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	double cycle_ns = (double)MIN(TURN_CYCLE_NS, interval_ns), length_ns;

	if (sampler->ring_count == 0 || sampler->rings->resting == TERM_ROLES)
		return INT64_MAX;
	if (now < sampler->turn_ends_ns)
		return sampler->turn_ends_ns;
	sampler->is_remote_turn = !sampler->is_remote_turn;
	/* The writes' turn is in proportion to the one that they have just missed, however late we
	 * are. */
	length_ns = sampler->is_remote_turn ?
			    REMOTE_TURN_SHARE * cycle_ns :
			    fmin((double)(now - sampler->turn_began_ns) / REMOTE_TURN_SHARE,
				 4 * cycle_ns) *
				    (1 - REMOTE_TURN_SHARE);
	for (struct ring *ring = sampler->rings; ring < sampler->rings + sampler->ring_count;
	     ring++)
		if (sampler->is_remote_turn)
			ring_begin_remote_turn(ring);
		else
			ring_end_remote_turn(ring, 1 / (1 - REMOTE_TURN_SHARE));
	sampler->turn_began_ns = now;
	sampler->turn_ends_ns = now + (int64_t)length_ns;
	return sampler->turn_ends_ns;
}

/*
 * Corrects for multiplexing: another tool may have left this role a smaller share of time on a
 * counter than the reads had.
 */
static double weight_of(const struct coverage *role, const struct coverage *reads)
{
	return role->running_ns > 0 ?
		       reads->running_ns / reads->enabled_ns * role->enabled_ns / role->running_ns :
		       NAN;
}

/*
 * Lost samples are counted here, because the kernel reports an overflow only when the next entry
 * fits, which may be never.
 */
struct sampler_coverage sampler_check(struct sampler *sampler, entry_handler *handle, void *context)
{
	struct ring_entry overflow = { .type = ENTRY_OVERFLOW };
	bool of_command = sampler->ring_count > 0 && sampler->pid >= 0;
	struct coverage all[TERM_ROLES] = { 0 }, *reads = &all[TERM_MAIN];
	struct sampler_coverage result;
	double least = 1, most = 0;

	for (size_t i = 0; i < sampler->ring_count; i++) {
		struct coverage before = *reads;
		double share;

		overflow.count += ring_check(&sampler->rings[i], sampler->epoll, all);
		share = (reads->running_ns - before.running_ns) /
			(reads->enabled_ns - before.enabled_ns);
		least = fmin(least, share);
		most = fmax(most, share);
	}
	handle(&overflow, context);
	result.is_uneven = of_command ? coverage_is_starved(reads, sampler->rings->event_count) :
					most - least > UNEVEN_SHARE;
	result.share = result.is_uneven && !of_command ? most : coverage_share(reads, of_command);
	result.remote_weight = weight_of(&all[TERM_REMOTE], reads);
	result.write_weight = weight_of(&all[TERM_WRITE], reads);
	return result;
}
