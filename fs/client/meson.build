# Commands on a transaction, carried out here or by its server.
module = {
    'public': [],
    'sources': files(
        'job.c',
        'preview.c',
        'savepoint.c',
        'transaction.c',
        'unmount.c',
    ),
}
