# shellcheck shell=sh
set -eu
. ./steps.sh

step release uname -r
profile shares ./shares 2
profile faults -e page-faults:u -c 1 -g ./faults 300
record group -e '{cpu-clock,page-faults}:S' ./faults 20000
./recurse 1 1000 &
profile all -a -F 250 sleep 1
