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
        'scripts.c',
        'stopping.c',
        'verify.c',
    ),
}
