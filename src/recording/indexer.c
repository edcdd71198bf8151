#include "recording/indexer.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/totals.h"
#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/text.h"
#include "model/limit.h"
#include "model/timeline.h"
#include "recording/index.h"

/* Cuts the records of a file into the blocks of its index. */

/* A zeroed maker is at the start of a file. */
struct block_maker {
	struct block block; /* the samples that are yet to be stored */
	struct timeline timeline;
	struct stored_block stored; /* where those samples lie in the file */
	double first_elapsed_seconds;
	struct record last_sample; /* the last sample before `block` */
	bool follows;		   /* the latest record is in a stored block */
};

/*
 * Longer blocks are quicker to add up, but leave more samples to be read at a window's edges. A
 * block with many processes is slow to add up, and so is allowed to grow longer.
 */
enum { USUAL_BYTES = 2 << 20, BYTES_FOR_A_ROW = 32 << 10 };

#define HOUR_US (3600 * US_PER_SECOND)

enum { BYTES_FOR_A_SLICE = 16 << 10, FEWEST_SLICES = 32 };

/*
 * A small block saves only a seek, so it is stored only while the index is small relative to the
 * file.
 */
enum { SMALL_BYTES = 256 << 10, FILE_TO_INDEX_RATIO = 50 };

/*
 * The samples of a block must be of similar length, since they share one length of timeline slice.
 */
#define SIMILAR_LENGTH_RATIO 4

static bool is_worth_storing(const struct block_maker *maker, const struct index *index)
{
	const struct stored_block *stored = &maker->stored;

	return stored->end - stored->first >= SMALL_BYTES ||
	       (int64_t)index->packed.length * FILE_TO_INDEX_RATIO <= stored->end + USUAL_BYTES;
}

static void store(struct block_maker *maker, struct index *index, const struct record *record)
{
	struct stored_block *stored = APPEND(index->blocks, index->block_count);

	*stored = maker->stored;
	stored->span = record->timeline ? record->timeline->span : NO_SPAN;
	stored->packed_at = (int64_t)index->packed.length;
	block_pack(index, record);
	stored->packed_size = (int64_t)index->packed.length - stored->packed_at;
}

static void end_block(struct block_maker *maker, struct index *index)
{
	int64_t slices = (maker->stored.end - maker->stored.first) / BYTES_FOR_A_SLICE;
	struct block *block = &maker->block;
	struct record merged;

	if (block->samples == 0)
		return;
	maker->follows = is_worth_storing(maker, index) && !block->rows[MACHINE].has_lost_nearness;
	if (maker->follows) {
		block_write(block, RECORD_SAMPLE, &merged);
		timeline_coarsen(&maker->timeline, (size_t)MAX(slices, FEWEST_SLICES));
		record_set_timeline(&merged, &maker->timeline);
		store(maker, index, &merged);
		record_free(&merged);
	}
	continuity_remember(&maker->last_sample, &block->last);
	block_free(block);
	timeline_free(&maker->timeline);
}

static void begin_block(struct block_maker *maker, const struct reader *reader)
{
	maker->stored = (struct stored_block){ reader->record_offset, reader->offset, reader->line,
					       .follows = maker->follows };
}

static void store_alone(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	begin_block(maker, reader);
	maker->follows = is_worth_storing(maker, index);
	if (maker->follows)
		store(maker, index, &reader->record);
}

static void add_to_block(struct block_maker *maker, const struct reader *reader)
{
	if (maker->block.samples == 0)
		maker->stored.ends =
			(struct span){ maker->last_sample.time_us, maker->last_sample.time_us };
	else
		span_widen(&maker->stored.ends,
			   (struct span){ maker->block.last.time_us, maker->block.last.time_us });
	block_add(&maker->block, &reader->record);
	timeline_add(&maker->timeline, &reader->record);
	maker->stored.end = reader->offset;
	maker->stored.last_line = reader->line;
}

static bool are_both_known_or_not(const double *a, const double *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!isnan(a[i]) != !isnan(b[i]))
			return false;
	return true;
}

