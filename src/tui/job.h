/* Job control: the signals that concern a program on a terminal, and whose turn it is there. */
#pragma once

#include <stdbool.h>

/* Blocks those signals. Returns a descriptor that is readable when one has come, or -1. */
int job_open(void);

/* Takes one. For Ctrl-Z, gives the terminal back and stops until continued. */
void job_take_signal(int signals);

bool job_is_in_foreground(void);
