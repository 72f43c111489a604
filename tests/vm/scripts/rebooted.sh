# shellcheck shell=sh
# Probes that were saved before a reboot moved the kernel.
set -eu
. ./steps.sh

step text grep -w _text /proc/kallsyms
step load kymo probe --load saved.probes
step add kymo probe -a %masked
step hits kymo stat -x , -e probe:masked ./calls umask 1000
