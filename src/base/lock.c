#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* These are fcntl(2) locks because only they tell who holds them. */
bool lock_take(int fd)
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
