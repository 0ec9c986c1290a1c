module = {
    'public': [],
    'sources': files(
        'compare.c',
        'databases.c',
        'edits.c',
        'match.c',
        'missing.c',
        'mount.c',
        'reversal.c',
        'revisions.c',
        'snapshot.c',
        'sources.c',
        'undo.c',
        'waive.c',
        'ways.c',
    ),
}
