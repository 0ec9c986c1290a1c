# The Timeline Browser, which `uxfs timeline` shows on a terminal.
module = {
    'public': ['timeline.h'],
    'sources': files(
        'actions.c',
        'browser.c',
        'detail.c',
        'files.c',
        'input.c',
        'line.c',
        'live.c',
        'screen.c',
        'search.c',
        'steps.c',
        'timeline.c',
    ),
}
