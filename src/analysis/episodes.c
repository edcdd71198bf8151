#include "analysis/episodes.h"

#include <stdlib.h>

#include "analysis/blame.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/contention.h"
#include "model/limit.h"

/* A load that hovers at the threshold makes one episode, and not many. */
#define LONGEST_DIP_IN_SAMPLES 1.5

/* A change of culprit begins a new episode only if it lasts this long. */
#define LASTING_SECONDS 30

/* An episode only repeats that of another socket if so much of it lies within that one. */
#define REPEATED_SHARE 0.8

enum { MOST_PIECES = 1024, MOST_TRACKS = 128 };

struct piece {
	struct row row;
	struct row victims[VICTIMS_KEPT]; /* of its whole episode, up to the piece's end */
	size_t victim_count;
	struct name_list texts; /* owns the strings of those rows, once the piece is in a list */
};

struct piece_track {
	int64_t socket; /* UNKNOWN for the pieces that each stand for the whole machine */
	struct piece *list;
	size_t count;
};

static int earliest_first(const void *left, const void *right)
{
	const struct episode_part *a = &((const struct row *)left)->episode,
				  *b = &((const struct row *)right)->episode;

	return a->start_us != b->start_us ? ORDER(a->start_us, b->start_us) :
					    ORDER(a->socket, b->socket);
}

/* The probe's episodes have no bytes, so theirs is the order of their lengths. */
static int worst_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->flow.bytes[TOTAL] != b->flow.bytes[TOTAL])
		return ORDER(b->flow.bytes[TOTAL], a->flow.bytes[TOTAL]);
	return a->episode.seconds != b->episode.seconds ?
		       ORDER(b->episode.seconds, a->episode.seconds) :
		       earliest_first(a, b);
}

static bool is_fuller(const struct piece *a, const struct piece *b)
{
	return a->row.limit.utilization > b->row.limit.utilization ||
	       row_slowdown(&a->row) > row_slowdown(&b->row);
}

static bool have_same_culprit(const struct piece *a, const struct piece *b)
{
	return culprits_are_same(&a->row.episode.culprit, &b->row.episode.culprit);
}

static double seconds_between(const struct piece *last, const struct piece *next)
{
	return (double)(next->row.episode.start_us - last->row.episode.end_us) / 1e6;
}

static bool adjoins(const struct piece *last, const struct piece *next)
{
	return fabs(seconds_between(last, next)) <
	       LONGEST_DIP_IN_SAMPLES * next->row.episode.first_sample_seconds;
}

static double bytes_of(const struct piece *piece)
{
	return count_or_nan(piece->row.flow.bytes[TOTAL]);
}

/* The bytes that the piece's culprit is known to have caused. */
static double blamed_bytes(const struct piece *piece)
{
	return fmax(bytes_of(piece) * piece->row.episode.culprit.share, 0);
}

/* Two adjoining pieces as one. The place and the highest figures are those of the fuller one. */
static struct piece joined(const struct piece *last, const struct piece *next)
{
	const struct episode_part *before = &last->row.episode, *after = &next->row.episode;
	struct piece both = *next;
	struct episode_part *episode = &both.row.episode;
	double dip = seconds_between(last, next);

	both.row = is_fuller(next, last) ? next->row : last->row;
	episode->start_us = before->start_us;
	episode->first_sample_seconds = before->first_sample_seconds;
	episode->end_us = after->end_us;
	/* Consecutive samples are separated by clock jitter, which does not count as a dip. */
	episode->seconds = to_billionths(before->seconds + after->seconds +
					 (dip > after->first_sample_seconds / 2 ? dip : 0));
	both.row.flow.bytes[TOTAL] =
		count_add(last->row.flow.bytes[TOTAL], next->row.flow.bytes[TOTAL]);
	if (episode->culprit.name)
		episode->culprit.share =
			(blamed_bytes(last) + blamed_bytes(next)) / bytes_of(&both);
	return both;
}

static void track_free(struct piece_track *track)
{
	for (size_t i = 0; i < track->count; i++)
		name_list_free(&track->list[i].texts);
	free(track->list);
}

