# shellcheck shell=sh
# Fetches Debian packages of any architecture from the host's apt sources. It keeps a state of its
# own in which nothing is installed, so it needs no root and leaves the host's state alone.

: "${cache:?source common.sh first}"

# private_apt ARCH PROGRAM ARGUMENT...
private_apt() (
	state=$cache/apt-$1 architecture=$1 program=$2
	shift 2
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	: >"$state/status"
	cat >"$state/apt.conf" <<-EOF
		#clear APT::Architectures;
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		APT::Architecture "$architecture";
		APT::Architectures { "$architecture"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::State "$state";
		Dir::State::Lists "$state/lists";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
	EOF
	"$program" -c "$state/apt.conf" -qq "$@"
)

# refresh_lists ARCH: at most once a day. With no network, the old lists serve on.
refresh_lists() {
	kernels=$cache/apt-$1/kernels
	[ ! -s "$kernels" ] || [ -n "$(find "$kernels" -mmin +1440)" ] || return 0
	say "updating the $1 package lists"
	private_apt "$1" apt-get update || say "some package lists could not be updated"
	private_apt "$1" apt-cache pkgnames linux-image- >"$kernels.partial"
	mv "$kernels.partial" "$kernels"
}

# newest_kernel ARCH SERIES: prints the package's name. The cloud kernels, which lack 9p, and the
# real-time ones have a further word in theirs.
newest_kernel() {
	locked "apt-$1" refresh_lists "$1"
	grep -Ex "linux-image-$2\.[0-9]+(-[0-9]+|\+[a-z0-9.+]+)-$1-unsigned" "$cache/apt-$1/kernels" |
		sort -V | tail -n 1 | grep . ||
		die "apt's sources offer no Linux $2 for $1; they need Debian 12 and its security updates"
}

# unpack ARCH FOLDER alone|with-dependencies PACKAGE...
unpack() {
	locked "apt-$1" download_and_unpack "$@"
}

download_and_unpack() {
	architecture=$1 folder=$2 extent=$3 archives=$cache/apt-$1/archives
	shift 3
	refresh_lists "$architecture"
	say "fetching $* for $architecture"
	rm -f "$archives"/*.deb
	if [ "$extent" = alone ]; then
		(cd "$archives" && private_apt "$architecture" apt-get download "$@")
	else
		private_apt "$architecture" apt-get install --download-only --no-install-recommends "$@"
	fi || {
		rm -f "$cache/apt-$architecture/kernels"
		die "the download failed; the next run will update the package lists first"
	}
	mkdir -p "$folder"
	for archive in "$archives"/*.deb; do
		dpkg-deb --fsys-tarfile "$archive" >"$archives/files.tar"
		tar -xf "$archives/files.tar" --keep-directory-symlink -C "$folder"
		rm "$archive" "$archives/files.tar"
	done
}
