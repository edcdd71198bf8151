# shellcheck shell=bash
# bash completion for imctop(1)

_imctop() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} i
	local options='--delay --iterations --detail --peak --source --probe --baseline --batch --json
		--csv --markdown --output --channels --no-channels --summary --quiet --units --prometheus
		--processes --pid --cgroup --top --task-event --task-period --stacks --runs
		--warmup --sweep --compare --fail-above --record --replay --from --to --svg --trace --demo --list
		--calibrate --save --platform --sysroot --help --version'
	local -a what=(-W "$options")

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	case $previous in
	-d | --delay | -n | --iterations | --peak | --baseline | --task-period | -p | --pid | --cgroup | --top | -r | --runs | --warmup | --sweep | --fail-above | --from | --to) return ;;
	-u | --units) what=(-W 'auto MB GB MiB GiB') ;;
	--source) what=(-W 'perf resctrl cores mmio') ;;
	--task-event) what=(-W 'page-faults minor-faults major-faults cpu-clock task-clock
		context-switches cpu-migrations cache-misses cycles') ;;
	--sysroot) what=(-d) ;;
	-o | --output | --prometheus | --stacks | --record | --replay | --platform | --compare | --svg | --trace) what=(-f) ;;
	esac
	mapfile -t COMPREPLY < <(compgen "${what[@]}" -- "$current")
}

complete -o filenames -F _imctop imctop
