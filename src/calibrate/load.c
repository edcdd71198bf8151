#include "calibrate/load.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "machine/resources.h"
#include "measure/burst.h"

enum { LEAST_CHAINS = 5, PAGES_ASKED_ABOUT = 64 };

/*
 * Each buffer is a whole number of pieces. The first piece is reserved for pointer chasing, because
 * a copy would overwrite the chain.
 */
#define PIECE_BYTES (2 * STEP_BYTES)

struct worker {
	pthread_t thread;
	int cpu, node;
	char *buffer;
	size_t mapped, size, filled;

	/* The remaining members describe the current round. */
	char **sources; /* the buffers that it works on, each as large as its own */
	size_t source_count;
	size_t step; /* continues from one round to the next */
	const struct load_order *order;
	bool chases;
	bool is_working;
	int64_t deadline_ns;
	int64_t bytes;
	double cpu_seconds, latency_seconds;
};

struct load {
	struct worker *workers;
	size_t count;
	struct diag *diag;
	bool has_failed;
};

static bool work_step(struct worker *worker, enum load_task task)
{
	size_t usable = worker->size - PIECE_BYTES, half = usable / 2;
	size_t steps = usable / STEP_BYTES, offset = worker->step % steps * STEP_BYTES;
	char *source = worker->sources[worker->step / steps % worker->source_count] + PIECE_BYTES;

	if (task == LOAD_FILL) {
		if (worker->filled == worker->size)
			return false;
		/* Not zeros, which some processors do not write back. */
		memset(worker->buffer + worker->filled, 0x5a, STEP_BYTES);
		worker->filled += STEP_BYTES;
		return true;
	}
	if (task == LOAD_COPY)
		loops_copy(source + half + offset % half, source + offset % half);
	else if (task == LOAD_WRITE)
		loops_write(source + offset);
	else
		(task == LOAD_READ ? loops_read : loops_read_in_order)(source + offset);
	worker->step++;
	return true;
}

static void stream(struct worker *worker)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC), bytes = 0, now = 0;
	double ns_per_byte = worker->order->pace > 0 ? 1e9 / worker->order->pace : 0;

	while (now < worker->deadline_ns && work_step(worker, worker->order->task)) {
		bytes += (int64_t)STEP_BYTES;
		/* A sleep would be far longer than the gaps between steps. */
		do
			now = clock_ns(CLOCK_MONOTONIC);
		while ((double)(now - start_ns) < (double)bytes * ns_per_byte &&
		       now < worker->deadline_ns);
	}
	worker->bytes = bytes;
}

/* Times the probe's pointer chain repeatedly, in the first piece of a buffer. */
static void chase(struct worker *worker)
{
	struct burst_buffer buffer;
	double *latencies = NULL;
	size_t count = 0;
	int64_t chains = 0, reached_dram = 0, now = 0;

	burst_prepare(&buffer, worker->sources[0]);
	for (; now < worker->deadline_ns; chains++) {
		struct chain_times times = burst_time_chain(&buffer);

		now = clock_ns(CLOCK_MONOTONIC);
		reached_dram += chain_reached_dram(&times);
		if (!isnan(chain_latency(&times)))
			*APPEND(latencies, count) = chain_latency(&times);
	}
	worker->latency_seconds = 2 * reached_dram > chains && count >= LEAST_CHAINS ?
					  median_of(latencies, count) :
					  NAN;
	worker->bytes = reached_dram * CHAIN_BYTES;
	free(latencies);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	if (worker->chases)
		chase(worker);
	else
		stream(worker);
	worker->cpu_seconds = clock_seconds(clock_ns(CLOCK_THREAD_CPUTIME_ID));
	return NULL;
}

static struct load_round gather(struct load *load, int64_t start_ns)
{
	struct load_round round = { .latency_seconds = NAN };
	double threads = 0, cpu_seconds = 0;

	for (struct worker *worker = load->workers; worker < load->workers + load->count;
	     worker++) {
		if (!worker->is_working)
			continue;
		pthread_join(worker->thread, NULL);
		round.bytes += worker->bytes;
		cpu_seconds += worker->cpu_seconds;
		threads++;
		if (worker->chases)
			round.latency_seconds = worker->latency_seconds;
	}
	round.seconds = clock_seconds(clock_ns(CLOCK_MONOTONIC) - start_ns);
	round.cpu_share = cpu_seconds / (threads * round.seconds);
	return round;
}

static bool streams(const struct load_order *order, const struct worker *worker)
{
	return !worker->chases && (!order->cpus || cpu_list_has(order->cpus, worker->cpu));
}

/* The threads that use the same memory take its buffers in turn. One that gets none stays idle. */
static void choose_sources(const struct load *load, const struct load_order *order,
			   struct worker *worker)
{
	const struct worker *end = load->workers + load->count;
	size_t rank = 0, sharers = 0, index = 0;

