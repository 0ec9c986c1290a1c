# Undo and restore on a running system: merging dpkg's files and accounts, sparing service data.
module = {
    'public': ['running.h', 'system.h'],
    'sources': files(
        'accounts.c',
        'alternatives.c',
        'databases.c',
        'dpkg_status.c',
        'files.c',
        'ldcache.c',
        'leftovers.c',
        'records.c',
        'relations.c',
        'running.c',
        'system.c',
    ),
}
