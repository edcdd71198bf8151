/* The loop, the fan-out, the summariser, a replay and a session, with scripted ends. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/summary.h"
#include "cli/loop.h"
#include "cli/session.h"
#include "recording/replay.h"
#include "records.h"
#include "unit.h"

/*
 * It plays a script, with a wait after each letter. s is a sample of 4 GB, n begins a new run,
 * m is a mark, c ends a COMMAND's run, ! raises SIGTERM and x fails.
 */
static struct {
	struct source source;
	const char *script;
	struct record ending, mark;
	const char *run_id;
	int second;
	bool waited;
	struct request last_request;
} player;

static struct keeper first, second;
static struct loop loop;

static enum source_step play(struct source *source, const struct record **record, struct diag *diag)
{
	struct record *sample;

	source->waits.until_ns = 1;
	player.waited = !player.waited;
	if (player.waited)
		return SOURCE_WAITING;
	switch (*player.script++) {
	case 's':
		*record = sample = sample_at(++player.second, 1, 1, 1, 1);
		sample->run.id = player.run_id;
		sample->during_command = player.script[strcspn(player.script, "nc")] == 'c' ?
						 FLAG_TRUE :
						 FLAG_UNKNOWN;
		return SOURCE_RECORD;
	case 'n':
		player.run_id++;
		return SOURCE_WAITING;
	case 'm':
		player.mark.run.id = player.run_id;
		*record = &player.mark;
		return SOURCE_RECORD;
	case 'c':
		player.ending.run.id = player.run_id;
		*record = &player.ending;
		return SOURCE_RECORD;
	case '!':
		raise(SIGTERM);
		return SOURCE_WAITING;
	case 'x':
		return FAIL(diag, PROBLEM_FAILURE, "a scripted failure");
	default:
		return SOURCE_ENDED;
	}
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	(void)diag;
	player.last_request = request;
	source->interrupted = request.type == REQUEST_INTERRUPT;
	if (request.type == REQUEST_INTERRUPT || request.type == REQUEST_STOP)
		player.script = "s";
	return 0;
}

static void set_up(enum feed feed, const char *script)
{
	struct diag diag;

	record_free(&player.ending);
	record_free(&player.mark);
	memset(&player, 0, sizeof player);
	player.source = (struct source){ play, control, .playback.feed = feed };
	player.script = script;
	player.run_id = "abcdefgh";
	record_init(&player.ending, RECORD_SUMMARY);
	player.ending.summary.exit_status = 7;
	record_init(&player.mark, RECORD_MARK);
	player.mark.mark = "phase";
	keeper_free(&first);
	keeper_free(&second);
	keeper_init(&first);
	keeper_init(&second);
	assert_int_equal(loop_open(&loop, &player.source, &diag), 0);
	fanout_add(&loop.fanout, &first.consumer, NULL);
	fanout_add(&loop.fanout, &second.consumer, NULL);
	loop.head = summariser_open(loop.head);
}

