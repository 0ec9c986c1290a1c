# shellcheck shell=bash
# For the tests of a job that goes on running.

# detach [NAME [OPTION...]]: starts a job with no command. It is stopped at the end of the test.
detach() {
    prints "${1:-t}" uxrun --detach --name "${1:-t}" "${@:2}"
    touch "$T"/detached
}

# inside SCRIPT [NAME]
inside() { uxfs exec "${2:-t}" -- sh -ec "$1"; }

# A program that prints "ready", and then the name in each inotify event of the directory it is in.
watcher='
import ctypes, os, struct
libc = ctypes.CDLL(None)
fd = libc.inotify_init()
libc.inotify_add_watch(fd, b".", 0x2 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200)
print("ready", flush=True)
while events := os.read(fd, 65536):
    while events:
        size = struct.unpack_from("I", events, 12)[0]
        print(events[16:16 + size].rstrip(b"\0").decode(), flush=True)
        events = events[16 + size:]
'

# watch_with [COMMAND...]: starts that program through COMMAND, and sets `watching` to its id.
watch_with() {
    : >"$T"/events
    "$@" python3 -c "$watcher" >>"$T"/events &
    # shellcheck disable=SC2034
    watching=$!
    hears ready
}

# hears NAME...: waits for an event for each, and then forgets all events.
hears() {
    local name
    for name; do eventually "grep -qx $name $T/events"; done
    : >"$T"/events
}
