module = {
    'public': ['derived.h', 'list.h', 'outputs.h', 'part.h'],
    'sources': files(
        'baseline.c',
        'derived.c',
        'list.c',
        'outputs.c',
        'part.c',
        'patch.c',
        'select.c',
        'similar.c',
    ),
}
