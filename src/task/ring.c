#include "task/ring.h"

#include <math.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/compare.h"
#include "counter/perf_event.h"

static size_t mapping_size(const struct ring *ring)
{
	return (size_t)getpagesize() + ring->size;
}

/* Only the first event reports forks, names and mappings, or each would come several times. */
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

static int add_event(struct ring *ring, const struct core_term *term)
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
	if (term->role == ring->resting) {
		attr.disabled = 1;
		attr.enable_on_exec = 0;
	}
	*event = (struct ring_event){ .fd = perf_event_open(&attr, ring->pid, ring->cpu, -1) };
	if (event->fd < 0)
		return event->fd;
	ring->event_count++;
	if (attr.sample_type & PERF_SAMPLE_ID &&
	    ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id) < 0)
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
	int error = 0;

	ring->event_count = 0;
	ring->page = MAP_FAILED;
	ring->timer_fd = -1;
	for (size_t i = 0; i < ring->part.term_count && !error; i++)
		error = add_event(ring, &ring->part.terms[i]);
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
	entry->role = term->role;
	entry->is_compared = term->has_remote_part && counts_remote;
	ring->has_read |= entry->type == ENTRY_SAMPLE && term->has_remote_part;
	if (term->role == TERM_WRITE)
		entry->count = (uint64_t)((double)entry->count * fmax(ring->write_weight, 1));
}

void ring_keep_pace(struct ring *ring, int64_t now_ns)
{
	if (!ring->pace.period || !pace_update(&ring->pace, now_ns))
		return;
	ring->attr.sample_period = ring->pace.period;
	for (size_t i = 0; i < ring->event_count; i++)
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

uint64_t ring_check(struct ring *ring, int epoll, struct coverage coverage[TERM_ROLES])
{
	uint64_t lost = 0;
	bool stopped = false;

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
		lost += now.lost - last->lost;
		*last = now;
	}
	if (stopped)
		ring_resume(ring, epoll);
	return lost;
}
