# Opening a workspace, and the commands on a whole store: listing, gc, fsck, sources and moves.
module = {
    'public': ['gc.h', 'packing.h', 'workspace.h'],
    'sources': files(
        'adopt.c',
        'commit.c',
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
