/* Prepares a recording for appending, without losing any complete record. */
#pragma once

#include "base/sink.h"

/* Checks that the sink's file is a recording, and removes a cut last record with a warning. */
int recording_repair(const struct sink *sink, struct diag *diag);
