/*
 * The users in /etc/passwd. getpwuid(3) is not used, because it may wait for a directory service
 * and imctop opens no socket.
 */
#pragma once

#include <stdint.h>

#include "base/table.h"

/* The user's home directory below `root`, as temporary text; NULL if the file lacks the user. */
const char *accounts_home(const char *root, uint32_t uid);

/* The name of the process's effective user, or else its number; NULL if the process is gone. */
const char *accounts_user_of(struct table *cache, uint32_t pid);
