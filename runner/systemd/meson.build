module = {
    'public': ['scope.h', 'systemd.h', 'unit.h'],
    'sources': files(
        'names.c',
        'scope.c',
        'systemd.c',
        'unit.c',
    ),
}