/* A merged sample does not say for how much of its time each figure was known. */
static bool has_the_same_figures(const struct record *last, const struct record *next)
{
	for (size_t i = 0; i < last->row_count; i++) {
		const struct row *a = &last->rows[i], *b = &next->rows[i];

		if (a->flow.quality != b->flow.quality ||
		    row_is_empty_channel(a) != row_is_empty_channel(b) ||
		    islessgreater(a->limit.peak, b->limit.peak) ||
		    !are_both_known_or_not(&a->limit.utilization, &b->limit.utilization, 1) ||
		    !are_both_known_or_not(a->flow.rate, b->flow.rate, DIRECTIONS))
			return false;
	}
	return ((last->lists ^ next->lists) & ~EPISODE_LISTS) == 0 &&
	       text_equals(last->mark, next->mark);
}

/*
 * A merged sample stores only its end and its length, so these must give the right start on both
 * clocks.
 */
static bool keeps_time(const struct block_maker *maker, const struct record *next)
{
	double seconds = maker->block.rows[MACHINE].seconds + next->interval_seconds;
	double ratio = next->interval_seconds / maker->block.last.interval_seconds;

	return ratio < SIMILAR_LENGTH_RATIO && ratio > 1.0 / SIMILAR_LENGTH_RATIO &&
	       continuity_agrees(next->elapsed_seconds - maker->first_elapsed_seconds, seconds) &&
	       continuity_agrees((double)(next->time_us - maker->timeline.span.first_us) / 1e6,
				 seconds);
}

/* Past ROW_LIMIT, a merged sample would fold its least busy processes into one row. */
static bool has_room(const struct block_maker *maker, const struct record *next)
{
	int64_t bytes = maker->stored.end - maker->stored.first, rows = 0;

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		rows += (int64_t)maker->block.heavy_hitters[scope].count;
	return rows + (int64_t)next->row_count < ROW_LIMIT &&
	       bytes < MAX(rows * BYTES_FOR_A_ROW, USUAL_BYTES);
}

/*
 * A sample is stored alone if it is brief, follows a break, is much longer than the one before, or
 * exceeds its peak without having `peak_disproved`. The consumer then judges that sample by itself,
 * as it would without an index.
 */
static void add_sample(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	const struct block *block = &maker->block;
	const struct record *sample = &reader->record,
			    *last = block->samples > 0 ? &block->last : &maker->last_sample;
	double usual =
		block->samples > 0 ? block->rows[MACHINE].usual_seconds : block->usual_seconds;
	bool is_brief = interval_is_brief(record_seconds_per_sample(sample), usual);
	bool is_alone = !continuity_is_unbroken(last, sample) ||
			(sample->peak_disproved != FLAG_TRUE && sample_disproves_peak(sample)) ||
			is_brief ||
			sample->interval_seconds > SIMILAR_LENGTH_RATIO * last->interval_seconds;

	/* A block ends with the clock's hour, so that -d 1h and -d 24h can use it. */
	if (block->samples > 0 && !is_alone && has_the_same_figures(last, sample) &&
	    interval_number(maker->stored.ends.first_us, HOUR_US) ==
		    interval_number(last->time_us, HOUR_US) &&
	    keeps_time(maker, sample) && has_room(maker, sample)) {
		add_to_block(maker, reader);
		return;
	}
	end_block(maker, index);
	if (is_alone) {
		store_alone(maker, index, reader);
		continuity_remember(&maker->last_sample, sample);
		maker->block.usual_seconds = is_brief ? usual : record_seconds_per_sample(sample);
		return;
	}
	begin_block(maker, reader);
	maker->first_elapsed_seconds = sample->elapsed_seconds - sample->interval_seconds;
	add_to_block(maker, reader);
}

/* Takes the reader's latest record. */
static void add_record(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	index_add_record(index, &reader->record, reader->offset - reader->record_offset);
	if (reader->record.type == RECORD_SAMPLE) {
		add_sample(maker, index, reader);
		return;
	}
	end_block(maker, index);
	store_alone(maker, index, reader);
}

