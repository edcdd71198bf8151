#include "source/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/limit.h"
#include "recording/reader.h"

enum {
	SEEK_SAMPLES = 30,
	GRAPH_SAMPLES = 300, /* read again after a seek, so that the graph is not empty */
	GRAPH_BYTES = 4 << 20,
	FASTEST = 1024,
};

#define SLOWEST 0.125

/* A recording of one sample a minute should not look like a hung program. */
#define LONGEST_PAUSE_SECONDS 2.0

/* More time than this, spent paused or falling behind, is not made up. */
#define CATCH_UP_NS (20 * NS_PER_MS)

struct replay {
	struct source source;
	struct replay_request request;
	struct reader reader;
	struct record jump;
	bool has_first; /* the reader holds a record that has yet to be given */
	bool has_samples;
	bool watched;
	bool paused;
	bool jumped;
	bool stopped;
	int64_t heard_ns;    /* when the last record came */
	int64_t due_ns;	     /* when the next one is, of a file that is watched */
	int64_t rush_to;     /* records that begin up to this offset are due at once */
	int64_t record_size; /* of the last sample, by which a seek estimates distances */
	int64_t furthest;    /* the offset up to which the records have been given */
};

static void warn_if_cut(const struct reader *reader)
{
	if (reader->is_cut)
		report_warning(formatted("%s: the last record%s is cut short, and was left out",
					 reader->name,
					 reader->record_line ? formatted(", on line %" PRId64 ",",
									 reader->record_line) :
							       ""));
}

static enum source_step end(struct replay *replay, struct diag *diag)
{
	warn_if_cut(&replay->reader);
	if (replay->has_samples || replay->stopped)
		return SOURCE_ENDED;
	return FAIL(diag, PROBLEM_FAILURE,
		    "%s holds no samples. imctop --record FILE makes a recording",
		    replay->reader.name);
}

static const struct record *give(struct replay *replay)
{
	struct reader *reader = &replay->reader;
	struct record *record = &reader->record;
	struct playback *playback = &replay->source.playback;
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (replay->request.peak > 0 && record_is(record, OF_INTERVALS | OF_SERIES))
		sample_set_user_peak(record, replay->request.peak);
	if ((replay->request.wants_cgroups || replay->watched) && record_has_old_ranking(record))
		sample_add_cgroups(record);
	record->repeated = reader->offset <= replay->furthest;
	replay->furthest = MAX(replay->furthest, reader->offset);
	replay->has_samples |= record_is(record, OF_INTERVALS | OF_SERIES);
	replay->heard_ns = now;
	if (replay->due_ns < now - CATCH_UP_NS || reader->record_offset <= replay->rush_to)
		replay->due_ns = now;
	if (record->type == RECORD_SAMPLE) {
		replay->due_ns += (int64_t)(fmin(record->interval_seconds, LONGEST_PAUSE_SECONDS) *
					    1e9 / playback->speed);
		replay->record_size = reader->offset - reader->record_offset;
	}
	playback->position = fmin((double)reader->offset / (double)reader->size, 1);
	playback->silent_seconds = 0;
	playback->changes++;
	return record;
}

/* A hung connection must not look like a steady load. */
static void show_silence(struct replay *replay)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	double seconds = clock_seconds(now - replay->heard_ns);

	replay->source.waits.until_ns = now + NS_PER_SECOND;
	if (seconds > 2 * replay->reader.record.interval_seconds + 1) {
		replay->source.playback.silent_seconds = seconds;
		replay->source.playback.changes++;
	}
}

static bool is_paced(const struct replay *replay)
{
	return replay->watched && replay->source.playback.feed == FEED_FILE;
}

static bool is_due(struct replay *replay)
{
	if (!is_paced(replay) || replay->reader.offset <= replay->rush_to)
		return true;
	replay->source.waits.until_ns = replay->paused ? 0 : replay->due_ns;
	return !replay->paused && clock_ns(CLOCK_MONOTONIC) >= replay->due_ns;
}

static enum source_step read_on(struct replay *replay, const struct record **record,
				struct diag *diag)
{
	struct source *source = &replay->source;
	enum reader_step step = replay->has_first ? READER_RECORD :
				is_paced(replay)  ? reader_read(&replay->reader, diag) :
						    reader_next(&replay->reader, diag);

	replay->has_first = false;
	source->waits = (struct waits){ 0 };
	switch (step) {
	case READER_RECORD:
		*record = give(replay);
		return SOURCE_RECORD;
	case READER_NEEDS_INPUT:
		waits_add(&source->waits, replay->reader.fd, POLLIN);
		if (replay->watched)
			show_silence(replay);
		return SOURCE_WAITING;
	case READER_ENDED:
		source->playback.ended = true;
		source->playback.changes++;
		return replay->watched && replay->has_samples ? SOURCE_WAITING : end(replay, diag);
	default:
		return SOURCE_FAILED;
	}
}

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct replay *replay = (struct replay *)source;

	if (replay->stopped)
		return end(replay, diag);
	if (replay->jumped) {
		replay->jumped = false;
		*record = &replay->jump;
		return SOURCE_RECORD;
	}
	if (waits_found(&source->waits, replay->reader.fd) && reader_fill(&replay->reader, diag))
		return SOURCE_FAILED;
	if (source->playback.ended || (!replay->has_first && !is_due(replay)))
		return SOURCE_WAITING;
	return read_on(replay, record, diag);
}

