#!/bin/sh
# embed.sh NAME FILE...: prints C that holds the files, as src/base/embedded.h declares it.
set -eu

list=$1
shift
echo '#include "base/embedded.h"'
index=0
for file; do
	echo "static const unsigned char file_${index}[] = {"
	od -An -v -tu1 <"$file" | sed 's/[0-9][0-9]*/&,/g'
	echo '0 };'
	index=$((index + 1))
done
echo "const struct embedded_file ${list}[] = {"
index=0
for file; do
	echo "{ \"${file##*/}\", (const char *)file_$index, sizeof file_$index - 1 },"
	index=$((index + 1))
done
echo '{ 0 } };'
