"""A real terminal for full-screen views: a private tmux server with one shell script in it."""

import os
import shlex
import time
import uuid
from pathlib import Path

from support import need, run

PATIENCE = 30


class Terminal:
    """Runs a command in the current folder. Use it in a `with`."""

    def __init__(self, command, columns=80, lines=24, **environment):
        name = f"kymo-{uuid.uuid4()}"
        self._tmux = [need("tmux"), "-u", "-f", "/dev/null", "-L", name]
        self._notes = Path(name).resolve()
        self._notes.mkdir()
        notes = shlex.quote(str(self._notes))
        words = ["env", *(f"{key}={value}" for key, value in environment.items()), *command]
        script = (f"trap : INT QUIT; stty -g >{notes}/before; "
                  f"sh -c 'echo $$ >\"$0\"; exec \"$@\"' {notes}/pid "
                  f"{shlex.join(map(str, words))}; "
                  f"echo $? >{notes}/status; stty -g >{notes}/after; echo '[ended]'; exec sleep 60")
        run([*self._tmux, "new-session", "-d", "-x", columns, "-y", lines, "sh", "-c", script],
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "", "LC_ALL": "C.UTF-8"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        socket = self._ask("#{socket_path}")
        run([*self._tmux, "kill-server"])
        Path(socket).unlink(missing_ok=True)

    def _ask(self, question):
        return run([*self._tmux, "display-message", "-p", question]).stdout.strip()

    def pid(self):
        return int((self._notes / "pid").read_text())

    def _is_busy(self):
        try:
            return Path(f"/proc/{self.pid()}/stat").read_text().rpartition(")")[2][1] in "RD"
        except (OSError, ValueError):  # it has ended, or not yet begun
            return False

    def text(self, *flags):
        """With "-e" it has colours, and with "-S", "-" what has scrolled away."""
        return run([*self._tmux, "capture-pane", "-p", *flags]).stdout

    def wait_for(self, wanted):
        """Returns the screen once it has this text, or satisfies this function."""
        is_wanted = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.monotonic() + PATIENCE
        while True:
            # ncurses writes a line at a time, so the first sight may be of half a picture.
            text = self.text()
            if is_wanted(text) and not self._is_busy() and is_wanted(text := self.text()):
                return text
            assert time.monotonic() < deadline, f"never saw {wanted!r} in:\n{text}"
            time.sleep(0.03)

    def press(self, *keys):
        """By tmux's names, such as "q", "Down", "Enter" and "C-c". Other words are typed."""
        run([*self._tmux, "send-keys", *keys])

    def resize(self, columns, lines):
        run([*self._tmux, "resize-window", "-x", columns, "-y", lines])

    def finish(self):
        """Waits for the command, checks that it restored the terminal, and returns its status."""
        self.wait_for("[ended]")
        assert (self._notes / "after").read_text() == (self._notes / "before").read_text()
        assert self._ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}") == "0 1 0"
        return int((self._notes / "status").read_text())