/* Shows the record that holds the byte at `target`. Only what the graph needs is read. */
static int seek(struct replay *replay, int64_t target, struct diag *diag)
{
	int64_t lead = MIN(GRAPH_SAMPLES * replay->record_size, GRAPH_BYTES);

	target = MAX(MIN(target, replay->reader.size - 1), 0);
	replay->source.playback.refused_to_skip =
		target >= replay->furthest && !replay->request.may_skip;
	if (replay->source.playback.refused_to_skip)
		target = replay->furthest - 1;
	replay->rush_to = target;
	replay->jumped = true;
	replay->has_first = replay->source.playback.ended = false;
	return reader_seek(&replay->reader, MAX(target - lead, 0), diag);
}

static int move(struct replay *replay, enum request_type request, struct diag *diag)
{
	const struct reader *reader = &replay->reader;
	int64_t size = replay->record_size;
	int64_t here = MAX(reader->offset - size / 2, replay->rush_to);

	switch (request) {
	case REQUEST_STEP:
		replay->rush_to = MAX(reader->offset, replay->rush_to);
		return 0;
	case REQUEST_BACK:
	case REQUEST_FORWARD:
		return seek(replay, here + (request == REQUEST_BACK ? -size : size) * SEEK_SAMPLES,
			    diag);
	case REQUEST_FAR_BACK:
	case REQUEST_FAR_FORWARD:
		return seek(replay, here + reader->size / (request == REQUEST_FAR_BACK ? -10 : 10),
			    diag);
	case REQUEST_START:
	case REQUEST_END:
		return seek(replay, request == REQUEST_START ? 0 : reader->size, diag);
	default:
		return 0;
	}
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	struct replay *replay = (struct replay *)source;
	struct playback *playback = &source->playback;

	playback->changes++;
	switch (request.type) {
	case REQUEST_INTERRUPT:
	case REQUEST_STOP:
		source->interrupted |= request.type == REQUEST_INTERRUPT;
		replay->stopped = true;
		return 0;
	case REQUEST_WATCH:
		replay->watched = true;
		return 0;
	case REQUEST_MORE:
	case REQUEST_LESS:
		playback->speed = request.type == REQUEST_MORE ?
					  fmin(playback->speed * 2, FASTEST) :
					  fmax(playback->speed / 2, SLOWEST);
		return 0;
	case REQUEST_PAUSE:
	case REQUEST_RESUME:
		replay->paused = request.type == REQUEST_PAUSE;
		return 0;
	default:
		reader_measure(&replay->reader);
		return is_paced(replay) ? move(replay, request.type, diag) : 0;
	}
}

static void close_replay(struct source *source)
{
	struct replay *replay = (struct replay *)source;

	reader_close(&replay->reader);
	record_free(&replay->jump);
	free(replay);
}

static int read_first(struct replay *replay, struct diag *diag)
{
	struct reader *reader = &replay->reader;
	enum reader_step first;

	if (replay->request.path ? reader_open(reader, replay->request.path, diag) :
				   reader_open_text(reader, "the demo", embedded_demo->text,
						    embedded_demo->size, diag))
		return -1;
	first = reader_read(reader, diag);
	if (first == READER_ENDED)
		end(replay, diag);
	return first == READER_RECORD ? 0 : -1;
}

struct source *replay_open(const struct replay_request *request, struct diag *diag)
{
	struct replay *replay = memory_zeroed(1, sizeof *replay);

	replay->source = (struct source){ .next = next, .control = control, .close = close_replay };
	replay->request = *request;
	replay->has_first = true;
	replay->rush_to = -1;
	record_init(&replay->jump, RECORD_JUMP);
	if (read_first(replay, diag)) {
		close_replay(&replay->source);
		return NULL;
	}
	replay->source.playback =
		(struct playback){ .feed = replay->reader.size >= 0 ? FEED_FILE : FEED_PIPE,
				   .speed = 1 };
	return &replay->source;
}

int replay_all(const struct replay_request *request, struct consumer *stage, struct diag *diag)
{
	struct source *source = replay_open(request, diag);
	enum source_step step = source ? SOURCE_RECORD : SOURCE_FAILED;

	while (step != SOURCE_FAILED && step != SOURCE_ENDED) {
		const struct record *record;

		step = next(source, &record, diag);
		if (step == SOURCE_RECORD)
			stage->take(stage, record);
		else if (step == SOURCE_WAITING)
			poll(source->waits.fds, source->waits.count, -1);
		text_release_temporaries();
	}
	if (source)
		close_replay(source);
	return step == SOURCE_FAILED ? -1 : 0;
}
