# The base that a transaction starts from: its sources, layers and snapshots.
module = {
    'public': ['base.h', 'inodes.h', 'layer.h', 'snapshot.h'],
    'sources': files(
        'attached.c',
        'base.c',
        'find.c',
        'inodes.c',
        'layer.c',
        'shortcut.c',
        'snapshot.c',
        'source.c',
    ),
}
