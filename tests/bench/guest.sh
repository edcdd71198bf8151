#!/bin/bash
# Runs in the guest: guest.sh IMCTOP PERF_EVENTS. Leaves files for bench.py.
imctop=$1
cd /run/out || exit
perf=(perf stat -a -j -e "$2")

for count in 5 25; do
	strace -o imctop-calls-$count "$imctop" --json -d 200ms -n $count >/dev/null
	strace -o perf-calls-$count "${perf[@]}" -I 200 --interval-count $count 2>/dev/null
done

for _ in 1 2 3 4; do
	timeout 100 sh -c 'while :; do :; done' &
done
for round in 1 2 3; do
	"$imctop" --json -d 10ms -n 300 >imctop-rates-$round
	"${perf[@]}" -I 10 --interval-count 300 2>perf-rates-$round
done
