/* A block for each socket: its own row, then one for each channel. */
#pragma once

#include "tui/view.h"

void draw_sockets(struct view *view, struct area area, struct contents contents, int columns);

/* A folded block lacks the channels, but still has the socket's nodes and HBM. */
int socket_block_rows(const struct record *sample, const struct row *socket, bool folded);
