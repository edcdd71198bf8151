/* The machine's users, including those that only a directory service such as LDAP knows. */
#pragma once

#include "base/id_map.h"

/* The user's home directory below `root`, as temporary text; NULL for an unknown user. */
const char *accounts_home(const char *root, uint32_t uid);

/* The name of the process's effective user, or else its number; NULL if the process is gone. */
const char *accounts_user_of(struct id_map *cache, uint32_t pid);
