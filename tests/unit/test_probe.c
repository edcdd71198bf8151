#include "unit.h"

#include "analysis/advice.h"
#include "base/clock.h"
#include "measure/burst.h"
#include "measure/probe.h"
#include "records.h"

#define NS(count) ((count) / 1e9)

static struct chain_times chain_of(double cached_ns, double flushed_ns)
{
	struct chain_times times = { .was_preempted = false };

	for (size_t i = 0; i < CHAIN_SEGMENTS; i++) {
		times.cached[i] = NS(cached_ns);
		times.flushed[i] = NS(flushed_ns);
	}
	return times;
}

TEST(a_chain_that_is_slow_throughout_is_contention_and_one_long_pause_is_not)
{
	struct chain_times contended = chain_of(4, 900), stolen = chain_of(4, 100),
			   preempted = chain_of(4, 100);

	/* Both take 900 ns a load, on average. */
	stolen.flushed[5] = NS(6500);
	preempted.was_preempted = true;
	assert_near(chain_latency(&contended), NS(900), 1e-15);
	assert_true(isnan(chain_latency(&stolen)));
	assert_true(isnan(chain_latency(&preempted)));
	assert_true(chain_reached_dram(&stolen));
}

TEST(a_chain_gives_no_figure_unless_the_flush_made_it_slower)
{
	struct chain_times emulated = chain_of(110, 120), in_a_cache = chain_of(2, 15),
			   no_clock = chain_of(0, 0), small_core = chain_of(25, 120);

	assert_true(isnan(chain_latency(&emulated)));
	assert_true(isnan(chain_latency(&in_a_cache)));
	assert_true(isnan(chain_latency(&no_clock)));
	assert_near(chain_latency(&small_core), NS(120), 1e-15);
}

static void add_bursts(struct burst_log *log, int count, double value, int64_t now_ns)
{
	while (count-- > 0)
		burst_log_add(log, value, now_ns);
}

TEST(a_figure_is_the_median_of_its_own_interval)
{
	struct burst_log log = { 0 };

	add_bursts(&log, 9, 100, 1);
	add_bursts(&log, 4, 5000, 1);
	add_bursts(&log, 20, NAN, 1);
	assert_exactly(burst_log_take(&log, 10, 1), 100);
	add_bursts(&log, 10, 160, 2);
	assert_exactly(burst_log_take(&log, 10, 2), 160);
}

TEST(a_short_interval_borrows_recent_bursts_and_never_old_ones)
{
	struct burst_log log = { 0 };

	add_bursts(&log, 4, 100, 1);
	assert_true(isnan(burst_log_take(&log, 10, 1)));
	add_bursts(&log, 2, 900, 2);
	assert_exactly(burst_log_take(&log, 10, 2), 100);
	assert_exactly(burst_log_take(&log, 10, NS_PER_SECOND / 2), 100);
	assert_true(isnan(burst_log_take(&log, 10, 2 * NS_PER_SECOND)));
	add_bursts(&log, 10, 100, 3 * NS_PER_SECOND);
	assert_exactly(burst_log_take(&log, 10, 3 * NS_PER_SECOND), 100);
	add_bursts(&log, 1, 900, 9 * NS_PER_SECOND);
	assert_true(isnan(burst_log_take(&log, 10, 9 * NS_PER_SECOND)));
}

static struct probed_cpu cpu_after(int socket, double first_ns, double then_ns)
{
	struct probed_cpu cpu = { socket, socket, { 0, NAN, NAN }, { 0, NAN, NAN }, false };

	probed_cpu_update(&cpu, NS(first_ns), 20e9);
	probed_cpu_update(&cpu, NS(then_ns), 19.5e9);
	return cpu;
}

static struct record *probed(const struct probed_cpu *cpus, size_t count)
{
	struct record *sample = sample_at(1, NAN, NAN, NAN, NAN);

	sample->run.source = PROBE_SOURCE;
	probe_set_gauges(cpus, count, sample);
	return sample;
}

