/*
 * The stage for people who asked for a result. It drops the records that a series, a sweep or a
 * comparison sums up, and the warnings that it repeats.
 */
#pragma once

#include "model/consumer.h"

struct consumer *condenser_open(struct consumer *next);