/* Gives the list a copy of the piece, or joins that to the last piece if they have one culprit. */
static void append(struct piece_track *track, const struct piece *next)
{
	struct piece *last = track->count ? &track->list[track->count - 1] : NULL;
	bool continues = last && adjoins(last, next) && have_same_culprit(last, next);
	struct piece copy = continues ? joined(last, next) : *next;

	copy.texts = (struct name_list){ 0 };
	row_keep_texts(&copy.row, &copy.texts);
	for (size_t i = 0; i < copy.victim_count; i++)
		row_keep_texts(&copy.victims[i], &copy.texts);
	if (continues)
		name_list_free(&last->texts);
	else
		last = APPEND(track->list, track->count);
	*last = copy;
}

/*
 * An episode ends at a gap. It also ends at a piece of its leader, if nothing of that leader then
 * comes for a lasting time. The leader is the culprit of the piece with which it began to last.
 */
static const struct piece *end_of_episode(const struct piece *first, const struct piece *end)
{
	const struct piece *leader = first, *next;
	double led_seconds = first->row.episode.seconds, other_seconds = 0;

	for (next = first + 1; next < end && adjoins(next - 1, next); next++) {
		other_seconds += next->row.episode.seconds;
		if (led_seconds < LASTING_SECONDS || have_same_culprit(leader, next)) {
			leader = next;
			led_seconds += other_seconds;
			other_seconds = 0;
		} else if (other_seconds >= LASTING_SECONDS) {
			return leader + 1;
		}
	}
	return next;
}

/* Who caused the traffic of all these pieces, which together moved `bytes`. */
static struct culprit culprit_of_all(const struct piece *first, const struct piece *end,
				     double bytes)
{
	struct culprit best = { .share = 0 }, nobody = { CAUSE_MANY_TASKS, .share = NAN };

	for (const struct piece *piece = first; piece < end; piece++) {
		struct culprit own = piece->row.episode.culprit;
		double blamed = 0, involved = 0;

		for (const struct piece *other = piece; other < end; other++) {
			if (have_same_culprit(piece, other)) {
				blamed += blamed_bytes(other);
				involved += bytes_of(other);
			}
		}
		own.share = blamed / bytes;
		if (own.share > best.share)
			best = own;
		/* Where nobody stood out for most of the bytes, that reason is the episode's. */
		if (!own.name && involved >= bytes / 2)
			nobody.cause = own.cause;
	}
	return culprit_stands_out(&best) ? best : nobody;
}

/* The culprit's own pieces give the place and the victims, since a visitor may be elsewhere. */
static struct piece episode_of_pieces(const struct piece *first, const struct piece *end)
{
	const struct piece *fullest = NULL, *latest = NULL;
	struct piece all = *first, episode;

	if (first + 1 == end)
		return all;
	for (const struct piece *piece = first + 1; piece < end; piece++)
		all = joined(&all, piece);
	all.row.episode.culprit = culprit_of_all(first, end, bytes_of(&all));
	for (const struct piece *piece = first; piece < end; piece++) {
		if (!all.row.episode.culprit.name || have_same_culprit(piece, &all)) {
			fullest = !fullest || is_fuller(piece, fullest) ? piece : fullest;
			latest = piece;
		}
	}
	if (!latest)
		return all;
	for (const struct piece *piece = first; piece < end; piece++)
		if (piece->row.episode.socket == fullest->row.episode.socket &&
		    is_fuller(piece, fullest))
			fullest = piece;
	episode = *latest;
	episode.row = fullest->row;
	episode.row.flow = all.row.flow;
	episode.row.episode = all.row.episode;
	episode.row.episode.socket = fullest->row.episode.socket;
	episode.row.episode.node = fullest->row.episode.node;
	return episode;
}

/* Adds the worst of the episodes that these pieces make up to the list, in time order. */
static void add_worst(struct piece_track *track, const struct piece *first, const struct piece *end)
{
	struct piece_track all = { 0 };

	for (const struct piece *next; first < end; first = next) {
		struct piece episode;

		next = end_of_episode(first, end);
		episode = episode_of_pieces(first, next);
		append(&all, &episode);
	}
	memory_sort(all.list, all.count, sizeof *all.list, worst_first);
	memory_sort(all.list, MIN(all.count, EPISODES_KEPT), sizeof *all.list, earliest_first);
	for (size_t i = 0; i < all.count && i < EPISODES_KEPT; i++)
		append(track, &all.list[i]);
	track_free(&all);
}

/*
 * A shorter list, with only the worst episodes. With `is_open`, the pieces before the first gap and
 * after the last one stay as they are, since they may belong with pieces that are not in the list.
 */
