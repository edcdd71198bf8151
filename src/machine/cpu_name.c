#include "machine/cpu_name.h"

#include "base/memory.h"
#include "base/text.h"

/* The numbers in both tables are those of Linux's arch/arm64/include/asm/cputype.h. */
static const struct {
	int implementer;
	const char *name;
} makers[] = {
	{ 0x41, "Arm" },       { 0x42, "Broadcom" }, { 0x43, "Cavium" },   { 0x46, "Fujitsu" },
	{ 0x48, "HiSilicon" }, { 0x4e, "NVIDIA" },   { 0x51, "Qualcomm" }, { 0x61, "Apple" },
	{ 0x6d, "Microsoft" }, { 0xc0, "Ampere" },
};

static const struct {
	int implementer;
	int first_part;
	int last_part;
	const char *name;
} parts[] = {
	{ 0x41, 0xd03, 0xd03, "Cortex-A53" },	{ 0x41, 0xd04, 0xd04, "Cortex-A35" },
	{ 0x41, 0xd05, 0xd05, "Cortex-A55" },	{ 0x41, 0xd07, 0xd07, "Cortex-A57" },
	{ 0x41, 0xd08, 0xd08, "Cortex-A72" },	{ 0x41, 0xd09, 0xd09, "Cortex-A73" },
	{ 0x41, 0xd0a, 0xd0a, "Cortex-A75" },	{ 0x41, 0xd0b, 0xd0b, "Cortex-A76" },
	{ 0x41, 0xd0c, 0xd0c, "Neoverse N1" },	{ 0x41, 0xd0d, 0xd0d, "Cortex-A77" },
	{ 0x41, 0xd40, 0xd40, "Neoverse V1" },	{ 0x41, 0xd41, 0xd41, "Cortex-A78" },
	{ 0x41, 0xd42, 0xd42, "Cortex-A78AE" }, { 0x41, 0xd44, 0xd44, "Cortex-X1" },
	{ 0x41, 0xd46, 0xd46, "Cortex-A510" },	{ 0x41, 0xd47, 0xd47, "Cortex-A710" },
	{ 0x41, 0xd48, 0xd48, "Cortex-X2" },	{ 0x41, 0xd49, 0xd49, "Neoverse N2" },
	{ 0x41, 0xd4b, 0xd4b, "Cortex-A78C" },	{ 0x41, 0xd4d, 0xd4d, "Cortex-A715" },
	{ 0x41, 0xd4e, 0xd4e, "Cortex-X3" },	{ 0x41, 0xd4f, 0xd4f, "Neoverse V2" },
	{ 0x41, 0xd80, 0xd80, "Cortex-A520" },	{ 0x41, 0xd81, 0xd81, "Cortex-A720" },
	{ 0x41, 0xd82, 0xd82, "Cortex-X4" },	{ 0x41, 0xd83, 0xd83, "Neoverse V3AE" },
	{ 0x41, 0xd84, 0xd84, "Neoverse V3" },	{ 0x41, 0xd85, 0xd85, "Cortex-X925" },
	{ 0x41, 0xd87, 0xd87, "Cortex-A725" },	{ 0x41, 0xd8e, 0xd8e, "Neoverse N3" },
	{ 0x46, 0x001, 0x001, "A64FX" },	{ 0x46, 0x003, 0x003, "MONAKA" },
	{ 0x48, 0xd01, 0xd01, "Kunpeng 920" },	{ 0x4e, 0x010, 0x010, "Vera" },
	{ 0x61, 0x022, 0x023, "M1" },		{ 0x61, 0x024, 0x025, "M1 Pro" },
	{ 0x61, 0x028, 0x029, "M1 Max" },	{ 0x61, 0x032, 0x033, "M2" },
	{ 0x61, 0x034, 0x035, "M2 Pro" },	{ 0x61, 0x038, 0x039, "M2 Max" },
	{ 0x6d, 0xd49, 0xd49, "Cobalt 100" },	{ 0xc0, 0xac3, 0xac4, "AmpereOne" },
};

static const char *maker_name(const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < COUNT_OF(makers); i++)
		if (makers[i].implementer == cpu->implementer)
			return makers[i].name;
	return formatted("Arm implementer 0x%02x", (unsigned)cpu->implementer);
}

const char *cpu_name(const struct cpu_identity *cpu)
{
	/* A 32-bit Arm kernel has a model name too, but that names only the architecture. */
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].implementer == cpu->implementer && cpu->part >= parts[i].first_part &&
		    cpu->part <= parts[i].last_part)
			return formatted("%s %s", maker_name(cpu), parts[i].name);
	if (*cpu->name || cpu->implementer < 0)
		return formatted("%s", text_or(cpu->name, cpu->other_name));
	if (cpu->part < 0)
		return maker_name(cpu);
	return formatted("%s part 0x%03x", maker_name(cpu), (unsigned)cpu->part);
}
