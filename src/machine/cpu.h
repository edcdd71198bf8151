/* The CPUs. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"

/* What the processor is, and where each logical CPU sits. */

/* The probe and the check need this. */
#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_FLUSH_CACHES true
#else
#define CAN_FLUSH_CACHES false
#endif

#define CPU_DIRECTORY "/sys/devices/system/cpu"

enum { CPU_LIMIT = 8192 }; /* the kernel's largest NR_CPUS */

/* Outside x86 there is no vendor, and family and model are -1. */
struct cpu_identity {
	char vendor[32];
	char name[128];	      /* cpuinfo's "model name", or empty; cpu_name() is the one to show */
	char other_name[128]; /* from the keys that other architectures use, or empty */
	int family;
	int model;
	int implementer; /* this and `part` are -1 except on Arm */
	int part;
	bool under_hypervisor;
	bool is_wsl; /* the hypervisor is that of the Windows Subsystem for Linux */
};

enum { UNNAMED_DIE = -1 };

struct cpu_location {
	int socket;
	int die;
};

/* It is laid out as the kernel's masks of CPUs and of NUMA nodes are. */
struct cpu_list {
	unsigned long bits[CPU_LIMIT / LONG_BIT];
};

#define UNKNOWN_CPU \
	((struct cpu_identity){ .family = -1, .model = -1, .implementer = -1, .part = -1 })

int cpu_identify(const char *root, struct cpu_identity *cpu, struct diag *diag);

/*
 * Identifies one CPU, for machines with several kinds. Uses the first CPU if cpuinfo lacks this
 * one.
 */
struct cpu_identity cpu_identify_core(const char *root, int cpu);

/*
 * Finds a CPU's socket and die. Set `alone` if no other CPU needs locating: a --sysroot without
 * topology files is then accepted.
 */
int cpu_locate(const char *root, int cpu, bool alone, struct cpu_location *location,
	       struct diag *diag);

/* The socket of a CPU, or 0 if that cannot be told. */
int socket_of_cpu(const char *root, int cpu);

/* The lowest socket above `after` that has one of these CPUs, or INT_MAX. */
int socket_after(const char *root, const struct cpu_list *cpus, int after);

/* Reads one of the kernel's lists of CPUs. It may be empty, as it is if the file is missing. */
bool cpu_list_read(const char *path, struct cpu_list *cpus);

int cpu_list_online(const char *root, struct cpu_list *cpus, struct diag *diag);

/* Removes the offline CPUs from the list. Does nothing if sysfs does not list the online CPUs. */
void cpu_list_keep_online(const char *root, struct cpu_list *cpus);

/* Parses the kernel's list syntax, such as "0,18-19". */
bool cpu_list_parse(const char *text, struct cpu_list *list);

static inline void cpu_list_add(struct cpu_list *list, int cpu)
{
	list->bits[cpu / LONG_BIT] |= 1UL << cpu % LONG_BIT;
}

static inline void cpu_list_remove(struct cpu_list *list, int cpu)
{
	list->bits[cpu / LONG_BIT] &= ~(1UL << cpu % LONG_BIT);
}

static inline bool cpu_list_has(const struct cpu_list *list, int cpu)
{
	return list->bits[cpu / LONG_BIT] >> cpu % LONG_BIT & 1;
}

static inline void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *kept)
{
	for (int i = 0; i < CPU_LIMIT / LONG_BIT; i++)
		list->bits[i] &= kept->bits[i];
}

static inline void cpu_list_subtract(struct cpu_list *list, const struct cpu_list *removed)
{
	for (int i = 0; i < CPU_LIMIT / LONG_BIT; i++)
		list->bits[i] &= ~removed->bits[i];
}

/* The first CPU of the list above `cpu`, or -1. */
int cpu_list_next(const struct cpu_list *list, int cpu);

/* The first CPU that is in both lists, or -1. */
int cpu_list_first_of_both(const struct cpu_list *a, const struct cpu_list *b);

static inline bool cpu_list_is_empty(const struct cpu_list *list)
{
	return cpu_list_next(list, -1) < 0;
}

static inline int cpu_list_count(const struct cpu_list *list)
{
	int count = 0;

	for (int i = 0; i < CPU_LIMIT / LONG_BIT; i++)
		count += __builtin_popcountl(list->bits[i]);
	return count;
}

/* The outer loop runs once, and only serves to evaluate `list` once. */
#define FOR_EACH_CPU(cpu, list)                                                            \
	for (const struct cpu_list *cpu##_in = (list), *cpu##_once = cpu##_in; cpu##_once; \
	     cpu##_once = NULL)                                                            \
		for (int(cpu) = -1; ((cpu) = cpu_list_next(cpu##_in, cpu)) >= 0;)

/* A CPU's name for people. Arm's kernel gives only numbers. */

/* Temporary text, which is empty if nothing is known. */
const char *cpu_name(const struct cpu_identity *cpu);

/* How long each CPU has been idle, from /proc/stat. */

struct cpu_times {
	int64_t taken_ns;
	struct cpu_list cpus; /* the CPUs that were online */
	double *idle_seconds; /* by CPU; the caller frees it */
};

struct cpu_times cpu_times_read(void);

/* The seconds for which the CPU was busy between two readings; 0 if it was offline at either. */
double cpu_times_busy(const struct cpu_times *before, const struct cpu_times *after, int cpu);
