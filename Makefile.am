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
	src/analysis/continuity.c src/analysis/continuity.h src/analysis/gate.c \
	src/analysis/gate.h src/analysis/merger.c src/analysis/merger.h src/analysis/results.c \
	src/analysis/results.h src/analysis/series.c src/analysis/series.h src/analysis/summary.c \
	src/analysis/summary.h src/analysis/totals.c src/analysis/totals.h src/analysis/verdict.c \
	src/analysis/verdict.h src/analysis/diagnosis.c src/analysis/diagnosis.h \
	src/analysis/conditions.c src/analysis/conditions.h src/analysis/score.c \
	src/analysis/score.h src/analysis/sweep.c src/analysis/episodes.c src/analysis/episodes.h \
	src/analysis/victims.c src/analysis/victims.h \
	src/base/arithmetic.h src/base/buffer.c src/base/buffer.h src/base/clock.c \
	src/base/clock.h src/base/diag.c src/base/diag.h src/base/document.c src/base/document.h \
	src/base/embedded.h src/base/format.c src/base/format.h src/base/json_write.c \
	src/base/json_write.h src/base/memory.c src/base/memory.h src/base/parse.c \
	src/base/parse.h src/base/sink.c src/base/sink.h src/base/sysfs.c src/base/sysfs.h \
	src/base/text.c src/base/text.h \
	src/calibrate/calibration.c src/calibrate/calibration.h src/calibrate/load.c \
	src/calibrate/load.h src/calibrate/mapping.c src/calibrate/mapping.h \
	src/calibrate/result.c src/calibrate/result.h src/calibrate/trial.c src/calibrate/trial.h \
	src/cli/loop.c src/cli/loop.h src/cli/options.c src/cli/options.h src/cli/session.c \
	src/cli/session.h \
	src/counter/backend.c src/counter/backend.h src/counter/command_reads.c \
	src/counter/command_reads.h src/counter/core_event.c src/counter/core_event.h \
	src/counter/cores.c src/counter/cores.h src/counter/mmio.c src/counter/mmio.h \
	src/counter/perf.c src/counter/perf_event.h src/counter/resctrl.c src/counter/resctrl.h \
	src/counter/tally.c src/counter/tally.h \
	src/export/csv.c src/export/folded.c src/export/json.c src/export/lines.c \
	src/export/output.c src/export/output.h src/export/prometheus.c \
	src/export/svg.c src/export/trace.c \
	src/machine/calibration_file.c src/machine/calibration_file.h src/machine/cpu.c \
	src/machine/cpu.h src/machine/diagnosis.c src/machine/diagnosis.h src/machine/dimm.c \
	src/machine/dimm.h src/machine/machine.c src/machine/machine.h src/machine/pci.c \
	src/machine/pci.h src/machine/peak.c src/machine/peak.h src/machine/plan.c \
	src/machine/plan.h src/machine/planner.c src/machine/planner.h src/machine/platform.c \
	src/machine/platform.h src/machine/pmu.c src/machine/pmu.h src/machine/resources.c \
	src/machine/resources.h src/machine/topology.c src/machine/topology.h \
	src/measure/burst.c src/measure/burst.h src/measure/check.c src/measure/check.h \
	src/measure/child.c src/measure/child.h src/measure/command.c src/measure/command.h \
	src/measure/counting.c src/measure/counting.h src/measure/live.c src/measure/live.h \
	src/measure/loops.c src/measure/loops.h src/measure/marks.c src/measure/marks.h \
	src/measure/meter.c src/measure/meter.h src/measure/probe.c src/measure/probe.h \
	src/measure/repeats.c src/measure/repeats.h src/measure/usage.c src/measure/usage.h \
	src/model/cgroup.c src/model/cgroup.h src/model/fields.c src/model/fields.h \
	src/model/limit.c src/model/limit.h src/model/locality.c src/model/locality.h \
	src/model/ranking.c src/model/ranking.h src/model/record.c src/model/record.h \
	src/model/rollup.c src/model/rollup.h src/model/row.c src/model/row.h src/model/stream.h \
	src/model/timeline.c src/model/timeline.h src/model/contention.c src/model/contention.h \
	src/recording/files.c src/recording/files.h src/recording/format.c src/recording/format.h \
	src/recording/gzip.c src/recording/gzip.h src/recording/index.c src/recording/index.h \
	src/recording/indexer.c src/recording/indexer.h src/recording/reader.c \
	src/recording/reader.h src/recording/replay.c src/recording/replay.h \
	src/recording/search.c src/recording/search.h src/recording/window.c \
	src/recording/window.h \
	src/report/canvas.c src/report/canvas.h src/report/chart.c src/report/chart.h \
	src/report/columns.c src/report/columns.h src/report/listing.c src/report/listing.h \
	src/report/page.c src/report/page.h src/report/report.c src/report/report.h \
	src/report/series.c src/report/summary.c \
	src/task/cgroups.c src/task/cgroups.h src/task/containers.c src/task/containers.h \
	src/task/groups.c src/task/groups.h src/task/processes.c src/task/processes.h \
	src/task/procfs.c src/task/procfs.h src/task/ring.c src/task/ring.h src/task/sampler.c \
	src/task/sampler.h src/task/stacks.c src/task/stacks.h src/task/symbols.h src/task/tasks.c \
	src/task/tasks.h \
	src/tui/dashboard.c src/tui/dashboard.h src/tui/graph.c src/tui/help.c \
	src/tui/history.c src/tui/history.h src/tui/keys.c src/tui/keys.h \
	src/tui/layout.c src/tui/layout.h src/tui/list.c src/tui/list.h src/tui/overview.c \
	src/tui/panels.h src/tui/process_list.c \
	src/tui/screen.c src/tui/screen.h src/tui/sockets.c \
	src/tui/terminal.c src/tui/terminal.h src/tui/view.c src/tui/view.h src/tui/zoom.c \
	src/tui/zoom.h
if HAVE_LIBDW
libimctop_a_SOURCES += src/task/symbols.c
else
libimctop_a_SOURCES += src/task/no_symbols.c
endif

# Data that is built in

# In the order in which they are tried. Those that name CPUs go first, because they correct what
# sysfs gets wrong. The mesh goes last, because a controller's own PMU sees more than it does.
platforms = data/platforms/cores-graniterapids.json data/platforms/cores-intel-small.json \
	$(platforms_by_cpu) $(platforms_by_pmu) data/platforms/arm-cmn.json $(platforms_of_cores) \
	$(platforms_of_stalls)
platforms_of_stalls = \
	data/platforms/stalls-alderlake.json data/platforms/stalls-arrowlake.json \
	data/platforms/stalls-crestmont.json data/platforms/stalls-gracemont.json \
	data/platforms/stalls-meteorlake.json data/platforms/stalls-neoverse.json \
	data/platforms/stalls-pantherlake.json data/platforms/stalls-skylake.json \
	data/platforms/stalls-zen.json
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

man_MANS = man/imctop.1 man/imctop-capture.1 man/imctop-json.5 man/imctop-metrics.5 \
	man/imctop-platform.5 man/imctop.7 man/imctop-hardware.7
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
	man/imctop-metrics.5.in man/imctop.7.in man/imctop-hardware.7.in \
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
