#include "calibrate/mapping.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "machine/resources.h"

#define MOST_SHARE_ELSEWHERE 0.05

enum { LEAST_CPUS_TO_SPARE_ONE = 8, LEAST_DIES_TO_SPARE_ONE = 4 };

static struct part *part_for(struct parts *parts, int id, int socket)
{
	for (size_t i = 0; i < parts->count; i++)
		if (parts->items[i].id == id)
			return &parts->items[i];
	*APPEND(parts->items, parts->count) = (struct part){ id, .socket = socket };
	return &parts->items[parts->count - 1];
}

static bool has_memory_policy(void)
{
	int mode = 0;

	return syscall(SYS_get_mempolicy, &mode, NULL, 0, NULL, 0) == 0 && mode != 0;
}

void placement_find(struct calibration *calibration, const struct cpu_list *allowed)
{
	struct cpu_list online;
	struct sysfs_file file;
	const struct numa numa = topology_of("")->numa;

	sysfs_read(&file, "/sys/devices/system/cpu/online");
	if (cpu_list_parse(file.text, &online) && memcmp(&online, allowed, sizeof online) != 0)
		calibration->confinement = formatted(
			"the load was kept off some CPUs, so these are not the machine's limits. "
			"Run imctop outside any cpuset, with taskset -c %s",
			file.text);
	FOR_EACH_CPU(cpu, allowed) {
		int socket = socket_of_cpu("", cpu);

		cpu_list_add(&part_for(&calibration->sockets, socket, socket)->cpus, cpu);
	}
	/* Under a memory policy, a buffer may not be on its thread's node. */
	if (has_memory_policy()) {
		calibration->restriction =
			"a memory policy placed the buffers. Run imctop without numactl";
		return;
	}
	if (numa.has_offline_node)
		calibration->restriction = "all CPUs of a NUMA node are offline. Bring them online";
	for (const struct numa_node *node = numa.nodes; node && node < numa.nodes + numa.count;
	     node++)
		FOR_EACH_CPU(cpu, &node->cpus)
			if (node->has_memory && cpu_list_has(allowed, cpu))
				cpu_list_add(&part_for(&calibration->nodes, node->id, node->socket)
						      ->cpus,
					     cpu);
}

void placement_bind(const struct calibration *calibration, struct load *load)
{
	const struct parts *nodes = &calibration->nodes;

	for (size_t n = 0; n < nodes->count && nodes->count > 1; n++)
		load_set_node(load, &nodes->items[n].cpus, nodes->items[n].id,
			      budget_may_bind("", nodes->items[n].id,
					      load_bytes(load, &nodes->items[n].cpus)));
}

void placement_check(struct calibration *calibration, const struct load *load)
{
	const struct parts *nodes = &calibration->nodes;

	for (size_t n = 0; n < nodes->count && nodes->count > 1; n++) {
		if (load_share_elsewhere(load, &nodes->items[n].cpus, nodes->items[n].id) <=
		    MOST_SHARE_ELSEWHERE)
			continue;
		calibration->is_misplaced = true;
		calibration->restriction = formatted(
			"node %d did not hold its CPUs' buffers. Free memory there, and run it outside any cpuset",
			nodes->items[n].id);
	}
}

static struct cpu_list siblings_of(int cpu)
{
	struct cpu_list siblings;

	cpu_list_read(formatted(CPU_DIRECTORY "/cpu%d/topology/thread_siblings_list", cpu),
		      &siblings);
	cpu_list_add(&siblings, cpu);
	return siblings;
}

/*
 * The CPUs that may load the memory while the first allowed CPU measures the latency. A load on
 * the same core or die would slow the chain by more than the memory does.
 */
static struct cpu_list placement_beside_first(const struct cpu_list *allowed,
					      const struct dies *dies)
{
	struct cpu_list others = *allowed, spared = { 0 };
	int first = cpu_list_next(allowed, -1);

	if (cpu_list_count(allowed) >= LEAST_CPUS_TO_SPARE_ONE)
		spared = siblings_of(first);
	for (size_t i = 0; i < dies->count && dies->count >= LEAST_DIES_TO_SPARE_ONE; i++)
		if (cpu_list_has(&dies->items[i].cpus, first))
			spared = dies->items[i].cpus;
	cpu_list_remove(&others, first);
	cpu_list_subtract(&others, &spared);
	return others;
}

enum level { OF_CORE, OF_DIE, OF_NODE, OF_SOCKET, LEVELS };

struct candidate {
	int cpu;
	int rank[LEVELS]; /* how many CPUs come before it in its core, die, node and socket */
};

