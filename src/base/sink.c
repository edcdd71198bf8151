#include "base/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/text.h"

/*
 * Locks an open file. Returns false if another process holds a conflicting lock. These are
 * fcntl(2) locks because only they tell who holds them.
 */
static bool lock_take(int fd)
{
	bool read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
	struct flock lock = { .l_type = read_only ? F_RDLCK : F_WRLCK };

	/* A file system without locks is no reason to stop. */
	return fcntl(fd, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static int claim(int fd, const char *path, struct diag *diag)
{
	struct flock other = { .l_type = F_WRLCK };
	bool taken = lock_take(fd);

	/* Read locks do not exclude each other, so look for other holders even if we got ours. */
	if (fcntl(fd, F_GETLK, &other) < 0)
		other.l_type = F_UNLCK;
	if (taken && other.l_type == F_UNLCK)
		return 0;
	return FAIL(
		diag, PROBLEM_FAILURE,
		"%s is being written by another process%s, and is unchanged. Stop that process, or "
		"choose another file",
		path, other.l_pid > 0 ? formatted(" (pid %d)", (int)other.l_pid) : "");
}

int lock_open(const char *path, int flags, struct diag *diag)
{
	for (;;) {
		int fd = open(path, flags | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
		int error = errno;
		struct stat opened, named;
		bool is_ours, is_replaced;

		if (fd < 0) {
			diag_set_errno(diag, error, "cannot write to %s", path);
			errno = error;
			return -1;
		}
		if (fstat(fd, &opened) < 0 || !S_ISREG(opened.st_mode))
			return fd;
		is_ours = claim(fd, path, diag) == 0;
		/*
		 * The other writer may have replaced the file, and released its lock on the old
		 * one.
		 */
		is_replaced = stat(path, &named) == 0 && named.st_ino != opened.st_ino;
		if (is_ours && !is_replaced)
			return fd;
		close(fd);
		if (!is_replaced) {
			errno = EAGAIN;
			return -1;
		}
	}
}

/* Nothing tells a writer when a FIFO gets a reader. */
#define LOOK_FOR_READER_MS 50

static bool terminal_is_held;

static int open_path(struct sink *sink, struct diag *diag)
{
	sink->fd = lock_open(sink->name, sink->flags | O_APPEND, diag);
	sink->owns_fd = sink->fd >= 0;
	if (sink->fd >= 0)
		fstat(sink->fd, &sink->status);
	else if (errno != ENXIO || stat(sink->name, &sink->status) < 0 ||
		 !S_ISFIFO(sink->status.st_mode))
		return -1;
	return 0;
}

int sink_open(struct sink *sink, const char *path, bool for_reading_too, struct diag *diag)
{
	*sink = (struct sink){ .name = path, .flags = O_WRONLY };
	/*
	 * Only regular files are opened for reading too: we must not become a reader of our own
	 * FIFO.
	 */
	if (for_reading_too && (stat(path, &sink->status) < 0 || S_ISREG(sink->status.st_mode)))
		sink->flags = O_RDWR;
	return open_path(sink, diag);
}

void sink_open_standard(struct sink *sink, int fd)
{
	*sink = (struct sink){ .fd = fd,
			       .name = fd == STDOUT_FILENO ? "standard output" : "standard error",
			       .is_standard = true,
			       .is_terminal = isatty(fd) };
	fstat(fd, &sink->status);
	if (S_ISFIFO(sink->status.st_mode) || sink->is_terminal) {
		/* O_NONBLOCK on the inherited descriptor would reach the shell and the COMMAND. */
		int own = open(formatted("/proc/self/fd/%d", fd),
			       O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);

		sink->owns_fd = own >= 0;
		sink->may_block = own < 0;
		sink->fd = own < 0 ? fd : own;
	} else if (S_ISREG(sink->status.st_mode) && fd == STDOUT_FILENO) {
		/*
		 * The shell opened the file and may share it, so failing to lock it is no error.
		 * The lock only keeps other copies of imctop from truncating it.
		 */
		lock_take(fd);
	}
}

bool sink_is_named_file(const struct sink *sink)
{
	return !sink->is_standard && S_ISREG(sink->status.st_mode);
}

int sink_empty(struct sink *sink, struct diag *diag)
{
	if (sink_is_named_file(sink) && ftruncate(sink->fd, 0) < 0)
		return FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
	return 0;
}

int sink_follow_rotation(struct sink *sink, struct diag *diag)
{
	struct stat named = { .st_size = -1 };

	if (!sink_is_named_file(sink) || sink->pending.length > 0)
		return 0;
	if (stat(sink->name, &named) == 0 ?
		    named.st_ino == sink->status.st_ino && named.st_dev == sink->status.st_dev :
		    errno != ENOENT)
		return named.st_size == 0;
	close(sink->fd);
	return open_path(sink, diag) ? -1 : sink->status.st_size == 0;
}

static ssize_t write_some(const struct sink *sink)
{
	const struct buffer *pending = &sink->pending;

	if (S_ISSOCK(sink->status.st_mode))
		return send(sink->fd, pending->data, pending->length, MSG_DONTWAIT);
	if (!sink->may_block)
		return write(sink->fd, pending->data, pending->length);
	if (poll(&(struct pollfd){ sink->fd, POLLOUT, 0 }, 1, 0) > 0)
		return write(sink->fd, pending->data, MIN(pending->length, PIPE_BUF));
	errno = EAGAIN;
	return -1;
}

bool sink_is_behind(const struct sink *sink)
{
	return sink->pending.length > 0 && !(sink->is_terminal && terminal_is_held);
}

/* Undoes a partial write, so that the file does not end in the middle of a record. */
static int take_back(struct sink *sink, off_t written, int error, struct diag *diag)
{
	off_t end = lseek(sink->fd, 0, SEEK_END);

	if (written > 0 && ftruncate(sink->fd, end - written) < 0)
		error = errno;
	buffer_drop_front(&sink->pending, sink->pending.length);
	return FAIL_ERRNO(diag, error, "cannot write to %s", sink->name);
}

int sink_flush(struct sink *sink, struct diag *diag)
{
	size_t length = sink->pending.length;

	if (sink->fd < 0 && open_path(sink, diag))
		return -1;
	/* The reader of a pipe may write to the terminal too. */
	if (length > 0 && (sink->is_terminal || S_ISFIFO(sink->status.st_mode)))
		report_progress_erase();
	while (sink->fd >= 0 && sink_is_behind(sink) && !sink->reader_left) {
		ssize_t written = write_some(sink);

		if (written >= 0) {
			buffer_drop_front(&sink->pending, (size_t)written);
		} else if (errno == EAGAIN) {
			return 0;
		} else if (errno != EINTR && sink_is_named_file(sink)) {
			return take_back(sink, (off_t)(length - sink->pending.length), errno, diag);
		} else if (errno != EINTR) {
			sink->reader_left = true;
			if (errno != EPIPE && errno != ECONNRESET)
				return FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
		}
	}
	if (sink->reader_left)
		buffer_drop_front(&sink->pending, sink->pending.length);
	return 0;
}

int sink_serve(struct sink *sink, struct waits *waits, struct diag *diag)
{
	bool is_pipe = S_ISFIFO(sink->status.st_mode);

	sink->reader_left |= is_pipe && waits_found(waits, sink->fd) & POLLERR;
	*waits = (struct waits){ 0 };
	if (sink_flush(sink, diag))
		return -1;
	if (sink->fd < 0)
		waits->until_ns = clock_ns(CLOCK_MONOTONIC) + LOOK_FOR_READER_MS * NS_PER_MS;
	else if (sink_is_behind(sink) || (is_pipe && !sink->reader_left))
		waits_add(waits, sink->fd, sink_is_behind(sink) ? POLLOUT : 0);
	return 0;
}

void sink_hold_terminal(bool held)
{
	terminal_is_held = held;
}

int sink_close(struct sink *sink, struct diag *diag)
{
	int result = 0;

	/* Network file systems report a full disk only now. */
	if (sink->owns_fd && close(sink->fd) < 0)
		result = FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
	buffer_free(&sink->pending);
	*sink = (struct sink){ 0 };
	return result;
}

/* Does not open the file: that would create an empty file, or give a FIFO's reader end-of-file. */
int sink_check_path(const char *path, struct diag *diag)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if (access(path, W_OK) == 0 ||
		 (errno == ENOENT && access(dirname(formatted("%s", path)), W_OK | X_OK) == 0))
		return 0;
	return FAIL_ERRNO(diag, errno, "cannot write %s", path);
}

int sink_print(const char *path, struct buffer *text, struct diag *diag)
{
	struct sink sink;
	int result = 0;

	if (!path)
		sink_open_standard(&sink, STDOUT_FILENO);
	else if (sink_open(&sink, path, false, diag) || sink_empty(&sink, diag))
		result = -1;
	sink.pending = *text;
	*text = (struct buffer){ 0 };
	while (result == 0 && (result = sink_flush(&sink, diag)) == 0 && sink_is_behind(&sink))
		poll(&(struct pollfd){ sink.fd, POLLOUT, 0 }, 1, LOOK_FOR_READER_MS);
	return sink_close(&sink, diag) ? -1 : result;
}

void sink_make_directories(const char *path, mode_t mode)
{
	mode_t mask = umask(0);

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(formatted("%.*s", (int)(slash - path), path), mode);
	umask(mask);
}

const char *sink_draft(const char *path, mode_t mode, struct buffer *text, struct diag *diag)
{
	char *draft = formatted("%s.XXXXXX", path);
	struct sink file = { .fd = mkostemp(draft, O_CLOEXEC), .name = path, .owns_fd = true };
	int result;

	if (file.fd < 0) {
		diag_set_errno(diag, errno, "cannot create a file beside %s", path);
		buffer_free(text);
		return NULL;
	}
	file.pending = *text;
	*text = (struct buffer){ 0 };
	result = fchmod(file.fd, mode) < 0 ?
			 FAIL_ERRNO(diag, errno, "cannot make %s readable", draft) :
			 sink_flush(&file, diag);
	if (sink_close(&file, diag) == 0 && result == 0)
		return draft;
	unlink(draft);
	return NULL;
}

int sink_replace(const char *path, mode_t mode, struct buffer *text, struct diag *diag)
{
	const char *draft = sink_draft(path, mode, text, diag);

	if (!draft || rename(draft, path) == 0)
		return draft ? 0 : -1;
	diag_set_errno(diag, errno, "cannot replace %s", path);
	unlink(draft);
	return -1;
}
