#include "calibrate/load.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/memory.h"
#include "calibrate/loops.h"

enum { STACK_BYTES = 256 * 1024 };

struct worker {
	pthread_t thread;
	int cpu;
	char *buffer;
	size_t size;
	size_t filled;
	size_t position;
	enum load_task task;
	int64_t deadline_ns;
	int64_t bytes;
};

struct load {
	struct worker *workers;
	size_t count;
};

static bool work_step(struct worker *worker)
{
	size_t half = worker->size / 2;

	if (worker->task == LOAD_FILL) {
		if (worker->filled == worker->size)
			return false;
		/* Not zeros, which some processors do not write back. */
		memset(worker->buffer + worker->filled, 0x5a, STEP_BYTES);
		worker->filled += STEP_BYTES;
		return true;
	}
	if (worker->task == LOAD_READ)
		loops_read(worker->buffer + worker->position);
	else
		loops_copy(worker->buffer + half + worker->position % half,
			   worker->buffer + worker->position % half);
	worker->position = (worker->position + STEP_BYTES) % worker->size;
	return true;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	int64_t bytes = 0;

	while (work_step(worker)) {
		bytes += (int64_t)STEP_BYTES;
		if (clock_ns(CLOCK_MONOTONIC) >= worker->deadline_ns)
			break;
	}
	worker->bytes = bytes;
	return NULL;
}

/* Returns 0 or an errno. */
static int start_worker(struct worker *worker)
{
	cpu_set_t only[CPU_LIMIT / CPU_SETSIZE] = { 0 };
	pthread_attr_t attributes;
	int error;

	CPU_SET_S((size_t)worker->cpu, sizeof only, only);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	error = pthread_attr_setaffinity_np(&attributes, sizeof only, only);
	if (!error)
		error = pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
	return error;
}

int load_run(struct load *load, enum load_task task, int64_t ns, struct load_round *round,
	     struct diag *diag)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	size_t started = 0;
	int error = 0;

	while (started < load->count && !error) {
		load->workers[started].task = task;
		load->workers[started].deadline_ns = start_ns + ns;
		error = start_worker(&load->workers[started]);
		started += !error;
	}
	round->bytes = 0;
	for (size_t i = 0; i < started; i++) {
		pthread_join(load->workers[i].thread, NULL);
		round->bytes += load->workers[i].bytes;
	}
	round->seconds = clock_seconds(clock_ns(CLOCK_MONOTONIC) - start_ns);
	if (error)
		return FAIL_ERRNO(diag, error, "cannot start a thread on CPU %d",
				  load->workers[started].cpu);
	return 0;
}

struct load *load_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag)
{
	struct load *load = memory_zeroed(1, sizeof *load);

	FOR_EACH_CPU(cpu, cpus)
		APPEND(load->workers, load->count)->cpu = cpu;
	for (size_t i = 0; i < load->count; i++) {
		size_t size = (size_t)bytes / load->count / (2 * STEP_BYTES) * (2 * STEP_BYTES);
		void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

		if (buffer == MAP_FAILED) {
			diag_set(
				diag, PROBLEM_FAILURE,
				"too little memory is available to calibrate. Free some, or raise the limit");
			load_free(load);
			return NULL;
		}
		/* Huge pages spare us page walks, which are traffic that nobody asked for. */
		madvise(buffer, size, MADV_HUGEPAGE);
		load->workers[i].buffer = buffer;
		load->workers[i].size = size;
	}
	return load;
}

void load_free(struct load *load)
{
	if (!load)
		return;
	for (size_t i = 0; i < load->count; i++)
		if (load->workers[i].buffer)
			munmap(load->workers[i].buffer, load->workers[i].size);
	free(load->workers);
	free(load);
}

size_t load_threads(const struct load *load)
{
	return load->count;
}

int64_t load_bytes(const struct load *load)
{
	return (int64_t)load->count * (int64_t)load->workers[0].size;
}

int load_allowed_cpus(struct cpu_list *cpus, struct diag *diag)
{
	cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof allowed, allowed) < 0)
		return FAIL_ERRNO(diag, errno, "cannot tell which CPUs are allowed");
	*cpus = (struct cpu_list){ 0 };
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
		if (CPU_ISSET_S((size_t)cpu, sizeof allowed, allowed))
			cpu_list_add(cpus, cpu);
	return 0;
}
