"""Changes several files in a fixed order, and tells whether they are as they were at some instant.

Usage: ledger.py write SECONDS | ledger.py check
The second prints how many rounds the files have had, and fails if no instant had them all so.
"""

import os
import sys
import time

BLOCK, BLOCKS = 4096, 512  # large enough for a data file, and for that to have a shadow


def stamp(number):
    return b"%015d\n" % number * (BLOCK // 16)


def blocks_of(number):
    """The blocks that a round overwrites, in order."""
    return [number % 2, BLOCKS - 1 - number % 3]


def write(seconds):
    end = time.monotonic() + seconds
    number = int(open("round").read()) if os.path.exists("round") else 0
    table = os.open("table", os.O_RDWR | os.O_CREAT)
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    if number == 0:
        os.write(table, stamp(0) * BLOCKS)
    while number == 0 or time.monotonic() < end:
        number += 1
        for block in blocks_of(number):
            os.pwrite(table, stamp(number), block * BLOCK)
        os.write(log, stamp(number))
        with open("round.new", "w") as file:
            file.write(str(number))
        os.rename("round.new", "round")
        time.sleep(0.01)


def check():
    rounds = int(open("round").read())
    table = [stamp(0)] * BLOCKS
    for number in range(1, rounds + 1):
        for block in blocks_of(number):
            table[block] = stamp(number)
    log = b"".join(stamp(number) for number in range(1, rounds + 1))
    states = [(b"".join(table), log)]
    for block in blocks_of(rounds + 1):
        table[block] = stamp(rounds + 1)
        states.append((b"".join(table), log))
    states.append((states[-1][0], log + stamp(rounds + 1)))
    if (open("table", "rb").read(), open("log", "rb").read()) not in states:
        sys.exit(f"after round {rounds}, the files are as they never were")
    print(rounds)


if __name__ == "__main__":
    write(float(sys.argv[2])) if sys.argv[1] == "write" else check()
