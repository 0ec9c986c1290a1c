# Prepares a commit's changes to remote sources, and sends them after the commit point.
module = {
    'public': ['publish.h'],
    'sources': files(
        'outgoing.c',
        'publish.c',
    ),
}
