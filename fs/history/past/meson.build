# The image over the workspace into which an undo or a restore puts old versions.
module = {
    'public': ['leave.h', 'past.h'],
    'sources': files(
        'leave.c',
        'past.c',
    ),
}
