# shellcheck shell=bash
# shellcheck disable=SC2154 # "run" sets the build's directory
# Who suffered? On an Ice Lake board, through the recorder's own options.

# serve NAME CPU STALL_SHARE [BYTES]: works for 12 s, as hard as one core.
serve() {
	taskset -c "$2" "./$1" -t 12 -c 40e9 -s "$3" "${4:-1e9}" 0 &
	services+=($!)
}

# Each socket can move 204.8 GB/s. DMA takes half of that, and the backup then adds 60 GB/s.
# The victim reads the least, so --top leaves it out meanwhile.
scenario_victims() {
	local name services=() options recorder far=$(($(nproc) - 1))
	for name in redis always far late backup; do cp "$(command -v load)" $name; done
	read -ra options < <(grep -o -- '--delay [0-9]* --top [0-9]* [a-z-]*' "$build/data/imctop-recorder.service")
	traffic rate 200e9 1e5 >/dev/null
	imctop "${options[@]}" --record victims -o /dev/null &
	recorder=$!
	serve redis 0 0.1 1e8
	serve always 0 0.5
	serve far $far 0.1
	serve backup 1 0.05
	wait "${services[@]}"
	serve backup 1 0.3 720e9
	serve redis 0 0.5 1e8
	serve always 0 0.5
	serve far $far 0.5
	serve late 0 0.5
	wait "${services[@]:4}"
	kill $recorder
	wait $recorder
	idle
	imctop --replay victims --json -q >victims-summary
	rm redis always far late backup
}
