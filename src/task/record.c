#include "task/record.h"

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

static void push_frame(struct record *record, uint64_t address)
{
	if (record->depth < STACK_DEPTH_LIMIT)
		record->stack[record->depth++] = address;
}

static void take_callchain(struct cursor *cursor, struct record *record)
{
	bool in_user = false;

	for (uint64_t left = take_u64(cursor); left > 0 && !cursor->overrun; left--) {
		uint64_t address = take_u64(cursor);

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			in_user = address == (uint64_t)PERF_CONTEXT_USER;
		/* A return address can lie just past the end of a caller that never expects one. */
		else if (in_user && address > 0)
			push_frame(record, address - (record->depth > 0));
	}
}

/* The LBR holds the calls that have not returned. The sampled address is still the innermost. */
static void take_branch_stack(struct cursor *cursor, struct record *record)
{
	uint64_t count = take_u64(cursor);

	if (count > 0 && record->depth > 1)
		record->depth = 1;
	for (; count > 0 && !cursor->overrun; count--) {
		struct perf_branch_entry call;

		take(cursor, &call, sizeof call);
		if (record->depth == 0)
			push_frame(record, call.to);
		push_frame(record, call.from);
	}
}

static void take_sample(struct cursor *cursor, const struct record_format *format,
			struct record *record)
{
	record->type = RECORD_SAMPLE;
	record->pid = take_u32(cursor);
	take_u32(cursor); /* the thread */
	record->time_ns = take_u64(cursor);
	record->count =
		format->sample_type & PERF_SAMPLE_PERIOD ? take_u64(cursor) : format->period;
	if (format->sample_type & PERF_SAMPLE_CALLCHAIN)
		take_callchain(cursor, record);
	if (format->sample_type & PERF_SAMPLE_BRANCH_STACK)
		take_branch_stack(cursor, record);
	if (format->sample_type & PERF_SAMPLE_CGROUP)
		record->cgroup = take_u64(cursor);
}

static void take_event(struct cursor *cursor, struct perf_event_header header,
		       struct record *record)
{
	switch (header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = take_u32(cursor);
		record->parent = take_u32(cursor);
		if (take_u32(cursor) == record->pid)
			record->type = header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		break;
	case PERF_RECORD_COMM:
		record->pid = take_u32(cursor);
		if (take_u32(cursor) == record->pid)
			record->type = RECORD_NAME;
		record->is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		record->text = take_text(cursor);
		break;
	case PERF_RECORD_MMAP:
		record->type = RECORD_MAPPING;
		record->pid = take_u32(cursor);
		take_u32(cursor);
		record->start = take_u64(cursor);
		record->length = take_u64(cursor);
		record->file_offset = take_u64(cursor);
		record->text = take_text(cursor);
		break;
	case PERF_RECORD_CGROUP:
		record->type = RECORD_CGROUP;
		record->cgroup = take_u64(cursor);
		record->text = take_text(cursor);
		break;
	case PERF_RECORD_LOST:
		record->type = RECORD_OVERFLOW;
		take_u64(cursor); /* the event's id */
		record->count = take_u64(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->type = RECORD_LOST;
		record->count = take_u64(cursor);
		break;
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		break;
	default:
		break;
	}
}

bool record_decode(const void *bytes, size_t size, const struct record_format *format,
		   struct record *record)
{
	/* Every record but a sample ends with the pid, the tid and the time. */
	enum { TRAILER = 2 * sizeof(uint64_t) };
	struct cursor cursor = { bytes, size, false };
	struct perf_event_header header;

	memset(record, 0, offsetof(struct record, stack));
	take(&cursor, &header, sizeof header);
	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(&cursor, format, record);
	} else if (cursor.left >= TRAILER) {
		memcpy(&record->time_ns, cursor.at + cursor.left - sizeof(uint64_t),
		       sizeof(uint64_t));
		cursor.left -= TRAILER;
		take_event(&cursor, header, record);
	} else {
		return false;
	}
	return !cursor.overrun;
}
