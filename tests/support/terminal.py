"""A tmux pane with a shell in it."""

import contextlib
import os
import shlex
import signal
import subprocess
from pathlib import Path

from support import program


class Terminal:
    def __init__(self, folder, columns, rows):
        self._socket = folder / "tmux"
        shell = "PS1='ready> ' HISTFILE=/dev/null exec bash --norc --noprofile"
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", folder, shell)
        self.expect("ready>")

    def tmux(self, *words, check=True):
        environment = os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "SHELL": "/bin/sh"}
        environment.pop("NO_COLOR", None)
        words = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *map(str, words)]
        result = subprocess.run(words, env=environment, capture_output=True, check=check)
        return result.stdout.decode()

    def hang_up(self):
        self.tmux("kill-server", check=False)

    def close(self):
        # A hang-up's SIGCONT can make LeakSanitizer spin for ever, so leave it nothing to reach.
        with contextlib.suppress(IndexError, OSError, subprocess.CalledProcessError):
            os.killpg(os.getpgid(self.child()), signal.SIGKILL)
        self.hang_up()

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def start(self, *arguments, before=""):
        self.type(f"clear; {before} {shlex.join(program.command(*arguments))}; echo status=$?")

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def text(self, colour=False):
        return self.tmux("capture-pane", "-pe" if colour else "-p")

    def expect(self, *parts, without=()):
        """Waits for a screen with all of `parts` and none of `without`, and returns it."""
        screens, matched = [""], 0

        def matches():
            nonlocal matched
            last, screens[0] = screens[0], self.text()
            wanted = all(part in screens[0] for part in parts)
            wanted &= not any(part in screens[0] for part in without)
            matched = matched + 1 if wanted else 0
            # It may be half drawn until it is the same twice, which a live screen may never be.
            return wanted and (last == screens[0] or matched == 5)

        try:
            program.wait_for(matches, 90)  # a sanitized build on a busy machine is slow
        except AssertionError:
            raise AssertionError(f"wanted {parts} without {without} in:\n{screens[0]}") from None
        return screens[0]

    def property(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def child(self):
        """The pid of what the shell is running."""
        shell = self.property("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[-1])
