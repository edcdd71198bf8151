/* Names for people, and the bytes of processes. */
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/advice.h"
#include "model/cgroup.h"
#include "model/ranking.h"
#include "records.h"
#include "task/cgroups.h"
#include "task/procfs.h"
#include "unit.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(a_cgroup_is_named_after_what_people_know)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/batch/job-7", "job-7" },
		{ "/system.slice/postgresql@15-main.service/workers",
		  "postgresql@15-main.service" },
		{ "/user.slice/user@1000.service/app.slice/app-my\\x2dtool.scope",
		  "app-my-tool.scope" },
		{ "/system.slice/docker-" ID ".scope/system.slice/nginx.service", "0123456789ab" },
		{ "/docker/" ID, "0123456789ab" },
		{ "/kubepods.slice/kubepods-burstable-pod1a2b3c4d_0000.slice", "pod 1a2b3c4d" },
		{ "/kubepods/besteffort/pod1a2b3c4d-0000-1111/" ID, "0123456789ab" },
		{ "/system.slice/kubepods-pod1a2b3c4d.slice:cri-containerd:" ID, "0123456789ab" },
		{ "/system.slice/podman.service", "podman.service" },
		{ "/system.slice/slurmstepd.scope/job_42/step_0/user", "job_42" },
		{ "/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0",
		  "s5K1KKYAYG5D00" },
		{ "/system.slice/node7_slurmstepd.scope/system", "node7_slurmstepd.scope" },
		{ "/pbs_jobs.service/jobid/381.head", "381.head" },
		{ "/pbs_jobs.service/jobs/9025.1/1", "9025.1" },
		{ "/system.slice/builder.service/jobs/9025.1/1", "builder.service" },
		{ "/lxc/wiki/system.slice/postgresql.service", "wiki/postgresql.service" },
		{ "/lxc/101/ns/system.slice/postgresql.service", "101/postgresql.service" },
		{ "/lxc.payload.wiki/init.scope", "wiki/init.scope" },
		{ "/lxc.payload/wiki/.lxc", "wiki" },
		{ "/lxc.payload.wiki/system.slice/docker-" ID ".scope", "wiki/0123456789ab" },
		{ "/machine.slice/systemd-nspawn@wiki.service/payload/system.slice/db.service",
		  "wiki/db.service" },
		{ "/machine.slice/machine-my\\x2dwiki.scope/payload", "my-wiki" },
		{ "/machine.slice/machine-lxc\\x2d811\\x2dwiki.scope/libvirt/db.service",
		  "wiki/db.service" },
		{ "/machine.slice/machine-qemu\\x2d3\\x2dweb\\x2d01.scope/libvirt/vcpu7",
		  "web-01" },
		{ "/machine/qemu-3-web.libvirt-qemu/emulator", "web" },
		{ "/qemu.slice/100.scope", "100" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(cgroup_owner(cases[i][0]).name, cases[i][1]);
}

