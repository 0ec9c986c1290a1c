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
