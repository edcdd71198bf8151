#include "task/program.h"

#include <fnmatch.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

enum { WORDS_LIMIT = 1 << 20 };

/*
 * The script is the first word that is no option. An option that is not listed may hold code, or
 * have a value that looks like a script, so it ends the search.
 */
static const struct interpreter {
	const char *names; /* all three are globs */
	const char *lone_options;
	const char *options_with_value;
} interpreters[] = {
	{ "@(python|pypy)*([0-9.])?(t)", "-+([bBdEiIOPqsSuvx])?(m)|-m|-[WX]?*", "-[WX]" },
	{ "@(ba|da|k|z|)sh", "-+([aeilnuvx])|--@(login|norc|noprofile|posix)", "-*([aeux])o" },
	{ "perl*([0-9.])", "-+([tTwW])|-[IM]?*", "-I" },
	{ "ruby*([0-9.])", "-w|-[IWr]?*|--@(y|)jit", "-[Ir]" },
	{ "node?(js)", "--!(eval|print)=*|--@(no-|enable-|expose-|experimental-strip|inspect)*",
	  "-r|--require" },
	{ "java", "-[DX]*|-@(server|ea|jar|m)|-@(javaagent|agentlib|verbose):*|--*=*",
	  "-@(cp|classpath|p)|--@(class-path|module-path|add-opens|add-exports|add-modules)" },
	{ "julia", "--!(eval|print)=*|-[Otp][0-9a]*|--project", "-[tp]" },
	{ "php*([0-9.])", "-f", "-[cd]" },
	{ "@(Rscript|lua?(jit)*([0-9.])|tclsh*([0-9.]))", "--vanilla", "" },
};

static bool matches(const char *alternatives, const char *word)
{
	return *word && fnmatch(formatted("@(%s)", alternatives), word, FNM_EXTMATCH) == 0;
}

static const char *next_word(const char *word)
{
	return word + strlen(word) + 1;
}

static const char *find_script(const struct interpreter *interpreter, const char *word,
			       const char *end)
{
	for (; word < end && (*word == '-' || *word == '+' || *word == '@');
	     word = next_word(word)) {
		if (matches(interpreter->options_with_value, word) && next_word(word) < end)
			word = next_word(word);
		else if (!matches(interpreter->lone_options, word))
			return NULL;
	}
	return word < end ? text_or(basename(word), NULL) : NULL;
}

const char *program_in(const char *words, size_t size)
{
	const char *program = *words == '-' ? basename(words + 1) : basename(words), *script = NULL;

	/* Servers overwrite their arguments with a title, which may name users and queries. */
	if (!*program || strpbrk(words, " \t\n"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(interpreters) && !script; i++)
		if (matches(interpreters[i].names, program))
			script = find_script(&interpreters[i], next_word(words), words + size);
	return script ? formatted("%s %s", program, script) : formatted("%s", program);
}

const char *program_of(uint32_t pid)
{
	struct buffer words = { 0 };
	const char *program = NULL;

	if (buffer_read_file(&words, formatted("/proc/%u/cmdline", pid), WORDS_LIMIT) == 0 &&
	    words.length > 0)
		program = program_in(words.data, words.length);
	buffer_free(&words);
	return program;
}
