# State that outlives a run outside the workspace: `keep` paths, package caches and agents' files.
module = {
    'public': ['persist.h'],
    'sources': files(
        'blanked.c',
        'claude.c',
        'database.c',
        'gemini.c',
        'merge.c',
        'migrate.c',
        'missing.c',
        'places.c',
        'prepare.c',
        'rows.c',
        'save.c',
    ),
}
