AM_CPPFLAGS = -I$(srcdir)/src $(LIBRARIES_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wconversion -Wformat-security -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla $(HARDENING_CFLAGS) $(WERROR)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed
ARFLAGS = cr
LDADD = libimctop.a $(LIBRARIES_LIBS) $(LIBDW_LIBS)

# The program

bin_PROGRAMS = imctop
dist_bin_SCRIPTS = src/imctop-capture
imctop_SOURCES = src/cli/main.c

noinst_LIBRARIES = libimctop.a
nodist_libimctop_a_SOURCES = data/platforms.c data/demo.c
libimctop_a_SOURCES = \
	src/base/buffer.c src/base/buffer.h src/base/clock.h src/base/diag.c src/base/diag.h \
	src/base/document.c src/base/document.h src/base/embedded.h src/base/flag.h \
	src/base/format.c src/base/format.h src/base/json_parse.h src/base/memory.c \
	src/base/memory.h src/base/names.c src/base/names.h src/base/parse.c src/base/parse.h \
	src/base/sysfs.c src/base/sysfs.h src/base/table.c src/base/table.h src/base/text.c \
	src/base/text.h \
	src/cli/calibrate.c src/cli/child.c src/cli/child.h src/cli/command.c src/cli/guard.c \
	src/cli/guard.h src/cli/list.c src/cli/live.c src/cli/loop.c src/cli/loop.h \
	src/cli/modes.h src/cli/option_table.c src/cli/option_table.h src/cli/options.c \
	src/cli/options.h src/cli/outputs.c src/cli/outputs.h src/cli/probe.c src/cli/probe.h \
	src/cli/replay.c src/cli/report.c src/cli/report.h src/cli/session.c src/cli/session.h \
	src/counter/backend.c src/counter/backend.h src/counter/mmio.c src/counter/mmio.h \
	src/counter/perf.c src/counter/perf_event.h src/counter/perf_groups.c \
	src/counter/perf_groups.h src/counter/reading.h src/counter/tally.c src/counter/tally.h \
	src/counter/wrap.h \
	src/load/budget.c src/load/budget.h src/load/stream.c src/load/stream.h src/load/verdict.c \
	src/load/verdict.h \
	src/machine/caveats.c src/machine/caveats.h src/machine/cpu.c src/machine/cpu.h \
	src/machine/diagnosis.c src/machine/diagnosis.h src/machine/machine.c \
	src/machine/machine.h src/machine/pci.c src/machine/pci.h src/machine/permission.c \
	src/machine/permission.h src/machine/plan.c src/machine/plan.h src/machine/planner.c \
	src/machine/planner.h src/machine/pmu.c src/machine/pmu.h src/machine/site.c \
	src/machine/site.h src/machine/upgrade.c src/machine/upgrade.h \
	src/machine/memory/dimm.c src/machine/memory/dimm.h src/machine/memory/edac.c \
	src/machine/memory/edac.h src/machine/memory/locator.c src/machine/memory/locator.h \
	src/machine/memory/peak.c src/machine/memory/peak.h src/machine/memory/population.c \
	src/machine/memory/population.h src/machine/memory/speed.c src/machine/memory/speed.h \
	src/machine/platform/catalogue.c src/machine/platform/family.c \
	src/machine/platform/family.h src/machine/platform/platform.c \
	src/machine/platform/platform.h \
	src/output/calibration.c src/output/calibration.h src/output/csv.c src/output/fields.c \
	src/output/fields.h src/output/json.c src/output/json.h src/output/json_reader.c \
	src/output/json_reader.h src/output/json_writer.c src/output/lines.c src/output/listing.c \
	src/output/listing.h src/output/mend.c src/output/prometheus.c src/output/prometheus.h \
	src/output/recording.c src/output/recording.h src/output/sink.c src/output/sink.h \
	src/output/summary.c src/output/writer.h \
	src/sample/advice.c src/sample/advice.h src/sample/meter.c src/sample/meter.h \
	src/sample/rollup.c src/sample/rollup.h src/sample/sample.c src/sample/sample.h \
	src/sample/stats.c src/sample/stats.h src/sample/stillness.c src/sample/stillness.h \
	src/sample/trend.c src/sample/trend.h \
	src/task/cgroups.c src/task/cgroups.h src/task/entry.c src/task/entry.h src/task/event.c \
	src/task/event.h src/task/processes.c src/task/processes.h src/task/ring.c src/task/ring.h \
	src/task/sampler.c src/task/sampler.h src/task/stacks.c src/task/stacks.h \
	src/task/symbols.h src/task/tasks.c src/task/tasks.h \
	src/tui/dashboard.c src/tui/dashboard.h src/tui/frame.c src/tui/graph.c src/tui/help.c \
	src/tui/history.c src/tui/history.h src/tui/layout.c src/tui/layout.h src/tui/overview.c \
	src/tui/ranking.c src/tui/screen.c src/tui/screen.h src/tui/sockets.c src/tui/view.h \
	src/tui/warnings.c src/tui/widgets.c src/tui/widgets.h
if HAVE_LIBDW
libimctop_a_SOURCES += src/task/symbols.c
else
libimctop_a_SOURCES += src/task/no_symbols.c
endif

# Data that is built in

# In the order in which they are tried. Those that name CPUs go first, because they correct what
# sysfs gets wrong. The mesh goes last, because a controller's own PMU sees more than it does.
platforms = $(platforms_by_cpu) $(platforms_by_pmu) data/platforms/arm-cmn.json
platforms_by_pmu = \
	data/platforms/grace.json data/platforms/intel.json data/platforms/kunpeng.json \
	data/platforms/rockchip.json data/platforms/yitian.json
platforms_by_cpu = \
	data/platforms/alderlake.json data/platforms/graniterapids.json \
	data/platforms/icelake-sp.json data/platforms/ivybridge-broadwell-ep.json \
	data/platforms/knightslanding.json data/platforms/lunarlake.json \
	data/platforms/meteorlake.json data/platforms/pantherlake.json \
	data/platforms/sandybridge-ep.json data/platforms/sandybridge-rocketlake.json \
	data/platforms/sapphirerapids.json data/platforms/skylake-sp.json \
	data/platforms/snowridge.json data/platforms/strix-halo.json data/platforms/tigerlake-h.json \
	data/platforms/tigerlake.json data/platforms/zen1.json data/platforms/zen2-ryzen.json \
	data/platforms/zen2.json data/platforms/zen3-ryzen.json data/platforms/zen3.json \
	data/platforms/zen4-ryzen.json data/platforms/zen4.json data/platforms/zen5-mobile.json \
	data/platforms/zen5-ryzen.json data/platforms/zen5.json data/platforms/zen6.json

data/platforms.c: data/embed.sh $(platforms) Makefile
	$(AM_V_GEN)$(MKDIR_P) data && \
	(cd $(srcdir) && $(SHELL) data/embed.sh embedded_platforms $(platforms)) >$@.tmp && mv $@.tmp $@

data/demo.c: data/embed.sh data/demo.awk
	$(AM_V_GEN)$(MKDIR_P) data && LC_ALL=C $(AWK) -f $(srcdir)/data/demo.awk >data/demo.jsonl && \
	$(SHELL) $(srcdir)/data/embed.sh embedded_demo data/demo.jsonl >$@.tmp && mv $@.tmp $@

EXTRA_DIST = $(platforms) data/embed.sh data/demo.awk
CLEANFILES = data/platforms.c data/demo.c data/demo.jsonl

# Manuals and other installed files

man_MANS = man/imctop.1 man/imctop-capture.1 man/imctop-json.5 man/imctop-platform.5
dist_doc_DATA = README
dist_pkgdata_DATA = data/imctop.rules.yml

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
systemdunitdir = $(prefix)/lib/systemd/system
dist_bashcompletion_DATA = data/completions/imctop.bash
dist_zshcompletion_DATA = data/completions/_imctop
dist_fishcompletion_DATA = data/completions/imctop.fish
systemdunit_DATA = data/imctop.service

configured = $(man_MANS) data/imctop.service
templates = man/imctop.1.in man/imctop-capture.1.in man/imctop-json.5.in man/imctop-platform.5.in \
	data/imctop.service.in

# The prefix can change without the Makefile doing so, as in: make install prefix=/opt
data/directories: FORCE
	@$(MKDIR_P) data && echo '$(bindir) $(pkgdatadir)' | cmp -s - $@ || echo '$(bindir) $(pkgdatadir)' >$@
FORCE:

$(configured): $(templates) data/directories Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]bindir@|$(bindir)|' \
		-e 's|[@]pkgdatadir@|$(pkgdatadir)|' $(srcdir)/$@.in >$@

