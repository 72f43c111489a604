# shellcheck shell=sh
# What an ordinary user can record at each level of kernel.perf_event_paranoid.
set -eu
. ./steps.sh

cp recurse /home/user
step default_level cat /proc/sys/kernel/perf_event_paranoid
for level in 3 2 1 0 -1; do
	echo "$level" >/proc/sys/kernel/perf_event_paranoid
	step "own$level" as_user kymo record -o own.data sh -c \
		'./recurse 1 0.3; /usr/bin/dd if=/dev/urandom of=/dev/null bs=1M count=15 status=none'
	step "own$level.folded" as_user kymo export -f folded -i own.data

	./recurse 1 1000 &
	step "all$level" as_user kymo record -o all.data -a -F 250 sleep 0.5
	kill $!
	step "all$level.report" as_user kymo report -i all.data --no-children -s comm --format json
	rm -f /home/user/*.data
done

echo 3 >/proc/sys/kernel/perf_event_paranoid
profile root ./recurse 1 0.3

# Takes the doctor's advice, twice, since one cure lets it find further limits.
step doctor as_user kymo doctor --format json
for _ in 1 2; do
	as_user kymo doctor | sed -n 's/^ *\$ //p' | sed 's/sudo //g' | sh -e >/dev/null
done
step cured as_user kymo doctor --format json
step cured.probe as_user kymo record -a --probe vfs_read -e sched:sched_switch cat /proc/version
