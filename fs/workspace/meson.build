module = {
    'public': ['workspace.h'],
    'sources': files(
        'fsck.c',
        'gc.c',
        'host_actions.c',
        'init.c',
        'listing.c',
        'move.c',
        'packing.c',
        'paths.c',
        'placement.c',
        'remove.c',
        'sources.c',
        'stores.c',
        'trash.c',
        'workspace.c',
    ),
}
