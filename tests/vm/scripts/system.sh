# shellcheck shell=sh
# System-wide recording, on two CPUs.
set -eu
. ./steps.sh

# Each CPU gets a process that is older than the recorder. Their names tell them apart.
cp recurse on_cpu0
cp recurse on_cpu1
taskset 1 ./on_cpu0 1 1000 &
first=$!
taskset 2 ./on_cpu1 1 1000 &
second=$!

profile all -a -F 250 ./shares 0.5
record cpu1 -C 1 -F 250 sleep 1
step cpu1.report kymo report -i cpu1.data --no-children -s cpu,comm --format json

# The recorder stays in the foreground, since a shell's background jobs ignore SIGINT.
# Its file is not on 9p, where one that is read while it grows may get holes.
record_until_sigint() {
	read -r recorder _ </proc/self/stat
	{
		until kymo report --stats -i /tmp/sigint.data 2>&1 | grep -Eq 'SAMPLE events: +[0-9]{3}'; do
			sleep 0.5
		done
		kill -INT "$recorder"
	} &
	exec kymo record -a -F 250 -o /tmp/sigint.data
}
step sigint record_until_sigint
step sigint.report kymo report -i /tmp/sigint.data --no-children -s comm --format json

# The first joins a cgroup, and a user's process takes the place of the second.
kill "$second"
echo +pids >/sys/fs/cgroup/cgroup.subtree_control # until one is enabled, perf_event is not either
mkdir /sys/fs/cgroup/box
echo "$first" >/sys/fs/cgroup/box/cgroup.procs
cp recurse /tmp/of_user
as_user /tmp/of_user 1 1000 &
until third=$(pidof of_user); do sleep 0.1; done
record cgroup -G box -F 250 sleep 1
record user -u user -F 250 sleep 1
kill "$first" "$third"
fold_stacks cgroup
fold_stacks user
record no_cgroup -G absent true
record no_user -u absent true

profile idle -a -F 250 sleep 0.5
profile waits -a --off-cpu -F 250 ./waits sleep
profile kernel /usr/bin/dd if=/dev/urandom of=/dev/null bs=1M count=50

# Each of these writes is a request to the host, made by the 9p modules.
record modules /usr/bin/dd if=/dev/zero of=written bs=512 count=2000 oflag=direct
step modules.report kymo report -i modules.data -s dso,symbol --format json
step module_symbols grep -F '[9p' /proc/kallsyms

sh traces.sh
