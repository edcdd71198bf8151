#include "task/ring.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "counter/perf_event.h"

static size_t mapping_size(const struct ring *ring)
{
	return (size_t)getpagesize() + ring->size;
}

int ring_open(struct ring *ring, int epoll)
{
	/* Edge-triggered, since the events of a command hang up for good if it turns setuid. */
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };
	int error;

	ring->enabled_ns = ring->lost = 0;
	ring->fd = perf_event_open(&ring->attr, ring->pid, ring->cpu, -1);
	if (ring->fd < 0)
		return ring->fd;
	ring->page =
		mmap(NULL, mapping_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (ring->page != MAP_FAILED && epoll_ctl(epoll, EPOLL_CTL_ADD, ring->fd, &interest) == 0)
		return 0;
	error = ring->page == MAP_FAILED ? ENOMEM : errno;
	ring_close(ring);
	return -error;
}

void ring_close(struct ring *ring)
{
	if (ring->page != MAP_FAILED)
		munmap(ring->page, mapping_size(ring));
	close(ring->fd);
}

static void copy_out(const struct ring *ring, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t start = (size_t)(ring->page->data_tail % ring->size);
	size_t first = size < ring->size - start ? size : ring->size - start;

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

uint64_t ring_check(struct ring *ring, int epoll)
{
	struct {
		uint64_t count, enabled_ns, lost;
	} now = { 0 };
	struct ring before = *ring, fresh = *ring;

	if (read(ring->fd, &now, sizeof now) <= 0)
		return 0;
	ring->enabled_ns = now.enabled_ns;
	ring->lost = now.lost;
	if (ring->pid < 0 && now.enabled_ns == before.enabled_ns && ring_open(&fresh, epoll) == 0) {
		ring_close(ring);
		*ring = fresh;
	}
	return now.lost - before.lost;
}
