#include "task/entry.h"

#include <string.h>

struct cursor {
	const char *at;
	size_t left;
	bool overrun;
};

static void take(struct cursor *cursor, void *to, size_t size)
{
	if (size > cursor->left) {
		cursor->overrun = true;
		memset(to, 0, size);
		return;
	}
	memcpy(to, cursor->at, size);
	cursor->at += size;
	cursor->left -= size;
}

static uint64_t take_u64(struct cursor *cursor)
{
	uint64_t value;

	take(cursor, &value, sizeof value);
	return value;
}

static uint32_t take_u32(struct cursor *cursor)
{
	uint32_t value;

	take(cursor, &value, sizeof value);
	return value;
}

static const char *take_text(struct cursor *cursor)
{
	cursor->overrun |= !memchr(cursor->at, '\0', cursor->left);
	return cursor->at;
}

static void push_frame(struct ring_entry *entry, uint64_t address)
{
	if (entry->depth < STACK_DEPTH_LIMIT)
		entry->stack[entry->depth++] = address;
}

static void take_callchain(struct cursor *cursor, struct ring_entry *entry)
{
	bool in_user = false;

	for (uint64_t left = take_u64(cursor); left > 0 && !cursor->overrun; left--) {
		uint64_t address = take_u64(cursor);

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			in_user = address == (uint64_t)PERF_CONTEXT_USER;
		/*
		 * A return address can lie just past the end of a caller, if the call never
		 * returns.
		 */
		else if (in_user && address > 0)
			push_frame(entry, address - (entry->depth > 0));
	}
}

/* The LBR holds the calls that have not returned. The sampled address is still the innermost. */
static void take_branch_stack(struct cursor *cursor, struct ring_entry *entry)
{
	uint64_t count = take_u64(cursor);

	if (count > 0 && entry->depth > 1)
		entry->depth = 1;
	for (; count > 0 && !cursor->overrun; count--) {
		struct perf_branch_entry call;

		take(cursor, &call, sizeof call);
		if (entry->depth == 0)
			push_frame(entry, call.to);
		push_frame(entry, call.from);
	}
}

/* The event's count comes first, and then a word for each flag of the format. */
static void skip_reading(struct cursor *cursor, uint64_t read_format)
{
	for (int i = 0; i <= __builtin_popcountll(read_format); i++)
		take_u64(cursor);
}

static void take_sample(struct cursor *cursor, const struct entry_format *format,
			struct ring_entry *entry)
{
	entry->type = ENTRY_SAMPLE;
	entry->pid = take_u32(cursor);
	take_u32(cursor); /* the thread */
	entry->time_ns = take_u64(cursor);
	if (format->sample_type & PERF_SAMPLE_ID)
		entry->event_id = take_u64(cursor);
	entry->count = format->sample_type & PERF_SAMPLE_PERIOD ? take_u64(cursor) : format->period;
	if (format->sample_type & PERF_SAMPLE_READ)
		skip_reading(cursor, format->read_format);
	if (format->sample_type & PERF_SAMPLE_CALLCHAIN)
		take_callchain(cursor, entry);
	if (format->sample_type & PERF_SAMPLE_BRANCH_STACK)
		take_branch_stack(cursor, entry);
	if (format->sample_type & RING_SAMPLE_CGROUP)
		entry->cgroup = take_u64(cursor);
}

static void take_event(struct cursor *cursor, struct perf_event_header header,
		       struct ring_entry *entry)
{
	switch (header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		entry->pid = take_u32(cursor);
		entry->parent = take_u32(cursor);
		if (take_u32(cursor) == entry->pid)
			entry->type = header.type == PERF_RECORD_FORK ? ENTRY_FORK : ENTRY_EXIT;
		break;
	case PERF_RECORD_COMM:
		entry->pid = take_u32(cursor);
		if (take_u32(cursor) == entry->pid)
			entry->type = ENTRY_NAME;
		entry->is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		entry->text = take_text(cursor);
		break;
	case PERF_RECORD_MMAP:
		entry->type = ENTRY_MAPPING;
		entry->pid = take_u32(cursor);
		take_u32(cursor);
		entry->start = take_u64(cursor);
		entry->length = take_u64(cursor);
		entry->file_offset = take_u64(cursor);
		entry->text = take_text(cursor);
		break;
	case RING_RECORD_CGROUP:
		entry->type = ENTRY_CGROUP;
		entry->cgroup = take_u64(cursor);
		entry->text = take_text(cursor);
		break;
	case PERF_RECORD_LOST:
		entry->type = ENTRY_OVERFLOW;
		take_u64(cursor); /* the event's id */
		entry->count = take_u64(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		entry->type = ENTRY_LOST;
		entry->count = take_u64(cursor);
		break;
	case PERF_RECORD_THROTTLE:
		entry->type = ENTRY_THROTTLE;
		break;
	default:
		break;
	}
}

bool entry_decode(const void *bytes, size_t size, const struct entry_format *format,
		  struct ring_entry *entry)
{
	/* Every entry but a sample ends with the pid and the tid, the time, and perhaps the id. */
	const size_t trailer = (format->sample_type & PERF_SAMPLE_ID ? 3 : 2) * sizeof(uint64_t);
	struct cursor cursor = { bytes, size, false };
	struct perf_event_header header;

	memset(entry, 0, offsetof(struct ring_entry, stack));
	take(&cursor, &header, sizeof header);
	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(&cursor, format, entry);
	} else if (cursor.left >= trailer) {
		cursor.left -= trailer;
		memcpy(&entry->time_ns, cursor.at + cursor.left + sizeof(uint64_t),
		       sizeof(uint64_t));
		take_event(&cursor, header, entry);
	} else {
		return false;
	}
	return !cursor.overrun;
}
