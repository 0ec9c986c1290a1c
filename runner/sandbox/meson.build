module = {
    'public': ['sandbox.h'],
    'sources': files(
        'channel.c',
        'command.c',
        'init.c',
        'leftovers.c',
        'mounts.c',
        'namespace.c',
        'populate.c',
        'root.c',
        'sandbox.c',
        'streams.c',
    ),
}
