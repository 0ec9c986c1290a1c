# The commands on history: log, diff, snapshot, undo, restore, and mounting a past state.
module = {
    'public': [],
    'sources': files(
        'between.c',
        'compare.c',
        'edits.c',
        'match.c',
        'missing_rules.c',
        'mount.c',
        'parents.c',
        'reversal.c',
        'revisions.c',
        'snapshot.c',
        'sources.c',
        'sqlite_logs.c',
        'undo.c',
        'waive.c',
    ),
}
