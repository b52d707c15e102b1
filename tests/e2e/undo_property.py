"""Random changes to a tree, and a listing to compare before and after.

usage: undo_property.py fill SEED | change SEED COUNT | list
"""
import ctypes
import hashlib
import mmap
import os
import random
import stat
import sys

NAMES = ['a', 'b', 'c', 'd e', '.f']


def some_path(chance):
    return os.path.join(*chance.choices(NAMES, k=chance.choice([1, 1, 2, 2, 3])))


def write(path, chance, flags):
    fd = os.open(path, flags | os.O_NONBLOCK, 0o644)
    os.write(fd, chance.randbytes(chance.randrange(1, 40)))
    os.close(fd)


def write_mapped(path, chance):
    fd = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    times = os.fstat(fd)
    with mmap.mmap(fd, 0) as view:
        view[0] ^= 1
    os.utime(fd, ns=(times.st_atime_ns, times.st_mtime_ns))


def write_by_descriptor(path, chance):
    write(f'/proc/self/fd/{os.open(path, os.O_PATH)}', chance, os.O_WRONLY)


def swap(path, chance):
    ctypes.CDLL(None).renameat2(-100, path.encode(), -100, some_path(chance).encode(), 2)


def link_and_write(path, chance):
    other = some_path(chance)
    os.link(path, other, follow_symlinks=False)
    write(other, chance, os.O_WRONLY | os.O_APPEND)


MAKING = [
    lambda path, chance: write(path, chance, os.O_WRONLY | os.O_CREAT | os.O_TRUNC),
    lambda path, chance: write(path, chance, os.O_WRONLY | os.O_CREAT),
    lambda path, chance: os.mkdir(path),
    lambda path, chance: os.mkdir(path),
    lambda path, chance: os.symlink(some_path(chance), path),
]
CHANGING = MAKING + [
    write_mapped, write_by_descriptor, swap, link_and_write,
    lambda path, chance: os.unlink(path),
    lambda path, chance: os.unlink(path),
    lambda path, chance: os.rmdir(path),
    lambda path, chance: os.mkfifo(path),
    lambda path, chance: os.truncate(path, chance.randrange(9)),
    lambda path, chance: os.rename(path, some_path(chance)),
    lambda path, chance: os.rename(path, some_path(chance)),
    lambda path, chance: os.utime(path, (1, 1)),
    lambda path, chance: os.chmod(path, chance.choice([0o755, 0o755, 0o700, 0o555, 0o444, 0])),
    lambda path, chance: os.fchmod(os.open(path, os.O_RDONLY | os.O_NONBLOCK), 0o750),
]


def act(actions, seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        try:
            chance.choice(actions)(some_path(chance), chance)
        except (OSError, ValueError):
            pass


def listing(path):
    status = os.lstat(path)
    mode, detail = status.st_mode, ''
    locked = not stat.S_ISLNK(mode) and mode & 0o500 != 0o500
    if locked:
        os.chmod(path, mode | 0o500)
    if stat.S_ISLNK(mode):
        detail = os.readlink(path)
    elif stat.S_ISREG(mode):
        with open(path, 'rb') as file:
            detail = f'{hashlib.md5(file.read()).hexdigest()} {status.st_mtime_ns}'
    print(path, oct(mode), detail)
    for name in sorted(os.listdir(path)) if stat.S_ISDIR(mode) else []:
        listing(os.path.join(path, name))
    if locked:
        os.chmod(path, mode)


if __name__ != '__main__':
    pass
elif sys.argv[1] == 'list':
    listing('.')
elif sys.argv[1] == 'fill':
    act(MAKING, 'fill' + sys.argv[2], 120)
else:
    act(CHANGING, sys.argv[2], int(sys.argv[3]))
