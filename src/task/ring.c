#include "task/ring.h"

#include <math.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "counter/perf_event.h"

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

static void take_sample(struct cursor *cursor, const struct perf_event_attr *attr,
			struct ring_entry *entry)
{
	entry->type = ENTRY_SAMPLE;
	entry->pid = take_u32(cursor);
	take_u32(cursor); /* the thread */
	entry->time_ns = take_u64(cursor);
	if (attr->sample_type & PERF_SAMPLE_ID)
		entry->event_id = take_u64(cursor);
	entry->count =
		attr->sample_type & PERF_SAMPLE_PERIOD ? take_u64(cursor) : attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_READ)
		skip_reading(cursor, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		take_callchain(cursor, entry);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		take_branch_stack(cursor, entry);
	if (attr->sample_type & RING_SAMPLE_CGROUP)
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

bool entry_decode(const void *bytes, size_t size, const struct perf_event_attr *attr,
		  struct ring_entry *entry)
{
	/* Every entry but a sample ends with the pid and the tid, the time, and perhaps the id. */
	const size_t trailer = (attr->sample_type & PERF_SAMPLE_ID ? 3 : 2) * sizeof(uint64_t);
	struct cursor cursor = { bytes, size, false };
	struct perf_event_header header;

	memset(entry, 0, offsetof(struct ring_entry, stack));
	take(&cursor, &header, sizeof header);
	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(&cursor, attr, entry);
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

/*
 * The kernel can keep a frequency by itself, but it then samples an idle CPU as often as a busy
 * one, and its period follows a burst too late, which favours the lighter task.
 */

/*
 * These are shares of `most_hertz`. Each change loses the events since the last sample, so the
 * period is left alone over a wide range.
 */
#define AIMED_SHARE 0.7
#define LOW_SHARE 0.25

/* Far above the limit, the interrupts may be slowing the task, which hides its real rate. */
#define HELD_BACK_SHARE 1.5
#define HELD_BACK_FACTOR 3

/* A burst may soon be over, and must still have had this many samples at the new period. */
#define FEWEST_OF_A_BURST 32

#define LONGEST_WINDOW_SECONDS 1
#define SMALLEST_FACTOR 0.125 /* since a load that pauses may soon be back */
#define LONGEST_PERIOD 1e9

static double end_window(struct pace *pace, int64_t now_ns)
{
	double hertz = pace->samples / fmax(clock_seconds(now_ns - pace->window_start_ns), 1e-6);

	pace->samples = 0;
	pace->window_start_ns = now_ns;
	return hertz;
}

void pace_count(struct pace *pace, int64_t sample_ns)
{
	if (++pace->samples < PACE_WINDOW_SAMPLES)
		return;
	pace->highest_hertz = fmax(pace->highest_hertz, end_window(pace, sample_ns));
	pace->full_windows++;
}

bool pace_update(struct pace *pace, int64_t now_ns)
{
	double share = pace->highest_hertz / pace->most_hertz, factor;
	double largest_factor =
		fmax(pace->full_windows, 1) * PACE_WINDOW_SAMPLES / FEWEST_OF_A_BURST;
	uint64_t before = pace->period;

	pace->highest_hertz = 0;
	pace->full_windows = 0;
	if (share <= 1 && clock_seconds(now_ns - pace->window_start_ns) < LONGEST_WINDOW_SECONDS)
		return false;
	share = fmax(share, end_window(pace, now_ns) / pace->most_hertz);
	if (share >= LOW_SHARE && share <= 1)
		return false;
	factor = share / AIMED_SHARE * (share > HELD_BACK_SHARE ? HELD_BACK_FACTOR : 1);
	factor = fmin(fmax(factor, SMALLEST_FACTOR), largest_factor);
	/* An odd period is unlikely to alias with a loop. */
	pace->period = (uint64_t)fmax(fmin((double)before * factor, LONGEST_PERIOD),
				      (double)pace->shortest_period) |
		       1;
	return pace->period != before;
}

/* Even a short time without a counter matters, since it is just when another tool's task runs. */
#define UNSHARED_SHARE 0.999

enum { PAUSE_IN_CHECKS = 60 };

static size_t mapping_size(const struct ring *ring)
{
	return (size_t)getpagesize() + ring->size;
}

/* Sets attr->cgroup, from Linux 5.7, which older headers lack. The flags follow read_format. */
static void ask_for_new_cgroups(struct perf_event_attr *attr)
{
	char *place = (char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(__u64);
	struct {
		__u64 earlier : 32, cgroup : 1, later : 31;
	} flags;

	memcpy(&flags, place, sizeof flags);
	flags.cgroup = 1;
	memcpy(place, &flags, sizeof flags);
}

/* Only the first event reports forks, names and mappings, or each would come several times. */
static int add_event(struct ring *ring, const struct core_term *term, int leader)
{
	struct ring_event *event = &ring->events[ring->event_count];
	struct perf_event_attr attr = ring->attr;

	attr.config = term->config.words[0];
	attr.config1 = term->config.words[1];
	attr.config2 = term->config.words[2];
	if (ring->event_count > 0)
		attr.task = attr.comm = attr.comm_exec = attr.mmap = 0;
	else if (attr.sample_type & RING_SAMPLE_CGROUP)
		ask_for_new_cgroups(&attr);
	if (term->role >= TERM_CYCLES) {
		attr.freq = 0;
		attr.sample_period = ring->cycles_period;
	}
	if (term->role == ring->resting) {
		attr.disabled = 1;
		attr.enable_on_exec = 0;
	}
	*event = (struct ring_event){ .fd = perf_event_open(&attr, ring->pid, ring->cpu, leader) };
	if (event->fd < 0)
		return event->fd;
	ring->event_count++;
	if (ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id) < 0)
		return -errno;
	if (event != ring->events)
		return ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->events->fd) < 0 ? -errno :
											   0;
	ring->page =
		mmap(NULL, mapping_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
	return ring->page == MAP_FAILED ? -ENOMEM : 0;
}

/*
 * A software event needs no counter, so it runs whenever the command does, even if another tool
 * holds all the counters.
 */
static int open_timer(struct ring *ring)
{
	struct perf_event_attr attr = perf_event_describe(
		PERF_TYPE_SOFTWARE, (struct pmu_config){ { PERF_COUNT_SW_DUMMY } });

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = attr.disabled = attr.enable_on_exec = attr.exclude_kernel = 1;
	ring->timer_fd = perf_event_open(&attr, ring->pid, ring->cpu, -1);
	return ring->timer_fd < 0 ? ring->timer_fd : 0;
}

int ring_open(struct ring *ring, int epoll)
{
	/* Edge-triggered, since the events of a command hang up for good if it turns setuid. */
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };
	int error = 0, leader = -1;

	ring->event_count = 0;
	ring->page = MAP_FAILED;
	ring->timer_fd = -1;
	for (size_t i = 0; i < ring->part.term_count && !error; i++) {
		error = add_event(ring, &ring->part.terms[i], leader);
		/* The stalls follow the cycles, and are in their group. */
		leader = ring->part.terms[i].role == TERM_CYCLES ? ring->events[i].fd : leader;
	}
	if (!error && ring->times_command)
		error = open_timer(ring);
	if (!error && epoll_ctl(epoll, EPOLL_CTL_ADD, ring->events->fd, &interest) < 0)
		error = -errno;
	if (error)
		ring_close(ring);
	return error;
}

void ring_close(struct ring *ring)
{
	if (ring->page != MAP_FAILED)
		munmap(ring->page, mapping_size(ring));
	while (ring->event_count > 0)
		close(ring->events[--ring->event_count].fd);
	if (ring->timer_fd >= 0)
		close(ring->timer_fd);
}

/* A task's events outlive a CPU's time offline, and its children would not inherit new ones. */
bool ring_resume(struct ring *ring, int epoll)
{
	struct ring fresh = *ring;

	if (ring->pid >= 0)
		return true;
	if (ring_open(&fresh, epoll))
		return false;
	ring_close(ring);
	*ring = fresh;
	return true;
}

static void copy_out(const struct ring *ring, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t start = (size_t)(ring->page->data_tail % ring->size);
	size_t first = MIN(size, ring->size - start);

	memcpy(mempcpy(to, data + start, first), data, size - first);
}

size_t ring_peek(const struct ring *ring, struct buffer *to)
{
	struct perf_event_header header;

	if (ring->page->data_tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
		return 0;
	copy_out(ring, &header, sizeof header);
	copy_out(ring, buffer_reserve(to, header.size), header.size);
	return header.size;
}

void ring_skip(struct ring *ring, size_t size)
{
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size, __ATOMIC_RELEASE);
}

void ring_describe(struct ring *ring, struct ring_entry *entry)
{
	/* An entry that seems far older means that a time namespace has shifted our clock. */
	bool is_of_last_turn = (uint64_t)ring->turned_ns - entry->time_ns < NS_PER_SECOND;
	bool counts_remote =
		ring->resting == TERM_ROLES || (ring->resting == TERM_REMOTE) == is_of_last_turn;
	const struct core_term *term = ring->part.terms;

	for (size_t i = 0; i < ring->event_count; i++)
		if (entry->event_id && entry->event_id == ring->events[i].id)
			term = &ring->part.terms[i];
	entry->socket = ring->socket;
	entry->is_on_other_cores = term->is_on_other_cores;
	entry->role = term->role;
	entry->is_compared = term->has_remote_part && counts_remote;
	ring->has_read |= entry->type == ENTRY_SAMPLE && term->has_remote_part;
	if (term->role >= TERM_CYCLES)
		entry->count = ring->cycles_period;
	if (term->role == TERM_WRITE)
		entry->count = (uint64_t)((double)entry->count * fmax(ring->write_weight, 1));
}

void ring_keep_pace(struct ring *ring, int64_t now_ns)
{
	if (!ring->pace.period || !pace_update(&ring->pace, now_ns))
		return;
	ring->attr.sample_period = ring->pace.period;
	for (size_t i = 0; i < ring->event_count && ring->part.terms[i].role < TERM_CYCLES; i++)
		ioctl(ring->events[i].fd, PERF_EVENT_IOC_PERIOD, &ring->pace.period);
}

static void switch_role(const struct ring *ring, enum term_role role, unsigned long request)
{
	for (size_t i = 0; i < ring->event_count; i++)
		if (ring->part.terms[i].role == role)
			ioctl(ring->events[i].fd, request, 0);
}

void ring_begin_remote_turn(struct ring *ring)
{
	if (!ring->has_read) {
		ring->write_weight = 1;
		return;
	}
	ring->has_read = false;
	ring->resting = TERM_WRITE;
	switch_role(ring, TERM_WRITE, PERF_EVENT_IOC_DISABLE);
	switch_role(ring, TERM_REMOTE, PERF_EVENT_IOC_ENABLE);
	ring->turned_ns = clock_ns(CLOCK_MONOTONIC);
}

void ring_end_remote_turn(struct ring *ring, double write_weight)
{
	if (ring->resting != TERM_WRITE)
		return;
	ring->resting = TERM_REMOTE;
	switch_role(ring, TERM_REMOTE, PERF_EVENT_IOC_DISABLE);
	ring->turned_ns = clock_ns(CLOCK_MONOTONIC);
	switch_role(ring, TERM_WRITE, PERF_EVENT_IOC_ENABLE);
	ring->write_weight = write_weight;
}

static void add_run_time(struct ring *ring, struct coverage *coverage)
{
	struct ring_count now;

	if (read(ring->timer_fd, &now, sizeof now) <= 0)
		return;
	coverage->has_run_time = true;
	coverage->run_time_ns += (double)(now.running_ns - ring->last_run_time_ns);
	ring->last_run_time_ns = now.running_ns;
}

/* The bytes come first. If they had to share counters, the cycles and stalls pause for a while. */
static void make_room_for_bytes(struct ring *ring, bool bytes_lacked_room)
{
	if (ring->paused_checks > 0 && --ring->paused_checks == 0) {
		switch_role(ring, TERM_CYCLES, PERF_EVENT_IOC_ENABLE);
	} else if (ring->paused_checks == 0 && bytes_lacked_room) {
		switch_role(ring, TERM_CYCLES, PERF_EVENT_IOC_DISABLE);
		ring->paused_checks = PAUSE_IN_CHECKS;
	}
}

uint64_t ring_check(struct ring *ring, int epoll, struct coverage coverage[TERM_ROLES])
{
	uint64_t lost = 0;
	bool stopped = false, lacked_room = false;

	if (ring->times_command)
		add_run_time(ring, &coverage[TERM_MAIN]);
	for (size_t i = 0; i < ring->event_count; i++) {
		struct ring_count now = { 0 }, *last = &ring->events[i].last;
		enum term_role role = ring->part.terms[i].role;

		if (read(ring->events[i].fd, &now, sizeof now) <= 0)
			return lost;
		coverage_add(&coverage[role], now.enabled_ns - last->enabled_ns,
			     now.running_ns - last->running_ns,
			     core_event_count_terms(&ring->part, role));
		stopped |= i == 0 && now.enabled_ns == last->enabled_ns;
		lacked_room |= role < TERM_CYCLES &&
			       (double)(now.running_ns - last->running_ns) <
				       UNSHARED_SHARE * (double)(now.enabled_ns - last->enabled_ns);
		lost += now.lost - last->lost;
		*last = now;
	}
	if (ring->pid < 0)
		make_room_for_bytes(ring, lacked_room);
	if (stopped)
		ring_resume(ring, epoll);
	return lost;
}
