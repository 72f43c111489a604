# shellcheck shell=sh
# Takes what a guest needs to boot out of Debian's packages.

: "${cache:?source common.sh and apt.sh first}"

# need_kernel ARCH SERIES: sets $kernel to a folder with vmlinuz, busybox and modules/. The file
# modules/order lists the modules so that each follows those that it depends on.
need_kernel() {
	modules='virtio_pci virtio_console 9pnet_virtio 9p'
	[ "$1" != amd64 ] || modules="$modules kvm_amd"
	package=$(newest_kernel "$1" "$2")
	kernel=$package-$(digest "$modules")
	cached "$kernel" extract_kernel "$1" "$package" "$modules"
	kernel=$cache/$kernel
}

extract_kernel() {
	unpack "$1" scratch alone "$2" busybox-static
	mv scratch/boot/vmlinuz-* vmlinuz
	mv "$(find scratch -type f -path '*/bin/busybox')" busybox
	mkdir modules
	for module in $3; do
		add_module "$module"
	done
}

add_module() (
	name=$(echo "$1" | tr - _)
	pattern=$(echo "$name" | sed 's/_/[-_]/g')
	[ ! -f "modules/$name.ko" ] || return 0
	file=$(find scratch -name "$pattern.ko" -o -name "$pattern.ko.xz")
	if [ -z "$file" ]; then
		grep -rq --include modules.builtin "/$pattern\.ko" scratch ||
			die "this kernel has no module $name"
		return 0
	fi
	xz -dcf "$file" >"modules/$name.ko"
	for dependency in $(tr '\0' '\n' <"modules/$name.ko" | LC_ALL=C sed -n 's/^depends=//p' | tr , ' '); do
		add_module "$dependency"
	done
	echo "$name" >>modules/order
)
