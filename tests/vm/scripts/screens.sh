# shellcheck shell=sh
# The screens that need KVM or the whole system, in the guest's own tmux. Each picture is a file.
set -eu
. ./steps.sh

mkdir /dev/pts
mount -t devpts devpts /dev/pts
export LC_ALL=C.UTF-8
mkfifo /tmp/gate

# show NAME COMMAND: runs it on a new terminal of 80 columns.
show() {
	name=$1
	tmux new-session -d -s "$name" -x 80 -y 24 "trap : INT; stty -g >$name.before; $2
		echo \$? >$name.status; stty -g >$name.after; echo '[ended]'; sleep 600"
}

has_pattern() {
	tmux capture-pane -p -t "$name" >"$picture" && grep -Eq "$pattern" "$picture"
}

# see PICTURE PATTERN [KEYS]: presses the keys, and waits until a line has the pattern.
see() {
	picture=$name.$1 pattern=$2
	shift 2
	[ $# = 0 ] || tmux send-keys -t "$name" "$@"
	for _ in $(seq 200); do
		# ncurses writes a line at a time, so the first sight may be of half a picture.
		if has_pattern && ! grep -qs '(kymo) [RD]' /proc/[0-9]*/stat && has_pattern; then
			return 0
		fi
		sleep 0.1
	done
	echo "never saw '$pattern' in:" | cat - "$picture" >&2
	return 1
}

# finish KEY
finish() {
	see end '\[ended\]' "$1"
	tmux capture-pane -p -J -S - -t "$name" >"$name.end"
	tmux display-message -p -t "$name" '#{alternate_on} #{cursor_flag}' >"$name.modes"
}

show kvm "kymo kvm stat live -d 0.2 sh -c './tiny_guest 300; read _ </tmp/gate; ./tiny_guest 200; touch /tmp/done; sleep 600'"
see start 'in the last'
see totals 'cpuid +300 ' t
see by_name 'by ev_name' s s s s s s s
see mmio '0x8004:R' e
see histogram '###' Down Enter
see paused 'paused.*ioport' Left e Space
echo >/tmp/gate
until [ -e /tmp/done ]; do sleep 0.5; done
see help 'the next kind' '?'
see still paused '?'
see resumed 'PIN +500 ' Space
see interval ': 0 in the last' t
see wide 'PIN +500 ' t
tmux resize-window -t kvm -x 40 -y 4
see small '^e event'
tmux resize-window -t kvm -x 120 -y 40
see large 'q quit'
finish C-c

show small "kymo kvm stat live -m 1 -d 0.2 --by vcpu --duration 1 sh -c 'kill -STOP \$PPID; ./tiny_guest 100; kill -CONT \$PPID; sleep 1; ./tiny_guest 2; sleep 600'"
see losses 'records lost' t
see rows 'cpuid'
finish q

./shares 600 &
show top 'kymo top -F 49 -g --no-children -d 1'
see system '\] sixty'
see kernel '\[k\] '
see callers ' compare$' / sixty Enter Enter
finish C-c
