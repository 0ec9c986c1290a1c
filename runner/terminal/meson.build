# Joining the user's terminal to the job's own.
module = {
    'public': ['terminal.h'],
    'sources': files(
        'output.c',
        'restorer.c',
        'terminal.c',
    ),
}
