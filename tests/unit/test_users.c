/* Names for people, and the bytes of processes. */
#include "analysis/advice.h"
#include "model/cgroup.h"
#include "model/ranking.h"
#include "records.h"
#include "task/program.h"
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
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(cgroup_name(cases[i][0]), cases[i][1]);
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
		sample_estimate_reads(sample, 64);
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
	sample_estimate_reads(sample, 64);
	assert_int_equal(nth(sample, SCOPE_PROCESS, 0)->flow.bytes[READ], UNKNOWN);
	assert_int_equal(sample->attribution.unattributed_bytes, UNKNOWN);
}

static void add_reader(struct record *sample, const char *name, int64_t socket, double rate)
{
	struct row *process = record_add_row(sample, SCOPE_PROCESS, MACHINE);

	process->number = (int64_t)sample->row_count;
	process->name = name;
	process->user.socket.choice = socket;
	process->flow.rate[READ] = rate;
}

TEST(the_advice_names_a_cause_that_stands_out_on_that_socket)
{
	struct record *sample = sample_at(1, 40, 40, 20, 20);

	add_reader(sample, "elsewhere", 1, 39e9);
	add_reader(sample, "postgres", 0, 31e9);
	assert_null(advise(sample, 0).remarks[0].detail);
	add_reader(sample, "postgres", 0, 30e9);
	assert_string_equal(advise(sample, 0).remarks[0].gist, "Socket 0 is near its limit");
	assert_string_equal(advise(sample, 0).remarks[0].detail, "postgres reads 61 GB/s there");
}

TEST(an_estimate_promises_no_room)
{
	struct record *sample = sample_at(1, 1, 1, 1, 1);

	sample->run.source = "cores";
	assert_string_equal(advise(sample, 0).remarks[0].gist, "An estimate");
}
