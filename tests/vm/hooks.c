/*
 * Preloaded into QEMU: hands CPUID, RDMSR, WRMSR and RDPMC to processor.py.
 *
 * QEMU has no interface for this. Its translator turns each of these instructions into a call to
 * a helper, and we put our function in the helper's place before main() runs. QEMU 10 reads that
 * address from an exported variable. QEMU 7.2 has it in a table of {function, name}, and in one
 * "lea" in the translator.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum instruction { CPUID, RDMSR, WRMSR, RDPMC, INSTRUCTIONS };
enum outcome { NOT_OURS, DONE, DONE_THEN_NMI };
enum { EAX, ECX, EDX, EBX, RIP = 16 };
enum { PAGE = 4096, JUMP_SIZE = 16, RDPMC_BYTES = 2, QEMU_INTERRUPT_NMI = 0x200 };

/* QEMU's CPU state starts with the general registers, then the instruction pointer. */
typedef void helper(uint64_t *registers);

struct message {
	uint32_t kind; /* an instruction on the way out, an outcome on the way back */
	uint32_t cpu;
	uint64_t before[4];
	uint64_t after[4];
};

void cpu_x86_cpuid(void *state, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx);
void cpu_interrupt(void *cpu, int mask);
_Noreturn void cpu_loop_exit_noexc(void *cpu);
void *qemu_get_cpu(int index);

static void (*lock_qemu)(const char *file, int line);
static void (*unlock_qemu)(void);
static int link_fd;
static helper *originals[INSTRUCTIONS];

/* Leaves and registers that the model has declined, so that they cost no second question. */
static uint32_t declined[INSTRUCTIONS][1024];

static _Noreturn void fail(const char *what)
{
	fprintf(stderr, "imcvm: this QEMU cannot be hooked: %s\n", what);
	exit(1);
}

static uint32_t apic_id(uint64_t *registers)
{
	uint32_t eax, ebx, ecx, edx;

	cpu_x86_cpuid(registers, 1, 0, &eax, &ebx, &ecx, &edx);
	return ebx >> 24;
}

static void raise_nmi(uint32_t cpu)
{
	lock_qemu(__FILE__, __LINE__);
	cpu_interrupt(qemu_get_cpu((int)cpu), QEMU_INTERRUPT_NMI);
	unlock_qemu();
}

static bool ask(enum instruction instruction, const uint64_t *before, uint64_t *registers)
{
	const uint32_t key = (uint32_t)before[instruction == CPUID ? EAX : ECX];
	uint32_t *memo = &declined[instruction][key % 1021];
	struct message message = { .kind = instruction };

	if (*memo == key + 1)
		return false;
	message.cpu = apic_id(registers);
	memcpy(message.before, before, sizeof(message.before));
	memcpy(message.after, registers, sizeof(message.after));
	if (send(link_fd, &message, sizeof(message), 0) != sizeof(message) ||
	    recv(link_fd, &message, sizeof(message), MSG_WAITALL) != sizeof(message))
		fail("the model has gone");
	if (message.kind == NOT_OURS) {
		*memo = key + 1;
		return false;
	}
	memcpy(registers, message.after, sizeof(message.after));
	if (message.kind == DONE_THEN_NMI)
		raise_nmi(message.cpu);
	return true;
}

/* The model edits QEMU's own answer. */
static void on_cpuid(uint64_t *registers)
{
	uint64_t before[4];

	memcpy(before, registers, sizeof(before));
	originals[CPUID](registers);
	ask(CPUID, before, registers);
}

static void on_rdmsr(uint64_t *registers)
{
	if (!ask(RDMSR, registers, registers))
		originals[RDMSR](registers);
}

static void on_wrmsr(uint64_t *registers)
{
	if (!ask(WRMSR, registers, registers))
		originals[WRMSR](registers);
}

/* QEMU's own always raises an exception, so there is no translated code to return to. */
static void on_rdpmc(uint64_t *registers)
{
	if (!ask(RDPMC, registers, registers))
		originals[RDPMC](registers);
	registers[RIP] += RDPMC_BYTES;
	cpu_loop_exit_noexc(qemu_get_cpu((int)apic_id(registers)));
}

struct span {
	uint8_t *start, *end;
};

static struct span image, code, constants, tables;