static struct piece_track settled(const struct piece_track *track, bool is_open)
{
	const struct piece *first = track->list, *end = first + track->count, *tail = end;
	struct piece_track shorter = { .socket = track->socket };

	while (is_open && first < end && (first == track->list || adjoins(first - 1, first)))
		append(&shorter, first++);
	while (is_open && tail > first && (tail == end || adjoins(tail - 1, tail)))
		tail--;
	add_worst(&shorter, first, tail);
	while (tail < end)
		append(&shorter, tail++);
	return shorter;
}

static void settle(struct piece_track *track, bool is_open)
{
	struct piece_track shorter = settled(track, is_open);

	track_free(track);
	*track = shorter;
}

static struct piece_track *track_of(struct episodes *episodes, const struct row *piece)
{
	int64_t socket = piece->episode.per_socket == FLAG_TRUE ? piece->episode.socket : UNKNOWN;
	struct piece_track *track;

	for (size_t i = 0; i < episodes->count; i++)
		if (episodes->tracks[i].socket == socket)
			return &episodes->tracks[i];
	/* Only a damaged recording could name so many sockets. */
	if (episodes->count == MOST_TRACKS)
		return episodes->tracks;
	track = APPEND(episodes->tracks, episodes->count);
	*track = (struct piece_track){ .socket = socket };
	return track;
}

/* If the culprit keeps changing without a gap, even the open ends must be settled to make room. */
static void add_piece(struct episodes *episodes, const struct piece *next)
{
	struct piece_track *track = track_of(episodes, &next->row);

	if (track->count == MOST_PIECES) {
		settle(track, true);
		if (track->count > MOST_PIECES / 2)
			settle(track, false);
	}
	append(track, next);
}

static void add_domain(struct episodes *episodes, const struct record *sample,
		       const struct row *domain, double seconds, enum flag per_socket)
{
	struct piece piece = { .row = row_of(SCOPE_EPISODE, MACHINE) };
	struct row *row = &piece.row;

	row->episode.start_us = record_start_us(sample);
	row->episode.end_us = row->max_time_us = sample->time_us;
	row->episode.seconds = to_billionths(seconds);
	row->episode.first_sample_seconds = sample->interval_seconds;
	row->episode.socket = row_socket(sample, domain);
	row->episode.node = domain->scope == SCOPE_NODE ? domain->number : UNKNOWN;
	row->episode.per_socket = per_socket;
	if (record_is_probe_only(sample)) {
		memcpy(row->gauges, domain->gauges, sizeof row->gauges);
	} else {
		row->flow.bytes[TOTAL] =
			llround(fmin(fmax(domain->flow.rate[TOTAL] * seconds, 0), 0x1p62));
		row->limit.utilization = fmax(domain->limit.utilization,
					      to_billionths(domain->max_rate / domain->limit.peak));
		row->max_rate = fmax(domain->flow.rate[TOTAL], domain->max_rate);
		row->episode.culprit = culprit_of(sample, domain);
	}
	add_piece(episodes, &piece);
}

/* Returns whether any socket is near its limit. A peak that the user gave is the machine's. */
static bool add_sockets(struct episodes *episodes, const struct record *sample)
{
	bool found = false;

	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET) {
		const struct row *domain = sample_nearest_limit(sample, socket->number);

		if (domain && !row_has_own_limit(sample, sample->rows)) {
			add_domain(episodes, sample, domain, sample->interval_seconds, FLAG_TRUE);
			found = true;
		}
	}
	return found;
}

/* Version 1.1 wrote merged samples without episodes. They say only how long they were near. */
static void add_sample(struct episodes *episodes, const struct record *sample)
{
	const struct row *domain;

	if (record_is_probe_only(sample)) {
		domain = record_most_slowed(sample);
		if (row_contention(sample, domain))
			add_domain(episodes, sample, domain, sample_probed_seconds(sample),
				   FLAG_UNKNOWN);
	} else if ((domain = sample_longest_near(sample))) {
		add_domain(episodes, sample, domain,
			   fmin(domain->near_limit_seconds, sample->interval_seconds),
			   FLAG_UNKNOWN);
	} else if ((domain = sample_nearest_limit(sample, UNKNOWN)) &&
		   !add_sockets(episodes, sample)) {
		add_domain(episodes, sample, domain, sample->interval_seconds, FLAG_UNKNOWN);
	}
}