/* The number of the list's CPUs below this one; 0 if it is not in the list. */
static int rank_in(const struct cpu_list *cpus, int cpu)
{
	int rank = 0;

	FOR_EACH_CPU(other, cpus)
		rank += other < cpu;
	return cpu_list_has(cpus, cpu) ? rank : 0;
}

static int lowest_rank_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	for (enum level level = 0; level < LEVELS; level++)
		if (a->rank[level] != b->rank[level])
			return ORDER(a->rank[level], b->rank[level]);
	return ORDER(a->cpu, b->cpu);
}

/* The CPUs in the order that spreads threads over cores, dies and nodes. The caller frees them. */
static struct candidate *placement_spread(const struct calibration *calibration,
					  const struct cpu_list *allowed, const struct dies *dies)
{
	struct candidate *all = NULL;
	size_t count = 0;

	FOR_EACH_CPU(cpu, allowed) {
		struct cpu_list siblings = siblings_of(cpu);
		struct candidate *next = APPEND(all, count);

		*next = (struct candidate){ cpu, { rank_in(&siblings, cpu) } };
		for (size_t i = 0; i < dies->count; i++)
			next->rank[OF_DIE] += rank_in(&dies->items[i].cpus, cpu);
		for (size_t i = 0; i < calibration->nodes.count; i++)
			next->rank[OF_NODE] += rank_in(&calibration->nodes.items[i].cpus, cpu);
		for (size_t i = 0; i < calibration->sockets.count; i++)
			next->rank[OF_SOCKET] += rank_in(&calibration->sockets.items[i].cpus, cpu);
	}
	memory_sort(all, count, sizeof *all, lowest_rank_first);
	return all;
}

#define LONG_ROUND_NS (300 * NS_PER_MS)
#define SHORT_ROUND_NS (200 * NS_PER_MS)

/* The more rounds a step has, the shorter they are, so that it takes no longer than this. */
#define ALL_SCALING_NS (2400 * NS_PER_MS)
#define ALL_DIES_NS (1600 * NS_PER_MS)
#define ALL_PATHS_NS (3200 * NS_PER_MS)

#define ENOUGH_SHARE 0.95 /* of the best rate */

enum { CORE_ROUNDS = 3 };

struct mapper {
	struct calibration *result;
	struct load *load;
	const struct cpu_list *cpus;
	struct dies dies;
};

static double read_rate(struct mapper *mapper, const struct cpu_list *cpus,
			const struct cpu_list *memory, int64_t ns)
{
	struct load_round round =
		load_run(mapper->load,
			 (struct load_order){ LOAD_READ_IN_ORDER, ns, cpus, .memory = memory });

	return (double)round.bytes / round.seconds;
}

static double rate_of_core(struct mapper *mapper, int cpu)
{
	struct cpu_list only = { 0 };
	double rate = 0;

	cpu_list_add(&only, cpu);
	for (int i = 0; i < CORE_ROUNDS; i++) {
		show_progress("reading with one core", i, CORE_ROUNDS);
		rate = fmax(rate, read_rate(mapper, &only, NULL, LONG_ROUND_NS));
	}
	return rate;
}

/* Returns the rate of the first CPU. */
static double measure_cores(struct mapper *mapper)
{
	const struct core_kinds kinds = topology_of("")->kinds;
	struct memory_map *map = &mapper->result->map;
	int first = cpu_list_next(mapper->cpus, -1);
	double first_rate = map->core_rate = rate_of_core(mapper, first);

	for (size_t i = 0; i < kinds.count; i++) {
		int cpu = cpu_list_first_of_both(&kinds.cpus[i], mapper->cpus);
		double rate;

		if (cpu < 0)
			continue;
		rate = cpu == first ? first_rate : rate_of_core(mapper, cpu);
		rates_add(&map->kinds, cpu_list_next(&kinds.cpus[i], -1), rate);
		map->core_rate = fmax(map->core_rate, rate);
	}
	return first_rate;
}

static void measure_dies(struct mapper *mapper)
{
	int64_t count = (int64_t)mapper->dies.count;

	for (int64_t i = 0; i < count; i++) {
		const struct die *die = &mapper->dies.items[i];

		show_progress("reading with one die at a time", i, count);
		rates_add(&mapper->result->map.dies, die->id,
			  read_rate(mapper, &die->cpus, NULL,
				    MIN(LONG_ROUND_NS, ALL_DIES_NS / count)));
	}
}

/* 1, 2, 3, 4, 6, 8, 12, 16 and so on, and at last all of them. */
static int next_thread_count(int threads, int all)
{
	bool is_power_of_two = (threads & (threads - 1)) == 0;

	return MIN(threads + MAX(threads / (is_power_of_two ? 2 : 3), 1), all);
}

