# What git's files mean, and where they are. Nothing here knows of transactions.
module = {
    'public': [
        'blobs.h',
        'directory.h',
        'fingerprint.h',
        'ignore.h',
        'layout.h',
        'lock.h',
        'pointers.h',
        'rules.h',
        'settings.h',
        'wildcard.h',
    ],
    'sources': files(
        'blobs.c',
        'directory.c',
        'fingerprint.c',
        'ignore.c',
        'layout.c',
        'lock.c',
        'pathspec.c',
        'pointers.c',
        'rules.c',
        'settings.c',
        'wildcard.c',
    ),
}
