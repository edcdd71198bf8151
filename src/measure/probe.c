#include "measure/probe.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "machine/resources.h"
#include "measure/burst.h"
#include "model/contention.h"

void probed_cpu_update(struct probed_cpu *cpu, double latency_seconds, double bytes_per_second)
{
	cpu->latest.latency_seconds = to_tenths_of_nanoseconds(latency_seconds);
	cpu->latest.bytes_per_second = round(bytes_per_second);
	if (cpu->is_calibrated)
		return;
	cpu->quiet.latency_seconds = fmin(cpu->quiet.latency_seconds, cpu->latest.latency_seconds);
	cpu->quiet.bytes_per_second =
		fmax(cpu->quiet.bytes_per_second, cpu->latest.bytes_per_second);
}

static bool lies_in(const struct probed_cpu *cpu, const struct row *row)
{
	return row->scope == SCOPE_MACHINE ||
	       (row->scope == SCOPE_SOCKET && row->number == cpu->socket) ||
	       (row->scope == SCOPE_NODE && row->number == cpu->node);
}

static void keep_worse(struct probe_figures *into, const struct probe_figures *other)
{
	into->latency_seconds = fmax(into->latency_seconds, other->latency_seconds);
	into->bytes_per_second = fmin(into->bytes_per_second, other->bytes_per_second);
}

/*
 * A node has the worst figures of its CPUs, and the worst of their quiet ones. A load that only one
 * of them can see then shows, while a CPU that is always slower, such as a small core, does not
 * look like contention. Moves `next` past the node's CPUs.
 */
static struct probed_cpu worst_of_node(const struct probed_cpu **next, const struct probed_cpu *end)
{
	struct probed_cpu node = **next;

	for (; *next < end && (*next)->node == node.node; ++*next) {
		keep_worse(&node.latest, &(*next)->latest);
		keep_worse(&node.quiet, &(*next)->quiet);
		node.is_calibrated &= (*next)->is_calibrated;
	}
	return node;
}

static void set_gauges(struct row *row, const struct probed_cpu *node)
{
	row->gauges[GAUGE_PROBE_LATENCY] = node->latest.latency_seconds;
	row->gauges[GAUGE_PROBE_QUIET_LATENCY] = node->quiet.latency_seconds;
	row->gauges[GAUGE_PROBE_RATE] = node->latest.bytes_per_second;
	row->gauges[GAUGE_PROBE_QUIET_RATE] = node->quiet.bytes_per_second;
}

void probe_set_gauges(const struct probed_cpu *cpus, size_t count, struct record *sample)
{
	for (const struct probed_cpu *next = cpus; next < cpus + count;) {
		struct probed_cpu node = worst_of_node(&next, cpus + count);
		struct row figures;

		set_gauges(&figures, &node);
		FOR_EACH_IN_LAYOUT(row, sample) {
			if (!lies_in(&node, row) ||
			    !(row_slowdown(&figures) > fmax(row_slowdown(row), -1)))
				continue;
			set_gauges(row, &node);
			if (row == sample->rows && !isnan(node.latest.latency_seconds))
				sample->probe_calibrated =
					node.is_calibrated ? FLAG_TRUE : FLAG_FALSE;
		}
	}
}

/* A prime, to avoid aliasing with a load that a cgroup throttles every 100 ms. */
#define TURN_NS (149 * NS_PER_MS)

/* Until every CPU has had enough turns, a node's quiet figures could be those of its faster CPU. */
#define WARM_UP_NS (3 * TURN_NS)

enum {
	/*
	 * While a thread measures, whatever else runs on its CPU stands still. So it takes a second
	 * CPU to see a load that runs on the first.
	 */
	CPUS_FOR_EACH_NODE = 2,
	CHAINS_IN_A_TURN = 2,
	TURNS_IN_A_FIGURE = 5, /* at least, however short the interval is */
};

/*
 * One measuring thread. It stays on its CPU, since the same memory could be further from another.
 */
