/* Compares traffic with the peaks. A domain is what has a peak: the machine, a socket or a node. */
#pragma once

#include "model/record.h"

/* Thresholds, as shares of a peak. Those for "near the limit" are in limit_near_from(). */
#define BUSY_UTILIZATION 0.4
/* Also used for a die's limit. Few programs stream as well as the calibration does. */
#define NEAR_CORE_LIMIT 0.75

/* The lowest limit that a core is known to have, in bytes per second. */
#define LOWEST_CORE_LIMIT 10e9

/* From this share of remote reads on, the advice is to move the memory. */
#define MUCH_REMOTE (1.0 / 3)
#define BIND_MEMORY \
	"put the memory on the node where its threads run, as numactl --cpunodebind=N --membind=N does"

#define CALIBRATED "calibrated" /* a source of peaks */

/* Recordings from version 1.1 show a wrong peak only by this sentence, so it must not change. */
#define WRONG_PEAK \
	"The derived peak is wrong: traffic has exceeded it. Give --peak, which --calibrate can find."

/* Whether any row moved far more than its derived peak allows. */
bool sample_disproves_peak(const struct record *sample);

/* Whether the machine's peak is a derived one that some sample of the summary disproved. */
bool summary_lacks_true_peak(const struct record *summary);

/* Gives each uncalibrated node a part of its socket's peak, in proportion to its channels. */
void sample_share_peaks(struct record *sample);

/*
 * Computes every utilization from the flows and the peaks. Adds a warning if the peaks are wrong.
 */
void sample_rate_against_peaks(struct record *sample);

/*
 * Replaces the machine's peak with the user's. Figures that depend on the peak are recomputed or
 * become unknown.
 */
void sample_set_user_peak(struct record *sample, double bytes_per_second);

/* A limit of which nothing is known but its peak. */
struct limit limit_of_peak(double peak, const char *source, enum flag assumed);

/*
 * The utilization from which memory is likely to be the bottleneck, for the row's mix of reads and
 * writes. Every output uses it, and the metrics export it for the alert rules.
 */
double limit_near_from(const struct row *row);

/* The most that the row could move with its mix, as far as that is known; or NAN. */
double limit_most_rate(const struct row *row);

/* Whether the row has reached that. A merged sample has not, if none of its parts did. */
bool limit_is_near(const struct row *row);

/* The utilization from which the row counts as busy. */
double limit_busy_from(const struct row *row);

/* Whether a calibration measured the limits of every mix. */
bool limit_is_measured(const struct limit *limit);

/* Whether that is so and the row's mix is known too, so that we know how much room is left. */
bool row_has_known_room(const struct row *row);

const char *limit_origin(const char *source); /* for people, as in "theoretical" */
bool limit_is_users(const struct limit *limit);
bool limit_is_achievable(const struct limit *limit); /* the peak is calibrated or the user's */

/*
 * The row of a merged sample that spent the longest near its limit, or NULL. Sockets and nodes are
 * preferred to the machine, and a node wins a tie with its socket.
 */
const struct row *sample_longest_near(const struct record *sample);

/* Whether the row, or for the machine any part of it, was near its limit in any of the time. */
bool row_was_near(const struct record *sample, const struct row *row);

/* The fullest row that is near its limit, within this socket unless that is UNKNOWN; or NULL. */
const struct row *sample_nearest_limit(const struct record *sample, int64_t socket);

/*
 * Whether the row has a utilization that should be judged. The machine's is judged only if its peak
 * is the user's, or if no socket has a utilization.
 */
bool row_has_own_limit(const struct record *record, const struct row *row);

/* The row that is closest to its limit, among those that pass row_has_own_limit(); or NULL. */
const struct row *record_fullest_domain(const struct record *record);

/* Names a channel that is near its share of its socket's limit, as temporary text; or NULL. */
const char *crowded_channel(const struct record *record);
