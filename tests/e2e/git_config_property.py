"""Offers limen random configs, from inside a sandbox, and asks git what each one holds.

usage: git_config_property.py ROUNDS [SEED]
"""
import os
import random
import subprocess
import sys

HEADERS = ['[user]', '[USER]', '[core]', '[Core]', '[branch "a"]', '[branch.A]', '[branch "a\\"]"]',
           '[alias]', '[user ]', '[user "]', '[color "x"]', '[include]', '[Include]',
           '[includeIf "gitdir:/"]', '[color "\\"][core"]', '[branch "autosetup"]']
KEYS = ['name', 'NAME', 'email', 'merge', 'pager', 'fsMonitor', 'eol', 'path', 'PATH',
        'mergeOptions']
NOISE = ['"', '\\', '\\\n', '\\\r\n', '\\\\', '\\"', '\\n', '#', ';', ' ', '\t', '\r', '\n', '\v', '\f',
         '=', 'a', 'b', '[', ']', '\n[core]\npager=x', '[core] pager=x', '\xa0']
HARMLESS = ('user.name', 'user.email', 'core.eol')
# Harmless with this value alone, so the two readers must agree on every byte of it.
FILTER = 'filter.lfs.process\ngit-lfs filter-process'


def listing(path):
    done = subprocess.run(['git', 'config', '--file', path, '--list', '-z'], capture_output=True, cwd='/')
    return done.stdout.decode('latin-1').split('\0')[:-1] if done.returncode == 0 else None


def guarded(settings):
    def harmless(key):
        return key.startswith('color.') or key in HARMLESS or (
            key.startswith('branch.') and key.endswith('.merge') and key.count('.') > 1)
    return [one for one in settings if one != FILTER and not harmless(one.split('\n')[0])]


def piece(chance):
    def noise():
        return ''.join(chance.choices(NOISE, k=chance.choice([0, 0, 0, 1, 1, 2, 3])))
    if chance.random() < 0.2:
        return f'[filter "lfs"]\nprocess ={noise()}git-{noise()}lfs filter-process{noise()}\n'
    return (chance.choice(HEADERS) + chance.choice(['\n', ' ', '', '\r\n']) + chance.choice(KEYS)
            + chance.choice([' = ', '=', '']) + noise() + chance.choice(['v', '']) + noise() + '\n')


def offer(config, text):
    with open(config + '.lock', 'w', encoding='latin-1', newline='') as lock:
        lock.write(text)
    try:
        os.rename(config + '.lock', config)
    except OSError:
        return False
    return True


def main():
    chance = random.Random(int(sys.argv[2]) if sys.argv[2:] else 1)
    config = os.path.abspath('.git/config')
    with open(config) as file:
        start = file.read()
    expected, saved, refused = guarded(listing(config)), 0, 0
    for _ in range(int(sys.argv[1])):
        text = start + ''.join(piece(chance) for _ in range(chance.choice([1, 1, 2])))
        if offer(config, text):
            saved += 1
            found = listing(config)
            assert found is not None, f'saved what git cannot read: {text!r}'
            assert guarded(found) == expected, f'saved a guarded key: {text!r}'
            assert offer(config, start)
        else:
            refused += 1
            found = listing(config + '.lock')
            assert found is None or guarded(found) != expected, f'refused a harmless one: {text!r}'
    assert min(saved, refused) > int(sys.argv[1]) // 50, (saved, refused)
    print(saved, 'saved,', refused, 'refused')


main()