/*
 * Where indexes are kept: in a directory .index beside their file if there is one that can be
 * written, and otherwise in the user's cache. Nothing here can fail, since an index can be made
 * again.
 */

enum {
	WORTH_KEEPING_BYTES = 1 << 20,
	CACHE_BYTES = 256 << 20,
	DISK_BLOCK = 4096,
	/* Some file systems keep times only to 2 s, so a change soon after one may not show. */
	SETTLED_SECONDS = 2,
};

/*
 * Identifies the file's present state, or gives 0 if nothing can. Take it before the file is read,
 * so that a change in the meantime makes the index stale. Any write changes a file's ctime, but so
 * does logrotate's daily renaming. A gzip file is therefore identified by its mtime and its
 * trailer, which has the checksum and the length of the content. Those also survive a copy to
 * another machine.
 */
static uint64_t cache_stamp(const struct input *input)
{
	struct stat status;
	uint64_t trailer;

	if (fstat(input->fd, &status) < 0 || status.st_nlink == 0 ||
	    pread(input->fd, &trailer, sizeof trailer, status.st_size - (off_t)sizeof trailer) < 0)
		return 0;
	if (input->is_packed)
		return hash_text(formatted("%jd %jd %" PRIx64, (intmax_t)status.st_size,
					   (intmax_t)status.st_mtime, trailer));
	if (status.st_ctime >= time(NULL) - SETTLED_SECONDS)
		return 0;
	return hash_text(formatted("%jd %jd.%ld", (intmax_t)status.st_size,
				   (intmax_t)status.st_ctime, (long)status.st_ctim.tv_nsec));
}

/* secure_getenv() gives NULL under file capabilities, which must not write where a user says. */
static const char *users_directory(void)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	struct stat status;

	if (cache && *cache == '/')
		return formatted("%s/imctop", cache);
	/* sudo may keep HOME, where directories of root's would lock their owner out. */
	if (home && *home == '/' && stat(home, &status) == 0 && status.st_uid == geteuid())
		return formatted("%s/.cache/imctop", home);
	return NULL;
}

static const char *directory_beside(const struct input *input)
{
	return getauxval(AT_SECURE) ? NULL :
				      formatted("%s/.index", dirname(formatted("%s", input->name)));
}

