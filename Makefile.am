AM_CPPFLAGS = -I$(srcdir)/src $(LIBRARIES_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wconversion -Wformat-security -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla $(HARDENING_CFLAGS) $(WERROR)
link_hardening = -Wl,-z,relro,-z,now,-z,noexecstack
AM_LDFLAGS = -pie $(link_hardening) -Wl,--as-needed
ARFLAGS = cr
LDADD = libimctop.a $(LIBRARIES_LIBS) $(LIBDW_LIBS)

# The program

bin_PROGRAMS = imctop
bin_SCRIPTS = imctop-capture
imctop_SOURCES = src/cli/main.c
if STATIC_PROGRAM
imctop_LDFLAGS = -static-pie -Wl,--wrap=dlopen $(link_hardening)
else
imctop_LDFLAGS = $(AM_LDFLAGS)
endif

# It uses the imctop that lies beside it.
imctop-capture: src/imctop-capture
	$(AM_V_GEN)$(INSTALL_SCRIPT) $(srcdir)/src/imctop-capture $@

noinst_LIBRARIES = libimctop.a
nodist_libimctop_a_SOURCES = data/platforms.c data/demo.c data/terminal.c
libimctop_a_SOURCES = \
	src/analysis/advice.c src/analysis/advice.h src/analysis/blame.c src/analysis/blame.h \
	src/analysis/block.c src/analysis/block.h src/analysis/condenser.c \
	src/analysis/condenser.h src/analysis/contention.c src/analysis/contention.h \
	src/analysis/continuity.c src/analysis/continuity.h src/analysis/doubt.c \
	src/analysis/doubt.h src/analysis/episode_text.c src/analysis/episode_text.h \
	src/analysis/episodes.c src/analysis/episodes.h src/analysis/filter.c \
	src/analysis/filter.h src/analysis/gate.c src/analysis/gate.h src/analysis/heavy_hitters.c \
	src/analysis/heavy_hitters.h src/analysis/idle.c src/analysis/idle.h \
	src/analysis/inner_limits.c src/analysis/inner_limits.h src/analysis/judge.c \
	src/analysis/judge.h src/analysis/merger.c src/analysis/merger.h src/analysis/phases.c \
	src/analysis/phases.h src/analysis/results.c src/analysis/results.h \
	src/analysis/row_totals.c src/analysis/row_totals.h src/analysis/run_log.c \
	src/analysis/run_log.h src/analysis/series.c src/analysis/series.h \
	src/analysis/series_warnings.c src/analysis/series_warnings.h src/analysis/spread.c \
	src/analysis/spread.h src/analysis/summariser.c src/analysis/summariser.h \
	src/analysis/summary.c src/analysis/summary.h src/analysis/sweep.c src/analysis/sweep.h \
	src/analysis/verdict.c src/analysis/verdict.h \
	src/base/axis.c src/base/axis.h src/base/buffer.c src/base/buffer.h src/base/clock.h \
	src/base/compare.h src/base/diag.c src/base/diag.h src/base/document.c src/base/document.h \
	src/base/embedded.h src/base/flag.h src/base/format.c src/base/format.h src/base/hash.h \
	src/base/id_map.c src/base/id_map.h src/base/json_parse.h src/base/json_write.c \
	src/base/json_write.h src/base/lock.c src/base/lock.h src/base/median.h src/base/memory.c \
	src/base/memory.h src/base/mix.h src/base/names.c src/base/names.h src/base/parse.c \
	src/base/parse.h src/base/report.c src/base/report.h src/base/rounding.h src/base/sink.c \
	src/base/sink.h src/base/sysfs.c src/base/sysfs.h src/base/text.c src/base/text.h \
	src/base/typed_time.c src/base/typed_time.h src/base/vote.h src/base/waits.h \
	src/calibrate/calibration.c src/calibrate/calibration.h src/calibrate/curve.c \
	src/calibrate/curve.h src/calibrate/load.c src/calibrate/load.h src/calibrate/mapping.c \
	src/calibrate/mapping.h src/calibrate/placement.c src/calibrate/placement.h \
	src/calibrate/progress.h src/calibrate/result.c src/calibrate/result.h \
	src/calibrate/save.c src/calibrate/save.h src/calibrate/trial.c src/calibrate/trial.h \
	src/cli/guard.c src/cli/guard.h src/cli/option_table.c src/cli/option_table.h \
	src/cli/options.c src/cli/options.h \
	src/counter/backend.c src/counter/backend.h src/counter/command_reads.c \
	src/counter/command_reads.h src/counter/core_counters.c src/counter/core_counters.h \
	src/counter/core_event.c src/counter/core_event.h src/counter/cores.c \
	src/counter/coverage.h src/counter/mbm.c src/counter/mbm.h src/counter/mmio.c \
	src/counter/mmio.h src/counter/perf.c src/counter/perf_event.h src/counter/perf_groups.c \
	src/counter/perf_groups.h src/counter/reading.h src/counter/resctrl.c src/counter/sum.h \
	src/counter/tally.c src/counter/tally.h src/counter/wrap.h \
	src/machine/affinity.c src/machine/affinity.h src/machine/budget.c src/machine/budget.h \
	src/machine/calibration_file.c src/machine/calibration_file.h src/machine/caveats.c \
	src/machine/caveats.h src/machine/cpu.c src/machine/cpu.h src/machine/cpu_name.c \
	src/machine/cpu_name.h src/machine/cpu_time.c src/machine/cpu_time.h \
	src/machine/diagnosis.c src/machine/diagnosis.h src/machine/findings.c \
	src/machine/findings.h src/machine/kernel_advice.c src/machine/kernel_advice.h \
	src/machine/machine.c src/machine/machine.h \
	src/machine/memory/dimm.c src/machine/memory/dimm.h src/machine/memory/edac.c \
	src/machine/memory/edac.h src/machine/memory/locator.c src/machine/memory/locator.h \
	src/machine/memory/peak.c src/machine/memory/peak.h src/machine/memory/population.c \
	src/machine/memory/population.h src/machine/memory/speed.c src/machine/memory/speed.h \
	src/machine/memory_map.c src/machine/memory_map.h src/machine/nodes.c src/machine/nodes.h \
	src/machine/pci.c src/machine/pci.h src/machine/permission.c src/machine/permission.h \
	src/machine/plan.c src/machine/plan.h src/machine/planner.c src/machine/planner.h \
	src/machine/platform/catalogue.c src/machine/platform/family.c \
	src/machine/platform/family.h src/machine/platform/platform.c \
	src/machine/platform/platform.h \
	src/machine/pmu.c src/machine/pmu.h src/machine/site.c src/machine/site.h \
	src/machine/topology.c src/machine/topology.h \
	src/model/cgroup.c src/model/cgroup.h src/model/consumer.h src/model/fields.c \
	src/model/fields.h src/model/figure.c src/model/figure.h src/model/gauge.c \
	src/model/gauge.h src/model/histogram.c src/model/histogram.h src/model/limit.c \
	src/model/limit.h src/model/placement.c src/model/placement.h src/model/playback.h \
	src/model/probe_charts.c src/model/probe_charts.h src/model/profile.c src/model/profile.h \
	src/model/ranking.c src/model/ranking.h src/model/record.c src/model/record.h \
	src/model/record_type.h src/model/rollup.c src/model/rollup.h src/model/row.c \
	src/model/row.h src/model/scope.c src/model/scope.h src/model/timeline.c \
	src/model/timeline.h \
	src/output/csv.c src/output/folded.c src/output/json.c src/output/lines.c \
	src/output/listing.c src/output/listing.h src/output/metric_counts.c \
	src/output/metric_counts.h src/output/metrics.c src/output/metrics.h src/output/output.h \
	src/output/prometheus.c src/output/roster.c src/output/roster.h src/output/stream.c \
	src/output/stream.h src/output/svg.c src/output/trace.c \
	src/probe/burst.c src/probe/burst.h src/probe/check.c src/probe/check.h \
	src/probe/check_load.c src/probe/check_load.h src/probe/comparison.c \
	src/probe/comparison.h src/probe/gauges.c src/probe/gauges.h src/probe/loops.c \
	src/probe/loops.h src/probe/medians.c src/probe/medians.h src/probe/probe.c \
	src/probe/probe.h src/probe/uncached.c src/probe/uncached.h \
	src/recording/block_maker.c src/recording/block_maker.h src/recording/block_reader.c \
	src/recording/block_reader.h src/recording/cache.c src/recording/cache.h \
	src/recording/copies.c src/recording/copies.h src/recording/decode.c \
	src/recording/decode.h src/recording/encode.c src/recording/encode.h \
	src/recording/excerpt.c src/recording/excerpt.h src/recording/gzip.c src/recording/gzip.h \
	src/recording/index.c src/recording/index.h src/recording/indexer.c \
	src/recording/indexer.h src/recording/packing.c src/recording/packing.h \
	src/recording/reader.c src/recording/reader.h src/recording/repair.c \
	src/recording/repair.h src/recording/replay.c src/recording/replay.h \
	src/recording/search.c src/recording/search.h src/recording/survey.c \
	src/recording/survey.h src/recording/tape.c src/recording/tape.h src/recording/volumes.c \
	src/recording/volumes.h src/recording/window.c src/recording/window.h \
	src/recording/wrong_format.c src/recording/wrong_format.h \
	src/report/canvas.c src/report/canvas.h src/report/chart.c src/report/chart.h \
	src/report/columns.c src/report/columns.h src/report/page.c src/report/page.h \
	src/report/plot.c src/report/plot.h src/report/report.c src/report/report.h \
	src/report/series.c src/report/series_charts.c src/report/series_charts.h \
	src/report/summary.c src/report/table.c src/report/table.h src/report/time_axis.c \
	src/report/time_axis.h \
	src/run/fanout.c src/run/fanout.h src/run/list.c src/run/list.h src/run/loop.c \
	src/run/loop.h src/run/session.c src/run/session.h src/run/settings.h \
	src/source/aftermath.c src/source/aftermath.h src/source/checking.c src/source/checking.h \
	src/source/child.c src/source/child.h src/source/command.c src/source/command.h \
	src/source/counting.c src/source/counting.h src/source/formulas.c src/source/formulas.h \
	src/source/live.c src/source/live.h src/source/marks.c src/source/marks.h \
	src/source/meter.c src/source/meter.h src/source/offspring.c src/source/offspring.h \
	src/source/probing.c src/source/probing.h src/source/relay.c src/source/relay.h \
	src/source/repeats.c src/source/repeats.h src/source/source.h src/source/stuck_counters.c \
	src/source/stuck_counters.h src/source/whereabouts.c src/source/whereabouts.h \
	src/task/accounts.c src/task/accounts.h src/task/cgroups.c src/task/cgroups.h \
	src/task/container_files.c src/task/container_files.h src/task/containers.c \
	src/task/containers.h src/task/entry.c src/task/entry.h src/task/groups.c \
	src/task/groups.h src/task/monitors.c src/task/monitors.h src/task/namespaces.h \
	src/task/pace.c src/task/pace.h src/task/processes.c src/task/processes.h \
	src/task/program.c src/task/program.h src/task/ring.c src/task/ring.h src/task/sampler.c \
	src/task/sampler.h src/task/samples.c src/task/samples.h src/task/stacks.c \
	src/task/stacks.h src/task/symbols.h src/task/targets.c src/task/targets.h \
	src/task/tasks.c src/task/tasks.h src/task/threads.c src/task/threads.h src/task/tree.c \
	src/task/tree.h \
	src/tui/archive.c src/tui/archive.h src/tui/axes.c src/tui/axes.h src/tui/dashboard.c \
	src/tui/dashboard.h src/tui/frame.c src/tui/frame.h src/tui/graph.c src/tui/graph.h \
	src/tui/help.c src/tui/help.h src/tui/history.c src/tui/history.h src/tui/keys.c \
	src/tui/keys.h src/tui/layout.c src/tui/layout.h src/tui/list.c src/tui/list.h \
	src/tui/list_keys.c src/tui/list_keys.h src/tui/mouse.c src/tui/mouse.h src/tui/overview.c \
	src/tui/overview.h src/tui/probe_panels.c src/tui/probe_panels.h src/tui/process_list.c \
	src/tui/process_list.h src/tui/progress.c src/tui/progress.h src/tui/screen.c \
	src/tui/screen.h src/tui/sockets.c src/tui/sockets.h src/tui/terminal.c src/tui/terminal.h \
	src/tui/view.c src/tui/view.h src/tui/warnings.c src/tui/warnings.h src/tui/widgets.c \
	src/tui/widgets.h src/tui/zoom.c src/tui/zoom.h
if HAVE_LIBDW
libimctop_a_SOURCES += src/task/symbols.c
else
libimctop_a_SOURCES += src/task/no_symbols.c
endif

# Data that is built in

# In the order in which they are tried. Those that name CPUs go first, because they correct what
# sysfs gets wrong. The mesh goes last, because a controller's own PMU sees more than it does.
platforms = data/platforms/cores-graniterapids.json data/platforms/cores-intel-small.json \
	$(platforms_by_cpu) $(platforms_by_pmu) data/platforms/arm-cmn.json $(platforms_of_cores)
platforms_of_cores = \
	data/platforms/cores-cortex-l2.json data/platforms/cores-cortex-l3.json \
	data/platforms/cores-intel.json data/platforms/cores-neoverse-3.json \
	data/platforms/cores-neoverse.json
platforms_by_pmu = \
	data/platforms/amlogic.json data/platforms/ampereone.json data/platforms/cn10k.json \
	data/platforms/grace.json data/platforms/imx.json data/platforms/intel.json \
	data/platforms/kunpeng.json data/platforms/monaka.json data/platforms/power9.json \
	data/platforms/rockchip.json data/platforms/yitian.json
platforms_by_cpu = \
	data/platforms/alderlake.json data/platforms/graniterapids.json \
	data/platforms/icelake-sp.json data/platforms/ivybridge-broadwell-ep.json \
	data/platforms/knightslanding.json data/platforms/lunarlake.json \
	data/platforms/meteorlake.json data/platforms/novalake.json data/platforms/pantherlake.json \
	data/platforms/sandybridge-ep.json data/platforms/sandybridge-rocketlake.json \
	data/platforms/sapphirerapids.json data/platforms/skylake-sp.json \
	data/platforms/snowridge.json data/platforms/strix-halo.json data/platforms/tigerlake-h.json \
	data/platforms/tigerlake.json data/platforms/vera.json \
	data/platforms/zen1.json data/platforms/zen2-ryzen.json \
	data/platforms/zen2.json data/platforms/zen3-ryzen.json data/platforms/zen3.json \
	data/platforms/zen4-ryzen.json data/platforms/zen4.json data/platforms/zen5-mobile.json \
	data/platforms/zen5-ryzen.json data/platforms/zen5.json data/platforms/zen6.json

data/platforms.c: data/embed.sh $(platforms) Makefile
	$(AM_V_GEN)$(MKDIR_P) data && \
	(cd $(srcdir) && $(SHELL) data/embed.sh embedded_platforms $(platforms)) >$@.tmp && mv $@.tmp $@

data/demo.c: data/embed.sh data/demo.awk
	$(AM_V_GEN)$(MKDIR_P) data && LC_ALL=C $(AWK) -f $(srcdir)/data/demo.awk >data/demo.jsonl && \
	$(SHELL) $(srcdir)/data/embed.sh embedded_demo data/demo.jsonl >$@.tmp && mv $@.tmp $@

# In the form that ncurses accepts as the value of TERMINFO.
data/terminal.c: data/embed.sh data/terminal.terminfo
	$(AM_V_GEN)$(MKDIR_P) data && $(TIC) -x -I -0 -q -Q1 $(srcdir)/data/terminal.terminfo >data/terminal.hex && \
	$(SHELL) $(srcdir)/data/embed.sh embedded_terminal data/terminal.hex >$@.tmp && mv $@.tmp $@

EXTRA_DIST = src/imctop-capture $(platforms) data/embed.sh data/demo.awk data/terminal.terminfo
CLEANFILES = imctop-capture data/platforms.c data/demo.c data/demo.jsonl data/terminal.c data/terminal.hex

# Manuals and other installed files

man_MANS = man/imctop.1 man/imctop-capture.1 man/imctop-json.5 man/imctop-platform.5
dist_doc_DATA = README
dist_pkgdata_DATA = data/imctop.rules.yml data/imctop-grafana.json data/imctop-daemonset.yaml
EXTRA_DIST += data/Containerfile

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
systemdunitdir = $(prefix)/lib/systemd/system
systemdsleepdir = $(prefix)/lib/systemd/system-sleep
logrotatedir = $(sysconfdir)/logrotate.d
dist_bashcompletion_DATA = data/completions/imctop.bash
dist_zshcompletion_DATA = data/completions/_imctop
dist_fishcompletion_DATA = data/completions/imctop.fish
systemdunit_DATA = data/imctop.service data/imctop-recorder.service
dist_systemdsleep_SCRIPTS = data/system-sleep/imctop
dist_logrotate_DATA = data/logrotate/imctop

configured = $(man_MANS) $(systemdunit_DATA) data/imctop.spec
templates = man/imctop.1.in man/imctop-capture.1.in man/imctop-json.5.in man/imctop-platform.5.in \
	data/imctop.service.in data/imctop-recorder.service.in data/systemd-unit.part \
	data/systemd-service.part data/imctop.spec.in

# The prefix can change without the Makefile doing so, as in: make install prefix=/opt
data/directories: FORCE
	@$(MKDIR_P) data && echo '$(bindir) $(pkgdatadir)' | cmp -s - $@ || echo '$(bindir) $(pkgdatadir)' >$@
FORCE:

$(configured): $(templates) data/directories Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]bindir@|$(bindir)|' \
		-e 's|[@]pkgdatadir@|$(pkgdatadir)|' -e '/^[@]UNIT@$$/r $(srcdir)/data/systemd-unit.part' \
		-e '/^[@]SERVICE@$$/r $(srcdir)/data/systemd-service.part' -e '/^[@][A-Z]*@$$/d' \
		$(srcdir)/$@.in >$@

