# Confining a job: its namespaces, its root, its init and its system call filters.
module = {
    'public': ['sandbox.h'],
    'sources': files(
        'channel.c',
        'command.c',
        'init.c',
        'monitor.c',
        'mounts.c',
        'namespace.c',
        'populate.c',
        'processes.c',
        'root.c',
        'sandbox.c',
        'streams.c',
    ),
}
