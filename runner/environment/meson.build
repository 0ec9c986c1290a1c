# Builds a job's environment variables, leaving out those that may be secrets.
module = {
    'public': ['environment.h', 'scratch.h', 'variables.h'],
    'sources': files(
        'environment.c',
        'invocation.c',
        'scratch.c',
        'variables.c',
    ),
}
