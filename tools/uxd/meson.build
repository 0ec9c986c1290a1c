# The uxd program: the system service that installs packages and restarts units.
module = {
    'public': [],
    'sources': files(
        'apt.c',
        'install.c',
        'main.c',
        'polkit.c',
        'service.c',
        'task.c',
        'undo.c',
    ),
}
