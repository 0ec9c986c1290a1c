# The helper that uxrun puts in every job: an agent's hooks, and the API's operations on files.
module = {
    'public': [],
    'sources': files(
        'disk.c',
        'hook.c',
        'main.c',
    ),
}
