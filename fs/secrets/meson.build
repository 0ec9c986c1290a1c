# Masks secrets in logs and messages, and finds the values of secret variables in a commit.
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
