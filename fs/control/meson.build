# The control protocol: JSON-RPC, the event loop that serves it, and reaching a transaction by it.
module = {
    'public': ['commit.h', 'reach.h'],
    'sources': files(
        'commit.c',
        'loop.c',
        'reach.c',
        'rpc.c',
        'service.c',
    ),
}