TEST(the_machine_has_the_figures_of_the_socket_that_is_slowed_most)
{
	/* Socket 0 has the higher latency, but it always had. */
	const struct probed_cpu cpus[] = { cpu_after(0, 150, 155), cpu_after(1, 100, 140) };
	struct record *sample = probed(cpus, 2);
	const double *machine = sample->rows[MACHINE].gauges;

	assert_exactly(machine[GAUGE_PROBE_LATENCY], NS(140));
	assert_exactly(machine[GAUGE_PROBE_QUIET_LATENCY], NS(100));
	assert_exactly(machine[GAUGE_PROBE_RATE], 19.5e9);
	assert_exactly(machine[GAUGE_PROBE_QUIET_RATE], 20e9);
	assert_exactly(nth(sample, SCOPE_SOCKET, 0)->gauges[GAUGE_PROBE_LATENCY], NS(155));
	assert_true(isnan(nth(sample, SCOPE_CHANNEL, 0)->gauges[GAUGE_PROBE_LATENCY]));
	assert_contains(advise(sample, 0).remarks[0].gist, "Socket 1's memory is 40% slower");
}

TEST(a_second_cpu_sees_a_load_on_the_first_and_a_slower_core_is_no_contention)
{
	const struct probed_cpu begun[] = { cpu_after(0, 100, 100), cpu_after(0, 103, 200) },
				all_along[] = { cpu_after(0, 100, 100), cpu_after(0, 200, 200) },
				small_core[] = { cpu_after(0, 100, 104), cpu_after(0, 130, 131) };

	assert_exactly(probed(begun, 2)->rows[MACHINE].gauges[GAUGE_PROBE_LATENCY], NS(200));
	assert_int_equal(advise(probed(begun, 2), 0).remarks[0].severity, SEVERITY_URGENT);
	/* Only a gate, a comparison or a calibration can tell this one from a slower core. */
	assert_exactly(probed(all_along, 2)->rows[MACHINE].gauges[GAUGE_PROBE_LATENCY], NS(200));
	assert_exactly(probed(small_core, 2)->rows[MACHINE].gauges[GAUGE_PROBE_QUIET_LATENCY],
		       NS(130));
	assert_int_equal(advise(probed(small_core, 2), 0).remarks[0].severity, SEVERITY_CALM);
}

TEST(the_best_of_a_run_needs_a_wider_margin_than_a_calibration)
{
	struct probed_cpu cpu = cpu_after(0, 100, 120);

	assert_int_equal(advise(probed(&cpu, 1), 0).remarks[0].severity, SEVERITY_CALM);
	cpu.is_calibrated = true;
	assert_int_equal(advise(probed(&cpu, 1), 0).remarks[0].severity, SEVERITY_URGENT);
}

TEST(a_lower_rate_alone_is_possible_contention_on_its_own_socket)
{
	struct probed_cpu cpus[] = { cpu_after(0, 100, 108), cpu_after(1, 100, 104) };

	/* As when another thread spins on the same core: the rate halves, and the latency holds. */
	probed_cpu_update(&cpus[1], NS(104), 10e9);
	assert_exactly(probed(cpus, 2)->rows[MACHINE].gauges[GAUGE_PROBE_RATE], 10e9);
	assert_int_equal(advise(probed(cpus, 2), 0).remarks[0].severity, SEVERITY_NOTABLE);
}

TEST(a_calibrated_quiet_latency_stays_and_shows_contention_that_was_there_from_the_start)
{
	struct probed_cpu cpu = { .quiet = { 0, NS(100), 20e9 }, .is_calibrated = true };

	probed_cpu_update(&cpu, NS(90), 25e9);
	probed_cpu_update(&cpu, NS(150), 10e9);
	assert_contains(advise(probed(&cpu, 1), 0).remarks[0].gist, "50% slower than when quiet");
	probed_cpu_update(&cpu, NAN, NAN);
	assert_contains(advise(probed(&cpu, 1), 0).remarks[0].gist, "no figure");
	assert_true(isnan(probed(&cpu, 1)->rows[MACHINE].gauges[GAUGE_PROBE_QUIET_LATENCY]));
}
