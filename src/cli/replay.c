/* Playing a recording: at full speed into the batch formats, and at its own pace on the dashboard.
 */
#include <inttypes.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/text.h"
#include "cli/loop.h"
#include "cli/modes.h"
#include "cli/report.h"
#include "output/recording.h"
#include "sample/rollup.h"

enum {
	SEEK_SAMPLES = 30,
	GRAPH_SAMPLES = 300, /* read again after a seek, so that the graph is not empty */
	GRAPH_BYTES = 4 << 20,
	FASTEST = 1024,
};

#define SLOWEST 0.125

/* A recording of one sample a minute should not look like a hung program. */
#define LONGEST_PAUSE_SECONDS 2.0

/* How long to play on before looking at the keys again. */
#define BURST_NS (20 * NS_PER_MS)

struct replay {
	const struct options *options;
	struct recording recording;
	struct outputs outputs;
	struct loop loop;

	bool interrupted;
	bool ended;
	double speed;
	int64_t heard_ns; /* when the last record came */
	int64_t due_ns;	  /* when the next sample is */
	int64_t furthest; /* the offset up to which the other outputs have had the samples */
};

static void deliver(struct replay *replay)
{
	struct sample *sample = &replay->recording.sample;
	bool seen = replay->recording.offset <= replay->furthest;

	if (replay->options->machine.peak_bytes_per_second > 0)
		sample_set_user_peak(sample, replay->options->machine.peak_bytes_per_second);
	if (!seen)
		replay->furthest = replay->recording.offset;
	/* Going back must not record or sum a sample twice. */
	if (!seen)
		outputs_send(&replay->outputs, sample);
	else if (!sample->is_summary)
		dashboard_add(replay->outputs.dashboard, sample);
	replay->heard_ns = clock_ns(CLOCK_MONOTONIC);
}

static int wait_once(struct replay *replay, int input_fd, struct wakeup *wakeup, struct diag *diag)
{
	if (outputs_flush(&replay->outputs, diag) ||
	    loop_wait(&replay->loop, outputs_are_blocked(&replay->outputs) ? -1 : input_fd, wakeup,
		      diag))
		return -1;
	replay->interrupted = wakeup->signal || wakeup->request == REQUEST_QUIT;
	return 0;
}

static bool goes_on(const struct replay *replay)
{
	return !replay->interrupted && !outputs_are_done(&replay->outputs);
}

/* A hung connection must not look like a steady load. */
static void show_silence(const struct replay *replay)
{
	double seconds = clock_seconds(clock_ns(CLOCK_MONOTONIC) - replay->heard_ns);
	struct playback *playback = dashboard_playback(replay->outputs.dashboard);

	playback->ended = replay->ended;
	playback->silent_seconds =
		seconds > 2 * replay->recording.sample.interval_seconds + 1 ? seconds : 0;
}

/* As fast as the input comes and the readers take it. A dashboard stays open after the end. */
static int stream(struct replay *replay, struct diag *diag)
{
	struct dashboard *dashboard = replay->outputs.dashboard;

	if (dashboard) {
		dashboard_playback(dashboard)->feed = FEED_PIPE;
		if (loop_set_timer(&replay->loop, clock_ns(CLOCK_MONOTONIC), NS_PER_SECOND, diag))
			return -1;
	}
	deliver(replay);
	while (goes_on(replay)) {
		enum recording_step step = recording_next(&replay->recording, diag);
		struct wakeup wakeup;

		if (step == RECORDING_FAILED)
			return -1;
		if (step == RECORDING_SAMPLE) {
			deliver(replay);
			continue;
		}
		replay->ended = step == RECORDING_ENDED;
		if (replay->ended && !dashboard)
			break;
		if (dashboard)
			show_silence(replay);
		if (wait_once(replay, replay->ended ? -1 : replay->recording.fd, &wakeup, diag) ||
		    (wakeup.input && recording_fill(&replay->recording, diag)))
			return -1;
	}
	return 0;
}

static int play_one(struct replay *replay, struct diag *diag)
{
	enum recording_step step = recording_read(&replay->recording, diag);

	replay->ended = step == RECORDING_ENDED;
	if (step == RECORDING_SAMPLE) {
		deliver(replay);
		replay->due_ns += (int64_t)(fmin(replay->recording.sample.interval_seconds,
						 LONGEST_PAUSE_SECONDS) *
					    1e9 / replay->speed);
	}
	return step == RECORDING_FAILED ? -1 : 0;
}

/* Shows the record that holds the byte at `target`. Only what the graph needs is read. */
static int seek(struct replay *replay, int64_t target, int64_t record_size, struct diag *diag)
{
	struct recording *recording = &replay->recording;
	int64_t lead = GRAPH_SAMPLES * record_size < GRAPH_BYTES ? GRAPH_SAMPLES * record_size :
								   GRAPH_BYTES;

	target = target < recording->size ? target : recording->size - 1;
	if (target >= replay->furthest && outputs_need_every_sample(&replay->outputs)) {
		dashboard_playback(replay->outputs.dashboard)->notice =
			"No skipping ahead: another output needs every sample.";
		target = replay->furthest - 1;
	}
	if (recording_seek(recording, target > lead ? target - lead : 0, diag))
		return -1;
	dashboard_forget(replay->outputs.dashboard);
	do
		if (play_one(replay, diag))
			return -1;
	while (!replay->ended && recording->offset <= target && goes_on(replay));
	replay->due_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)(1e9 / replay->speed);
	return 0;
}