void episodes_add(struct episodes *episodes, const struct record *sample)
{
	if (!record_lists(sample, SCOPE_EPISODE))
		add_sample(episodes, sample);
	FOR_EACH_ROW(episode, sample, SCOPE_EPISODE) {
		struct piece piece = { .row = *episode };

		FOR_EACH_BELOW(victim, sample, episode, SCOPE_VICTIM)
			if (piece.victim_count < VICTIMS_KEPT)
				piece.victims[piece.victim_count++] = *victim;
		add_piece(episodes, &piece);
	}
}

struct episode_starts episodes_starts_of(struct episodes *episodes, const struct row *piece)
{
	const struct piece_track *track = track_of(episodes, piece);
	const struct piece *first = track->list, *end = first + track->count;

	for (const struct piece *next; (next = end_of_episode(first, end)) < end;)
		first = next;
	return (struct episode_starts){ first->row.episode.start_us, end[-1].row.episode.start_us };
}

/* A job that fills every socket would otherwise take all the places in a summary. */
static bool repeats(const struct piece *piece, const struct record *summary)
{
	const struct episode_part *own = &piece->row.episode;

	FOR_EACH_ROW(worse, summary, SCOPE_EPISODE)
		if (piece->victim_count == 0 && own->socket != worse->episode.socket &&
		    culprits_are_same(&own->culprit, &worse->episode.culprit) &&
		    (double)(MIN(own->end_us, worse->episode.end_us) -
			     MAX(own->start_us, worse->episode.start_us)) >=
			    REPEATED_SHARE * (double)(own->end_us - own->start_us))
			return true;
	return false;
}

void episodes_write(const struct episodes *episodes, struct record *record)
{
	bool is_summary = record->type == RECORD_SUMMARY;
	struct piece_track all = { 0 };

	for (size_t t = 0; t < episodes->count; t++) {
		struct piece_track kept = settled(&episodes->tracks[t], !is_summary);

		for (size_t i = 0; i < kept.count; i++)
			*APPEND(all.list, all.count) = kept.list[i];
		free(kept.list);
	}
	memory_sort(all.list, all.count, sizeof *all.list,
		    is_summary ? worst_first : earliest_first);
	record->lists |= EPISODE_LISTS;
	for (size_t i = 0, count = 0; i < all.count; i++) {
		struct piece *piece = &all.list[i];
		double *share = &piece->row.episode.culprit.share;

		if (is_summary && (repeats(piece, record) || count++ >= EPISODES_KEPT))
			continue;
		/* Samples may be merged again, and rounding twice would show. */
		*share = is_summary ? to_millionths(*share) : to_billionths(*share);
		record_add_copy(record, &piece->row);
		for (size_t v = 0; v < piece->victim_count; v++)
			record_add_copy(record, &piece->victims[v]);
	}
	track_free(&all);
}

void episodes_free(struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->count; i++)
		track_free(&episodes->tracks[i]);
	free(episodes->tracks);
	*episodes = (struct episodes){ 0 };
}

void episodes_keep_blame(struct record *copy, const struct record *record)
{
	struct episodes episodes = { 0 };

	if (record->type == RECORD_SAMPLE && !record_lists(record, SCOPE_EPISODE))
		episodes_add(&episodes, record);
	if (episodes.count > 0)
		episodes_write(&episodes, copy);
	episodes_free(&episodes);
}

static bool is_at(const struct record *record, const struct row *episode, const struct row *place)
{
	const struct episode_part *own = &episode->episode;

	if (place->scope == SCOPE_EPISODE)
		return own->socket == place->episode.socket;
	return own->socket == row_socket(record, place) &&
	       own->node == (place->scope == SCOPE_NODE ? place->number : UNKNOWN);
}

const struct row *record_worst_episode(const struct record *record, const struct row *place)
{
	const struct row *worst = NULL;

	/* A summary has its episodes in this order already, and may lack their bytes. */
	FOR_EACH_ROW(episode, record, SCOPE_EPISODE)
		if ((!place || is_at(record, episode, place)) &&
		    (!worst || (record->type == RECORD_SAMPLE && worst_first(episode, worst) < 0)))
			worst = episode;
	return worst;
}

const char *episode_place(const struct row *row)
{
	const struct episode_part *episode = &row->episode;

	if (episode->node != UNKNOWN)
		return formatted("node %s", format_count(episode->node));
	return episode->socket == UNKNOWN ? "the machine" :
					    formatted("socket %s", format_count(episode->socket));
}
