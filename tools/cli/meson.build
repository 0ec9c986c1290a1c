module = {
    'public': ['cli.h'],
    'sources': files(
        'amounts.c',
        'changes.c',
        'dispatch.c',
        'listing.c',
        'options.c',
        'outside.c',
        'pager.c',
        'paths.c',
        'print.c',
        'review.c',
        'revisions.c',
        'sources.c',
        'verification.c',
    ),
}
