"""The socket on which the hooks in QEMU put their questions to a device model."""

import socket
import struct
import threading
from collections.abc import Callable


def serve(message: struct.Struct, answer: Callable[..., tuple[int, ...]]) -> socket.socket:
    """Answer each message with one of the same layout, and return the end that QEMU uses."""
    ours, theirs = socket.socketpair()

    def answer_all() -> None:
        with ours:
            while data := ours.recv(message.size, socket.MSG_WAITALL):
                ours.sendall(message.pack(*answer(*message.unpack(data))))

    threading.Thread(target=answer_all, daemon=True).start()
    return theirs
