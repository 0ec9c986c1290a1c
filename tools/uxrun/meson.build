module = {
    'public': [],
    'sources': files(
        'ask.c',
        'main.c',
        'report.c',
    ),
}
