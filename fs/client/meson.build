module = {
    'public': [],
    'sources': files(
        'preview.c',
        'savepoint.c',
        'transaction.c',
        'unmount.c',
    ),
}