struct prober {
	struct probe *probe;
	pthread_t thread;
	int cpu;
	char *bytes;
	int64_t next_turn_ns;
	struct burst_log latencies, rates;
};

struct probe {
	struct probed_cpu *cpus;
	struct prober *probers; /* one for each of `cpus` */
	size_t count, started;
	int64_t start_ns;
	pthread_mutex_t lock; /* protects the probers' logs */
	int stop;	      /* an eventfd, which becomes readable when the probe is closing */
	_Atomic int64_t flush_votes; /* the chains that reached DRAM, less those that did not */
};

static void take_turn(struct prober *prober, struct burst_buffer *buffer)
{
	struct probe *probe = prober->probe;
	double latencies[CHAINS_IN_A_TURN], rate = NAN;
	int64_t now;
	int votes = 0;

	/* The kernel moves a thread off a CPU that goes offline, and never moves it back. */
	if (sched_getcpu() != prober->cpu && !affinity_pin(prober->cpu))
		return;
	for (size_t i = 0; i < CHAINS_IN_A_TURN; i++) {
		struct chain_times times = burst_time_chain(buffer);

		votes += chain_reached_dram(&times) ? 1 : -1;
		latencies[i] = chain_latency(&times);
	}
	if (votes > 0)
		rate = burst_read_rate(buffer);
	now = clock_ns(CLOCK_MONOTONIC);
	pthread_mutex_lock(&probe->lock);
	probe->flush_votes += votes;
	for (size_t i = 0; i < CHAINS_IN_A_TURN; i++)
		burst_log_add(&prober->latencies, latencies[i], now);
	burst_log_add(&prober->rates, rate, now);
	pthread_mutex_unlock(&probe->lock);
}

/* Returns false once the probe is closing. Turns that were missed are not made up for. */
static bool wait_for_turn(struct prober *prober)
{
	const struct timespec wait =
		clock_timespec(MAX(prober->next_turn_ns - clock_ns(CLOCK_MONOTONIC), 0));
	bool goes_on =
		ppoll(&(struct pollfd){ prober->probe->stop, POLLIN, 0 }, 1, &wait, NULL) <= 0;

	prober->next_turn_ns +=
		((clock_ns(CLOCK_MONOTONIC) - prober->next_turn_ns) / TURN_NS + 1) * TURN_NS;
	return goes_on;
}

static void *run_prober(void *argument)
{
	struct prober *prober = argument;
	struct burst_buffer buffer;

	burst_prepare(&buffer, prober->bytes);
	while (wait_for_turn(prober))
		take_turn(prober, &buffer);
	return NULL;
}

static void add_cpus(struct probe *probe, int node, const struct cpu_list *cpus,
		     const struct cpu_list *allowed)
{
	size_t enough = probe->count + CPUS_FOR_EACH_NODE;

	FOR_EACH_CPU(cpu, cpus) {
		const struct probe_figures unknown = { cpu, NAN, NAN };
		struct cpu_location location;
		struct diag ignored;

		if (probe->count == enough || !cpu_list_has(allowed, cpu))
			continue;
		cpu_locate("", cpu, false, &location, &ignored);
		*APPEND(probe->cpus, probe->count) =
			(struct probed_cpu){ node, location.socket, unknown, unknown, false };
	}
}

static int choose_cpus(struct probe *probe, struct diag *diag)
{
	struct cpu_list allowed;
	const struct numa numa = topology_of("")->numa;

	if (affinity_allowed_cpus(&allowed, diag))
		return -1;
	for (size_t n = 0; n < numa.count; n++)
		if (numa.nodes[n].has_memory)
			add_cpus(probe, numa.nodes[n].id, &numa.nodes[n].cpus, &allowed);
	if (probe->count == 0)
		add_cpus(probe, -1, &allowed, &allowed);
	return 0;
}

static void adopt_calibration(struct probed_cpu *cpu, const struct saved *saved)
{
	for (size_t i = 0; i < saved->quiet_count; i++) {
		if (saved->quiet[i].cpu == cpu->quiet.cpu) {
			cpu->quiet = saved->quiet[i];
			cpu->is_calibrated = true;
		}
	}
}

