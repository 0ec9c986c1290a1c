# Acts on the host for a transaction: installs, restarts, verification and the undo on failure.
module = {
    'public': ['broker.h', 'postcommit.h'],
    'sources': files(
        'broker.c',
        'catch_up.c',
        'postcommit.c',
        'prompt.c',
        'record.c',
        'request.c',
        'reversal.c',
        'stopping.c',
        'systemctl.c',
        'verification.c',
    ),
}
