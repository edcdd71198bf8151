#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

int sink_open(struct sink *sink, const char *path, int flags, struct diag *diag)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, 0666);

	if (fd < 0)
		return FAIL_ERRNO(diag, errno, "cannot write to %s", path);
	/* Not in open(), where it would refuse a FIFO whose reader has yet to start. */
	fcntl(fd, F_SETFL, (flags & O_APPEND) | O_NONBLOCK);
	*sink = (struct sink){ .fd = fd, .name = path, .owns_fd = true };
	return 0;
}

void sink_open_standard(struct sink *sink, int fd)
{
	struct stat status = { 0 };
	int own = -1;

	fstat(fd, &status);
	/*
	 * O_NONBLOCK on the inherited descriptor would reach the shell and the COMMAND, so open the
	 * pipe or terminal afresh. Another user's cannot be; then a blocked reader does delay
	 * polling, and the quality says so wherever that matters.
	 */
	if (S_ISFIFO(status.st_mode) || isatty(fd))
		own = open(formatted("/proc/self/fd/%d", fd),
			   O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	*sink = (struct sink){
		.fd = own < 0 ? fd : own,
		.name = fd == STDOUT_FILENO ? "standard output" : "standard error",
		.owns_fd = own >= 0,
		.is_pipe = S_ISFIFO(status.st_mode),
		.is_socket = S_ISSOCK(status.st_mode),
	};
}

int sink_flush(struct sink *sink, struct diag *diag)
{
	struct buffer *pending = &sink->pending;

	while (pending->length > 0 && !sink->reader_left) {
		ssize_t written = sink->is_socket ? send(sink->fd, pending->data, pending->length,
							 MSG_DONTWAIT) :
						    write(sink->fd, pending->data, pending->length);

		if (written >= 0) {
			buffer_drop_front(pending, (size_t)written);
		} else if (errno == EAGAIN) {
			return 0;
		} else if (errno != EINTR) {
			sink->reader_left = true;
			if (errno != EPIPE && errno != ECONNRESET)
				return FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
		}
	}
	buffer_drop_front(pending, pending->length);
	return 0;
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