static int handle_request(struct replay *replay, enum request request, struct diag *diag)
{
	const struct recording *recording = &replay->recording;
	int64_t size = recording->offset - recording->record_offset;
	int64_t here = recording->record_offset + size / 2;

	switch (request) {
	case REQUEST_MORE:
	case REQUEST_LESS:
		replay->speed = request == REQUEST_MORE ? fmin(replay->speed * 2, FASTEST) :
							  fmax(replay->speed / 2, SLOWEST);
		return 0;
	case REQUEST_STEP:
		return replay->ended ? 0 : play_one(replay, diag);
	case REQUEST_BACK:
	case REQUEST_FORWARD:
		return seek(replay, here + (request == REQUEST_BACK ? -size : size) * SEEK_SAMPLES,
			    size, diag);
	case REQUEST_FAR_BACK:
	case REQUEST_FAR_FORWARD:
		return seek(replay,
			    here + recording->size / (request == REQUEST_FAR_BACK ? -10 : 10), size,
			    diag);
	case REQUEST_START:
	case REQUEST_END:
		return seek(replay, request == REQUEST_START ? 0 : recording->size, size, diag);
	default:
		return 0;
	}
}

static int play_due(struct replay *replay, struct diag *diag)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	/* Time spent paused or falling behind is not made up. */
	if (replay->due_ns < now - BURST_NS)
		replay->due_ns = now;
	while (replay->due_ns <= now && !replay->ended && goes_on(replay) &&
	       clock_ns(CLOCK_MONOTONIC) < now + BURST_NS)
		if (play_one(replay, diag))
			return -1;
	return 0;
}

static int play(struct replay *replay, struct diag *diag)
{
	struct dashboard *dashboard = replay->outputs.dashboard;

	dashboard_playback(dashboard)->feed = FEED_FILE;
	if (recording_seek(&replay->recording, 0, diag))
		return -1;
	while (goes_on(replay)) {
		bool held = dashboard_is_paused(dashboard) || outputs_are_blocked(&replay->outputs);
		struct playback *playback;
		struct wakeup wakeup;

		if (!held && play_due(replay, diag))
			return -1;
		if (!goes_on(replay))
			break;
		playback = dashboard_playback(dashboard);
		playback->speed = replay->speed;
		playback->position =
			fmin((double)replay->recording.offset / (double)replay->recording.size, 1);
		playback->ended = replay->ended;
		if (loop_set_timer(&replay->loop, held || replay->ended ? 0 : replay->due_ns, 0,
				   diag) ||
		    wait_once(replay, -1, &wakeup, diag) ||
		    handle_request(replay, wakeup.request, diag))
			return -1;
	}
	return 0;
}

static void warn_if_cut(const struct recording *recording)
{
	if (recording->is_cut)
		report_warning(formatted(
			"%s: the last record%s is cut short, and was left out", recording->name,
			recording->record_line ?
				formatted(", on line %" PRId64 ",", recording->record_line) :
				""));
}

/*
 * Reads the first record before any output is emptied or the screen is taken: the input may be no
 * recording, or come from an ssh that has yet to ask for a password.
 */
static int open_recording(struct replay *replay, struct diag *diag)
{
	struct recording *recording = &replay->recording;
	enum recording_step first;

	if (replay->options->replay ?
		    recording_open(recording, replay->options->replay, diag) :
		    recording_open_text(recording, "the demo", embedded_demo->text,
					embedded_demo->size, diag))
		return -1;
	first = recording_read(recording, diag);
	if (first != RECORDING_ENDED)
		return first == RECORDING_FAILED ? -1 : 0;
	warn_if_cut(recording);
	return FAIL(diag, PROBLEM_FAILURE,
		    "%s holds no samples. imctop --record FILE makes a recording", recording->name);
}

int run_replay(const struct options *options, struct diag *diag)
{
	struct replay replay = { .options = options,
				 .speed = 1,
				 .loop = { .timer = -1, .signals = -1 } };
	int result = -1;

	if (open_recording(&replay, diag) == 0 &&
	    outputs_open(&replay.outputs, options, diag) == 0 &&
	    loop_open(&replay.loop, &replay.outputs, diag) == 0) {
		struct diag later;

		result = replay.outputs.dashboard && replay.recording.size >= 0 ?
				 play(&replay, diag) :
				 stream(&replay, diag);
		/* What came before a bad record is still written, but is no basis for a summary. */
		if (result == 0)
			outputs_conclude(&replay.outputs, NULL);
		if (loop_drain(&replay.loop, replay.interrupted, result ? &later : diag))
			result = -1;
	}
	result = outputs_close(&replay.outputs, replay.interrupted, result, diag);
	if (result == 0)
		warn_if_cut(&replay.recording);
	loop_close(&replay.loop);
	recording_close(&replay.recording);
	return result;
}
