#include "recording/indexer.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"
#include "recording/block_maker.h"
#include "recording/cache.h"
#include "recording/tape.h"

/* Less than this is read in a few hundredths of a second, and so needs no workers. */
enum { WORTH_WORKERS_BYTES = 2 << 20, LOOK_EVERY_MS = 10 };

/* In memory that the workers share. Each takes the next file until none is left. */
struct shared_work {
	_Atomic size_t next_file;
	_Atomic int64_t bytes_read, results_size;
	int64_t all_bytes;
	struct result {
		int64_t offset, size; /* in the file of results; the size is 0 if there is none */
	} results[VOLUME_LIMIT];
};

static bool has_index(const struct volume *volume)
{
	return volume->index.header.length > 0;
}

/* Reads the whole file, and caches its index. */
static int make_index(struct volume *volume, _Atomic int64_t *bytes_read, struct diag *diag)
{
	struct index *index = &volume->index;
	struct volumes alone = { .list = volume, .count = 1 };
	struct block_maker maker = { 0 };
	enum reader_step step;
	struct tape tape;
	int64_t reached = 0;

	index->header = (struct index_header){ cache_stamp(volume), .early_mark = -1 };
	tape_open(&tape, &alone);
	do {
		step = tape_next(&tape, diag);
		if (step == READER_FAILED && (tape.reader.cannot_read || !tape.reader.has_record))
			break;
		if (step == READER_FAILED)
			reader_skip_damage(&tape.reader);
		if (tape_take_damage(&tape) || step == READER_FAILED)
			block_maker_break(&maker, index);
		if (step == READER_RECORD) {
			index_add_record(index, &tape.reader.record,
					 tape.reader.offset - tape.reader.record_offset);
			block_maker_add(&maker, index, &tape.reader);
		}
		*bytes_read += tape.reader.offset - reached;
		reached = tape.reader.offset;
		text_release_temporaries();
	} while (step != READER_ENDED);
	index->header.ends_with_block = block_maker_finish(&maker, index) && tape.cuts.count == 0;
	index->header.length = reached;
	tape_close(&tape);
	if (step != READER_ENDED) {
		index_free(index);
		return -1;
	}
	/* A good copy of damaged gzip data would have the same stamp. */
	if (!volume->gzip_damage)
		cache_store(volume, index);
	return 0;
}

static _Noreturn void work(const struct indexer *indexer)
{
	struct shared_work *work = indexer->work;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t i; (i = work->next_file++) < indexer->volumes->count;) {
		struct volume *volume = &indexer->volumes->list[i];
		struct buffer bytes = { 0 };
		struct diag ignored;
		int64_t size, offset;

		if (has_index(volume) || make_index(volume, &work->bytes_read, &ignored))
			continue;
		index_encode(&volume->index, &bytes);
		size = (int64_t)bytes.length;
		offset = (work->results_size += size) - size;
		if (pwrite(indexer->results, bytes.data, bytes.length, offset) == size)
			work->results[i] = (struct result){ offset, size };
		buffer_free(&bytes);
		index_free(&volume->index);
	}
	_exit(0);
}

/* If no worker can be started, indexer_finish() does their work. */
void indexer_start(struct indexer *indexer, struct volumes *volumes)
{
	size_t files = 0;
	int64_t bytes = 0;
	cpu_set_t cpus;

	*indexer = (struct indexer){ .volumes = volumes };
	for (struct volume *volume = volumes->list; volume < volumes->list + volumes->count;
	     volume++) {
		if (!has_index(volume) && !cache_load(volume, &volume->index)) {
			files++;
			bytes += volume->length;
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
	return index_decode(&indexer->volumes->list[file].index, &bytes);
}

/* A file on which a worker has failed is read again here, which gives the reason. */
int indexer_finish(struct indexer *indexer, struct diag *diag)
{
	_Atomic int64_t bytes_read = 0;
	int result = 0;

	for (size_t i = 0; i < indexer->volumes->count; i++) {
		struct volume *volume = &indexer->volumes->list[i];
		struct diag problem;

		if (has_index(volume) || take_result(indexer, i) ||
		    make_index(volume, &bytes_read, &problem) == 0) {
			volume->length = volume->index.header.length;
		} else if (result == 0) {
			*diag = problem;
			result = -1;
		}
	}
	indexer_close(indexer);
	return result;
}

int indexer_run(struct volumes *volumes, struct diag *diag)
{
	struct indexer indexer;
	double share;

	indexer_start(&indexer, volumes);
	while (indexer_is_busy(&indexer, &share)) {
		report_progress("indexing the recording", share);
		poll(NULL, 0, LOOK_EVERY_MS);
	}
	report_progress_erase();
	return indexer_finish(&indexer, diag);
}
