/*
 * The part of hooks.c and arm_hooks.c that keeps the host's speed out of the guest.
 *
 * QEMU derives the guest's clock from the instructions that it has run, and skips the time in which
 * every CPU is idle. Two things must follow suit. The models get that clock through a shared page.
 * And the guest stands still while the host reads or writes a file for it, since otherwise it would
 * be idle, and its clock would leap ahead by however many timers the host was slow.
 */
#include "timing.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { USED_INDEX_OFFSET = 2, QUEUE_WORDS = 32 };
enum { QEMU_CLOCK_VIRTUAL = 1, TURN_NS = 1000000 };
enum { TIMER_BYTES = 256 }; /* more than any QEMUTimer */

typedef void queue_handler(void *device, void *queue);

void cpu_exit(void *cpu);
void icount_update(void *cpu);
void timer_init_full(void *timer, void *group, int clock, int scale, int attributes,
		     void (*expired)(void *), void *argument);
int64_t qemu_clock_get_ns(int clock);
void *object_resolve_path(const char *path, bool *is_ambiguous);
void *virtio_get_queue(void *device, int index);
unsigned virtio_queue_get_last_avail_idx(void *device, int index);
uint64_t virtio_queue_get_used_addr(void *device, int index);
void cpu_physical_memory_rw(uint64_t address, void *bytes, uint64_t size, bool is_write);
void *qemu_get_aio_context(void);
bool aio_poll(void *context, bool blocks);

static volatile int64_t *shared_time;
static queue_handler *start_requests;

_Noreturn void fail(const char *what)
{
	fprintf(stderr, "imcvm: %s\n", what);
	exit(1);
}

_Noreturn void cannot_hook(const char *what)
{
	fprintf(stderr, "imcvm: this QEMU cannot be hooked: %s\n", what);
	exit(1);
}

long environment_number(const char *name)
{
	const char *text = getenv(name);

	if (!text)
		fail("a variable of the environment is missing");
	return strtol(text, NULL, 0);
}

int64_t publish_time(void)
{
	void *cpu = current_cpu;
	int64_t now;

	/* QEMU tells a running CPU the time only in an I/O instruction, so ask as no CPU. */
	if (cpu)
		icount_update(cpu);
	current_cpu = NULL;
	now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	current_cpu = cpu;
	/* A block of instructions is counted at its start, and refunded if it ends early. */
	if (now > *shared_time)
		*shared_time = now;
	return *shared_time;
}

static bool has_answered_all(void *device)
{
	uint16_t answered;

	cpu_physical_memory_rw(virtio_queue_get_used_addr(device, 0) + USED_INDEX_OFFSET, &answered,
			       sizeof(answered), false);
	return answered == (uint16_t)virtio_queue_get_last_avail_idx(device, 0);
}

static void finish_requests(void *device, void *queue)
{
	start_requests(device, queue);
	while (!has_answered_all(device))
		aio_poll(qemu_get_aio_context(), true);
}

/* In QEMU's VirtQueue, the handler stands just before the pointer to the device. */
static void replace_handler(void *device)
{
	void **words = virtio_get_queue(device, 0);

	for (int i = 1; i < QUEUE_WORDS; i++)
		if (words[i] == device) {
			start_requests = (queue_handler *)words[i - 1];
			words[i - 1] = (void *)finish_requests;
			return;
		}
	cannot_hook("its virtio queues are not as expected");
}

static void make_folders_synchronous(void)
{
	for (int i = 0;; i++) {
		char path[64];
		void *device;

		snprintf(path, sizeof(path), "/machine/peripheral/folder%d/virtio-backend", i);
		device = object_resolve_path(path, NULL);
		if (!device && i == 0)
			cannot_hook("its shared folders are not where they were");
		if (!device)
			return;
		replace_handler(device);
	}
}

static void end_every_turn(void *cpu, void *unused)
{
	(void)unused;
	for (int i = 0; (cpu = qemu_get_cpu(i)); i++)
		cpu_exit(cpu);
}

/*
 * One thread runs the CPUs in turn, each until the next timer. QEMU 7.2 leaves that timer to the
 * next CPU, whose turn is then empty, so a busy CPU would starve its successor. A CPU that has been
 * asked to exit gets its turn only after the timers have run.
 */
static void on_turn_timer(void *timer)
{
	async_run_on_cpu(qemu_get_cpu(0), end_every_turn, NULL);
	timer_mod_ns(timer, publish_time() + TURN_NS);
}

void start_timer(void (*expired)(void *timer), int64_t deadline)
{
	void *timer = calloc(1, TIMER_BYTES);

	timer_init_full(timer, NULL, QEMU_CLOCK_VIRTUAL, 1, 0, expired, timer);
	timer_mod_ns(timer, deadline);
}

static void on_machine_ready(struct notifier *notifier, void *unused)
{
	(void)notifier, (void)unused;
	make_folders_synchronous();
	start_timer(on_turn_timer, TURN_NS);
}

__attribute__((constructor)) static void install(void)
{
	static struct notifier machine_ready = { .notify = on_machine_ready };

	shared_time = mmap(NULL, sizeof(*shared_time), PROT_READ | PROT_WRITE, MAP_SHARED,
			   (int)environment_number("IMCVM_CLOCK_FD"), 0);
	if (shared_time == MAP_FAILED)
		fail("the models' clock cannot be mapped");
	qemu_add_machine_init_done_notifier(&machine_ready);
}
