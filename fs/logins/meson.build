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
