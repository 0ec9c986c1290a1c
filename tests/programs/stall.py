"""Keeps a thread waiting in its first read of a file, for as long as this runs. It needs root.

Usage: stall.py FILE THREAD-NAME

It prints a line when it is ready, and another when that thread is waiting.
"""
import ctypes
import os
import struct
import sys

FAN_CLASS_CONTENT, FAN_REPORT_TID = 0x4, 0x100
FAN_MARK_ADD, FAN_ACCESS_PERM, FAN_ALLOW, AT_FDCWD = 0x1, 0x20000, 0x1, -100
EVENT = struct.Struct("IBBHQii")

libc = ctypes.CDLL(None, use_errno=True)
group = libc.fanotify_init(FAN_CLASS_CONTENT | FAN_REPORT_TID, os.O_RDONLY)
mask = ctypes.c_uint64(FAN_ACCESS_PERM)
if group < 0 or libc.fanotify_mark(group, FAN_MARK_ADD, mask, AT_FDCWD, os.fsencode(sys.argv[1])):
    sys.exit(f"fanotify: {os.strerror(ctypes.get_errno())}")
print("ready", flush=True)
while True:
    *_, file, thread = EVENT.unpack(os.read(group, EVENT.size))
    with open(f"/proc/{thread}/comm") as name:
        if name.read().strip() == sys.argv[2]:
            print("waiting", flush=True)
            continue
    os.write(group, struct.pack("iI", file, FAN_ALLOW))
    os.close(file)
