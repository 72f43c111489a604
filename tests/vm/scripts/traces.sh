# shellcheck shell=sh
# Hardware traces of the whole system, from the model of tests/programs/trace_model.h.
set -eu
. ./steps.sh

# trace NAME ARGUMENT...: records with a fresh model, and keeps its files as NAME.calls and so on.
trace() (
	export TRACE_MODEL="/tmp/$1"
	mkdir "$TRACE_MODEL"
	tar -C "$TRACE_MODEL" -xf sysfs.tar
	mkfifo "$TRACE_MODEL/wake"
	truncate -s 2G "$TRACE_MODEL/memory"
	touch "$TRACE_MODEL/filter"
	name=$1
	shift
	step "$name" env LD_PRELOAD="$PWD/trace_kernel" kymo record -N -o "$name.data" "$@"
	cp "$TRACE_MODEL/calls" "$name.calls"
	cp "$TRACE_MODEL/filter" "$name.filter"
)

trace traced -a -e intel_pt//u -m ,16K ./trace_cpu run=100 child=100 move run=100 child=5
trace filtered -C 0 -e intel_pt// --filter vfs_read ./trace_cpu run=100
step vfs_read grep -w vfs_read /proc/kallsyms
