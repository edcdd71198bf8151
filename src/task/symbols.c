#include "task/symbols.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

const bool symbols_available = true;

struct symbols {
	Dwfl *session;
	Dwfl_Module *module;
	struct id_map readable_names; /* by the address of the name in libdw's memory */
};

/*
 * From libiberty, whose header is in a different place on each distribution. It knows C++ and both
 * schemes of Rust. Without options it leaves out the parameters, as perf does.
 */
#ifdef HAVE_LIBIBERTY
char *cplus_demangle(const char *mangled, int options);
#else
#define cplus_demangle(mangled, options) NULL
#endif

#ifdef STATIC_PROGRAM
/*
 * libdw would load the machine's libdebuginfod, and with it a second C library, which crashes a
 * static program. The linker sends its calls of dlopen() here.
 */
void *no_dlopen(const char *file, int mode) __asm__("__wrap_dlopen");
void *no_dlopen(const char *file, int mode)
{
	(void)file, (void)mode;
	return NULL;
}
#endif

/* Many frames share a function, and demangling is slow. */
static const char *demangled(struct symbols *symbols, const char *name)
{
	const char *known = id_map_text(&symbols->readable_names, (uintptr_t)name);
	char *readable;

	if (known)
		return known;
	readable = cplus_demangle(name, 0);
	known = id_map_add_text(&symbols->readable_names, (uintptr_t)name, text_or(readable, name));
	free(readable);
	return known;
}

struct symbols *symbols_open(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	struct symbols *symbols;
	struct stat status;

	if (*path != '/' || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	/* With this set, libdw would download debug files, and imctop stays off the network. */
	unsetenv("DEBUGINFOD_URLS");
	symbols = memory_zeroed(1, sizeof *symbols);
	symbols->session = memory_require(dwfl_begin(&callbacks));
	symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
	dwfl_report_end(symbols->session, NULL, NULL);
	if (symbols->module)
		return symbols;
	symbols_close(symbols);
	return NULL;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	id_map_free(&symbols->readable_names, free);
	dwfl_end(symbols->session);
	free(symbols);
}

const char *symbols_name(struct symbols *symbols, uint64_t file_offset)
{
	GElf_Addr bias = 0;
	Elf *elf = symbols ? dwfl_module_getelf(symbols->module, &bias) : NULL;
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		GElf_Off into;
		GElf_Sym symbol;
		const char *name;

		if (segment.p_type != PT_LOAD || file_offset - segment.p_offset >= segment.p_filesz)
			continue;
		name = dwfl_module_addrinfo(symbols->module,
					    file_offset - segment.p_offset + segment.p_vaddr + bias,
					    &into, &symbol, NULL, NULL, NULL);
		/* In a stripped file the nearest label can be another function's altogether. */
		return name && into < symbol.st_size ? demangled(symbols, name) : NULL;
	}
	return NULL;
}
