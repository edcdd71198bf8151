/* Ring entries built word by word, as perf_event_open(2) lays them out. */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "export/output.h"
#include "records.h"
#include "task/processes.h"
#include "task/ring.h"
#include "task/stacks.h"
#include "task/symbols.h"
#include "unit.h"

/* Above any real pid, so that /proc has nothing to add. */
enum { PARENT = 5000000, CHILD, THREAD };

#define PAIR(first, second) ((uint64_t)(second) << 32 | (first))
#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })

static struct perf_event_attr format;
static struct buffer bytes;

static void build(uint32_t type, const uint64_t *words, size_t size, const char *text)
{
	static const char padding[8];
	const struct perf_event_header header = { .type = type };

	buffer_free(&bytes);
	buffer_append(&bytes, &header, sizeof header);
	buffer_append(&bytes, words, size);
	if (text) {
		buffer_puts(&bytes, text);
		buffer_append(&bytes, padding, 8 - strlen(text) % 8);
	}
	if (type != PERF_RECORD_SAMPLE)
		buffer_append(&bytes, WORDS(PAIR(PARENT, PARENT), 777));
}

static const struct ring_entry *decoded(uint32_t type, const uint64_t *words, size_t size,
					const char *text)
{
	static struct ring_entry entry;

	build(type, words, size, text);
	assert_true(entry_decode(bytes.data, bytes.length, &format, &entry));
	return &entry;
}

static const struct ring_entry *sample_of(uint32_t pid, uint64_t period, uint64_t cgroup)
{
	format = (struct perf_event_attr){ .sample_type = PERF_SAMPLE_PERIOD | RING_SAMPLE_CGROUP };
	return decoded(PERF_RECORD_SAMPLE, WORDS(PAIR(pid, THREAD), 1, period, cgroup), NULL);
}

static const struct ring_entry *named(uint32_t pid, uint32_t thread, const char *name)
{
	return decoded(PERF_RECORD_COMM, WORDS(PAIR(pid, thread)), name);
}

static const struct ring_entry *life_event(uint32_t type, uint32_t pid, uint32_t thread)
{
	return decoded(type, WORDS(PAIR(pid, PARENT), PAIR(thread, PARENT), 1), NULL);
}

static struct record finish(struct processes *processes)
{
	struct record sample;

	record_init(&sample, RECORD_SAMPLE);
	sample.attribution = processes_take(processes, &sample);
	processes_free(processes);
	return sample;
}

TEST(samples_weigh_as_much_as_their_periods)
{
	struct processes processes = { 0 };
	struct record result;

	processes_add(&processes, decoded(RING_RECORD_CGROUP, WORDS(42), "/batch"));
	for (int i = 0; i < 10; i++)
		processes_add(&processes, sample_of(PARENT, 100, 0));
	processes_add(&processes, sample_of(CHILD, 3000, 42));
	result = finish(&processes);
	assert_int_equal(result.row_count, 3);
	assert_int_equal(nth(&result, SCOPE_PROCESS, 0)->number, CHILD);
	assert_exactly(nth(&result, SCOPE_PROCESS, 0)->user.share, 0.75);
	assert_string_equal(nth(&result, SCOPE_PROCESS, 0)->user.cgroup, "/batch");
	assert_int_equal(nth(&result, SCOPE_PROCESS, 1)->user.events, 1000);
	assert_null(nth(&result, SCOPE_PROCESS, 1)->user.cgroup);
	record_free(&result);
}

TEST(a_sample_without_a_period_weighs_the_fixed_one)
{
	format = (struct perf_event_attr){ .sample_period = 19 };
	assert_int_equal(decoded(PERF_RECORD_SAMPLE, WORDS(PAIR(CHILD, CHILD), 1), NULL)->count,
			 19);
}

TEST(names_follow_forks_and_execs_but_not_threads_or_a_reused_pid)
{
	struct processes processes = { 0 };
	struct record result;

	processes_add(&processes, named(PARENT, PARENT, "shell"));
	processes_add(&processes, life_event(PERF_RECORD_FORK, CHILD, CHILD));
	processes_add(&processes, named(CHILD, CHILD, "compiler"));
	processes_add(&processes, life_event(PERF_RECORD_FORK, CHILD, THREAD));
	processes_add(&processes, named(CHILD, THREAD, "worker"));
	processes_add(&processes, sample_of(CHILD, 2, 0));
	processes_add(&processes, life_event(PERF_RECORD_EXIT, CHILD, CHILD));
	processes_add(&processes, life_event(PERF_RECORD_FORK, CHILD, CHILD));
	processes_add(&processes, sample_of(CHILD, 1, 0));
	result = finish(&processes);
	assert_int_equal(result.row_count, 3);
	assert_string_equal(nth(&result, SCOPE_PROCESS, 0)->name, "compiler");
	assert_string_equal(nth(&result, SCOPE_PROCESS, 1)->name, "shell");
	record_free(&result);
}