static int find_segments(struct dl_phdr_info *program, size_t size, void *unused)
{
	(void)size, (void)unused;
	image.start = (uint8_t *)program->dlpi_addr; /* NOLINT(performance-no-int-to-ptr) */
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &program->dlpi_phdr[i];
		struct span span = { image.start + header->p_vaddr,
				     image.start + header->p_vaddr + header->p_memsz };

		if (header->p_type == PT_GNU_RELRO)
			tables = span;
		else if (header->p_type == PT_LOAD && header->p_flags == (PF_R | PF_X))
			code = span;
		else if (header->p_type == PT_LOAD && header->p_flags == PF_R)
			constants = span;
	}
	return 1; /* the first object is the program */
}

static bool holds(struct span span, const void *address)
{
	return span.start <= (const uint8_t *)address && (const uint8_t *)address < span.end;
}

static void overwrite(void *place, const void *bytes, size_t size, int protection)
{
	uint8_t *page = (uint8_t *)place - (uintptr_t)place % PAGE;
	const size_t length = (size_t)((uint8_t *)place + size - page);

	if (mprotect(page, length, PROT_READ | PROT_WRITE))
		fail("its pages stay read-only");
	memcpy(place, bytes, size);
	mprotect(page, length, protection);
}

static void **table_entry(const char *name)
{
	for (void **entry = (void **)tables.start; holds(tables, entry + 1); entry++)
		if (holds(code, entry[0]) && holds(constants, entry[1]) && !strcmp(entry[1], name))
			return entry;
	fail(name);
}

static void redirect_lea(const uint8_t *from, const uint8_t *to)
{
	for (uint8_t *lea = code.start; lea + 7 <= code.end; lea++) {
		int32_t distance;

		if ((lea[0] & 0xfb) != 0x48 || lea[1] != 0x8d || (lea[2] & 0xc7) != 0x05)
			continue;
		memcpy(&distance, lea + 3, sizeof(distance));
		if (lea + 7 + distance == from) {
			distance = (int32_t)(to - (lea + 7));
			overwrite(lea + 3, &distance, sizeof(distance), PROT_READ | PROT_EXEC);
		}
	}
}

static const char *const names[INSTRUCTIONS] = { "cpuid", "rdmsr", "wrmsr", "rdpmc" };
static helper *const ours[INSTRUCTIONS] = { on_cpuid, on_rdmsr, on_wrmsr, on_rdpmc };

static void *exported(const char *prefix, const char *name)
{
	char symbol[64];
	void *address;

	snprintf(symbol, sizeof(symbol), "%s%s", prefix, name);
	address = dlsym(RTLD_DEFAULT, symbol);
	if (!address)
		fail(symbol);
	return address;
}

static void hook_qemu_10(void)
{
	lock_qemu = exported("bql_", "lock_impl");
	unlock_qemu = exported("bql_", "unlock");
	/* x-pci-proxy-dev asks KVM for an interrupt line even without KVM: let that merely fail. */
	*(void **)exported("kvm_", "state") = calloc(1, 1 << 20);
	for (int i = 0; i < INSTRUCTIONS; i++) {
		helper **function = exported("helper_info_", names[i]);

		originals[i] = *function;
		*function = ours[i];
	}
}

static void hook_qemu_7(void)
{
	uint8_t *jumps; /* a lea reaches only 2 GiB, so it goes through a jump beside the program */

	lock_qemu = exported("qemu_mutex_", "lock_iothread_impl");
	unlock_qemu = exported("qemu_mutex_", "unlock_iothread");
	dl_iterate_phdr(find_segments, NULL);
	jumps = mmap(image.start - PAGE, PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (jumps == MAP_FAILED)
		fail("no room beside it");
	for (size_t i = 0; i < INSTRUCTIONS; i++) {
		static const uint8_t indirect_jump[] = {
			0xff, 0x25, 0, 0, 0, 0
		}; /* jmp *0(%rip) */
		void **entry = table_entry(names[i]);
		uint8_t *jump = jumps + JUMP_SIZE * i;

		memcpy(jump, indirect_jump, sizeof(indirect_jump));
		memcpy(jump + sizeof(indirect_jump), &ours[i], sizeof(ours[i]));
		originals[i] = (helper *)*entry;
		redirect_lea(*entry, jump);
		overwrite(entry, &jump, sizeof(jump), PROT_READ);
	}
	mprotect(jumps, PAGE, PROT_READ | PROT_EXEC);
}

__attribute__((constructor)) static void install(void)
{
	const char *link = getenv("IMCVM_PROCESSOR_FD");

	if (!link)
		fail("IMCVM_PROCESSOR_FD is not set");
	link_fd = atoi(link);
	if (dlsym(RTLD_DEFAULT, "helper_info_cpuid"))
		hook_qemu_10();
	else
		hook_qemu_7();
}
