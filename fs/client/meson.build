# Commands on a transaction, carried out here or by its server.
module = {
    'public': [],
    'sources': files(
        'preview.c',
        'savepoint.c',
        'transaction.c',
        'unmount.c',
    ),
}