TEST(a_pid_that_has_ended_is_reported_and_its_next_owner_is_not_followed)
{
	const struct targets targets = { .pids = { { formatted("%d", getpid()) }, 1 } };
	const uint32_t chosen = (uint32_t)getpid();
	struct processes processes = { 0 };
	struct record result;

	processes_start(&processes, &targets, -1);
	processes_add(&processes, sample_of(chosen, 5, 0));
	processes_add(&processes, life_event(PERF_RECORD_EXIT, chosen, chosen));
	processes_add(&processes, sample_of(PARENT, 9, 0));
	processes_add(&processes, life_event(PERF_RECORD_FORK, chosen, chosen));
	processes_add(&processes, sample_of(chosen, 700, 0));
	result = finish(&processes);
	assert_int_equal(record_count(&result, result.rows, SCOPE_PROCESS), 1);
	assert_int_equal(nth(&result, SCOPE_PROCESS, 0)->user.events, 5);
	assert_non_null(strstr(result.warnings.names[0], "has ended"));
	record_free(&result);
}

static void add_samples(struct task_samples *samples, int count, struct ring_entry entry)
{
	entry.count = 1000;
	while (count-- > 0)
		task_samples_add(samples, &entry);
}

TEST(each_socket_of_a_process_has_its_own_remote_share)
{
	struct socket_plan sockets[] = { { .id = 0 }, { .id = 8 } };
	const struct plan plan = { .sockets = sockets, .socket_count = 2 };
	const struct sample_weights weights = { &plan, 1, 1.5, true, NO_STALLS };
	struct row row = row_of(SCOPE_PROCESS, MACHINE);
	struct task_samples samples = { 0 }, pool = { 0 };

	/* All of its memory is on the first socket. A third of the reads were compared. */
	add_samples(&samples, 50, (struct ring_entry){ .socket = 0, .is_compared = true });
	add_samples(&samples, 100, (struct ring_entry){ .socket = 0 });
	add_samples(&samples, 20, (struct ring_entry){ .socket = 8, .is_compared = true });
	add_samples(&samples, 40, (struct ring_entry){ .socket = 8 });
	add_samples(&samples, 20, (struct ring_entry){ .socket = 8, .role = TERM_REMOTE });
	add_samples(&samples, 10, (struct ring_entry){ .socket = 8, .role = TERM_WRITE });
	task_samples_take(&samples, &pool, &weights, &row);
	assert_int_equal(row.flow.bytes[READ], 210000);
	assert_int_equal(row.flow.bytes[WRITE], 15000);
	assert_int_equal(row.user.remote_read_bytes, 60000);
	assert_int_equal(row.user.served.bytes[0], 210000);
	assert_int_equal(row.user.served.bytes[1], 0);
	free(samples.sockets);

	/* Reads that were never compared are not called local. */
	samples = (struct task_samples){ 0 };
	row = row_of(SCOPE_PROCESS, MACHINE);
	add_samples(&samples, 100, (struct ring_entry){ .socket = 0 });
	task_samples_take(&samples, &pool, &weights, &row);
	assert_int_equal(row.user.remote_read_bytes, UNKNOWN);
	free(samples.sockets);

	/* Brief processes, each with too few samples, have a share together. */
	for (int i = 0; i < 3; i++) {
		samples = (struct task_samples){ 0 };
		row = row_of(SCOPE_PROCESS, MACHINE);
		add_samples(&samples, 1, (struct ring_entry){ .is_compared = true });
		add_samples(&samples, 1, (struct ring_entry){ .role = TERM_REMOTE });
		task_samples_take(&samples, &pool, &weights, &row);
		free(samples.sockets);
	}
	assert_int_equal(row.user.remote_read_bytes, 1000);
	free(pool.sockets);
}

/* Plays so many events a second, and returns the samples of the last second. */
static uint64_t play(struct pace *pace, int64_t *now_ns, double rate, int seconds)
{
	uint64_t samples = 0;
	double left = 0;

	for (int tenth = 0; tenth < 10 * seconds; tenth++) {
		uint64_t taken = (uint64_t)((left += rate / 10) / (double)pace->period);

		left -= (double)(taken * pace->period);
		samples = (tenth % 10 ? samples : 0) + taken;
		for (uint64_t n = 1; n <= taken; n++)
			pace_count(pace, *now_ns + (int64_t)(n * 100 * NS_PER_MS / taken));
		if (pace_update(pace, *now_ns += 100 * NS_PER_MS))
			left = 0;
	}
	return samples;
}

TEST(the_period_follows_the_rate_and_then_stays)
{
	struct pace pace = { 50021, 50021, .most_hertz = 500 };
	int64_t now_ns = 0;
	uint64_t period;

	play(&pace, &now_ns, 1e9 / 64, 3);
	assert_int_equal(pace.period, 50021);
	assert_true(fabs((double)play(&pace, &now_ns, 250e9 / 64, 2) - 300) <= 200);
	period = pace.period;
	play(&pace, &now_ns, 200e9 / 64, 10);
	assert_int_equal(pace.period, period);
	play(&pace, &now_ns, 0, 5);
	assert_int_equal(pace.period, 50021);
}

