module = {
    'public': ['timeline.h'],
    'sources': files(
        'actions.c',
        'detail.c',
        'files.c',
        'history.c',
        'input.c',
        'screen.c',
        'search.c',
        'steps.c',
        'text.c',
        'timeline.c',
    ),
}