	for (const struct worker *other = load->workers; other < end; other++) {
		if (streams(order, other) && (order->memory || other->node == worker->node)) {
			rank += other < worker;
			sharers++;
		}
	}
	for (const struct worker *owner = load->workers; owner < end; owner++) {
		if (order->memory ? !cpu_list_has(order->memory, owner->cpu) :
				    owner->node != worker->node)
			continue;
		if (worker->chases ||
		    (streams(order, worker) && sharers > 0 && index++ % sharers == rank))
			*APPEND(worker->sources, worker->source_count) = owner->buffer;
	}
}

struct load_round load_run(struct load *load, struct load_order order)
{
	struct worker *end = load->workers + load->count;
	int64_t start_ns;

	for (struct worker *worker = load->workers; worker < end; worker++)
		worker->chases = order.chaser && worker->cpu == cpu_list_next(order.chaser, -1);
	for (struct worker *worker = load->workers; worker < end; worker++) {
		worker->source_count = 0;
		choose_sources(load, &order, worker);
	}
	start_ns = clock_ns(CLOCK_MONOTONIC);
	for (struct worker *worker = load->workers; worker < end; worker++) {
		worker->order = &order;
		worker->deadline_ns = start_ns + order.ns;
		worker->bytes = 0;
		if (worker->source_count > 0 && !load->has_failed)
			load->has_failed = affinity_start_thread(&worker->thread, worker->cpu, work,
								 worker, load->diag);
		worker->is_working = worker->source_count > 0 && !load->has_failed;
	}
	return gather(load, start_ns);
}

bool load_has_failed(const struct load *load)
{
	return load->has_failed;
}

int64_t load_moved_by(const struct load *load, const struct cpu_list *cpus)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < load->count; i++)
		bytes += cpu_list_has(cpus, load->workers[i].cpu) ? load->workers[i].bytes : 0;
	return bytes;
}

struct load *load_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag)
{
	struct load *load = memory_zeroed(1, sizeof *load);

	load->diag = diag;
	FOR_EACH_CPU(cpu, cpus)
		APPEND(load->workers, load->count)->cpu = cpu;
	for (size_t i = 0; i < load->count; i++) {
		size_t size = (size_t)bytes / load->count / PIECE_BYTES * PIECE_BYTES;
		void *buffer = size <= PIECE_BYTES ? MAP_FAILED :
						     mmap(NULL, size, PROT_READ | PROT_WRITE,
							  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (buffer == MAP_FAILED) {
			diag_set(
				diag, PROBLEM_FAILURE,
				"too little memory is available to calibrate. Free some, or raise the limit");
			load_free(load);
			return NULL;
		}
		/* Huge pages avoid page walks, which would add unknown traffic. */
		madvise(buffer, size, MADV_HUGEPAGE);
		load->workers[i].buffer = buffer;
		load->workers[i].mapped = load->workers[i].size = size;
	}
	return load;
}

void load_free(struct load *load)
{
	if (!load)
		return;
	for (size_t i = 0; i < load->count; i++) {
		if (load->workers[i].buffer)
			munmap(load->workers[i].buffer, load->workers[i].mapped);
		free(load->workers[i].sources);
	}
	free(load->workers);
	free(load);
}

int64_t load_bytes(const struct load *load, const struct cpu_list *cpus)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < load->count; i++)
		bytes += cpu_list_has(cpus, load->workers[i].cpu) ? (int64_t)load->workers[i].size :
								    0;
	return bytes;
}

void load_set_node(struct load *load, const struct cpu_list *cpus, int node, bool binds)
{
	for (struct worker *worker = load->workers; worker < load->workers + load->count;
	     worker++) {
		if (!cpu_list_has(cpus, worker->cpu))
			continue;
		worker->node = node + 1; /* 0 is for the CPUs whose node has no memory */
		if (binds)
			affinity_bind(worker->buffer, worker->size, node);
	}
}

int load_end_filling(struct load *load)
{
	size_t size = SIZE_MAX;

	for (size_t i = 0; i < load->count; i++)
		size = MIN(size, load->workers[i].filled / PIECE_BYTES * PIECE_BYTES);
	if (load->has_failed)
		return -1;
	if (size <= PIECE_BYTES)
		return FAIL(load->diag, PROBLEM_FAILURE,
			    "the buffers were too slow to fill. Try when the machine is quiet");
	for (size_t i = 0; i < load->count; i++)
		load->workers[i].size = size;
	return 0;
}

double load_share_elsewhere(const struct load *load, const struct cpu_list *cpus, int node)
{
	double all = 0, elsewhere = 0;

	for (const struct worker *worker = load->workers; worker < load->workers + load->count;
	     worker++) {
		for (size_t i = 0; i < PAGES_ASKED_ABOUT && cpu_list_has(cpus, worker->cpu); i++) {
			elsewhere += affinity_node_of(worker->buffer +
							      worker->size / PAGES_ASKED_ABOUT * i,
						      node) != node;
			all++;
		}
	}
	return elsewhere / all;
}