TEST(lost_and_throttled_samples_are_counted)
{
	struct processes processes = { 0 };
	struct record result;

	assert_int_equal(decoded(PERF_RECORD_LOST, WORDS(1, 40), NULL)->time_ns, 777);
	processes_add(&processes, decoded(PERF_RECORD_LOST, WORDS(1, 40), NULL));
	processes_add(&processes, decoded(PERF_RECORD_LOST_SAMPLES, WORDS(2), NULL));
	processes_add(&processes, decoded(PERF_RECORD_THROTTLE, WORDS(1, 2, 3), NULL));
	processes_add(&processes, decoded(PERF_RECORD_UNTHROTTLE, WORDS(1, 2, 3), NULL));
	result = finish(&processes);
	assert_int_equal(result.attribution.lost_samples, 42);
	assert_int_equal(result.attribution.throttles, 1);
	record_free(&result);
}

TEST(the_lbr_gives_the_callers_and_the_callchain_the_sampled_address)
{
	const struct ring_entry *entry;
	struct ring_entry cut;

	format = (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN |
							  PERF_SAMPLE_BRANCH_STACK |
							  RING_SAMPLE_CGROUP,
					   .sample_period = 1 };
	entry = decoded(PERF_RECORD_SAMPLE,
			WORDS(PAIR(CHILD, CHILD), 1, 3, PERF_CONTEXT_USER, 0x3010,
			      0xbad, /* the callchain */
			      2, 0x2020, 0x3000, 0, 0x1030, 0x2000,
			      0, /* from, to and flags, twice */
			      42),
			NULL);
	assert_int_equal(entry->depth, 3);
	assert_memory_equal(entry->stack, ((uint64_t[]){ 0x3010, 0x2020, 0x1030 }), 24);
	assert_int_equal(entry->cgroup, 42);
	for (size_t size = 0; size < bytes.length; size++)
		assert_false(entry_decode(bytes.data, size, &format, &cut));
}

TEST(a_reading_of_the_event_within_a_sample_is_skipped)
{
	const struct ring_entry *entry;

	format = (struct perf_event_attr){ .sample_type = PERF_SAMPLE_READ | RING_SAMPLE_CGROUP,
					   .sample_period = 1,
					   .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							  PERF_FORMAT_TOTAL_TIME_RUNNING };
	entry = decoded(PERF_RECORD_SAMPLE,
			WORDS(PAIR(CHILD, CHILD), 1, 7, 8, 9, /* the count and its two times */
			      42),
			NULL);
	assert_int_equal(entry->cgroup, 42);
}

TEST(frame_pointers_give_user_frames_only)
{
	const struct ring_entry *entry;

	format = (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN,
					   .sample_period = 1 };
	entry = decoded(PERF_RECORD_SAMPLE,
			WORDS(PAIR(CHILD, CHILD), 1, 5, PERF_CONTEXT_KERNEL, 0xdead,
			      PERF_CONTEXT_USER, 0x3010, 0x2025),
			NULL);
	assert_int_equal(entry->depth, 2);
	assert_memory_equal(entry->stack, ((uint64_t[]){ 0x3010, 0x2024 }), 16);
}

TEST(stacks_fold_outermost_first_and_keep_hostile_names_in_one_frame)
{
	struct stacks *stacks = stacks_new();
	struct profile profile = { .method = "", .event = "", .has_symbols = symbols_available };
	struct diag diag;
	struct consumer *folded =
		output_open(&folded_format, &(struct output_request){ .fd = 1 }, &diag);

	stacks_add(stacks,
		   decoded(PERF_RECORD_MMAP, WORDS(PAIR(PARENT, PARENT), 0x1000, 0x1000, 0),
			   "/gone/app"),
		   "");
	stacks_add(stacks,
		   decoded(PERF_RECORD_MMAP, WORDS(PAIR(PARENT, PARENT), 0x3000, 0x1000, 0),
			   "/gone/l;b"),
		   "");
	stacks_add(stacks, life_event(PERF_RECORD_FORK, CHILD, CHILD), "");
	format = (struct perf_event_attr){ .sample_type =
						   PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN };
	for (uint64_t period = 10; period <= 20; period += 10)
		stacks_add(stacks,
			   decoded(PERF_RECORD_SAMPLE,
				   WORDS(PAIR(CHILD, CHILD), 1, period, 3, PERF_CONTEXT_USER,
					 0x3010, 0x1021),
				   NULL),
			   "=a;b\n");
	stacks_resolve(stacks, &profile);
	folded->take(folded, &(struct record){ RECORD_PROFILE, .profile = &profile });
	assert_string_equal(((struct stream *)folded)->sink.pending.data,
			    symbols_available ? "_a_b?;[app];[l_b] 30\n" :
						"_a_b?;app+0x20;l_b+0x10 30\n");
	folded->close(folded, &diag);
	stacks_free(stacks);
}
