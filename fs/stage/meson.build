# A transaction's write log: rows in LMDB, and data files for large contents.
module = {
    'public': ['relocate.h', 'revert.h', 'stage.h', 'written.h'],
    'sources': files(
        'batch.c',
        'load.c',
        'relocate.c',
        'revert.c',
        'stage.c',
        'versions.c',
        'walk.c',
        'written.c',
    ),
}
