# The audit log: counting events, appending chained records, compressing and verifying them.
module = {
    'public': ['writer.h'],
    'sources': files(
        'chain.c',
        'encoding.c',
        'event.c',
        'journal.c',
        'log.c',
        'read.c',
        'segments.c',
        'summary.c',
        'tail.c',
        'tally.c',
        'writer.c',
    ),
}
