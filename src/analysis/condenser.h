/*
 * The stage in front of text output for people. It drops the records that a series, a sweep or a
 * comparison sums up, and removes warnings that would be shown twice.
 */
#pragma once

#include "model/consumer.h"

struct consumer *condenser_open(struct consumer *next);
