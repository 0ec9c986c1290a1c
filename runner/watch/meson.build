# Watching the programs that a job runs and its dangerous system calls, through seccomp.
module = {
    'public': ['watch.h'],
    'sources': files(
        'calls.c',
        'findings.c',
        'programs.c',
    ),
}
