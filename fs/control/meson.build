module = {
    'public': ['control.h', 'reach.h'],
    'sources': files(
        'control.c',
        'reach.c',
    ),
}
