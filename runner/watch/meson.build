module = {
    'public': ['watch.h'],
    'sources': files(
        'calls.c',
        'findings.c',
        'programs.c',
    ),
}
