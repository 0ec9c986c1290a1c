module = {
    'public': ['commit.h', 'secret.h'],
    'sources': files(
        'commit.c',
        'mask.c',
        'secret.c',
        'syntax.c',
        'words.c',
    ),
}