/* The threads take their turns one after another, so that they do not measure each other. */
static int start_prober(struct probe *probe, size_t index, struct diag *diag)
{
	const struct probed_cpu *cpu = &probe->cpus[index];
	struct prober *prober = &probe->probers[index];
	void *bytes = mmap(NULL, BURST_BUFFER_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return FAIL_ERRNO(diag, errno, "cannot make the probe's buffer");
	if (cpu->node >= 0)
		affinity_bind(bytes, BURST_BUFFER_BYTES, cpu->node);
	*prober =
		(struct prober){ probe, .cpu = cpu->quiet.cpu, .bytes = bytes,
				 .next_turn_ns = probe->start_ns +
						 TURN_NS * (int64_t)index / (int64_t)probe->count };
	if (affinity_start_thread(&prober->thread, prober->cpu, run_prober, prober, diag))
		return -1;
	probe->started++;
	return 0;
}

static int start_probers(struct probe *probe, const struct saved *saved, struct diag *diag)
{
	probe->start_ns = clock_ns(CLOCK_MONOTONIC);
	probe->probers = memory_zeroed(probe->count, sizeof *probe->probers);
	for (size_t i = 0; i < probe->count; i++) {
		adopt_calibration(&probe->cpus[i], saved);
		if (start_prober(probe, i, diag))
			return -1;
	}
	return 0;
}

int probe_check(struct diag *diag)
{
	if (CAN_FLUSH_CACHES)
		return 0;
	return FAIL(
		diag, PROBLEM_UNSUPPORTED_CPU,
		"--probe has to flush lines from the caches, which imctop can do only on x86-64 and arm64.\n"
		"You can still measure the memory's limits: imctop --calibrate");
}

struct probe *probe_open(const struct saved *saved, struct diag *diag)
{
	struct probe *probe = memory_zeroed(1, sizeof *probe);

	pthread_mutex_init(&probe->lock, NULL);
	probe->stop = eventfd(0, EFD_CLOEXEC);
	if (probe->stop < 0)
		diag_set_errno(diag, errno, "cannot start the probe");
	else if (choose_cpus(probe, diag) == 0 && start_probers(probe, saved, diag) == 0)
		return probe;
	probe_close(probe);
	return NULL;
}

void probe_close(struct probe *probe)
{
	if (!probe)
		return;
	eventfd_write(probe->stop, 1);
	for (size_t i = 0; i < probe->count; i++) {
		if (i < probe->started)
			pthread_join(probe->probers[i].thread, NULL);
		if (probe->probers[i].bytes)
			munmap(probe->probers[i].bytes, BURST_BUFFER_BYTES);
	}
	if (probe->stop >= 0)
		close(probe->stop);
	pthread_mutex_destroy(&probe->lock);
	free(probe->probers);
	free(probe->cpus);
	free(probe);
}

void probe_restart(struct probe *probe)
{
	pthread_mutex_lock(&probe->lock);
	for (size_t i = 0; i < probe->count; i++)
		probe->probers[i].latencies = probe->probers[i].rates = (struct burst_log){ 0 };
	pthread_mutex_unlock(&probe->lock);
}

const struct probed_cpu *probe_take(struct probe *probe, size_t *count)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	pthread_mutex_lock(&probe->lock);
	for (size_t i = 0; i < probe->count; i++) {
		struct prober *prober = &probe->probers[i];
		double latency = burst_log_take(&prober->latencies,
						(size_t)TURNS_IN_A_FIGURE * CHAINS_IN_A_TURN, now);
		double rate = burst_log_take(&prober->rates, TURNS_IN_A_FIGURE, now);

		/* An emulator's own pauses can make a few chains look as slow as DRAM. */
		if (probe->flush_votes <= 0 || now - probe->start_ns < WARM_UP_NS)
			latency = rate = NAN;
		probed_cpu_update(&probe->cpus[i], latency, rate);
	}
	pthread_mutex_unlock(&probe->lock);
	*count = probe->count;
	return probe->cpus;
}