EXTRA_DIST += $(templates) bootstrap data/static-build src/README
CLEANFILES += $(configured) data/directories

# The Debian package, which is built from the same files as the tarball

deb: distdir
	cp -R $(distdir)/data/debian $(distdir)/debian
	cd $(distdir) && MAKEFLAGS= MAKELEVEL= dpkg-buildpackage --build=binary --no-sign
	rm -rf $(distdir) $(PACKAGE)_$(VERSION)_*.buildinfo $(PACKAGE)_$(VERSION)_*.changes
	@ls $(PACKAGE)_$(VERSION)_*.deb

EXTRA_DIST += data/debian
CLEANFILES += $(PACKAGE)_*.deb

# Tests, which tests/README describes

check_PROGRAMS = tests/bin/workload tests/bin/faults.so tests/bin/imctop-emulated
tests_bin_imctop_emulated_SOURCES = src/cli/main.c tests/vm/calibration_loops.c
tests_bin_workload_SOURCES = tests/tools/workload.c
tests_bin_workload_CFLAGS = $(AM_CFLAGS) -fno-omit-frame-pointer
tests_bin_workload_LDADD =
tests_bin_faults_so_SOURCES = tests/tools/faults.c
tests_bin_faults_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bin_faults_so_LDFLAGS = -shared
tests_bin_faults_so_LDADD = -ldl

