/* One writer for each file, among all copies of imctop. */
#pragma once

#include <stdbool.h>

#include "base/diag.h"

/*
 * Opens `path`, creating it if need be, and locks it if it is a regular file. The lock ends when
 * this process closes any descriptor of that file. Returns the descriptor, or -1 with errno set.
 */
int lock_open(const char *path, int flags, struct diag *diag);

/* Locks an open file. Returns false if another process holds a conflicting lock. */
bool lock_take(int fd);
