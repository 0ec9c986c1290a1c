module = {
    'public': [],
    'sources': files(
        'files.c',
        'gitdirs.c',
        'ignored.c',
        'outline.c',
        'packages.c',
    ),
}