TESTS = tests/machines/run.test tests/cli/run.test tests/vm/run.test
TEST_LOG_COMPILER = $(SHELL)
# The suites write there, and not to their logs, so that their progress can be seen.
AM_TESTS_FD_REDIRECT = 9>&1
AM_TESTS_ENVIRONMENT = export IMCTOP_BUILD='$(abs_builddir)';

if HAVE_CMOCKA
check_PROGRAMS += tests/bin/unit
TESTS += tests/bin/unit
endif
tests_bin_unit_SOURCES = \
	tests/unit/main.c tests/unit/records.c tests/unit/records.h tests/unit/test_analysis.c \
	tests/unit/test_check.c \
	tests/unit/test_containers.c tests/unit/test_counter.c tests/unit/test_engine.c tests/unit/test_format.c \
	tests/unit/test_load.c tests/unit/test_machine.c tests/unit/test_meter.c \
	tests/unit/test_probe.c tests/unit/test_sweep.c tests/unit/test_task.c tests/unit/test_tui.c \
	tests/unit/test_users.c tests/unit/unit.h
tests_bin_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_bin_unit_LDADD = $(LDADD) $(CMOCKA_LIBS)

EXTRA_PROGRAMS = tests/bin/fuzz tests/bin/bare tests/bin/peer
tests_bin_fuzz_SOURCES = tests/fuzz/fuzz.c
tests_bin_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_bin_bare_SOURCES = tests/bench/bare.c
tests_bin_bare_LDADD =
tests_bin_peer_SOURCES = tests/bench/peer.c
tests_bin_peer_LDADD =