/* A plain file's index is named after its inode, so that a file that grows has only one. */
static const char *path_in(const char *directory, const struct input *input,
			   const struct stat *status, uint64_t stamp)
{
	return input->is_packed ? formatted("%s/index-%" PRIx64, directory, stamp) :
				  formatted("%s/index-%jx-%jx", directory,
					    (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* Whoever can write an index can change the results, and what is in it is not checked. */
static int read_if_trusted(const char *path, struct buffer *bytes)
{
	int fd = open(path, O_PATH | O_CLOEXEC | O_NOFOLLOW);
	struct stat status;
	bool is_trusted = fd >= 0 && fstat(fd, &status) == 0 &&
			  (status.st_uid == geteuid() || status.st_uid == 0);
	/* The name could be given to another file meanwhile. */
	int error = is_trusted ? buffer_read_regular_file(bytes, formatted("/proc/self/fd/%d", fd),
							  CACHE_BYTES) :
				 -1;

	if (fd >= 0)
		close(fd);
	return error;
}

/* Returns false, and leaves the index zeroed, unless there is one for the file as it is now. */
static bool cache_load(const struct input *input, struct index *index)
{
	const char *const directories[] = { directory_beside(input), users_directory() };
	uint64_t stamp = cache_stamp(input);
	struct stat status;

	if (!stamp || fstat(input->fd, &status) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		const char *path =
			directories[i] ? path_in(directories[i], input, &status, stamp) : "";
		struct buffer bytes = { 0 };
		bool is_found = read_if_trusted(path, &bytes) == 0 && index_decode(index, &bytes) &&
				index->header.stamp == stamp;

		buffer_free(&bytes);
		if (is_found)
			return true;
		index_free(index);
	}
	return false;
}

static int newest_first(const FTSENT **a, const FTSENT **b)
{
	return ORDER((*b)->fts_statp->st_mtime, (*a)->fts_statp->st_mtime);
}

/* Removes the oldest indexes, whole or half written, until the rest are within the limit. */
static void trim(const char *directory)
{
	FTS *tree =
		memory_require(fts_open((char *[]){ formatted("%s", directory), NULL },
					FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, newest_first));
	int64_t bytes = 0;

	for (const FTSENT *file = fts_read(tree) ? fts_children(tree, 0) : NULL; file;
	     file = file->fts_link) {
		if (file->fts_info != FTS_F || !text_starts_with(file->fts_name, "index-"))
			continue;
		bytes += file->fts_statp->st_size + DISK_BLOCK;
		if (bytes > CACHE_BYTES)
			unlink(formatted("%s/%s", directory, file->fts_name));
	}
	fts_close(tree);
}

/* An index has the names of processes, so it is private unless anybody may read its recording. */
static void cache_store(const struct input *input, const struct index *index)
{
	const char *beside = directory_beside(input), *path;
	bool is_beside = beside && access(beside, W_OK | X_OK) == 0;
	const char *directory = is_beside ? beside : users_directory();
	struct buffer bytes = { 0 };
	struct diag ignored;
	struct stat status;

	if (!directory || !index->header.stamp || index->header.length < WORTH_KEEPING_BYTES ||
	    fstat(input->fd, &status) < 0)
		return;
	path = path_in(directory, input, &status, index->header.stamp);
	sink_make_directories(path, 0700);
	index_encode(index, &bytes);
	if (sink_replace(path, is_beside && status.st_mode & S_IROTH ? READABLE_BY_ALL : 0600,
			 &bytes, &ignored) == 0)
		trim(directory);
}

/* Less than this is read in a few hundredths of a second, and so needs no workers. */
enum { WORTH_WORKERS_BYTES = 2 << 20, LOOK_EVERY_MS = 10 };

/* In memory that the workers share. Each takes the next file until none is left. */
struct shared_work {
	_Atomic size_t next_file;
	_Atomic int64_t bytes_read, results_size;
	int64_t all_bytes;
	struct result {
		int64_t offset, size; /* in the file of results; the size is 0 if there is none */
	} results[INPUT_LIMIT];
};

static bool has_index(const struct input *input)
{
	return input->index.header.length > 0;
}

/* Reads the whole file, and caches its index. */
static int make_index(struct input *input, _Atomic int64_t *bytes_read, struct diag *diag)
{
	struct index *index = &input->index;
	struct inputs alone = { .list = input, .count = 1 };
	struct block_maker maker = { 0 };
	enum reader_step step;
	struct cursor cursor;
	int64_t reached = 0;

	index->header.stamp = cache_stamp(input);
	cursor_open(&cursor, &alone);
	do {
		step = cursor_next(&cursor, diag);
		if (step == READER_FAILED &&
		    (cursor.reader.cannot_read || !cursor.reader.has_record))
			break;
		if (step == READER_FAILED)
			reader_skip_damage(&cursor.reader);
		if (cursor_take_damage(&cursor) || step == READER_FAILED) {
			end_block(&maker, index);
			maker.follows = false;
		}
		if (step == READER_RECORD)
			add_record(&maker, index, &cursor.reader);
		*bytes_read += cursor.reader.offset - reached;
		reached = cursor.reader.offset;
		text_release_temporaries();
	} while (step != READER_ENDED);
	end_block(&maker, index);
	record_free(&maker.last_sample);
	index->header.ends_with_block = maker.follows && cursor.cuts.count == 0;
	index->header.length = reached;
	cursor_close(&cursor);
	if (step != READER_ENDED) {
		index_free(index);
		return -1;
	}
	/* A good copy of damaged gzip data would have the same stamp. */
	if (!input->gzip_damage)
		cache_store(input, index);
	return 0;
}

static _Noreturn void work(const struct indexer *indexer)
{
	struct shared_work *work = indexer->work;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t i; (i = work->next_file++) < indexer->inputs->count;) {
		struct input *input = &indexer->inputs->list[i];
		struct buffer bytes = { 0 };
		struct diag ignored;
		int64_t size, offset;

		if (has_index(input) || make_index(input, &work->bytes_read, &ignored))
			continue;
		index_encode(&input->index, &bytes);
		size = (int64_t)bytes.length;
		offset = (work->results_size += size) - size;
		if (pwrite(indexer->results, bytes.data, bytes.length, offset) == size)
			work->results[i] = (struct result){ offset, size };
		buffer_free(&bytes);
		index_free(&input->index);
	}
	_exit(0);
}

/* If no worker can be started, indexer_finish() does their work. */
void indexer_start(struct indexer *indexer, struct inputs *inputs)
{
	size_t files = 0;
	int64_t bytes = 0;
	cpu_set_t cpus;

	*indexer = (struct indexer){ .inputs = inputs };
	for (struct input *input = inputs->list; input < inputs->list + inputs->count; input++) {
		if (!has_index(input) && !cache_load(input, &input->index)) {
			files++;
			bytes += input->length;
		}
	}
	if (bytes < WORTH_WORKERS_BYTES)
		return;
	indexer->work = mmap(NULL, sizeof *indexer->work, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (indexer->work == MAP_FAILED)
		memory_exhausted();
	indexer->work->all_bytes = bytes;
	indexer->results = memfd_create("indexes", MFD_CLOEXEC);
	if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
		files = MIN(files, (size_t)CPU_COUNT(&cpus));
	for (pid_t pid; indexer->worker_count < files && (pid = fork()) >= 0;) {
		if (pid == 0)
			work(indexer);
		*APPEND(indexer->workers, indexer->worker_count) = pid;
	}
}

void indexer_close(struct indexer *indexer)
{
	for (size_t i = 0; i < indexer->worker_count; i++) {
		kill(indexer->workers[i], SIGKILL);
		waitpid(indexer->workers[i], NULL, 0);
	}
	free(indexer->workers);
	if (indexer->work) {
		munmap(indexer->work, sizeof *indexer->work);
		close(indexer->results);
	}
	*indexer = (struct indexer){ 0 };
}

bool indexer_is_busy(struct indexer *indexer, double *share)
{
	while (indexer->worker_count > 0 &&
	       waitpid(indexer->workers[indexer->worker_count - 1], NULL, WNOHANG) != 0)
		indexer->worker_count--;
	/* The length of a gzip file is only a guess. */
	*share = indexer->worker_count == 0 ?
			 1 :
			 fmin((double)indexer->work->bytes_read / (double)indexer->work->all_bytes,
			      0.99);
	return indexer->worker_count > 0;
}

static bool take_result(const struct indexer *indexer, size_t file)
{
	struct result result = indexer->work ? indexer->work->results[file] : (struct result){ 0 };
	size_t size = (size_t)result.size;
	struct buffer bytes = { 0 };

	if (size == 0)
		return false;
	if (pread(indexer->results, buffer_reserve(&bytes, size), size, result.offset) ==
	    result.size)
		buffer_grew(&bytes, size);
	return index_decode(&indexer->inputs->list[file].index, &bytes);
}

/* A file on which a worker has failed is read again here, which gives the reason. */
int indexer_finish(struct indexer *indexer, struct diag *diag)
{
	_Atomic int64_t bytes_read = 0;
	int result = 0;

	for (size_t i = 0; i < indexer->inputs->count; i++) {
		struct input *input = &indexer->inputs->list[i];
		struct diag problem;

		if (has_index(input) || take_result(indexer, i) ||
		    make_index(input, &bytes_read, &problem) == 0) {
			input->length = input->index.header.length;
		} else if (result == 0) {
			*diag = problem;
			result = -1;
		}
	}
	indexer_close(indexer);
	return result;
}

int indexer_run(struct inputs *inputs, struct diag *diag)
{
	struct indexer indexer;
	double share;

	indexer_start(&indexer, inputs);
	while (indexer_is_busy(&indexer, &share)) {
		report_progress("indexing the recording", share);
		poll(NULL, 0, LOOK_EVERY_MS);
	}
	report_progress_erase();
	return indexer_finish(&indexer, diag);
}
