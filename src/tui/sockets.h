/* A block for each socket: its own row, then one for each channel. */
#pragma once

#include "tui/view.h"

void draw_sockets(struct view *view, struct area area, struct contents contents, int columns);

/* Without the channels, a block still has the socket's nodes and HBM. */
int socket_block_rows(const struct record *sample, const struct row *socket, bool show_channels);
