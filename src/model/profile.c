#include "model/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/record.h"

enum { FUNCTIONS_KEPT = 20 };

struct function {
	const char *name;
	uint64_t events;
};

const char *profile_call_name(const struct profile *profile, const struct call *call)
{
	if (call->function || !call->file)
		return text_or(call->function, "[unknown]");
	if (!profile->has_symbols)
		return formatted("%s+0x%" PRIx64, basename(call->file), call->offset);
	return *call->file == '[' ? call->file : formatted("[%s]", basename(call->file));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct function *)a)->name, ((const struct function *)b)->name);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->events != b->events ? ORDER(b->events, a->events) : by_name(a, b);
}

void profile_add_functions(const struct profile *profile, struct record *summary)
{
	static const struct call unknown;
	struct function *functions = memory_zeroed(profile->count, sizeof *functions);
	size_t count = 0;
	double all = 0;

	for (size_t i = 0; i < profile->count; i++) {
		const struct call_stack *stack = &profile->stacks[i];
		const struct call *innermost =
			stack->depth ? &stack->calls[stack->depth - 1] : &unknown;

		functions[i] =
			(struct function){ profile_call_name(profile, innermost), stack->events };
		all += (double)stack->events;
	}
	memory_sort(functions, profile->count, sizeof *functions, by_name);
	for (size_t i = 0; i < profile->count; i++) {
		if (count > 0 && by_name(&functions[count - 1], &functions[i]) == 0)
			functions[count - 1].events += functions[i].events;
		else
			functions[count++] = functions[i];
	}
	memory_sort(functions, count, sizeof *functions, heaviest_first);
	summary->lists |= SCOPE_BIT(SCOPE_FUNCTION);
	for (size_t i = 0; i < count && i < FUNCTIONS_KEPT && functions[i].events > 0; i++) {
		struct row row = row_of(SCOPE_FUNCTION, MACHINE);

		row.name = functions[i].name;
		row.function_share = to_millionths((double)functions[i].events / all);
		record_add_copy(summary, &row);
	}
	summary->summary.function_event = record_keep(summary, profile->event);
	summary->summary.function_samples = count_of(profile->samples);
	free(functions);
}
