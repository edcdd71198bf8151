#include "task/stacks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "task/symbols.h"

#define NO_FILE UINT64_MAX

struct file {
	char *path;
	struct symbols *symbols;
};

struct mapping {
	uint64_t start, length, file_offset;
	size_t file;
};

struct address_space {
	uint64_t pid;
	struct mapping *mappings; /* the newest last */
	size_t count;
};

/* Kept by file and offset, because symbols are too slow to look up while the command runs. */
struct frame {
	uint64_t file;
	uint64_t offset;
};

struct stack {
	uint64_t events;
	struct cycles cycles;
	char process[64];
	size_t depth;
	struct frame frames[];
};

struct stacks {
	struct file *files;
	size_t file_count;
	struct id_map spaces;
	void *tree; /* of the stacks, to find an equal one */
	struct stack **list;
	size_t count;
	uint64_t samples;
	struct call_stack *resolved; /* for each of the list */
};

struct stacks *stacks_new(void)
{
	return memory_zeroed(1, sizeof(struct stacks));
}

static void free_space(void *space)
{
	free(((struct address_space *)space)->mappings);
	free(space);
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	for (size_t i = 0; i < stacks->file_count; i++) {
		symbols_close(stacks->files[i].symbols);
		free(stacks->files[i].path);
	}
	for (size_t i = 0; stacks->resolved && i < stacks->count; i++)
		free(stacks->resolved[i].calls);
	free(stacks->resolved);
	free(stacks->files);
	id_map_free(&stacks->spaces, free_space);
	tdestroy(stacks->tree, free);
	free(stacks->list);
	free(stacks);
}

static struct address_space *space_of(struct stacks *stacks, uint32_t pid)
{
	return id_map_get(&stacks->spaces, pid, sizeof(struct address_space));
}

static void add_mapping(struct stacks *stacks, const struct ring_entry *entry)
{
	struct address_space *space = space_of(stacks, entry->pid);
	size_t file = 0;

	while (file < stacks->file_count && strcmp(stacks->files[file].path, entry->text) != 0)
		file++;
	if (file == stacks->file_count)
		APPEND(stacks->files, stacks->file_count)->path =
			memory_require(strdup(entry->text));
	*APPEND(space->mappings, space->count) =
		(struct mapping){ entry->start, entry->length, entry->file_offset, file };
}

static void inherit_mappings(struct stacks *stacks, const struct ring_entry *entry)
{
	const struct address_space *parent = space_of(stacks, entry->parent);
	struct address_space *child = space_of(stacks, entry->pid);

	child->count = 0;
	for (size_t i = 0; i < parent->count; i++)
		*APPEND(child->mappings, child->count) = parent->mappings[i];
}

static struct frame locate(const struct address_space *space, uint64_t address)
{
	for (size_t i = space->count; i-- > 0;) {
		const struct mapping *mapping = &space->mappings[i];

		if (address - mapping->start < mapping->length)
			return (struct frame){ mapping->file,
					       address - mapping->start + mapping->file_offset };
	}
	return (struct frame){ NO_FILE, 0 };
}

static int by_frames(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;
	int order =
		a->depth != b->depth ? ORDER(a->depth, b->depth) : strcmp(a->process, b->process);

	return order ? order : memcmp(a->frames, b->frames, a->depth * sizeof *a->frames);
}

static void add_sample(struct stacks *stacks, const struct ring_entry *entry, const char *process)
{
	const struct address_space *space = space_of(stacks, entry->pid);
	struct stack *stack =
		memory_zeroed(1, sizeof *stack + entry->depth * sizeof *stack->frames);
	struct stack *known;

	TEXT_SET(stack->process, process);
	/* Without frame pointers the chain runs into garbage, which makes every stack unique. */
	while (stack->depth < entry->depth &&
	       (stack->depth == 0 || stack->frames[stack->depth - 1].file != NO_FILE)) {
		stack->frames[stack->depth] = locate(space, entry->stack[stack->depth]);
		stack->depth++;
	}
	known = *(struct stack **)memory_require(tsearch(stack, &stacks->tree, by_frames));
	if (entry->role == TERM_MAIN)
		known->events += entry->count;
	else
		known->cycles.of[entry->role - TERM_CYCLES] += (double)entry->count;
	stacks->samples += entry->role == TERM_MAIN;
	if (known != stack) {
		free(stack);
		return;
	}
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
	*APPEND(stacks->list, stacks->count) = stack;
}

void stacks_add(struct stacks *stacks, const struct ring_entry *entry, const char *process)
{
	if (entry->type == ENTRY_SAMPLE)
		add_sample(stacks, entry, process);
	else if (entry->type == ENTRY_MAPPING)
		add_mapping(stacks, entry);
	else if (entry->type == ENTRY_FORK)
		inherit_mappings(stacks, entry);
	else if (entry->type == ENTRY_NAME && entry->is_exec)
		space_of(stacks, entry->pid)->count = 0;
}

static struct call call_at(const struct stacks *stacks, struct frame frame)
{
	const struct file *file = frame.file == NO_FILE ? NULL : &stacks->files[frame.file];

	if (!file)
		return (struct call){ 0 };
	return (struct call){ symbols_name(file->symbols, frame.offset), file->path, frame.offset };
}

void stacks_resolve(struct stacks *stacks, struct profile *profile)
{
	for (size_t i = 0; i < stacks->file_count; i++)
		stacks->files[i].symbols = symbols_open(stacks->files[i].path);
	stacks->resolved = memory_zeroed(stacks->count, sizeof *stacks->resolved);
	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = stacks->list[i];
		struct call *calls = memory_zeroed(stack->depth, sizeof *calls);

		for (size_t depth = 0; depth < stack->depth; depth++)
			calls[stack->depth - 1 - depth] = call_at(stacks, stack->frames[depth]);
		stacks->resolved[i] = (struct call_stack){ stack->process, stack->events,
							   stack->cycles, calls, stack->depth };
	}
	profile->stacks = stacks->resolved;
	profile->count = stacks->count;
	profile->samples = stacks->samples;
}
