# shellcheck shell=sh
# Messages, locks and the cache, in which an entry either is complete or does not exist.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/kymo-lab
mkdir -p "$cache"

say() {
	echo "lab: $*" >&2
}

# The status of every failure that is the lab's, and not the guest script's.
LAB_FAILED=125

die() {
	say "$*"
	exit "$LAB_FAILED"
}

# locked NAME COMMAND...: runs the command in a subshell, in turn with other runs that use NAME.
# Its output goes to standard error: standard output belongs to the guest's script.
locked() (
	exec 9>"$cache/$1.lock" >&2
	shift
	flock 9
	"$@"
)

# cached NAME COMMAND...: unless the entry exists, the command makes it in its working folder.
# What it leaves in the subfolder "scratch" is dropped.
cached() {
	[ -d "$cache/$1" ] || locked "$1" fill_entry "$@"
}

fill_entry() {
	entry=$cache/$1
	shift
	[ ! -d "$entry" ] || return 0
	rm -rf "$entry.partial"
	mkdir -p "$entry.partial/scratch"
	cd "$entry.partial" || exit
	"$@"
	rm -rf scratch
	mv "$entry.partial" "$entry"
}

# A short name for these words, so that an entry is made anew when its recipe changes.
digest() {
	echo "$@" | sha256sum | cut -c 1-8
}

# Shows the command's output only if it fails.
quietly() {
	output=$("$@" 2>&1) || {
		printf '%s\n' "$output" >&2
		die "this failed: $*"
	}
}

need_host_packages() {
	locked packages "${root:?}/tools/need-packages" build vm ||
		say "going on with the packages that are installed"
}