TEST(a_job_a_guest_and_a_container_have_one_row_but_a_unit_keeps_its_parts)
{
	static const char *const cases[][2] = {
		{ "/slurm/uid_7/job_42", "/step_0/task_63" },
		{ "/pbs_jobs.service/jobs/9025.1", "/1" },
		{ "/machine.slice/machine-qemu\\x2d3\\x2dweb.scope", "/libvirt/vcpu7" },
		{ "/docker/" ID, "/system.slice/nginx.service" },
		{ "/system.slice/condor.service/htcondor/slot1", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(cgroup_owner(formatted("%s%s", cases[i][0], cases[i][1])).path,
				    cases[i][0]);
	assert_false(cgroup_is_within("/slurm/job_421", "/slurm/job_42"));
}

TEST(of_several_hierarchies_the_one_with_the_job_or_the_service_is_believed)
{
	static const char *const cases[][2] = {
		{ "0::/a:b\n", "/a:b" },
		{ "6:freezer:/slurm/job_4\n5:perf_event:/\n1:name=systemd:/slurmd.service\n0::/slurmd.service\n",
		  "/slurm/job_4" },
		{ "6:freezer:/\n4:memory:/system.slice\n1:name=systemd:/system.slice/db.service\n",
		  "/system.slice/db.service" },
		{ "6:freezer:/lxc/wiki\n1:name=systemd:/lxc/wiki/db.service\n",
		  "/lxc/wiki/db.service" },
		{ "6:freezer:/\n3:cpu,cpuacct:/batch\n0::/\n", "/batch" },
		{ "0::/../..\n", "/" },
		{ "", "none" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(text_or(cgroup_in_listing(cases[i][0]), "none"), cases[i][1]);
}

TEST(a_process_that_has_exited_is_not_alive_although_proc_lists_it)
{
	pid_t child = fork();
	struct tree_entry entry;
	siginfo_t ending;

	if (child == 0)
		_exit(0);
	assert_int_equal(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT), 0);
	assert_true(process_describe((uint32_t)child, &entry));
	assert_int_equal(entry.parent, getpid());
	assert_true(entry.is_exiting);
	assert_true(process_describe(entry.parent, &entry));
	assert_false(entry.is_exiting);
	waitpid(child, NULL, 0);
}

TEST(a_command_never_shows_an_argument)
{
	static const char *const cases[][2] = {
		{ "/usr/bin/mysql|-psecret", "mysql" },
		{ "-bash", "bash" },
		{ "python3.11|-u|-W|ignore|/srv/train.py|secret", "python3.11 train.py" },
		{ "python3|-m|http.server|secret", "python3 http.server" },
		{ "python3|-uc|secret|secret", "python3" },
		{ "python3|-|secret", "python3" },
		{ "python3|-W", "python3" },
		{ "/bin/sh|-ec|secret", "sh" },
		{ "bash|-euo|pipefail|run.sh|secret", "bash run.sh" },
		{ "perl|-e|secret", "perl" },
		{ "node|--eval=secret|secret", "node" },
		{ "node|--token|secret|app.js", "node" },
		{ "java|-Xmx2g|-Dkey=secret|-cp|a:b|-jar|app.jar|secret", "java app.jar" },
		{ "postgres: alice shop SELECT", NULL },
		{ "", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *words = formatted("%s", cases[i][0]);
		size_t size = strlen(words) + 1;

		for (size_t at = 0; at < size; at++)
			words[at] = (char)(words[at] == '|' ? 0 : words[at]);
		assert_string_equal(text_or(program_in(words, size), "none"),
				    text_or(cases[i][1], "none"));
	}
}

TEST(the_processes_never_read_more_than_the_machine)
{
	uint64_t seed = 13;

	for (int round = 0; round < 200; round++) {
		struct record *sample = sample_at(1, 1, 2, 3, 4);
		const struct flow *all;
		int64_t events = 0, bytes = 0;
		double rate = 0;

		for (int pid = 1; pid <= 7; pid++)
			add_process(sample, pid, 1 + (int64_t)(next_random(&seed) % 45000000));
		sample_estimate_bytes(sample, 64);
		all = &sample->rows[MACHINE].flow;
		FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
			events += process->user.events;
			bytes += process->flow.bytes[READ];
			rate += process->flow.rate[READ];
		}
		assert_near(bytes, fmin(64.0 * (double)events, 10e9), 7);
		assert_true(bytes <= all->bytes[READ] && rate <= all->rate[READ]);
		assert_int_equal(sample->attribution.unattributed_bytes, all->bytes[TOTAL] - bytes);
	}
}

TEST(without_the_machines_bytes_a_process_has_none)
{
	struct record *sample = sample_at(1, NAN, NAN, NAN, NAN);

	add_process(sample, 1, 1000);
	sample_estimate_bytes(sample, 64);
	assert_int_equal(nth(sample, SCOPE_PROCESS, 0)->flow.bytes[READ], UNKNOWN);
	assert_int_equal(sample->attribution.unattributed_bytes, UNKNOWN);
}

TEST(writes_keep_within_the_machines_and_the_remote_share_survives_the_scaling)
{
	struct record *sample = sample_at(1, 1, 2, 3, 4);
	struct row *process;

	add_process(sample, 1, 250000000);
	process = nth(sample, SCOPE_PROCESS, 0);
	process->flow.bytes[WRITE] = 1000000000;
	process->user.remote_read_bytes = 200000000;
	sample_estimate_bytes(sample, 64);
	assert_near(process->flow.bytes[READ], sample->rows->flow.bytes[READ], 1);
	assert_near(process->flow.bytes[WRITE], sample->rows->flow.bytes[WRITE], 1);
	assert_near(row_remote_share(process), 0.8, 1e-6);
}

TEST(an_estimate_promises_no_room)
{
	struct record *sample = sample_at(1, 1, 1, 1, 1);

	sample->run.source = "cores";
	assert_string_equal(advise(sample, 0).remarks[0].gist, "An estimate");
}