enum flag probe_flush_outcome(const struct probe *probe)
{
	int64_t votes = probe->flush_votes;

	return votes > 0 ? FLAG_TRUE : votes < 0 ? FLAG_FALSE : FLAG_UNKNOWN;
}

/* A chain's lines are read once to fill the TLB, and again after the flush. */
double probe_own_traffic(const struct probe *probe)
{
	return (double)probe->count * (BURST_BUFFER_BYTES + 2.0 * CHAINS_IN_A_TURN * CHAIN_BYTES) /
	       clock_seconds(TURN_NS);
}

enum { BRIEF_BURSTS = 64 };
#define BRIEF_NS (20 * NS_PER_MS) /* for each kind of core */

/*
 * A rate that is too low would put a program at its core's limit. So this takes the upper quartile,
 * which a clock that is still rising or a neighbour's burst does not move.
 */
static void time_this_core(struct burst_buffer *buffer, struct probe_figures *best)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + BRIEF_NS;
	double rates[BRIEF_BURSTS], latencies[BRIEF_BURSTS];
	size_t rate_count = 0, latency_count = 0;

	for (int i = 0; i < BRIEF_BURSTS && clock_ns(CLOCK_MONOTONIC) < deadline_ns; i++) {
		struct chain_times times = burst_time_chain(buffer);

		latencies[latency_count] = chain_latency(&times);
		latency_count += latencies[latency_count] > 0;
		rates[rate_count] = burst_read_rate(buffer);
		rate_count += rates[rate_count] > 0;
	}
	median_of(rates, rate_count); /* sorts them */
	best->bytes_per_second =
		fmax(best->bytes_per_second,
		     round(median_of(rates + rate_count / 2, rate_count - rate_count / 2)));
	best->latency_seconds = fmax(best->latency_seconds,
				     to_tenths_of_nanoseconds(median_of(latencies, latency_count)));
}

struct probe_figures probe_briefly(void)
{
	const struct core_kinds kinds = topology_of("")->kinds;
	struct probe_figures figures = { -1, NAN, NAN };
	char *bytes = memory_require(aligned_alloc((size_t)getpagesize(), BURST_BUFFER_BYTES));
	struct burst_buffer buffer;
	struct cpu_list allowed;
	struct diag ignored;

	if (uncached_is_possible(bytes) && affinity_allowed_cpus(&allowed, &ignored) == 0) {
		burst_prepare(&buffer, bytes);
		for (size_t i = 0; i < kinds.count; i++) {
			int cpu = cpu_list_first_of_both(&kinds.cpus[i], &allowed);

			if (cpu >= 0 && affinity_pin(cpu))
				time_this_core(&buffer, &figures);
		}
		if (kinds.count == 0)
			time_this_core(&buffer, &figures);
		else
			affinity_allow(&allowed);
	}
	free(bytes);
	return figures;
}

int probe_plan(struct plan *plan, struct diag *diag)
{
	struct probe probe = { 0 };

	if (choose_cpus(&probe, diag))
		return -1;
	for (size_t i = 0; i < probe.count; i++) {
		const struct probed_cpu *cpu = &probe.cpus[i];
		bool shares_socket = false;

		if (plan_find_socket(plan, cpu->socket) == plan->socket_count)
			APPEND(plan->sockets, plan->socket_count)->id = cpu->socket;
		for (size_t other = 0; other < probe.count; other++)
			shares_socket |= probe.cpus[other].socket == cpu->socket &&
					 probe.cpus[other].node != cpu->node;
		if (shares_socket && (i == 0 || cpu[-1].node != cpu->node))
			*APPEND(plan->nodes, plan->node_count) =
				(struct node_plan){ .id = cpu->node, .socket = cpu->socket };
	}
	free(probe.cpus);
	return 0;
}
