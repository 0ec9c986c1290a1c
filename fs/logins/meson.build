# Finds the logins in a settings file, blanks them for a job, and restores them after its edits.
module = {
    'public': ['tracked.h'],
    'sources': files(
        'blank.c',
        'files.c',
        'secrets.c',
        'syntax.c',
        'tracked.c',
        'words.c',
    ),
}
