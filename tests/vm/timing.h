/* What hooks.c and arm_hooks.c share. */
#pragma once

#include <stdint.h>

/* Hidden, so that they can neither replace a function of QEMU's nor be replaced by one. */
#pragma GCC visibility push(hidden)

_Noreturn void fail(const char *what);
_Noreturn void cannot_hook(const char *what);
long environment_number(const char *name);

/* Gives the models the guest's time in nanoseconds, and returns it. Call it before asking them. */
int64_t publish_time(void);

/* A timer on the guest's clock, which timer_mod_ns() can start again. */
void start_timer(void (*expired)(void *timer), int64_t deadline);

#pragma GCC visibility pop

/* The rest is QEMU's. */
struct notifier {
	void (*notify)(struct notifier *notifier, void *unused);
	void *links[2];
};

void qemu_add_machine_init_done_notifier(struct notifier *notifier);
void timer_mod_ns(void *timer, int64_t deadline);
void async_run_on_cpu(void *cpu, void (*work)(void *cpu, void *unused), void *unused);
void *qemu_get_cpu(int index);
extern __thread void *current_cpu;
