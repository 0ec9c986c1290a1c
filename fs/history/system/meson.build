module = {
    'public': ['running.h', 'system.h'],
    'sources': files(
        'accounts.c',
        'alternatives.c',
        'databases.c',
        'files.c',
        'ldcache.c',
        'leftovers.c',
        'packages.c',
        'records.c',
        'relations.c',
        'running.c',
        'system.c',
    ),
}
