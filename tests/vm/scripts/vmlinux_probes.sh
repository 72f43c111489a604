# shellcheck shell=sh
# Loads definitions that the host made from the vmlinux, and fires one of them.
. ./steps.sh

load() {
	while read -r definition; do
		echo "$definition" >>/sys/kernel/tracing/kprobe_events || echo "$definition"
	done <definitions
}

step load load
step loaded cat /sys/kernel/tracing/kprobe_events
record reads -e probe:vfs_read dd if=/dev/zero of=/dev/null bs=4321 count=1000
step fields kymo script -i reads.data -F trace
