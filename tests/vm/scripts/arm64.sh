# shellcheck shell=sh
set -eu
. ./steps.sh

for program in shares shares_static shares_frameless shares_signed; do
	profile "$program" "./$program" 1
done
record loop ./instructions
profile interrupted ./interrupted
profile alternate_stack ./interrupted alternate
profile deep ./recurse 50 0.2
profile too_deep ./recurse 200 0.2
profile no_cfi ./recurse_no_cfi 1 0.2
profile no_tables -F 5000 ./no_tables
profile no_tables_stripped -F 5000 ./no_tables_stripped never_returns
profile frame_pointers --call-graph fp ./recurse 1 0.2
for place in vdso plt realigned coroutine; do
	profile "$place" ./awkward "$place"
done
# On this slow CPU, the recorder takes up to half a second to see a hole.
profile hole ./awkward hole 6
profile fiber ./arm64_fiber
profile go ./go 3000
profile go_stripped ./go_stripped 3000
profile binding env LD_BIND_NOT=1 ./awkward plt
profile start_up -e page-faults -c 1 -g ./shares 0
profile forked -e page-faults -c 1 -g ./forked
profile forked_touched -e page-faults -c 1 -g ./forked touch

# It has samples in the program, libc, the vDSO and the kernel. A recording carries names, but
# not the debug information that tells of inlined calls.
record travel sh -c './shares 0.3; ./awkward vdso'
step travel.report kymo report --no-inline -i travel.data
step travel.script kymo script --no-inline -i travel.data

# A frequency starts with tiny periods, so the kernel throttles cycles while instructions count on.
record split -c 1000000 -e '{cycles,instructions}:S' ./split
record counters -c 1000000 --counters instructions ./split
