module = {
    'public': ['environment.h', 'scratch.h', 'variables.h'],
    'sources': files(
        'environment.c',
        'invocation.c',
        'scratch.c',
        'variables.c',
    ),
}
