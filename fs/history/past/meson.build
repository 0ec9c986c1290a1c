module = {
    'public': ['leave.h', 'past.h'],
    'sources': files(
        'leave.c',
        'past.c',
    ),
}
