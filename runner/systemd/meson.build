# Talking to systemd: scopes for a job's limits, and the units that a commit restarts.
module = {
    'public': ['scope.h', 'systemd.h', 'unit.h'],
    'sources': files(
        'names.c',
        'scope.c',
        'systemd.c',
        'unit.c',
    ),
}
