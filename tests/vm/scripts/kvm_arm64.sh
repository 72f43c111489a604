# shellcheck shell=sh
set -eu
. ./steps.sh

step one kymo kvm stat record -o one.data ./tiny_guest 300

