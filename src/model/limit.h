/* Traffic against the peaks. */
#pragma once

#include "model/record.h"

/*
 * The thresholds for every output, as shares of a peak. The metrics pass the one for "near the
 * limit" on to the alert rules.
 */
#define BUSY_UTILIZATION 0.4
#define NEAR_THEORETICAL_PEAK 0.7 /* DRAM saturates well below that peak */
#define NEAR_ACHIEVABLE_PEAK 0.85 /* a calibration's or the user's */
#define NEAR_CORE_LIMIT 0.75	  /* or a die's; few programs stream as well as the calibration */

/* Without a calibration: the lowest limits that cores and dies are known to have, in bytes/s. */
#define LOWEST_CORE_LIMIT 10e9
#define LOWEST_DIE_LIMIT 35e9

#define CALIBRATED "calibrated" /* a source of peaks */

/* Recordings of version 1.1 have only this sentence to tell it by, so it must stay as it is. */
#define WRONG_PEAK \
	"The derived peak is wrong: traffic has exceeded it. Give --peak, which --calibrate can find."

/* Whether any row moved far more than its derived peak allows. */
bool sample_disproves_peak(const struct record *sample);

/* Whether the machine's peak is a derived one that some sample of the summary disproved. */
bool summary_lacks_true_peak(const struct record *summary);

/* Gives each node that was not calibrated its share of its socket's peak, by their channels. */
void sample_share_peaks(struct record *sample);

/* Works out every utilization from the flows and the peaks, and warns if those are wrong. */
void sample_rate_against_peaks(struct record *sample);

/* Replaces the machine's peak with the user's, and redoes or forgets what depends on it. */
void sample_set_user_peak(struct record *sample, double bytes_per_second);

/* The utilization from which memory is likely to be the bottleneck, and whether it is reached. */
double limit_near_from(const struct limit *limit);
bool limit_is_near(const struct limit *limit);

const char *limit_origin(const char *source); /* for people, as in "theoretical" */
bool limit_is_users(const struct limit *limit);
bool limit_is_achievable(const struct limit *limit); /* and not theoretical */

/* Of a merged sample's rows, the finest that spent the longest near its limit; or NULL. */
const struct row *sample_longest_near(const struct record *sample);

/* Of the rows that are near their limit, the fullest; or NULL. */
const struct row *sample_nearest_limit(const struct record *sample);

/* Whether the row's utilization counts. The machine's does only for a limit of its own. */
bool row_has_own_limit(const struct record *record, const struct row *row);

/* Of those rows, the fullest; or NULL. */
const struct row *record_fullest_place(const struct record *record);
