module = {
    'public': ['publish.h'],
    'sources': files(
        'outgoing.c',
        'publish.c',
    ),
}