static void unblock_signals(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void run(int source_result, int outputs_result)
{
	struct diag diag;

	assert_int_equal(loop_run(&loop, &diag), source_result);
	loop_finish(&loop, source_result != 0);
	assert_int_equal(loop_close(&loop, NULL), outputs_result);
	assert_true(first.closed && second.closed);
	unblock_signals();
}

static int64_t gigabytes(const struct keeper *keeper, size_t index)
{
	return keeper->records[index].rows->flow.bytes[TOTAL] / 1000000000;
}

TEST(every_output_gets_every_record_and_then_the_end)
{
	set_up(FEED_LIVE, "sss");
	run(0, 0);
	assert_string_equal(keeper_types(&first), "sssS");
	assert_string_equal(keeper_types(&second), "sssS");
	assert_int_equal(gigabytes(&second, 3), 12);
	assert_true(first.finished && first.ending == ENDING_COMPLETE);
}

TEST(the_count_of_samples_ends_the_run)
{
	set_up(FEED_FILE, "sssss");
	loop.iterations = 2;
	run(0, 0);
	assert_string_equal(keeper_types(&first), "ssS");
}

TEST(a_stalled_output_gets_a_longer_interval_and_holds_up_no_other)
{
	set_up(FEED_LIVE, "sssss");
	first.stalls_for = 100;
	run(0, 0);
	assert_string_equal(keeper_types(&second), "sssssS");
	assert_string_equal(keeper_types(&first), "ssS");
	assert_int_equal(gigabytes(&first, 1), 16);
	assert_exactly(first.records[1].interval_seconds, 4);
	assert_exactly(first.records[1].rows->max_rate, 4e9);
	assert_true(first.stalls_for < 0); /* the loop waited for it */
}

TEST(marks_cannot_make_a_stalled_output_grow_without_end)
{
	enum { MARKS = 1000 };
	char script[2 * MARKS + 1] = "";
	int64_t all = 0;

	for (size_t i = 0; i + 1 < sizeof script; i++)
		script[i] = i % 2 ? 's' : 'm';
	set_up(FEED_LIVE, script);
	first.stalls_for = 10 * MARKS;
	run(0, 0);
	assert_int_equal(second.count, 2 * MARKS + 1);
	assert_true(first.count >= 3 && first.count <= MARKS);
	for (size_t i = 0; i < first.count; i++)
		all += first.records[i].type == RECORD_SAMPLE ? gigabytes(&first, i) : 0;
	assert_int_equal(all, 4 * MARKS);
}

TEST(a_replay_waits_for_a_stalled_output)
{
	set_up(FEED_FILE, "sssss");
	first.stalls_for = 100;
	run(0, 0);
	assert_string_equal(keeper_types(&first), "sssssS");
}

TEST(an_output_that_fails_is_dropped_and_the_rest_go_on)
{
	set_up(FEED_LIVE, "ssss");
	first.fails_after = 2;
	run(0, -1);
	assert_string_equal(keeper_types(&first), "ss");
	assert_string_equal(keeper_types(&second), "ssssS");
}

TEST(with_no_output_left_that_shows_samples_the_run_stops)
{
	set_up(FEED_LIVE, "ssssssss");
	first.fails_after = 1;
	second.consumer.is_quiet = true;
	run(0, -1);
	assert_int_equal(player.last_request.type, REQUEST_STOP);
	assert_string_equal(keeper_types(&second), "ssS");
}

TEST(a_signal_goes_to_the_source_whose_last_sample_still_arrives)
{
	set_up(FEED_LIVE, "s!ssssss");
	run(0, 0);
	assert_int_equal(player.last_request.signal, SIGTERM);
	assert_string_equal(keeper_types(&first), "ssS");
	assert_int_equal(first.ending, ENDING_INTERRUPTED);
}

TEST(a_source_that_fails_leaves_its_samples_but_no_summary)
{
	set_up(FEED_FILE, "ssxs");
	run(-1, 0);
	assert_string_equal(keeper_types(&first), "ss");
	assert_int_equal(first.ending, ENDING_FAILED);
}

TEST(restarts_share_a_summary_but_a_command_has_its_own)
{
	set_up(FEED_FILE, "snssnssscns");
	run(0, 0);
	assert_string_equal(keeper_types(&first), "sssSsssSsS");
	assert_true(gigabytes(&first, 3) == 12 && first.records[3].summary.exit_status == UNKNOWN);
	assert_true(gigabytes(&first, 7) == 12 && first.records[7].summary.exit_status == 7);
	assert_int_equal(gigabytes(&first, 9), 4);
}

/* A file with the given seconds of a run. Its name is temporary. */
static char *recording_of(int *fd, int seconds)
{
	*fd = memfd_create("recording", 0);
	for (int i = 1; i <= seconds; i++)
		dprintf(*fd,
			"{\"version\":1,\"type\":\"sample\",\"time\":\"2026-01-01T00:00:00Z\","
			"\"interval_seconds\":1,\"elapsed_seconds\":%4d,\"quality\":\"exact\","
			"\"total_bytes\":5,\"total_bytes_per_second\":5}\n",
			i);
	return formatted("/proc/self/fd/%d", *fd);
}

/* Returns the last sample that is due after this request. It lasts until the next call. */
static const struct record *after(struct source *source, enum request_type type)
{
	static struct record last;
	const struct record *record;
	struct diag diag;

	record_free(&last);
	assert_int_equal(source->control(source, (struct request){ .type = type }, &diag), 0);
	while (source->next(source, &record, &diag) == SOURCE_RECORD) {
		if (record->type == RECORD_SAMPLE) {
			record_free(&last);
			record_copy(&last, record);
		}
	}
	return &last;
}

TEST(a_watched_replay_steps_and_seeks_and_marks_what_it_repeats)
{
	struct diag diag;
	int fd;
	struct source *source =
		replay_open(&(struct replay_request){ (const char *[]){ recording_of(&fd, 100) }, 1,
						      .peak = 10, .may_skip = true },
			    &diag);
	const struct record *record;

	source->control(source, (struct request){ .type = REQUEST_PAUSE }, &diag);
	record = after(source, REQUEST_WATCH);
	assert_exactly(record->elapsed_seconds, 1);
	assert_exactly(record->rows->limit.utilization, 0.5);
	assert_exactly(after(source, REQUEST_STEP)->elapsed_seconds, 2);
	record = after(source, REQUEST_FORWARD);
	assert_true(record->elapsed_seconds == 32 && !record->repeated);
	assert_exactly(after(source, REQUEST_END)->elapsed_seconds, 100);
	record = after(source, REQUEST_BACK);
	assert_true(record->elapsed_seconds == 70 && record->repeated);
	source->close(source);
	close(fd);
}

TEST(a_replay_skips_nothing_that_another_output_needs)
{
	struct diag diag;
	int fd;
	struct source *source =
		replay_open(&(struct replay_request){ (const char *[]){ recording_of(&fd, 100) }, 1,
						      .may_skip = false },
			    &diag);

	source->control(source, (struct request){ .type = REQUEST_PAUSE }, &diag);
	after(source, REQUEST_WATCH);
	assert_exactly(after(source, REQUEST_END)->elapsed_seconds, 1);
	assert_true(source->playback.refused_to_skip);
	source->close(source);
	close(fd);
}

static struct consumer *open_first(const struct output_request *request, struct diag *diag)
{
	(void)request, (void)diag;
	return &first.consumer;
}

static struct consumer *open_second(const struct output_request *request, struct diag *diag)
{
	if (*request->path)
		return &second.consumer;
	diag_set(diag, PROBLEM_NOT_PERMITTED, "a scripted refusal");
	return NULL;
}

static int run_session(const char *side_path, int side_fails_after)
{
	struct settings settings = { .summary = true,
				     .format = &(struct format){ .open = open_first },
				     .sides = { { "side", &(struct format){ .open = open_second },
						  side_path } },
				     .side_count = 1 };
	struct diag diag;
	int fd, status;

	keeper_free(&first);
	keeper_free(&second);
	keeper_init(&first);
	keeper_init(&second);
	second.fails_after = side_fails_after;
	settings.replays = (struct words){ { strdupa(recording_of(&fd, 3)) }, 1 };
	status = session_run(&settings, NULL, &diag);
	unblock_signals();
	close(fd);
	return status;
}

TEST(a_session_joins_them_up_and_gives_the_exit_status)
{
	assert_int_equal(run_session("file", 0), 0);
	assert_string_equal(keeper_types(&first), "sssS");
	assert_int_equal(second.records[3].rows->flow.bytes[TOTAL], 15);
	assert_int_equal(run_session("file", 1), 1);
	assert_string_equal(keeper_types(&first), "sssS");
	assert_int_equal(run_session("", 0), 4);
	assert_false(first.count || first.closed); /* it was never opened */
}
