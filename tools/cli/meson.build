# What the programs share: parsing options, and printing.
module = {
    'public': ['cli.h'],
    'sources': files(
        'amounts.c',
        'changes.c',
        'commit.c',
        'listing.c',
        'options.c',
        'paths.c',
        'program.c',
        'review.c',
        'revisions.c',
        'sources.c',
        'terminal.c',
        'verification.c',
    ),
}
