# The base that a transaction starts from: its sources, layers and snapshots.
module = {
    'public': ['base.h', 'inodes.h', 'layer.h', 'preserved.h', 'snapshot.h'],
    'sources': files(
        'attached.c',
        'base.c',
        'find.c',
        'inodes.c',
        'layer.c',
        'preserve.c',
        'preserved.c',
        'shortcut.c',
        'snapshot.c',
        'source.c',
    ),
}