# The distribution's own, which is the one that has pytest.
PYTHON = /usr/bin/python3

bench: imctop$(EXEEXT) tests/bin/bare$(EXEEXT) tests/bin/peer$(EXEEXT) tests/bin/workload$(EXEEXT)
	IMCTOP_BUILD='$(abs_builddir)' $(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH)
.PHONY: bench deb FORCE

EXTRA_DIST += tests/README tests/conftest.py tests/pytest.ini tests/run-pytest tests/mutate \
	tests/support tests/bench/bench.py tests/bench/guest.sh tests/cli tests/fuzz/run \
	tests/fuzz/findings tests/machines tests/recordings tests/released tests/static tests/vm
CLEANFILES += $(EXTRA_PROGRAMS) tests/*.xml

# The tests of the Arm boards and "./bootstrap static" build there.
distclean-local:
	rm -rf arm64 static-x86_64 static-aarch64

# "rpmbuild -ta" looks for the spec in the tarball.
dist-hook: data/imctop.spec
	cp data/imctop.spec $(distdir)/imctop.spec
	find $(distdir) '(' -name __pycache__ -o -name .deps ')' -prune -exec rm -r {} +
	find $(distdir)/tests '(' -name '*.log' -o -name '*.trs' -o -name '*.o' -o -name .dirstamp ')' \
		-exec rm {} +