EXTRA_DIST += $(templates) bootstrap src/README
CLEANFILES += $(configured) data/directories

# Tests, which tests/README describes

check_PROGRAMS = tests/bin/workload tests/bin/faults.so
tests_bin_workload_SOURCES = tests/tools/workload.c
tests_bin_workload_CFLAGS = $(AM_CFLAGS) -fno-omit-frame-pointer
tests_bin_workload_LDADD =
tests_bin_faults_so_SOURCES = tests/tools/faults.c
tests_bin_faults_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bin_faults_so_LDFLAGS = -shared
tests_bin_faults_so_LDADD =

TESTS = tests/machines/run.test tests/cli/run.test tests/vm/run.test
TEST_LOG_COMPILER = $(SHELL)
AM_TESTS_ENVIRONMENT = export IMCTOP_BUILD='$(abs_builddir)';

if HAVE_CMOCKA
check_PROGRAMS += tests/bin/unit
TESTS += tests/bin/unit
endif
tests_bin_unit_SOURCES = \
	tests/unit/main.c tests/unit/test_counter.c tests/unit/test_format.c \
	tests/unit/test_load.c tests/unit/test_machine.c tests/unit/test_meter.c \
	tests/unit/test_stats.c tests/unit/test_task.c tests/unit/test_tui.c tests/unit/unit.h
tests_bin_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_bin_unit_LDADD = $(LDADD) $(CMOCKA_LIBS)

EXTRA_PROGRAMS = tests/bin/fuzz tests/bin/bare
tests_bin_fuzz_SOURCES = tests/fuzz/fuzz.c
tests_bin_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_bin_bare_SOURCES = tests/bench/bare.c
tests_bin_bare_LDADD =

# The distribution's own, which is the one that has pytest.
PYTHON = /usr/bin/python3

bench: imctop$(EXEEXT) tests/bin/bare$(EXEEXT) tests/bin/workload$(EXEEXT)
	IMCTOP_BUILD='$(abs_builddir)' $(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH)
.PHONY: bench FORCE

EXTRA_DIST += tests/README tests/conftest.py tests/pytest.ini tests/run-pytest tests/mutate \
	tests/support tests/bench/bench.py tests/bench/guest.sh tests/cli tests/fuzz/run \
	tests/fuzz/findings tests/machines tests/recordings tests/vm
CLEANFILES += $(EXTRA_PROGRAMS) tests/*.xml

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
	find $(distdir)/tests '(' -name '*.log' -o -name '*.trs' ')' -exec rm {} +
