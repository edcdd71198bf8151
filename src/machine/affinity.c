#include "machine/affinity.h"

#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 256 * 1024 };

/* A plain cpu_set_t is too small for the largest machines. */
struct cpu_mask {
	cpu_set_t sets[CPU_LIMIT / CPU_SETSIZE];
};

static struct cpu_mask mask_of(int cpu)
{
	struct cpu_mask mask = { 0 };

	CPU_SET_S((size_t)cpu, sizeof mask, mask.sets);
	return mask;
}

int affinity_allowed_cpus(struct cpu_list *cpus, struct diag *diag)
{
	struct cpu_mask allowed;

	if (sched_getaffinity(0, sizeof allowed, allowed.sets) < 0)
		return FAIL_ERRNO(diag, errno, "cannot tell which CPUs are allowed");
	*cpus = (struct cpu_list){ 0 };
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
		if (CPU_ISSET_S((size_t)cpu, sizeof allowed, allowed.sets))
			cpu_list_add(cpus, cpu);
	return 0;
}

bool affinity_may_run_on(pid_t thread, const struct cpu_list *cpus)
{
	struct cpu_mask allowed;

	if (sched_getaffinity(thread, sizeof allowed, allowed.sets) == 0)
		FOR_EACH_CPU(cpu, cpus)
			if (CPU_ISSET_S((size_t)cpu, sizeof allowed, allowed.sets))
				return true;
	return false;
}

int affinity_start_thread(pthread_t *thread, int cpu, void *(*run)(void *), void *argument,
			  struct diag *diag)
{
	struct cpu_mask only = mask_of(cpu);
	pthread_attr_t attributes;
	sigset_t all, before;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	error = pthread_attr_setaffinity_np(&attributes, sizeof only, only.sets);
	/* The thread inherits this mask. A signal that it took would never reach the loop. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!error)
		error = pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return error ? FAIL_ERRNO(diag, error, "cannot start a thread on CPU %d", cpu) : 0;
}

bool affinity_pin(int cpu)
{
	struct cpu_mask only = mask_of(cpu);

	return sched_setaffinity(0, sizeof only, only.sets) == 0;
}

void affinity_allow(const struct cpu_list *cpus)
{
	struct cpu_mask allowed = { 0 };

	FOR_EACH_CPU(cpu, cpus)
		CPU_SET_S((size_t)cpu, sizeof allowed, allowed.sets);
	sched_setaffinity(0, sizeof allowed, allowed.sets);
}

int affinity_node_of(const void *address, int fallback)
{
	syscall(SYS_get_mempolicy, &fallback, NULL, 0UL, address,
		(unsigned long)(MPOL_F_NODE | MPOL_F_ADDR));
	return fallback;
}

void affinity_bind(void *mapping, size_t size, int node)
{
	unsigned long nodes[CPU_LIMIT / LONG_BIT] = { 0 };

	nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
	/* The kernel reads one bit less than it is told. */
	syscall(SYS_mbind, mapping, size, (unsigned long)MPOL_BIND, nodes, (unsigned long)node + 2,
		0UL);
}