static void measure_scaling(struct mapper *mapper, double first_rate)
{
	struct memory_map *map = &mapper->result->map;
	struct candidate *order = placement_spread(mapper->result, mapper->cpus, &mapper->dies);
	int all = cpu_list_count(mapper->cpus), chosen = 0;
	struct cpu_list cpus = { 0 };
	double best = 0;

	for (int threads = 0; threads < all;)
		APPEND(map->scaling, map->scaling_count)->threads = threads =
			next_thread_count(threads, all);
	for (size_t i = 0; i < map->scaling_count; i++) {
		struct scaling_point *point = &map->scaling[i];
		int64_t ns = MIN(LONG_ROUND_NS, ALL_SCALING_NS / (int64_t)map->scaling_count);

		show_progress("reading with more and more threads", (int64_t)i,
			      (int64_t)map->scaling_count);
		while (chosen < point->threads)
			cpu_list_add(&cpus, order[chosen++].cpu);
		point->rate = i == 0 ? first_rate : read_rate(mapper, &cpus, NULL, ns);
		best = fmax(best, point->rate);
	}
	for (size_t i = map->scaling_count; i-- > 0;)
		if (map->scaling[i].rate >= ENOUGH_SHARE * best)
			map->enough_threads = map->scaling[i].threads;
	free(order);
}

static void measure_paths(struct mapper *mapper)
{
	const struct part *nodes = mapper->result->nodes.items;
	const struct cpu_list none = { 0 };
	struct memory_map *map = &mapper->result->map;
	int64_t each = (int64_t)mapper->result->nodes.count, count = each * each;

	for (int64_t i = 0; i < count; i++) {
		const struct part *from = &nodes[i / each], *to = &nodes[i % each];
		struct node_path *path = APPEND(map->paths, map->path_count);
		int64_t ns = MIN(SHORT_ROUND_NS, ALL_PATHS_NS / count);

		show_progress("reading between each pair of nodes", i, count);
		path->from = from->id;
		path->to = to->id;
		path->rate = read_rate(mapper, &from->cpus, &to->cpus, ns);
		path->latency_seconds =
			load_run(mapper->load,
				 (struct load_order){ LOAD_READ, ns / 4, &none,
						      .chaser = &from->cpus, .memory = &to->cpus })
				.latency_seconds;
	}
}

static int by_rate(const void *a, const void *b)
{
	return ORDER(((const struct curve_point *)a)->rate, ((const struct curve_point *)b)->rate);
}

/* The full load goes first, since the other loads are fractions of its rate. */
static void measure_curve(struct mapper *mapper, enum load_task task, struct curve *curve)
{
	static const double shares[CURVE_LIMIT] = { 1, 0, 0.2, 0.4, 0.6, 0.75, 0.9 };
	const struct cpu_list others = placement_beside_first(mapper->cpus, &mapper->dies),
			      none = { 0 };
	const char *step = task == LOAD_COPY ? "measuring the latency while copying" :
					       "measuring the latency while reading";
	double traffic = task == LOAD_COPY ? mapper->result->traffic_of_copying : 1, full_pace = 0;
	int threads = cpu_list_count(&others), count = threads > 0 ? CURVE_LIMIT : 1;

	for (int i = 0; i < count; i++) {
		struct load_round round;
		double moved;

		show_progress(step, i, count);
		round = load_run(mapper->load, (struct load_order){ task, LONG_ROUND_NS,
								    shares[i] > 0 ? &others : &none,
								    shares[i] * full_pace,
								    .chaser = mapper->cpus });
		moved = (double)load_moved_by(mapper->load, &others);
		if (i == 0)
			full_pace = moved / round.seconds / MAX(threads, 1);
		if (!isnan(round.latency_seconds))
			curve->points[curve->count++] = (struct curve_point){
				((double)round.bytes + (traffic - 1) * moved) / round.seconds,
				round.latency_seconds
			};
	}
	memory_sort(curve->points, curve->count, sizeof *curve->points, by_rate);
}

void mapping_run(struct calibration *calibration, struct load *load, const struct cpu_list *cpus)
{
	struct mapper mapper = { calibration, load, cpus, topology_of("")->dies };

	measure_scaling(&mapper, measure_cores(&mapper));
	measure_dies(&mapper);
	measure_paths(&mapper);
	measure_curve(&mapper, LOAD_READ, &calibration->curve);
	if (calibration->curve.count > 1)
		measure_curve(&mapper, LOAD_COPY, &calibration->mixed_curve);
	calibration->map.knee_rate = fmax(
		fmin(curve_knee(&calibration->curve), curve_knee(&calibration->mixed_curve)), 0);
}
