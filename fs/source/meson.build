module = {
    'public': ['base.h', 'inodes.h', 'layer.h', 'snapshot.h'],
    'sources': files(
        'attached.c',
        'base.c',
        'inodes.c',
        'layer.c',
        'shortcut.c',
        'snapshot.c',
        'source.c',
    ),
}
