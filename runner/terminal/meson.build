module = {
    'public': ['terminal.h'],
    'sources': files(
        'guard.c',
        'screen.c',
        'terminal.c',
    ),
}
